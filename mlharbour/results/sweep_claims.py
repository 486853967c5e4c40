"""Claims that rest on a sweep. All are judged on validation."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace

from scipy.special import ndtri

from mlharbour.config import Sweep
from mlharbour.config.checked import require
from mlharbour.config.sweep import cell_label
from mlharbour.results.claims import Finding, Statement, finding, weakest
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
    """The best cell with `these` settings beats the best with `those`, or else every other cell."""

    these: Mapping[str, str]
    those: Mapping[str, str] | None = None

    def judge(self, record: SweepRecord) -> Finding:
        ours, *also_ours = record.ranked(self.these)
        rivals = [each for each in record.ranked(self.those) if each not in (ours, *also_ours)]
        require(bool(rivals), f"The claim {self.name!r} leaves no run to compare with.")
        if outcome := _by_divergence(ours, rivals[0]):
            return outcome
        rivals = rivals[:1] if self.those else [each for each in rivals if not each.diverged]
        lead, rival = weakest([(ours.lead_over(each), each) for each in rivals])
        if record.is_ablation:  # the two share every other setting, so name only the change
            ours, rival = (
                replace(a, cell=a.changes_from(b)) for a, b in [(ours, rival), (rival, ours)]
            )
        return finding(
            lead,
            f"On validation, {_score(ours)} and {_score(rival)}: {points(abs(lead.value))} apart.",
        )


@dataclass(frozen=True, kw_only=True)
class MattersLess(SweepClaim):
    """The fall from the best cell is smaller with `these` settings than with `those`."""

    these: Mapping[str, str]
    those: Mapping[str, str]
    at: Mapping[str, str] | None = None  # the cell to fall to. By default, the worst.

    def judge(self, record: SweepRecord) -> Finding:
        sides = (self.these, self.those)
        bests = [record.ranked(side)[0] for side in sides]
        ends = [record.ranked({**side, **(self.at or {})})[-1] for side in sides]
        if outcome := _by_divergence(*ends):
            return outcome
        ours, theirs = (best.lead_over(end) for best, end in zip(bests, ends, strict=True))
        end = cell_label(self.at) if self.at else "the worst"
        return finding(
            Estimate(theirs.value - ours.value, ours.margin + theirs.margin),
            f"From the best setting to {end}, validation accuracy falls by "
            f"{points(ours.value)} with {cell_label(self.these)}, and by "
            f"{points(theirs.value)} with {cell_label(self.those)}.",
        )


@dataclass(frozen=True)
class SeedsDiffer(SweepClaim):
    """The best cell's seeds span more than luck in the choice of images could make them."""

    def judge(self, record: SweepRecord) -> Finding:
        trials = sorted(record.ranked()[0].finished, key=lambda trial: trial.val_accuracy)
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


def _by_divergence(ours: CellResult, theirs: CellResult) -> Finding | None:
    """A cell that diverged has no mean to compare, and loses to one that did not."""
    evidence = f"On validation, {_score(ours)} and {_score(theirs)}."
    if ours.diverged:
        return Finding("too close to call" if theirs.diverged else "reversed", evidence)
    return Finding("holds", evidence) if theirs.diverged else None


def _score(cell: CellResult) -> str:
    outcome = cell.text if cell.diverged else f"scores {percent(cell.accuracy.value)}"
    return f"“{cell.label}” {outcome}"
