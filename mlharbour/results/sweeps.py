"""What a sweep found. It holds no test score, so nothing can be ranked by one."""

import base64
import csv
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from mlharbour.config import Recipe, Sweep
from mlharbour.config.checked import Checked, require
from mlharbour.config.recipe import NUMERICS_VERSION
from mlharbour.config.sweep import Cell, cell_label
from mlharbour.results.record import FORMAT, Epoch, Provenance
from mlharbour.results.statistics import (
    Estimate,
    image_margin,
    mean_accuracy,
    seed_margin,
    swing_of,
)
from mlharbour.wording import percent


@dataclass(frozen=True, kw_only=True)
class Trial(Checked):
    """One run of a sweep. If its loss stopped being a number, it has no history."""

    cell: dict[str, str]
    seed: int
    config: Recipe
    structure_hash: str
    data_hash: str
    history: tuple[Epoch, ...]
    train_accuracy: float
    val_accuracy: float
    val_images: int
    val_correct: str  # one bit for each validation image, in Base64
    train_seconds: float
    provenance: Provenance

    def check(self) -> None:
        require(
            bool(np.isclose(self.correct.mean(), self.val_accuracy)),
            "a val_accuracy does not agree with the predictions.",
        )

    @property
    def correct(self) -> NDArray[np.float64]:
        packed = np.frombuffer(base64.b64decode(self.val_correct), dtype=np.uint8)
        return np.unpackbits(packed, count=self.val_images).astype(np.float64)


def pack_correct(correct: NDArray[np.bool_]) -> str:
    return base64.b64encode(np.packbits(correct).tobytes()).decode()


@dataclass(frozen=True)
class CellResult:
    """The seeds of one combination of settings."""

    cell: Cell
    trials: Sequence[Trial]

    @property
    def label(self) -> str:
        return cell_label(self.cell)

    def changes_from(self, other: "CellResult") -> Cell:
        return {key: value for key, value in self.cell.items() if other.cell[key] != value}

    @property
    def diverged(self) -> int:
        return sum(not trial.history for trial in self.trials)

    @property
    def finished(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.history]

    @property
    def scores(self) -> list[float]:
        return [trial.val_accuracy for trial in self.trials]

    @property
    def train_accuracy(self) -> float:
        return fmean(trial.train_accuracy for trial in self.trials)

    @property
    def correct(self) -> NDArray[np.float64]:
        return np.asarray(np.mean([trial.correct for trial in self.trials], axis=0))

    @property
    def accuracy(self) -> Estimate:
        return mean_accuracy(self.correct, self.scores)

    @property
    def text(self) -> str:
        if self.diverged:
            return f"diverged in {self.diverged} of {len(self.trials)}"
        return self.accuracy.text

    def lead_over(self, other: "CellResult") -> Estimate:
        """As `statistics.difference` does for experiments. Neither cell may have diverged."""
        margins = [
            image_margin(self.correct - other.correct),
            seed_margin(self.scores, other.scores),
            *(swing_of(each.trials[0].history) for each in (self, other) if len(each.trials) == 1),
        ]
        return Estimate(self.accuracy.value - other.accuracy.value, max(margins))


@dataclass(frozen=True, kw_only=True)
class SweepRecord(Checked):
    format: int = FORMAT
    experiment: str
    scale: str
    numerics_version: int
    trials: tuple[Trial, ...]

    @property
    def cells(self) -> list[CellResult]:
        """In the order of the grid."""
        groups: dict[str, list[Trial]] = {}
        for trial in self.trials:
            groups.setdefault(cell_label(trial.cell), []).append(trial)
        return [CellResult(trials[0].cell, trials) for trials in groups.values()]

    @property
    def is_ablation(self) -> bool:
        """Whether it changed several keys, but only one at a time."""
        whole, *others = self.cells
        changes = [each.changes_from(whole) for each in others]
        return all(len(each) == 1 for each in changes) and len(set().union(*changes)) > 1

    def ranked(self, where: Mapping[str, str] | None = None) -> list[CellResult]:
        """The cells that have these settings, the best first. One that ever diverged comes last."""
        wanted = dict(where or {})
        cells = [each for each in self.cells if wanted.items() <= each.cell.items()]
        require(bool(cells), f"The sweep has no run with {cell_label(wanted)}.")
        return sorted(cells, key=lambda each: (each.diverged, -each.accuracy.value))

    def staleness(self, sweep: Sweep) -> str | None:
        if self.numerics_version != NUMERICS_VERSION:
            return "the trainer's numerics version has changed"
        recorded = [(trial.cell, trial.seed, trial.config) for trial in self.trials]
        if recorded != [(cell, job.seed, job.recipe) for cell, job in sweep.runs]:
            return "its grid, seeds or config has changed"
        return None

    def to_json(self) -> bytes:
        return json.dumps(asdict(self), separators=(",", ":")).encode() + b"\n"


def ranking_rows(record: SweepRecord) -> list[list[str]]:
    """A heading, then a row for each cell."""
    best, *_ = ranked = record.ranked()
    keys = ["Change"] if record.is_ablation else list(best.cell)
    rows = [[*keys, "Validation", "Training", "Against the best"]]
    for each in ranked:
        settings = list(each.cell.values())
        if record.is_ablation:
            settings = [cell_label(each.changes_from(record.cells[0]))]
        if each.diverged:
            rows.append([*settings, each.text, "", ""])
            continue
        is_behind = best.lead_over(each).verdict() == "holds"
        standing = "the best" if each is best else "behind" if is_behind else "too close to call"
        rows.append([*settings, each.text, percent(each.train_accuracy), standing])
    return rows


def ranking_csv(record: SweepRecord) -> bytes:
    """The ranking for a spreadsheet, with plain fractions. A cell that diverged has none."""
    text = io.StringIO()
    rows = csv.writer(text)
    ranked = record.ranked()
    rows.writerow(
        [*ranked[0].cell, "val_accuracy", "margin", "train_accuracy", "seeds", "diverged"]
    )
    for each in ranked:
        scores = [each.accuracy.value, each.accuracy.margin, each.train_accuracy]
        shown = ["" if each.diverged else f"{score:.4f}" for score in scores]
        rows.writerow([*each.cell.values(), *shown, len(each.trials), each.diverged])
    return text.getvalue().encode()
