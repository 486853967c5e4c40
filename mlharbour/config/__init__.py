"""What an experiment is. Plain data: nothing here imports torch."""

from mlharbour.config.experiment import Experiment, Laptop, Scale
from mlharbour.config.models import FiveConv, MnistCNN, PlainCNN, ResNet, TwoBlocks
from mlharbour.config.recipe import Augmentation, Optimizer, Recipe
from mlharbour.config.sweep import Sweep

__all__ = [
    "Augmentation",
    "Experiment",
    "FiveConv",
    "Laptop",
    "MnistCNN",
    "Optimizer",
    "PlainCNN",
    "Recipe",
    "ResNet",
    "Scale",
    "Sweep",
    "TwoBlocks",
]
