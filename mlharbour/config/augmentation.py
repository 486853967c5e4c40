"""The augmentations. To add one of torchvision's, add a field made by `_transform`."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from mlharbour.config.checked import Checked, require
from mlharbour.config.datasets import DatasetFacts

# Given `torchvision.transforms.v2`, the field's value and the dataset, it makes the transform.
Build = Callable[[Any, Any, DatasetFacts], Any]


def _transform(build: Build, *, at_most: float, mixes: bool = False) -> Any:
    """Off at 0. It takes one image of bytes or, if it `mixes`, a batch with its labels."""
    return field(default=0, metadata={"build": build, "at_most": at_most, "mixes": mixes})


@dataclass(frozen=True, kw_only=True)
class Augmentation(Checked):
    # These are written out in data/augment.py, for a whole batch at once.
    crop_padding: int = 0  # the furthest that a random crop can shift an image, in pixels
    border: Literal["black", "reflect"] = "black"  # what a crop finds beyond the image's edge
    flip: bool = False
    alternate_flips: bool = False  # mirror each image in every second epoch, and not at random
    lighting: float = 0.0  # how far contrast and brightness can move, once an image is normalised
    mixup: float = 0.0  # MixUp's alpha: 0 is off, and the higher it is, the more even the blends

    # These follow, in this order.
    rand_augment: int = _transform(  # the magnitude of two random operations
        lambda v2, magnitude, facts: v2.RandAugment(magnitude=magnitude), at_most=30
    )
    color_jitter: float = _transform(  # how far brightness, contrast and saturation can move
        lambda v2, amount, facts: v2.ColorJitter(amount, amount, amount), at_most=1
    )
    cutout: int = _transform(  # the side of a square that is filled with the mean colour
        lambda v2, side, facts: v2.RandomErasing(
            p=1,
            scale=(side**2 / (facts.shape[1] * facts.shape[2]),) * 2,
            ratio=(1, 1),
            value=[round(255 * mean) for mean in facts.mean],
        ),
        at_most=255,
    )
    cutmix: float = _transform(  # CutMix's alpha
        lambda v2, alpha, facts: v2.CutMix(alpha=alpha, num_classes=facts.class_count),
        at_most=100,
        mixes=True,
    )

    def check(self) -> None:
        require(self.crop_padding >= 0, f"crop_padding cannot be negative: {self.crop_padding}.")
        require(0 <= self.lighting < 1, "lighting must be at least 0 and below 1.")
        require(0 <= self.mixup <= 100, f"mixup must be from 0 to 100, not {self.mixup}.")
        for each in fields(self):
            if most := each.metadata.get("at_most"):
                value = getattr(self, each.name)
                require(0 <= value <= most, f"{each.name} must be from 0 to {most}, not {value}.")

    def transforms(self, *, mixing: bool) -> list[tuple[Build, Any]]:
        """Those of torchvision's that are on, each with its value."""
        return [
            (each.metadata["build"], getattr(self, each.name))
            for each in fields(self)
            if each.metadata.get("mixes") == mixing and getattr(self, each.name)
        ]


NO_AUGMENTATION = Augmentation()
