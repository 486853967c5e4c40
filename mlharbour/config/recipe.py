"""A recipe is everything that decides what a run computes, apart from its seed."""

from dataclasses import dataclass, replace
from typing import Literal

from mlharbour.common.errors import named
from mlharbour.config.augmentation import NO_AUGMENTATION, Augmentation
from mlharbour.config.checked import Checked, require
from mlharbour.config.datasets import DatasetFacts, OwnData, check_image_size, dataset_facts
from mlharbour.config.models import Model
from mlharbour.config.optimizers import NonFilters, Optimizer
from mlharbour.config.own import own_model
from mlharbour.config.schedules import SCHEDULES

# Rises only when the trainer's mathematics was wrong, because it makes every record stale.
NUMERICS_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Recipe(Checked):
    """A new field needs a default that keeps today's behaviour, so that records stay fresh."""

    dataset: str
    model: Model  # one of ours, or whatever `own_model` takes
    optimizer: Optimizer
    epochs: int
    batch_size: int = 32
    augmentation: Augmentation = NO_AUGMENTATION
    train_images: int | None = None  # train on a subset of this size; None takes them all
    per_class: int | None = None  # train on no more than this many images of each class
    image_size: int | None = None  # for a folder of image files. None: the dataset's own.
    balance: bool = False  # weigh the loss so that each class counts alike, however rare
    normalise: bool = True  # False only scales the pixels to 0..1
    schedule: str = "constant"  # lr is its peak
    warmup_epochs: float = 0.0  # the rate first climbs for this long
    keep: Literal["last", "best"] = "last"  # which epoch's weights; best is judged on validation
    patience: int | None = None  # stop after this many epochs with no new best
    clip_norm: float | None = None  # shrink the gradients if together they are longer than this
    non_filters: NonFilters | None = None  # with this, `optimizer` trains only the filters
    label_smoothing: float = 0.0  # the share of each label that is spread over all the classes
    small_share: float = 0.0  # progressive resizing: this share of the epochs sees shrunk images
    small_scale: float = 0.75  # their side, as a share of the full side
    skip_easy: float = 0.0  # the share of the images that an epoch leaves out, from the easiest
    skip_after: int = 2  # this many epochs first see every image
    hold_out: bool = True  # False trains on the validation images too, so nothing is left to choose
    test_looks: Literal["one", "mirror", "mirror-and-shift"] = "one"  # test-time augmentation
    own_data: OwnData | None = None  # from --data: it takes the place of `dataset`

    def __post_init__(self) -> None:
        if not isinstance(self.model, Model | dict):  # a dictionary comes from a record
            object.__setattr__(self, "model", own_model(self.model))
        super().__post_init__()

    @property
    def facts(self) -> DatasetFacts:
        """The dataset as this recipe feeds it to the model."""
        facts = self.own_data.facts if self.own_data else dataset_facts(self.dataset)
        channels = facts.shape[0]
        if self.image_size:
            facts = replace(facts, shape=(channels, self.image_size, self.image_size))
        if self.normalise and not self.model.normalises:
            return facts
        return replace(facts, mean=(0.0,) * channels, std=(1.0,) * channels)

    @property
    def mirrors(self) -> bool:
        return self.augmentation.flip or self.test_looks != "one"

    @property
    def small_epochs(self) -> int:
        """The last epoch is never shrunk, since the model is scored at full size."""
        return min(round(self.small_share * self.epochs), self.epochs - 1)

    def side_in(self, epoch: int) -> int:
        side = self.facts.shape[-1]
        return round(self.small_scale * side) if epoch <= self.small_epochs else side

    def phases(self, epochs: float) -> list[tuple[int, float]]:
        """That many epochs in stretches that are alike: the first of each, and its length."""
        changes = {self.small_epochs, self.skip_after if self.skip_easy else 0}
        starts = sorted(each for each in {0, *changes} if each < epochs)
        return [
            (start + 1, end - start)
            for start, end in zip(starts, [*starts[1:], epochs], strict=False)
        ]

    def images_in(self, epoch: int, image_count: int) -> int:
        skipped = int(self.skip_easy * image_count) if epoch > self.skip_after else 0
        return max(image_count - skipped, min(image_count, 2))  # batch norm needs two

    def check(self) -> None:
        if self.image_size is not None:
            check_image_size(self.image_size)
            require(
                self.facts.is_folder,
                f"{self.facts.title} has one size. An image size is only for your own data.",
            )
        require(self.per_class is None or self.per_class >= 1, "per_class must be at least 1.")
        side = min(self.facts.shape[1:])
        require(self.epochs >= 1, f"epochs must be at least 1, not {self.epochs}.")
        require(self.batch_size >= 1, f"batch_size must be at least 1, not {self.batch_size}.")
        self.model.check_input(side, self.batch_size)
        for name in ("crop_padding", "cutout"):
            require(
                getattr(self.augmentation, name) < side,
                f"{name} must be below {side}, the side of an image.",
            )
        require(
            self.facts.can_flip or not self.mirrors,
            f"flip cannot be used on {self.facts.title}: a mirrored digit is not that digit.",
        )
        require(
            self.train_images is None or self.train_images >= self.facts.class_count,
            f"train_images must be at least {self.facts.class_count}, one for each class.",
        )
        require(
            not self.optimizer.algorithm.filters_only or self.non_filters is not None,
            f"{self.optimizer.name} trains only filters, "
            "so the experiment needs non_filters for its other weights.",
        )
        require(0 <= self.label_smoothing < 1, "label_smoothing must be at least 0 and below 1.")
        require(self.clip_norm is None or self.clip_norm > 0, "clip_norm must be above 0.")
        self._check_duration()
        self._check_savings()

    def _check_savings(self) -> None:
        require(0 <= self.small_share < 1, "small_share must be at least 0 and below 1.")
        # Above that, the hardest images would be among those that it draws from.
        require(0 <= self.skip_easy <= 0.8, "skip_easy must be from 0 to 0.8.")
        require(0.25 <= self.small_scale < 1, "small_scale must be at least 0.25 and below 1.")
        require(self.skip_after >= 1, "skip_after must be at least 1, to learn which are easy.")

    def _check_duration(self) -> None:
        named("schedule", self.schedule, SCHEDULES)
        require(
            0 <= self.warmup_epochs < self.epochs,
            f"warmup_epochs must be at least 0 and below epochs, which is {self.epochs}.",
        )
        require(
            not self.warmup_epochs or self.schedule != "one-cycle",
            "warmup_epochs cannot be used with one-cycle, which has a warm-up of its own.",
        )
        require(self.patience is None or self.patience >= 1, "patience must be at least 1.")
        require(
            self.patience is None or self.keep == "best",
            "patience stops once the best epoch has passed, so it needs keep=best.",
        )
        require(
            self.hold_out or self.keep == "last",
            "keep=best picks an epoch on validation, so it needs hold_out=True.",
        )
