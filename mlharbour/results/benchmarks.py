"""What `make bench` measured, on one kind of device."""

from dataclasses import dataclass
from pathlib import Path

from mlharbour.common.errors import named
from mlharbour.config.checked import Checked
from mlharbour.results.record import FORMAT, Provenance

TEXTBOOK = "the textbook loop"
BARE = "a bare step over ready batches"


@dataclass(frozen=True, kw_only=True)
class Race(Checked):
    """Several loops train one model on the same number of images, taking turns."""

    train_images: int
    val_images: int
    seconds: dict[str, tuple[float, ...]]  # for each loop, one time for each round
    default: str  # the loop that `mlharbour run` uses on this device

    def speeds(self, loop: str) -> list[float]:
        """How many times faster than the textbook loop it was, in each round."""
        ours = named("loop", loop, self.seconds)
        return [theirs / own for theirs, own in zip(self.seconds[TEXTBOOK], ours, strict=True)]


@dataclass(frozen=True, kw_only=True)
class BenchmarkRecord(Checked):
    format: int = FORMAT
    races: dict[str, Race]  # by experiment
    provenance: Provenance


def benchmark_path(docs: Path, device: str) -> Path:
    return docs / "assets" / "benchmarks" / f"{device}.json"
