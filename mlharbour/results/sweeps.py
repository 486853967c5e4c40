"""What a sweep found. It holds no test score, so nothing can be ranked by one."""

import base64
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlharbour.config import Recipe, Sweep
from mlharbour.config.checked import Checked, require, to_dict
from mlharbour.config.recipe import NUMERICS_VERSION
from mlharbour.config.sweep import Cell, cell_label
from mlharbour.results.probe import Probe
from mlharbour.results.record import FORMAT, Epoch, Provenance
from mlharbour.results.statistics import Sample, best_of, half_winners, never_learned, per_seed

# A stored trial leaves out each of these that is the same as in the trial before it.
OFTEN_REPEATED = ("cell", "config", "probe", "code_hash", "data_hash", "provenance")


@dataclass(frozen=True, kw_only=True)
class Trial(Checked):
    """One run of a sweep. If its loss stopped being a number, it has no history."""

    cell: dict[str, str]
    seed: int
    config: Recipe
    structure_hash: str = ""  # only in format 1
    probe: Probe | None = None
    code_hash: str = ""
    data_hash: str
    history: tuple[Epoch, ...]
    train_accuracy: float
    train_macro_f1: float | None = None  # these two only for a folder, whose classes can be uneven
    val_balanced_accuracy: float | None = None
    val_accuracy: float
    val_images: int
    val_correct: str  # one bit for each validation image, in Base64
    cross_fitted: bool = False  # with keep=best: those two are of answers that chose no epoch
    train_seconds: float
    provenance: Provenance

    def check(self) -> None:
        require(
            bool(np.isclose(self.correct.mean(), self.val_accuracy)),
            "a val_accuracy does not agree with the predictions.",
        )

    @property
    def never_learned(self) -> bool:
        score = self.train_accuracy if self.train_macro_f1 is None else self.train_macro_f1
        return never_learned(score, guessing=1 / self.config.facts.class_count)

    @property
    def correct(self) -> NDArray[np.float64]:
        packed = np.frombuffer(base64.b64decode(self.val_correct), dtype=np.uint8)
        return np.unpackbits(packed, count=self.val_images).astype(np.float64)


def pack_correct(correct: NDArray[np.bool_]) -> str:
    return base64.b64encode(np.packbits(correct).tobytes()).decode()


@dataclass(frozen=True, eq=False)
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

    @cached_property
    def accuracy(self) -> Sample:
        recipe = self.trials[0].config
        return Sample(
            seeds=tuple(trial.seed for trial in self.trials),
            table=np.array([trial.correct for trial in self.trials]),
            stalled=frozenset(trial.seed for trial in self.trials if trial.never_learned),
            chose_the_epoch=recipe.keep == "best"
            and not all(trial.cross_fitted for trial in self.finished),
        )

    @property
    def mean(self) -> float:
        return self.accuracy.learners().mean

    @property
    def train_accuracy(self) -> float:
        figures = [trial.train_accuracy for trial in self.trials]
        return per_seed(self.accuracy.seeds, figures, self.accuracy.stalled).learners().mean

    @property
    def balanced_accuracy(self) -> float | None:
        scores = [trial.val_balanced_accuracy for trial in self.trials]
        known = [each for each in scores if each is not None]
        return float(np.mean(known)) if known == scores else None

    @property
    def text(self) -> str:
        if self.diverged:
            return f"diverged in {self.diverged} of {len(self.trials)}"
        return self.accuracy.text


def picked(cells: Sequence[CellResult], *, worst: bool = False) -> Sample:
    """The best or the worst of the cells that never diverged, scored without selection bias."""
    return best_of([each.accuracy for each in cells if not each.diverged], worst=worst)


@dataclass(frozen=True, kw_only=True)
class SweepRecord(Checked):
    format: int = FORMAT
    experiment: str
    scale: str
    numerics_version: int
    trials: tuple[Trial, ...]

    def __post_init__(self) -> None:
        stored: object = self.trials  # from a file, a list of dictionaries
        for before, trial in pairwise(stored if isinstance(stored, list) else ()):
            if isinstance(before, dict) and isinstance(trial, dict):
                trial |= {k: before[k] for k in OFTEN_REPEATED if k in before and k not in trial}
        super().__post_init__()

    @cached_property
    def cells(self) -> list[CellResult]:
        """In the order of the grid."""
        groups: dict[str, list[Trial]] = {}
        for trial in self.trials:
            groups.setdefault(cell_label(trial.cell), []).append(trial)
        return [CellResult(trials[0].cell, trials) for trials in groups.values()]

    @property
    def is_grid(self) -> bool:
        """Whether it tried every combination of its values."""
        columns = zip(*(each.cell.values() for each in self.cells), strict=True)
        return len(self.cells) == math.prod(len(set(values)) for values in columns)

    @property
    def is_ablation(self) -> bool:
        """Whether it changed several keys, but only one at a time."""
        whole, *others = self.cells
        changes = [each.changes_from(whole) for each in others]
        return all(len(each) == 1 for each in changes) and len(set().union(*changes)) > 1

    def ranked(self, where: Mapping[str, str] | None = None) -> list[CellResult]:
        """The cells that have these settings, the best first. One that ever diverged comes last.

        Here a seed that never learned counts against its cell, since it may be the one you get.
        """
        wanted = dict(where or {})
        cells = [each for each in self.cells if wanted.items() <= each.cell.items()]
        require(bool(cells), f"The sweep has no run with {cell_label(wanted)}.")
        return sorted(cells, key=lambda each: (each.diverged, -each.accuracy.mean))

    def staleness(self, sweep: Sweep) -> str | None:
        if self.numerics_version != NUMERICS_VERSION:
            return "the trainer's numerics version has changed"
        recorded = [(trial.cell, trial.seed, trial.config) for trial in self.trials]
        if recorded != [(cell, job.seed, job.recipe) for cell, job in sweep.runs]:
            return "its grid, seeds or config has changed"
        return None

    def to_json(self) -> bytes:
        values = to_dict(replace(self, trials=()))
        values["trials"] = [
            _set_fields(trial) | {"history": [_set_fields(epoch) for epoch in trial.history]}
            for trial in self.trials
        ]
        for (before, trial), stored in zip(
            pairwise(self.trials), values["trials"][1:], strict=True
        ):
            for name in OFTEN_REPEATED:
                if getattr(trial, name) == getattr(before, name):
                    stored.pop(name, None)
                else:  # a default must be written too, or it would be read as a repeat
                    stored.setdefault(name, getattr(trial, name))
        return json.dumps(values, separators=(",", ":")).encode() + b"\n"


def _set_fields(part: Trial | Epoch) -> dict[str, Any]:
    """Less its own defaults, which a sweep repeats thousands of times. Its config stays whole."""
    defaults = {each.name: each.default for each in fields(part)}
    return {name: value for name, value in to_dict(part).items() if value != defaults[name]}


def winners_again(cells: Sequence[CellResult], rerun: SweepRecord) -> list[CellResult]:
    """The rerun of the cell that each half of the images prefers. Often the two are the same."""
    cells = [each for each in cells if not each.diverged] or cells
    winners = [cells[place] for place in half_winners([each.accuracy for each in cells])]
    again = {each.label: each for each in rerun.cells}
    for each in winners:
        require(
            each.label in again,
            f"{each.label} won the sweep, but its rerun lacks it. "
            f'Add "{",".join(each.cell.values())}" to the rerun\'s cells.',
        )
    return [again[each.label] for each in winners]
