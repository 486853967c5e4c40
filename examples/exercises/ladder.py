"""The coding exercises of One change at a time."""

import math
from collections.abc import Callable

import torch
from torch import Tensor


# %% Retune the rate
# `score(lr)` trains a model and gives its validation accuracy. From `start`, keep
# doubling or halving the rate for as long as that helps, and return the best rate.
# Training is slow, so never try a rate twice.
def best_rate(score: Callable[[float], float], start: float) -> float:
    # BEGIN SOLUTION
    scores = {start: score(start)}
    while True:
        best = max(scores, key=lambda lr: scores[lr])
        untried = [lr for lr in (best / 2, best * 2) if lr not in scores]
        if not untried:
            return best
        scores[untried[0]] = score(untried[0])
    # END SOLUTION


def check_best_rate() -> None:
    tried: list[float] = []

    def score(lr: float) -> float:
        assert lr not in tried, f"You tried {lr} twice."
        tried.append(lr)
        return 0.8 - math.log2(lr / 0.008) ** 2 / 100

    for start in (0.001, 0.008, 0.064):
        tried.clear()
        yours = best_rate(score, start)
        assert math.isclose(yours, 0.008), (
            f"From {start} you end at {yours}, and 0.008 is better. "
            "Go on until the score falls on both sides."
        )


# %% Global average pooling
# `maps` has the shape (images, channels, height, width). Return the mean of each
# map, with the shape (images, channels).
def global_average_pool(maps: Tensor) -> Tensor:
    # BEGIN SOLUTION
    return maps.mean(dim=(2, 3))
    # END SOLUTION


def check_global_average_pool() -> None:
    for side in (3, 4):
        maps = torch.rand(2, 5, side, side)
        yours = global_average_pool(maps)
        assert yours.shape == (2, 5), (
            f"Expected one number for each channel, and not {tuple(yours.shape)}."
        )
        right = torch.nn.AdaptiveAvgPool2d(1)(maps).flatten(1)
        assert yours.allclose(right), "Average over the height and the width."
