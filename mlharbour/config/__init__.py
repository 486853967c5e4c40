"""What an experiment is. Plain data: nothing here imports torch."""

from mlharbour.config.experiment import Experiment, Laptop, Scale
from mlharbour.config.models import FiveConv, MnistCNN, PlainCNN, ResNet, SpeedNet, TwoBlocks
from mlharbour.config.recipe import Augmentation, NonFilters, Optimizer, Recipe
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
    "Recipe",
    "ResNet",
    "Scale",
    "SpeedNet",
    "Sweep",
    "TwoBlocks",
]
