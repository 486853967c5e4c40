"""What is known about each dataset without opening it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from mlharbour.common.errors import named
from mlharbour.common.wording import visible
from mlharbour.config.checked import Checked, require

SAMPLE_FILE = Path(__file__).parents[1] / "data" / "sample" / "fashion-mnist.npz"
SMALLEST_SIDE, LARGEST_SIDE = 16, 512

Fit = Literal["middle", "whole"]  # which part of a picture a model sees


@dataclass(frozen=True, kw_only=True)
class DatasetFacts:
    title: str
    shape: tuple[int, int, int]  # channels, height, width
    class_count: int
    mean: tuple[float, ...]  # of each channel, with pixels scaled to 0..1
    std: tuple[float, ...]
    can_flip: bool = True  # a mirrored digit is no longer that digit
    bundled: bool = False  # comes with the package, so there is nothing to download
    shows: Literal["photos", "digits", "garments"] = "photos"  # how a new picture is made to fit
    fit: Fit = "middle"
    white: float | None = None  # in pictures of over 8 bits, the level that is white
    is_folder: bool = False  # of image files, so it can be read at any size

    @property
    def normalisation(self) -> tuple[float, ...]:
        return (*self.mean, *self.std)


@dataclass(frozen=True, kw_only=True)
class OwnData(Checked):
    """A user's folder of images, as it was when it was read."""

    folder: str = field(compare=False)  # moving a folder does not make it another dataset
    classes: tuple[str, ...]
    shape: tuple[int, ...]
    mean: tuple[float, ...]
    std: tuple[float, ...]
    train_images: int
    pictures_hash: str  # of the pictures in each split and their labels, at whatever size
    fit: Fit = "middle"  # only runs from 0.2.0 have this default
    white: float | None = None

    @property
    def facts(self) -> DatasetFacts:
        channels, height, width = self.shape
        return DatasetFacts(
            title=visible(Path(self.folder).name),
            shape=(channels, height, width),
            class_count=len(self.classes),
            mean=self.mean,
            std=self.std,
            fit=self.fit,
            white=self.white,
            is_folder=True,
        )


_FASHION = DatasetFacts(
    title="Fashion-MNIST",
    shape=(1, 28, 28),
    class_count=10,
    mean=(0.286,),
    std=(0.353,),
    shows="garments",
)
_SAMPLE = replace(_FASHION, title="Fashion-MNIST sample", bundled=True)

DATASETS = {
    "cifar10": DatasetFacts(
        title="CIFAR-10",
        shape=(3, 32, 32),
        class_count=10,
        mean=(0.4914, 0.4822, 0.4465),
        std=(0.247, 0.243, 0.261),
    ),
    "cifar100": DatasetFacts(
        title="CIFAR-100",
        shape=(3, 32, 32),
        class_count=100,
        mean=(0.5071, 0.4865, 0.4409),
        std=(0.267, 0.256, 0.276),
    ),
    "svhn": DatasetFacts(
        title="SVHN",
        shape=(3, 32, 32),
        class_count=10,
        mean=(0.4377, 0.4438, 0.4728),
        std=(0.198, 0.201, 0.197),
        can_flip=False,
    ),
    "mnist": DatasetFacts(
        title="MNIST",
        shape=(1, 28, 28),
        class_count=10,
        mean=(0.1307,),
        std=(0.308,),
        shows="digits",
        can_flip=False,
    ),
    "fashion-mnist": _FASHION,
    "trashnet": DatasetFacts(
        title="TrashNet",
        shape=(3, 224, 224),
        class_count=6,
        mean=(0.67, 0.64, 0.61),
        std=(0.21, 0.21, 0.23),
        fit="whole",
        is_folder=True,
    ),
    "sample": _SAMPLE,
    # The same sample, padded and repeated to fit models that expect CIFAR's shape.
    "sample-rgb": replace(
        _SAMPLE, shape=(3, 32, 32), mean=_SAMPLE.mean * 3, std=_SAMPLE.std * 3, shows="photos"
    ),
}


def dataset_facts(name: str) -> DatasetFacts:
    return named("dataset", name, DATASETS)


def check_image_size(side: int) -> None:
    require(
        SMALLEST_SIDE <= side <= LARGEST_SIDE,
        f"The image size must be from {SMALLEST_SIDE} to {LARGEST_SIDE}.",
    )


def sample_shaped_like(name: str) -> str:
    """The bundled dataset that can stand in for `name` in a smoke run."""
    return "sample" if dataset_facts(name).shape[0] == 1 else "sample-rgb"
