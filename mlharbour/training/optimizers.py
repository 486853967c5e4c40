"""From a recipe to its optimisers."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import SGD, Adam, Optimizer

from mlharbour.config import Recipe
from mlharbour.training.muon import Muon
from mlharbour.training.speedups import Speedups


def build_optimizers(recipe: Recipe, model: nn.Module, speedups: Speedups) -> list[Optimizer]:
    weights = [each for each in model.parameters() if each.requires_grad]
    if (others := recipe.non_filters) is None:
        return [_main_optimizer(recipe, weights, speedups)]
    filters, head, biases = ([each for each in weights if each.ndim == n] for n in (4, 2, 1))
    groups = [_group(biases, others.bias_lr, speedups), _group(head, others.head_lr, speedups)]
    return [
        _main_optimizer(recipe, filters, speedups),
        SGD(
            groups,
            momentum=others.momentum,
            nesterov=others.momentum > 0,
            weight_decay=others.weight_decay,
            fused=speedups.fused or None,
        ),
    ]


def load_state(optimizer: Optimizer, saved: dict[str, Any]) -> None:
    """Take what an optimiser had learned, but not its settings, which were for its own device."""
    optimizer.load_state_dict({**optimizer.state_dict(), "state": saved["state"]})
    for weight, state in optimizer.state.items():
        for name, value in state.items():
            # A fused step walks through memory in order, so both must be laid out alike.
            if isinstance(value, Tensor) and value.shape == weight.shape:
                state[name] = torch.empty_like(weight).copy_(value)


def _main_optimizer(recipe: Recipe, weights: list[nn.Parameter], speedups: Speedups) -> Optimizer:
    config, fused = recipe.optimizer, speedups.fused or None  # None leaves the choice to PyTorch
    groups: Any = [_group(weights, config.lr, speedups)]
    if config.name == "muon":
        return Muon(groups, config.lr, config.momentum)
    if config.name == "adam":
        return Adam(
            groups, weight_decay=config.weight_decay, fused=fused, capturable=speedups.graph
        )
    return SGD(groups, momentum=config.momentum, weight_decay=config.weight_decay, fused=fused)


def _group(weights: list[nn.Parameter], lr: float, speedups: Speedups) -> dict[str, Any]:
    # A graph would keep a plain number for ever. It reads a tensor anew on each replay.
    rate = torch.tensor(lr, device=weights[0].device) if speedups.graph else lr
    return {"params": weights, "lr": rate, "initial_lr": lr}
