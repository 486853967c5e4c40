"""Muon (Jordan and others, 2024), for the filters of convolutions. It needs only torch."""

from collections.abc import Sequence

import torch
from torch import Tensor


# %% newton-schulz
def newton_schulz(matrix: Tensor) -> Tensor:
    """Orthogonalise: keep a matrix's directions, and make them equally strong."""
    # Each round of this Newton-Schulz iteration moves every singular value
    # towards 1. The three numbers are Jordan's, chosen to need few rounds.
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(3):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix


# %% muon
class Muon(torch.optim.Optimizer):
    def __init__(self, filters: Sequence[Tensor], lr: float, momentum: float) -> None:
        super().__init__(filters, {"lr": lr, "momentum": momentum})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:  # a layer that this batch did not use
                    continue
                state, momentum = self.state[weight], group["momentum"]
                if not state:
                    state["velocity"] = torch.zeros_like(weight)
                state["velocity"].mul_(momentum).add_(weight.grad)
                ahead = weight.grad + momentum * state["velocity"]  # Nesterov
                direction = newton_schulz(ahead.flatten(1))  # a row for each filter
                # Batch norm cancels the weights' size. Holding it still makes
                # the rate alone decide how far a step turns them.
                weight *= len(weight) ** 0.5 / weight.norm()
                weight -= group["lr"] * direction.view_as(weight)
