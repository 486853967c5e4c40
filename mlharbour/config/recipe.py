"""A recipe is everything that decides what a run computes, apart from its seed."""

from dataclasses import dataclass, replace
from typing import Literal

from mlharbour.config.checked import Checked, require
from mlharbour.config.datasets import DatasetFacts, OwnData, dataset_facts
from mlharbour.config.models import Model, PlainCNN

# Rises only when the trainer's mathematics was wrong, because it makes every record stale.
NUMERICS_VERSION = 1

_LARGEST = 1e30  # much more would not fit in a 32-bit float


@dataclass(frozen=True, kw_only=True)
class Optimizer(Checked):
    name: Literal["sgd", "adam", "muon"]
    lr: float
    momentum: float = 0.0
    weight_decay: float = 0.0

    def check(self) -> None:
        _check_steps({"lr": self.lr}, self.momentum, self.weight_decay)
        require(
            self.name != "adam" or self.momentum == 0,
            "momentum is for sgd and muon; adam has its own.",
        )
        require(
            self.name != "muon" or self.weight_decay == 0,
            "weight_decay would change nothing, because muon holds the weights at one size.",
        )


@dataclass(frozen=True, kw_only=True)
class NonFilters(Checked):
    """SGD with Nesterov momentum for the biases and the linear layers, at rates of their own."""

    bias_lr: float
    head_lr: float
    momentum: float = 0.85
    weight_decay: float = 0.0

    def check(self) -> None:
        rates = {"bias_lr": self.bias_lr, "head_lr": self.head_lr}
        _check_steps(rates, self.momentum, self.weight_decay)


def _check_steps(rates: dict[str, float], momentum: float, weight_decay: float) -> None:
    for name, lr in rates.items():
        require(0 < lr <= _LARGEST, f"{name} must be above 0 and at most {_LARGEST}, not {lr}.")
    require(0 <= momentum < 1, f"momentum must be at least 0 and below 1, not {momentum}.")
    require(
        0 <= weight_decay <= _LARGEST,
        f"weight_decay must be from 0 to {_LARGEST}, not {weight_decay}.",
    )


@dataclass(frozen=True, kw_only=True)
class Augmentation(Checked):
    crop_padding: int = 0  # the furthest that a random crop can shift an image, in pixels
    border: Literal["black", "reflect"] = "black"  # what a crop finds beyond the image's edge
    flip: bool = False
    alternate_flips: bool = False  # mirror each image in every second epoch, and not at random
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
    schedule: Literal["constant", "one-cycle", "linear"] = "constant"  # lr is its peak
    keep: Literal["last", "best"] = "last"  # which epoch's weights; best is judged on validation
    non_filters: NonFilters | None = None  # with this, `optimizer` trains only the filters
    label_smoothing: float = 0.0  # the share of each label that is spread over all the classes
    hold_out: bool = True  # False trains on the validation images too, so nothing is left to choose
    test_looks: Literal["one", "mirror", "mirror-and-shift"] = "one"  # test-time augmentation
    own_data: OwnData | None = None  # from --data: it takes the place of `dataset`

    @property
    def facts(self) -> DatasetFacts:
        """The dataset as this recipe feeds it to the model."""
        facts = self.own_data.facts if self.own_data else dataset_facts(self.dataset)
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
            self.facts.can_flip or not (self.augmentation.flip or self.test_looks != "one"),
            f"flip cannot be used on {self.facts.title}: a mirrored digit is not that digit.",
        )
        require(
            self.train_images is None or self.train_images >= self.facts.class_count,
            f"train_images must be at least {self.facts.class_count}, one for each class.",
        )
        require(
            self.optimizer.name != "muon" or self.non_filters is not None,
            "muon trains only filters, so the experiment needs non_filters for its other weights.",
        )
        require(0 <= self.label_smoothing < 1, "label_smoothing must be at least 0 and below 1.")
        require(
            self.hold_out or self.keep == "last",
            "keep=best picks an epoch on validation, so it needs hold_out=True.",
        )
