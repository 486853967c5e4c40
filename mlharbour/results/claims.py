"""Statements that a page makes about its experiments, in a form that records can refute."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

from mlharbour.config import Experiment
from mlharbour.config.checked import require
from mlharbour.results import statistics
from mlharbour.results.record import validated
from mlharbour.results.run import Run, ScoredSplit
from mlharbour.results.statistics import Estimate, Verdict
from mlharbour.wording import count, percent, points

RunsOf = Callable[[Experiment], Sequence[Run]]
Rival = TypeVar("Rival")


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    evidence: str


@dataclass(frozen=True)
class Statement:
    name: str  # what a page cites it by
    statement: str


@dataclass(frozen=True)
class Claim(Statement, ABC):
    subject: Experiment

    @property
    def experiments(self) -> list[Experiment]:
        """The subject, and any that it is compared with."""
        groups = [
            each if isinstance(each, tuple | list) else [each] for each in vars(self).values()
        ]
        return [each for group in groups for each in group if isinstance(each, Experiment)]

    @abstractmethod
    def judge(self, runs_of: RunsOf) -> Finding: ...


@dataclass(frozen=True, kw_only=True)
class Beats(Claim):
    """The subject has a higher accuracy than each of its rivals."""

    rivals: tuple[Experiment, ...]
    on: ScoredSplit = "test"

    def judge(self, runs_of: RunsOf) -> Finding:
        ours = runs_of(self.subject)
        leads = [(statistics.difference(ours, runs_of(r), self.on), r) for r in self.rivals]
        lead, rival = weakest(leads)
        score, theirs = (statistics.accuracy(r, self.on).value for r in (ours, runs_of(rival)))
        role = ", its closest rival," if len(leads) > 1 else ""
        return finding(
            lead,
            f"On the {self.on} set {self.subject.name} scores {percent(score)} and "
            f"{rival.name}{role} {percent(theirs)}: {points(abs(lead.value))} apart.",
        )


@dataclass(frozen=True, kw_only=True)
class Reaches(Claim):
    """The subject's test accuracy is above a target."""

    accuracy: float

    def judge(self, runs_of: RunsOf) -> Finding:
        runs = runs_of(self.subject)
        score = statistics.accuracy(runs)
        luck = statistics.training_margin([runs], [[run.record.test_accuracy for run in runs]])
        return finding(
            Estimate(score.value, max(score.margin, luck)),
            f"{self.subject.name} scores {percent(score.value)} on the test set.",
            above=self.accuracy,
        )


@dataclass(frozen=True, kw_only=True)
class Underfits(Claim):
    """The subject is wrong on more than the share `by` of its own training images."""

    by: float

    def judge(self, runs_of: RunsOf) -> Finding:
        runs = runs_of(self.subject)
        errors = [1 - run.record.train_accuracy for run in runs]
        return finding(
            Estimate(fmean(errors), statistics.training_margin([runs], [errors])),
            f"{self.subject.name} gets {percent(fmean(errors))} of its training images wrong.",
            above=self.by,
        )


@dataclass(frozen=True, kw_only=True)
class FitsBetter(Claim):
    """The subject is right on more of its training images than another is."""

    than: Experiment

    def judge(self, runs_of: RunsOf) -> Finding:
        groups = [runs_of(self.subject), runs_of(self.than)]
        scores = [[run.record.train_accuracy for run in runs] for runs in groups]
        ours, theirs = map(fmean, scores)
        return finding(
            Estimate(ours - theirs, statistics.training_margin(groups, scores)),
            f"On their training images {self.subject.name} scores {percent(ours)} and "
            f"{self.than.name} {percent(theirs)}.",
        )


@dataclass(frozen=True, kw_only=True)
class Overfits(Claim):
    """Training accuracy exceeds test accuracy by more than `by`."""

    by: float

    def judge(self, runs_of: RunsOf) -> Finding:
        gap = statistics.generalisation_gap(runs_of(self.subject))
        return finding(
            gap,
            f"{self.subject.name} scores {points(gap.value)} more on its training images "
            "than on the test set.",
            above=self.by,
        )


@dataclass(frozen=True, kw_only=True)
class NarrowsGap(Claim):
    """The subject's gap between training and test accuracy is smaller than another's."""

    of: Experiment

    def judge(self, runs_of: RunsOf) -> Finding:
        ours, theirs = (statistics.generalisation_gap(runs_of(e)) for e in (self.subject, self.of))
        return finding(
            Estimate(theirs.value - ours.value, ours.margin + theirs.margin),
            f"The gap between training and test accuracy is {points(theirs.value)} for "
            f"{self.of.name} and {points(ours.value)} for {self.subject.name}.",
        )


@dataclass(frozen=True, kw_only=True)
class AheadEarly(Claim):
    """At one early epoch, the subject's validation accuracy is above another's."""

    of: Experiment
    epoch: int

    def judge(self, runs_of: RunsOf) -> Finding:
        groups = [runs_of(self.subject), runs_of(self.of)]
        require(
            all(len(runs[0].record.history) >= self.epoch for runs in groups),
            f"The claim {self.name!r} looks at epoch {self.epoch}, which a run does not reach.",
        )
        scores = [
            [validated(run.record.history[self.epoch - 1].val_accuracy) for run in runs]
            for runs in groups
        ]
        ours, theirs = map(fmean, scores)
        # No predictions are kept from early epochs, so the images are taken as unpaired.
        images = groups[0][0].record.images["validation"]
        unpaired = statistics.Z_95 * ((ours * (1 - ours) + theirs * (1 - theirs)) / images) ** 0.5
        margin = max(unpaired, statistics.training_margin(groups, scores, self.epoch))
        return finding(
            Estimate(ours - theirs, margin),
            f"After {count(self.epoch, 'epoch')}, {self.subject.name} scores {percent(ours)} "
            f"on validation and {self.of.name} {percent(theirs)}.",
        )


@dataclass(frozen=True)
class ValidationLossTurns(Claim):
    """The subject's validation loss ends well above its best, while its training loss falls."""

    def judge(self, runs_of: RunsOf) -> Finding:
        by_epoch = list(zip(*(run.record.history for run in runs_of(self.subject)), strict=True))
        train = [fmean(epoch.train_loss for epoch in seeds) for seeds in by_epoch]
        validation = [fmean(validated(epoch.val_loss) for epoch in seeds) for seeds in by_epoch]
        # The lowest single epoch is partly luck, so compare stretches of several epochs.
        length = min(statistics.SWING_EPOCHS, len(validation))
        stretches = [validation[n : n + length] for n in range(len(validation) - length + 1)]
        best, last = min(stretches, key=fmean), stretches[-1]
        swings = max(best) - min(best) + max(last) - min(last)
        rise = Estimate(fmean(last) - fmean(best), swings)
        lowest = validation.index(min(validation))
        return Finding(
            "reversed" if train[-1] > train[lowest] else rise.verdict(),
            f"Validation loss is lowest at epoch {lowest + 1}, at {validation[lowest]:.2f}, and "
            f"ends at {validation[-1]:.2f}. Over the same epochs training loss goes from "
            f"{train[lowest]:.2f} to {train[-1]:.2f}.",
        )


def weakest(leads: Sequence[tuple[Estimate, Rival]]) -> tuple[Estimate, Rival]:
    """A claim to beat several rivals is as strong as its weakest comparison."""
    return min(
        leads, key=lambda pair: (pair[0].verdict() != "reversed", pair[0].value - pair[0].margin)
    )


def finding(estimate: Estimate, evidence: str, above: float = 0.0) -> Finding:
    target = f" of {100 * above:g}" if above else ""
    doubt = f"Anything within {points(estimate.margin)}{target} would be too close to call."
    return Finding(estimate.verdict(above), f"{evidence} {doubt}")
