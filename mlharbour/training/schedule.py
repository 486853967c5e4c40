"""The learning rate as a function of how far a run has got, so there is no state to resume."""

from collections.abc import Iterable, Iterator

import torch

from mlharbour.config import Recipe
from mlharbour.data.batches import Batch

# %% one cycle
WARM_UP = 0.2  # the share of a one-cycle run in which the rate climbs


def one_cycle(step: int, steps: int) -> float:
    """The share of the peak rate: a line up from 0, and a longer one back down."""
    done = (step + 0.5) / steps  # mid-step, so that no step has a rate of 0
    return min(done / WARM_UP, (1 - done) / (1 - WARM_UP))


# %% scheduled
def scheduled(
    batches: Iterable[Batch],
    optimizer: torch.optim.Optimizer,
    recipe: Recipe,
    epoch: int,
    steps_per_epoch: int,
) -> Iterator[Batch]:
    """The same batches. Before each, the optimiser is given that step's learning rate."""
    for step, batch in enumerate(batches, start=(epoch - 1) * steps_per_epoch):
        if recipe.schedule == "one-cycle":
            share = one_cycle(step, recipe.epochs * steps_per_epoch)
            for group in optimizer.param_groups:
                group["lr"] = recipe.optimizer.lr * share
        yield batch
