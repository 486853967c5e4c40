"""Statements that a page makes about its experiments, in a form that records can refute."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlharbour.config import Experiment
from mlharbour.config.checked import require
from mlharbour.results import evidence, scores
from mlharbour.results.evidence import Finding
from mlharbour.results.record import validated
from mlharbour.results.run import Run, ScoredSplit
from mlharbour.results.statistics import Sample, estimate

RunsOf = Callable[[Experiment], Sequence[Run]]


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
        rival = evidence.weakest(
            [(scores.difference(ours, runs_of(each), self.on), each) for each in self.rivals]
        )
        role = ", its closest rival," if len(self.rivals) > 1 else ""
        return evidence.lead(
            scores.accuracy(ours, self.on),
            scores.accuracy(runs_of(rival), self.on),
            f"{self.subject.name} {{}} against {rival.name}{role} {{}} on the {self.on} set",
        )


@dataclass(frozen=True, kw_only=True)
class Reaches(Claim):
    """The subject's test accuracy is above a target."""

    accuracy: float

    def judge(self, runs_of: RunsOf) -> Finding:
        line = f"{self.subject.name} scores {{}} on the test set, against {100 * self.accuracy:g}%"
        return evidence.level(scores.accuracy(runs_of(self.subject)), line, above=self.accuracy)


@dataclass(frozen=True, kw_only=True)
class Underfits(Claim):
    """The subject is wrong on more than the share `by` of its own training images."""

    by: float

    def judge(self, runs_of: RunsOf) -> Finding:
        errors = scores.figure(runs_of(self.subject), lambda record: 1 - record.train_accuracy)
        line = f"{self.subject.name} is wrong on {{}} of its training images"
        return evidence.level(errors, line, above=self.by)


@dataclass(frozen=True, kw_only=True)
class FitsBetter(Claim):
    """The subject is right on more of its training images than another is."""

    than: Experiment

    def judge(self, runs_of: RunsOf) -> Finding:
        return evidence.lead(
            scores.train_accuracy(runs_of(self.subject)),
            scores.train_accuracy(runs_of(self.than)),
            f"{self.subject.name} {{}} against {self.than.name} {{}} on the training set",
        )


@dataclass(frozen=True, kw_only=True)
class Overfits(Claim):
    """Training accuracy exceeds test accuracy by more than `by`."""

    by: float

    def judge(self, runs_of: RunsOf) -> Finding:
        runs = runs_of(self.subject)
        train, test = scores.train_accuracy(runs), scores.accuracy(runs)
        return evidence.gap(
            estimate([train], [test]),
            train.compared.mean,
            "{} on its training images against {} on the test set",
            above=self.by,
            notes=evidence.stalls(test),
        )


@dataclass(frozen=True, kw_only=True)
class NarrowsGap(Claim):
    """The subject's gap between training and test accuracy is smaller than another's."""

    of: Experiment

    def judge(self, runs_of: RunsOf) -> Finding:
        wide, narrow = runs_of(self.of), runs_of(self.subject)
        scores.require_same_images(wide[0], narrow[0], "test")
        wide_train, narrow_train = scores.train_accuracy(wide), scores.train_accuracy(narrow)
        wide_test, narrow_test = scores.accuracy(wide), scores.accuracy(narrow)
        return evidence.gap(
            estimate([wide_train, narrow_test], [wide_test, narrow_train]),
            wide_train.compared.mean - wide_test.compared.mean,
            f"A gap of {{}} for {self.of.name} against {{}} for {self.subject.name}",
            notes=evidence.stalls(wide_test, narrow_test),
            unit="",
        )


@dataclass(frozen=True, kw_only=True)
class AheadEarly(Claim):
    """At one early epoch, the subject's validation accuracy is above another's."""

    of: Experiment
    epoch: int

    def judge(self, runs_of: RunsOf) -> Finding:
        ours, theirs = runs_of(self.subject), runs_of(self.of)
        scores.require_same_images(ours[0], theirs[0], "validation")
        # Early epochs keep no answers, so assume the worst: the two are right on different images.
        from_the_start, from_the_end = self._at_epoch(ours), self._at_epoch(theirs)
        return evidence.lead(
            from_the_start,
            replace(from_the_end, table=from_the_end.table[:, ::-1]),
            f"{self.subject.name} {{}} against {self.of.name} {{}} "
            f"on validation after epoch {self.epoch}",
        )

    def _at_epoch(self, runs: Sequence[Run]) -> Sample:
        require(
            all(len(run.record.history) >= self.epoch for run in runs),
            f"The claim {self.name!r} looks at epoch {self.epoch}, which a run does not reach.",
        )
        shares = scores.figure(
            runs, lambda record: validated(record.history[self.epoch - 1].val_accuracy)
        )
        images = runs[0].record.images["validation"]
        right = np.arange(images) < np.round(shares.table * images)
        return replace(shares, table=right.astype(float), by_image=True)


@dataclass(frozen=True)
class ValidationLossTurns(Claim):
    """The subject's validation loss ends above its lowest, while its training loss falls."""

    def judge(self, runs_of: RunsOf) -> Finding:
        runs = runs_of(self.subject)
        histories = [run.record.history for run in runs]
        epochs = min(map(len, histories))
        losses = np.array([[validated(e.val_loss) for e in each[:epochs]] for each in histories])
        learned = np.array([not run.never_learned for run in runs])
        rises, fell = [], []
        for row, history in enumerate(histories):
            # A seed's own lowest epoch is partly luck, so the other seeds pick it.
            others = learned & (np.arange(len(runs)) != row)
            lowest = int((losses[others].mean(axis=0) if others.any() else losses[row]).argmin())
            rises.append(validated(history[-1].val_loss) - losses[row, lowest])
            fell.append(history[-1].train_loss <= history[lowest].train_loss or not learned[row])
        sample = replace(
            scores.train_accuracy(runs), table=np.array(rises)[:, None], is_share=False
        )
        rise = estimate([sample])
        interval = "" if rise.obstacle else f" (95% interval {rise.low:+.3f} to {rise.high:+.3f})"
        line = (
            f"From its lowest to the end, validation loss moves by {rise.value:+.3f}{interval}, "
            f"while training loss {'falls' if all(fell) else 'rises'}."
        )
        return Finding(
            rise.verdict() if all(fell) or rise.obstacle else "reversed",
            " ".join(filter(None, [line, evidence.stalls(sample), rise.obstacle])),
        )
