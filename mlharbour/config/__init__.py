"""What an experiment is. Plain data: nothing here imports torch."""

from mlharbour.config.augmentation import Augmentation
from mlharbour.config.experiment import Experiment, Laptop, Scale
from mlharbour.config.models import (
    FiveConv,
    MnistCNN,
    PlainCNN,
    Pretrained,
    ResNet,
    SmallVGG,
    SpeedNet,
    TwoBlocks,
)
from mlharbour.config.optimizers import NonFilters, Optimizer
from mlharbour.config.own import own_model
from mlharbour.config.recipe import Recipe
from mlharbour.config.sweep import Sweep

__all__ = [
    "Augmentation",
    "Experiment",
    "FiveConv",
    "Laptop",
    "MnistCNN",
    "NonFilters",
    "Optimizer",
    "PlainCNN",
    "Pretrained",
    "Recipe",
    "ResNet",
    "Scale",
    "SmallVGG",
    "SpeedNet",
    "Sweep",
    "TwoBlocks",
    "own_model",
]
