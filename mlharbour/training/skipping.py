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

    def __init__(self, recipe: Recipe, image_count: int) -> None:
        self.recipe, self.losses = recipe, torch.zeros(image_count)

    def choose_images(self, epoch: int, order: Tensor) -> Tensor:
        count = len(order) - self.recipe.images_in(epoch, len(order))
        self.chosen = without_easy(order, self.losses, count)
        return self.chosen

    def after_steps(self, losses: Tensor) -> None:
        self.losses[self.chosen] = losses.float()

    def state_dict(self) -> dict[str, Any]:
        return {"losses": self.losses}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.losses = state["losses"]
