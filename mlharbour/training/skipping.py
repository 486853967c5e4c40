"""Leave easy images out of an epoch, after InfoBatch (Qin and others, 2023) and airbench."""

from typing import Any

import torch
from torch import Tensor

from mlharbour.config import Recipe
from mlharbour.training.callbacks import Callback


# %% without easy
def without_easy(order: Tensor, losses: Tensor, count: int) -> Tensor:
    """Leave out `count` images, drawn from those whose last loss was lowest."""
    # A few easy images stay in, so that one that was forgotten can be noticed.
    easy = losses.argsort(stable=True)[: round(count / 0.85)]
    is_kept = torch.ones_like(losses, dtype=torch.bool)
    is_kept[easy[torch.randperm(len(easy))[:count]]] = False
    return order[is_kept[order]]


# %% callback
class SkipEasy(Callback):
    """Training works out each image's loss anyway, so finding the easy ones costs no extra pass."""

    def __init__(self, recipe: Recipe, labels: Tensor) -> None:
        self.recipe, self.labels, self.losses = recipe, labels, torch.zeros(len(labels))

    def choose_images(self, epoch: int, order: Tensor) -> Tensor:
        count = len(order) - self.recipe.images_in(epoch, len(order))
        # The loss already weighs a rare class up, so each class must lose the same share.
        losses = _ranks_in_class(self.losses, self.labels) if self.recipe.balance else self.losses
        self.chosen = without_easy(order, losses, count)
        return self.chosen

    def after_steps(self, losses: Tensor) -> None:
        self.losses[self.chosen] = losses.float()

    def state_dict(self) -> dict[str, Any]:
        return {"losses": self.losses}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.losses = state["losses"]


def _ranks_in_class(losses: Tensor, labels: Tensor) -> Tensor:
    """From 0 for the easiest image of a class to 1 for its hardest."""
    ranks = torch.empty_like(losses)
    for label in labels.unique():
        members = labels == label
        ranks[members] = (losses[members].argsort(stable=True).argsort() + 0.5) / members.sum()
    return ranks
