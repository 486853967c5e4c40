"""From a recipe's plain data to PyTorch objects."""

from collections.abc import Callable
from dataclasses import asdict

import torch
from torch import nn

from mlharbour.config import Optimizer, Recipe
from mlharbour.models.five_conv import five_conv
from mlharbour.models.mnist_cnn import mnist_cnn
from mlharbour.models.plain_cnn import plain_cnn
from mlharbour.models.resnet import resnet
from mlharbour.models.two_blocks import two_blocks

FAMILIES: dict[str, Callable[..., nn.Module]] = {
    "plain_cnn": plain_cnn,
    "five_conv": five_conv,
    "two_blocks": two_blocks,
    "mnist_cnn": mnist_cnn,
    "resnet": resnet,
}


def build_model(recipe: Recipe) -> nn.Module:
    arguments = asdict(recipe.model)
    family = FAMILIES[arguments.pop("family")]
    return family(**arguments, input_shape=recipe.facts.shape, class_count=recipe.facts.class_count)


def build_optimizer(config: Optimizer, model: nn.Module) -> torch.optim.Optimizer:
    if config.name == "adam":
        return torch.optim.Adam(model.parameters(), config.lr, weight_decay=config.weight_decay)
    return torch.optim.SGD(
        model.parameters(), config.lr, momentum=config.momentum, weight_decay=config.weight_decay
    )
