"""Claims that rest on a sweep. All are judged on validation."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

from scipy.special import ndtri

from mlharbour.config import Sweep
from mlharbour.config.checked import require
from mlharbour.config.sweep import cell_label
from mlharbour.results.claims import Finding, Statement, finding
from mlharbour.results.statistics import Z_95, Estimate, image_margin
from mlharbour.results.sweeps import CellResult, SweepRecord
from mlharbour.wording import percent, points


@dataclass(frozen=True)
class SweepClaim(Statement, ABC):
    sweep: Sweep

    @abstractmethod
    def judge(self, record: SweepRecord) -> Finding: ...


@dataclass(frozen=True, kw_only=True)
class SettingBeats(SweepClaim):
    """The best cell with `these` settings beats the best of the others that have `those`."""

    these: Mapping[str, str]
    those: Mapping[str, str] | None = None  # None: any other cell

    def judge(self, record: SweepRecord) -> Finding:
        ours = record.ranked(self.these)
        rivals = [each for each in record.ranked(self.those) if each not in ours]
        require(bool(rivals), f"The claim {self.name!r} leaves no run to compare with.")
        lead = ours[0].lead_over(rivals[0])
        return finding(
            lead,
            f"On validation, {_score(ours[0])} and {_score(rivals[0])}: "
            f"{points(abs(lead.value))} apart.",
        )


@dataclass(frozen=True, kw_only=True)
class MattersLess(SweepClaim):
    """From the best cell to the worst is less far with `these` settings than with `those`."""

    these: Mapping[str, str]
    those: Mapping[str, str]

    def judge(self, record: SweepRecord) -> Finding:
        ours, theirs = (
            cells[0].lead_over(cells[-1]) for cells in map(record.ranked, (self.these, self.those))
        )
        return finding(
            Estimate(theirs.value - ours.value, ours.margin + theirs.margin),
            f"From the best setting to the worst, validation accuracy falls by "
            f"{points(ours.value)} with {cell_label(self.these)}, and by "
            f"{points(theirs.value)} with {cell_label(self.those)}.",
        )


@dataclass(frozen=True)
class SeedsDiffer(SweepClaim):
    """The best cell's seeds span more than luck in the choice of images could make them."""

    def judge(self, record: SweepRecord) -> Finding:
        trials = sorted(record.ranked()[0].trials, key=lambda trial: trial.val_accuracy)
        require(len(trials) > 1, f"The claim {self.name!r} needs several seeds.")
        worst, best = trials[0], trials[-1]
        # These two are the furthest apart of many pairs, so the margin is widened to allow for it.
        widening = -float(ndtri(0.025 / math.comb(len(trials), 2))) / Z_95
        margin = widening * image_margin(best.correct - worst.correct)
        return finding(
            Estimate(best.val_accuracy - worst.val_accuracy, margin),
            f"On validation, seed {best.seed} scores {percent(best.val_accuracy)} and "
            f"seed {worst.seed} {percent(worst.val_accuracy)}.",
        )


def _score(cell: CellResult) -> str:
    outcome = cell.text if cell.diverged else f"scores {percent(cell.accuracy.value)}"
    return f"“{cell.label}” {outcome}"
