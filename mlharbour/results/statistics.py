"""How far a measured accuracy, or a gap between two, can be trusted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, variance
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from mlharbour.config.checked import require
from mlharbour.results.record import Epoch, validated
from mlharbour.results.run import Run, ScoredSplit
from mlharbour.wording import percent

Verdict = Literal["holds", "too close to call", "reversed"]

Z_95 = 1.959964  # 95% of a normal distribution lies within this many standard errors
SWING_EPOCHS = 5


@dataclass(frozen=True)
class Estimate:
    value: float
    margin: float  # how far chance alone could have moved the value

    @property
    def text(self) -> str:
        return f"{percent(self.value)} ± {100 * self.margin:.1f}"

    def verdict(self, above: float = 0.0) -> Verdict:
        """Is the value clearly above a threshold?"""
        if abs(self.value - above) <= self.margin:
            return "too close to call"
        return "holds" if self.value > above else "reversed"


def accuracy(runs: Sequence[Run], split: ScoredSplit = "test") -> Estimate:
    return mean_accuracy(_correct(runs, split), [run.scored(split).accuracy for run in runs])


def mean_accuracy(correct: NDArray[np.float64], by_seed: Sequence[float]) -> Estimate:
    """The mean over seeds. Its 95% margin is for the images or the seeds, whichever is wider."""
    return Estimate(fmean(by_seed), max(image_margin(correct), seed_margin(by_seed)))


def train_accuracy(runs: Sequence[Run]) -> float:
    return fmean(run.record.train_accuracy for run in runs)


def difference(first: Sequence[Run], second: Sequence[Run], split: ScoredSplit) -> Estimate:
    """How much more accurate `first` is, with the wider of the margins for images and training."""
    paired = paired_difference(first, second, split)
    by_seed = [[run.scored(split).accuracy for run in runs] for runs in (first, second)]
    return Estimate(paired.value, max(paired.margin, training_margin([first, second], by_seed)))


def paired_difference(first: Sequence[Run], second: Sequence[Run], split: ScoredSplit) -> Estimate:
    """Image by image. An image that both get right, or both wrong, adds no uncertainty."""
    ours, theirs = first[0], second[0]
    require(
        _pictures(ours) == _pictures(theirs)
        and np.array_equal(ours.scored(split).labels, theirs.scored(split).labels),
        f"{ours.record.label} and {theirs.record.label} were scored on different images, "
        "so they cannot be compared.",
    )
    gains = _correct(first, split) - _correct(second, split)
    return Estimate(float(gains.mean()), image_margin(gains))


def _pictures(run: Run) -> str:
    recipe = run.record.config
    return recipe.own_data.pictures_hash if recipe.own_data else recipe.dataset


def generalisation_gap(runs: Sequence[Run]) -> Estimate:
    """Training accuracy less test accuracy."""
    gaps = [run.record.train_accuracy - run.record.test_accuracy for run in runs]
    margin = max(image_margin(_correct(runs, "test")), training_margin([runs], [gaps]))
    return Estimate(fmean(gaps), margin)


def training_margin(
    groups: Sequence[Sequence[Run]], values: Sequence[Sequence[float]], epoch: int | None = None
) -> float:
    """The luck of training: the spread over seeds or, with one seed, the last epochs' swing."""
    swings = [swing(runs[0], epoch) for runs in groups if _has_only_a_swing(runs)]
    return max([seed_margin(*values), *swings])


def _has_only_a_swing(runs: Sequence[Run]) -> bool:
    return len(runs) == 1 and runs[0].record.config.hold_out


def swing(run: Run, epoch: int | None = None) -> float:
    return swing_of(run.record.history[:epoch])


def swing_of(history: Sequence[Epoch]) -> float:
    """The range of the last few validation scores: stopping a little earlier moves it this much."""
    scores = [validated(each.val_accuracy) for each in history[-SWING_EPOCHS:]]
    return max(scores) - min(scores)


def seed_margin(*groups: Sequence[float]) -> float:
    """The 95% margin of one group's mean, or of the gap between two means (Welch's method)."""
    terms = [(variance(group) / len(group), len(group) - 1) for group in groups if len(group) > 1]
    total = sum(term for term, _ in terms)
    if total == 0:
        return 0.0
    freedom = total**2 / sum(term**2 / degrees for term, degrees in terms)
    return float(stdtrit(freedom, 0.975)) * math.sqrt(total)


def _correct(runs: Sequence[Run], split: ScoredSplit) -> NDArray[np.float64]:
    """For each image, the share of the seeds that got it right."""
    return np.asarray(np.mean([run.scored(split).correct for run in runs], axis=0))


def image_margin(values: NDArray[np.float64]) -> float:
    if len(values) < 2:  # one image says nothing about the next
        return 1.0
    return Z_95 * float(values.std(ddof=1)) / math.sqrt(len(values))
