"""The learning-rate schedules. To add one, write its function and name it in SCHEDULES.

Each gives the share of the peak rate at a step. PyTorch's schedulers keep state, and put a new
number where a CUDA graph would not see it. These do neither, and a test holds them equal to those.
"""

import math
from collections.abc import Callable

Schedule = Callable[[int, int], float]

# %% one cycle
WARM_UP = 0.2  # the share of a one-cycle run in which the rate climbs


def one_cycle(step: int, steps: int) -> float:
    """The share of the peak rate: a line up from 0, and a longer one back down."""
    done = (step + 0.5) / steps  # mid-step, so that no step has a rate of 0
    return min(done / WARM_UP, (1 - done) / (1 - WARM_UP))


# %% slow start
def slow_start(step: int, steps: int) -> float:
    """The climb takes 50 steps however short the run, so few images move a network little."""
    return min(1, (step + 1) / 50) * (1 - step / steps)


# %% the others
SCHEDULES: dict[str, Schedule] = {
    "constant": lambda step, steps: 1.0,
    "one-cycle": one_cycle,
    "slow-start": slow_start,
    "linear": lambda step, steps: 1 - step / steps,
    "cosine": lambda step, steps: (1 + math.cos(math.pi * step / steps)) / 2,
    # A tenth from halfway, and a hundredth for the last quarter.
    "step": lambda step, steps: 0.1 ** ((step >= steps / 2) + (step >= 3 * steps / 4)),
}


def with_warm_up(schedule: Schedule, warm_up_steps: int) -> Schedule:
    """The rate first climbs in a line, and the schedule then runs over the steps that are left."""

    def warmed(step: int, steps: int) -> float:
        if step < warm_up_steps:
            return (step + 1) / warm_up_steps
        return schedule(step - warm_up_steps, steps - warm_up_steps)

    return warmed
