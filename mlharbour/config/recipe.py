"""A recipe is everything that decides what a run computes, apart from its seed."""

from dataclasses import dataclass, replace
from typing import Literal

from mlharbour.config.checked import Checked, require
from mlharbour.config.datasets import DatasetFacts, dataset_facts
from mlharbour.config.models import Model, PlainCNN

# Rises only when the trainer's mathematics was wrong, because it makes every record stale.
NUMERICS_VERSION = 1

_LARGEST = 1e30  # much more would not fit in a 32-bit float


@dataclass(frozen=True, kw_only=True)
class Optimizer(Checked):
    name: Literal["sgd", "adam"]
    lr: float
    momentum: float = 0.0
    weight_decay: float = 0.0

    def check(self) -> None:
        require(
            0 < self.lr <= _LARGEST, f"lr must be above 0 and at most {_LARGEST}, not {self.lr}."
        )
        require(
            0 <= self.momentum < 1, f"momentum must be at least 0 and below 1, not {self.momentum}."
        )
        require(self.name == "sgd" or self.momentum == 0, "momentum is for sgd; adam has its own.")
        require(
            0 <= self.weight_decay <= _LARGEST,
            f"weight_decay must be from 0 to {_LARGEST}, not {self.weight_decay}.",
        )


@dataclass(frozen=True, kw_only=True)
class Augmentation(Checked):
    crop_padding: int = 0  # the furthest that a random crop can shift an image, in pixels
    flip: bool = False
    mixup: float = 0.0  # MixUp's alpha: 0 is off, and the higher it is, the more even the blends

    def check(self) -> None:
        require(self.crop_padding >= 0, f"crop_padding cannot be negative: {self.crop_padding}.")
        require(0 <= self.mixup <= 100, f"mixup must be from 0 to 100, not {self.mixup}.")


NO_AUGMENTATION = Augmentation()


@dataclass(frozen=True, kw_only=True)
class Recipe(Checked):
    """A new field needs a default that keeps today's behaviour, so that records stay fresh."""

    dataset: str
    model: Model
    optimizer: Optimizer
    epochs: int
    batch_size: int = 32
    augmentation: Augmentation = NO_AUGMENTATION
    train_images: int | None = None  # train on a subset of this size; None takes them all
    normalise: bool = True  # False only scales the pixels to 0..1
    schedule: Literal["constant", "one-cycle"] = "constant"  # with one-cycle, lr is the peak
    keep: Literal["last", "best"] = "last"  # which epoch's weights; best is judged on validation

    @property
    def facts(self) -> DatasetFacts:
        """The dataset as this recipe feeds it to the model."""
        facts = dataset_facts(self.dataset)
        channels = facts.shape[0]
        if self.normalise:
            return facts
        return replace(facts, mean=(0.0,) * channels, std=(1.0,) * channels)

    def check(self) -> None:
        side = min(self.facts.shape[1:])
        pools = self.model.layers.count("M") if isinstance(self.model, PlainCNN) else 0
        require(self.epochs >= 1, f"epochs must be at least 1, not {self.epochs}.")
        require(self.batch_size >= 1, f"batch_size must be at least 1, not {self.batch_size}.")
        require(
            self.batch_size > 1 or not self.model.has_batch_norm,
            "batch_size must be at least 2 with batch norm, which compares a batch's images.",
        )
        require(
            side >= 2**pools,
            f"layers has {pools} max pools, which leave nothing of a {side}-pixel image.",
        )
        require(
            self.augmentation.crop_padding < side,
            f"crop_padding must be below {side}, the side of an image.",
        )
        require(
            self.facts.can_flip or not self.augmentation.flip,
            f"flip cannot be used on {self.facts.title}: a mirrored digit is not that digit.",
        )
        require(
            self.train_images is None or self.train_images >= self.facts.class_count,
            f"train_images must be at least {self.facts.class_count}, one for each class.",
        )
