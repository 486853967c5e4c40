"""Claims that rest on a sweep. All are judged on validation."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlharbour.config import Sweep
from mlharbour.config.checked import require
from mlharbour.config.sweep import cell_label
from mlharbour.results import evidence
from mlharbour.results.claims import Statement
from mlharbour.results.evidence import Finding
from mlharbour.results.statistics import SEEDS_FOR_A_VERDICT, Sample, Verdict, crossed, estimate
from mlharbour.results.sweeps import CellResult, SweepRecord, picked, winners_again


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
        ours = record.ranked(self.these)
        rivals = [each for each in record.ranked(self.those) if each not in ours]
        require(bool(rivals), f"The claim {self.name!r} leaves no run to compare with.")
        if outcome := _by_divergence(ours[0], rivals[0]):
            return outcome
        if self.those is None:
            leads = [
                (estimate([picked(ours)], [each.accuracy]), each)
                for each in rivals
                if not each.diverged
            ]
            # Of many rivals one may win by luck, so only a fairly picked one reverses the claim.
            if all(lead.verdict() != "reversed" for lead, _ in leads):
                rivals = [evidence.weakest(leads)]
        names = [_name(ours, rivals[0], record), _name(rivals, ours[0], record)]
        return evidence.lead(
            picked(ours), picked(rivals), f"{names[0]} {{}} against {names[1]} {{}} on validation"
        )


@dataclass(frozen=True, kw_only=True)
class WinnerBeats(Statement):
    """As `SettingBeats`, but the sweep only picks the two cells, and its rerun judges them."""

    sweep: Sweep
    rerun: Sweep
    these: Mapping[str, str]
    those: Mapping[str, str]

    def judge(self, record: SweepRecord, rerun: SweepRecord) -> Finding:
        sides = (self.these, self.those)
        ours, theirs = (winners_again(record.ranked(side), rerun) for side in sides)
        worst = [max(cells, key=lambda each: each.diverged) for cells in (ours, theirs)]
        our_name, their_name = (f"“{cell_label(side)}”, tuned," for side in sides)
        return _by_divergence(*worst) or evidence.lead(
            crossed(*(each.accuracy for each in ours)),
            crossed(*(each.accuracy for each in theirs)),
            f"{our_name} {{}} against {their_name} {{}} on validation",
        )


@dataclass(frozen=True, kw_only=True)
class SweepBeats(Statement):
    """With the same settings, one sweep's experiment beats another's."""

    sweep: Sweep
    rival: Sweep
    at: Mapping[str, str]

    def judge(self, record: SweepRecord, rival: SweepRecord) -> Finding:
        ours, theirs = record.ranked(self.at), rival.ranked(self.at)
        recipes = [cells[0].trials[0].config for cells in (ours, theirs)]
        require(
            len({(recipe.dataset, recipe.own_data) for recipe in recipes}) == 1,
            f"The claim {self.name!r} compares sweeps on different images.",
        )
        line = f"{record.experiment} {{}} against {rival.experiment} {{}} on validation"
        return _by_divergence(ours[0], theirs[0]) or evidence.lead(
            picked(ours), picked(theirs), f"With {cell_label(self.at)}, {line}"
        )


@dataclass(frozen=True, kw_only=True)
class MattersLess(SweepClaim):
    """The fall from the best cell is smaller with `these` settings than with `those`."""

    these: Mapping[str, str]
    those: Mapping[str, str]
    at: Mapping[str, str] | None = None  # the cell to fall to. By default, the worst.

    def judge(self, record: SweepRecord) -> Finding:
        sides = (self.these, self.those)
        ends = [record.ranked({**side, **(self.at or {})}) for side in sides]
        if outcome := _by_divergence(ends[0][-1], ends[1][-1]):
            return outcome
        our_best, their_best = (picked(record.ranked(side)) for side in sides)
        # A seed that never learns is just what this claim is about, so it counts.
        our_end, their_end = (
            replace(picked(cells, worst=True), stalled=frozenset()) for cells in ends
        )
        end = cell_label(self.at) if self.at else "the worst"
        return evidence.gap(
            estimate([their_best, our_end], [their_end, our_best]),
            their_best.compared.mean - their_end.mean,
            f"From the best setting to {end}, a fall of {{}} with {cell_label(self.those)} "
            f"against {{}} with {cell_label(self.these)}",
            unit="",
        )


@dataclass(frozen=True)
class SeedsDiffer(SweepClaim):
    """In the best cell, the seed that is best on some images beats the worst on the others."""

    def judge(self, record: SweepRecord) -> Finding:
        table = np.array([trial.correct for trial in record.ranked()[0].finished])
        require(len(table) > 1, f"The claim {self.name!r} needs several seeds.")
        picking, scoring = table[:, ::2].mean(axis=1), table[:, 1::2]
        best, worst = (Sample((0,), scoring[[row]]) for row in (picking.argmax(), picking.argmin()))
        # This is about two sets of weights and not about a recipe, so only the images vary.
        lead = replace(estimate([best], [worst]), obstacle="")
        line = "The best and worst seed on half of the images score {} and {} on the other half"
        return evidence.gap(lead, best.mean, line)


def _name(cells: Sequence[CellResult], other: CellResult, record: SweepRecord) -> str:
    best = cells[0]
    if not math.isclose(picked(cells).mean, best.accuracy.mean):
        shared = {k: v for k, v in best.cell.items() if all(c.cell[k] == v for c in cells)}
        return f"“{cell_label(shared)}”, tuned," if shared else "the best of the rest"
    # In an ablation the two share every other setting, so name only the change.
    return f"“{cell_label(best.changes_from(other)) if record.is_ablation else best.label}”"


def _by_divergence(ours: CellResult, theirs: CellResult) -> Finding | None:
    """A cell that diverged has no mean to compare, and loses to one that did not."""
    if not (ours.diverged or theirs.diverged):
        return None
    verdict: Verdict = "reversed" if ours.diverged else "holds"
    if len(ours.trials) < SEEDS_FOR_A_VERDICT:
        verdict = "unmeasured"
    elif ours.diverged and theirs.diverged:
        verdict = "too close to call"
    return Finding(verdict, f"“{ours.label}” {ours.text}, and “{theirs.label}” {theirs.text}.")
