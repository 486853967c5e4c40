"""The learning rate as a function of how far a run has got, so there is no state to resume."""

from collections.abc import Iterable, Iterator, Sequence

from torch import Tensor
from torch.optim import Optimizer

from mlharbour.config import Recipe
from mlharbour.data.batches import Batch

# %% one cycle
WARM_UP = 0.2  # the share of a one-cycle run in which the rate climbs


def one_cycle(step: int, steps: int) -> float:
    """The share of the peak rate: a line up from 0, and a longer one back down."""
    done = (step + 0.5) / steps  # mid-step, so that no step has a rate of 0
    return min(done / WARM_UP, (1 - done) / (1 - WARM_UP))


# %% scheduled
def linear(step: int, steps: int) -> float:
    return 1 - step / steps


SCHEDULES = {"one-cycle": one_cycle, "linear": linear}


def scheduled(
    batches: Iterable[Batch],
    optimizers: Sequence[Optimizer],
    recipe: Recipe,
    epoch: int,
    steps_per_epoch: int,
) -> Iterator[Batch]:
    """The same batches. Before each, the optimisers are given that step's learning rates."""
    for step, batch in enumerate(batches, start=(epoch - 1) * steps_per_epoch):
        if schedule := SCHEDULES.get(recipe.schedule):
            set_rates(optimizers, schedule(step, recipe.epochs * steps_per_epoch))
        yield batch


def set_rates(optimizers: Sequence[Optimizer], share: float) -> None:
    for group in (group for optimizer in optimizers for group in optimizer.param_groups):
        if isinstance(group["lr"], Tensor):
            group["lr"].fill_(group["initial_lr"] * share)
        else:
            group["lr"] = group["initial_lr"] * share
