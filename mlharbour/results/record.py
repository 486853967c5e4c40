"""What `record.json` holds. docs/manual/records.md describes each field."""

from collections.abc import Sequence
from dataclasses import dataclass

from mlharbour.common.errors import HarbourError
from mlharbour.config import Recipe, Scale
from mlharbour.config.checked import Checked, require
from mlharbour.config.experiment import THREE_SEEDS
from mlharbour.config.job import Request
from mlharbour.results.layers import Step
from mlharbour.results.probe import Digest, Probe

FORMAT = 2


@dataclass(frozen=True, kw_only=True)
class Epoch(Checked):
    epoch: int
    train_loss: float  # these two are taken while training, with dropout and augmentation on
    train_accuracy: float
    val_loss: float | None  # None in a run that trains on every image
    val_accuracy: float | None
    val_balanced_accuracy: float | None = None  # only in a run that balances its classes

    @property
    def merit(self) -> float:
        """What picks the best epoch. Plain accuracy would favour one that ignores a rare class."""
        balanced = self.val_balanced_accuracy
        return validated(self.val_accuracy) if balanced is None else balanced

    def log_line(self, epochs: int) -> str:
        line = (
            f"epoch {self.epoch:>{len(str(epochs))}}/{epochs}"
            f"  train loss {self.train_loss:.3f} acc {self.train_accuracy:6.2%}"
        )
        if self.val_loss is None:
            return line
        return f"{line}  val loss {self.val_loss:.3f} acc {self.val_accuracy:6.2%}"


def validated(score: float | None) -> float:
    """A validation score, where nothing makes sense without one."""
    if score is None:
        raise HarbourError("A run that trained on every image has no validation score.")
    return score


def best_epoch(history: Sequence[Epoch]) -> Epoch:
    """The first with the highest validation score."""
    return max(history, key=lambda epoch: epoch.merit)


@dataclass(frozen=True, kw_only=True)
class Provenance(Checked):
    """Where a run was trained. It can move the last digits, but never makes a record stale."""

    device: str
    device_name: str
    threads: int
    precision: str
    memory_layout: str
    cuda_graph: bool = False
    versions: dict[str, str]
    commit: str | None
    uncommitted_changes: bool

    @property
    def software(self) -> str:
        return ", ".join(f"{name} {version}" for name, version in self.versions.items())


@dataclass(frozen=True, kw_only=True)
class Record(Checked):
    format: int = FORMAT
    experiment: str
    scale: Scale
    seed: int
    quick: bool
    overrides: dict[str, str]
    config: Recipe
    numerics_version: int
    structure_hash: str = ""  # only in format 1, which has none of the next four
    probe: Probe | None = None  # what the model started from and computed
    code_hash: str = ""  # while the model's file has this hash, there is no need to probe it
    trained_answers: Digest = ()  # what the finished model makes of fixed images
    steps: tuple[Step, ...] = ()  # the way that an image takes through the model
    data_hash: str
    classes: tuple[str, ...]
    images: dict[str, int]  # how many there are in each split
    parameters: int
    history: tuple[Epoch, ...]
    train_accuracy: float
    val_accuracy: float | None
    test_accuracy: float
    plain_test_accuracy: float | None = None  # from one look, where config.test_looks takes more
    train_macro_f1: float
    test_macro_f1: float
    confusion_matrix: tuple[tuple[int, ...], ...]  # test images: true class by predicted class
    train_seconds: float
    train_flops: int
    optimizer_flops: int = 0
    provenance: Provenance
    resumed_from: tuple[Provenance, ...]  # other set-ups that trained earlier epochs
    files: dict[str, str]  # the SHA-256 of every other file in the folder

    def check(self) -> None:
        epochs = self.config.epochs
        if self.config.patience:  # it may have stopped early
            epochs = max(1, min(epochs, len(self.history)))
        require(
            [epoch.epoch for epoch in self.history] == list(range(1, epochs + 1)),
            "history does not hold each epoch of config once.",
        )

    @property
    def is_trial(self) -> bool:
        """A trial helps to make a choice, so it is judged on validation and never published."""
        return self.quick or bool(self.overrides) or self.scale == "smoke"

    @property
    def label(self) -> str:
        return self.request.label

    @property
    def command(self) -> str:
        return f"{self.request.command} --precision {self.provenance.precision}"

    @property
    def three_seeds_command(self) -> str:
        """What measures the luck of training."""
        return self.request._replace(seeds=THREE_SEEDS).command

    @property
    def request(self) -> Request:
        seeds, own_data = (self.seed,), self.config.own_data
        return Request(self.experiment, self.scale, seeds, self.quick, self.overrides, own_data)
