"""One 95% interval for a score or a gap, over the luck of training and the choice of images."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from mlharbour.common.wording import percent
from mlharbour.config.experiment import THREE_SEEDS

Verdict = Literal["holds", "too close to call", "reversed", "unmeasured"]
Table = NDArray[np.float64]  # a row for each seed, a column for each image

Z_95 = 1.959964  # 95% of a normal distribution lies within this many standard errors
SEEDS_FOR_A_VERDICT = len(THREE_SEEDS)

TOO_FEW_SEEDS = "With fewer than three seeds, the luck of training is unmeasured."
CHOSE_THE_EPOCH = "These images chose the epoch that was kept, so they cannot also judge it."


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    obstacle: str = ""  # why there can be no verdict, if there cannot

    def verdict(self, above: float = 0.0) -> Verdict:
        """Is the whole interval above a threshold?"""
        if self.obstacle:
            return "unmeasured"
        if self.low <= above <= self.high:
            return "too close to call"
        return "holds" if self.low > above else "reversed"

    @property
    def text(self) -> str:
        """An accuracy with a ± or, where its interval is lopsided, with both ends."""
        digits = 2 if 0.99 <= self.value < 1 else 1
        short, long = sorted([self.value - self.low, self.high - self.value])
        if short > long / 2 and long <= self.value <= 1 - long:
            return f"{percent(self.value)} ± {max(100 * long, 10**-digits):.{digits}f}"
        return (
            f"{percent(self.value)} ({100 * self.low:.{digits}f} to {100 * self.high:.{digits}f})"
        )


@dataclass(frozen=True, eq=False)
class Sample:
    """What the seeds of one recipe scored. For an accuracy, 1 is a right answer and 0 a wrong."""

    seeds: tuple[int, ...]
    table: Table
    stalled: frozenset[int] = frozenset()  # the seeds that never learned
    by_image: bool = True  # False: the one column is a figure for the whole run
    is_share: bool = True  # False for a loss, which has no upper limit
    chose_the_epoch: bool = False
    won_narrowly: bool = False  # picked by `best_of` from settings that are too close to call

    @property
    def by_seed(self) -> list[float]:
        return [float(score) for score in self.table.mean(axis=1)]

    @property
    def mean(self) -> float:
        return float(self.table.mean())

    def learners(self, at_least: int = 1) -> "Sample":
        """Without the seeds that never learned, unless that leaves too few."""
        rows = [row for row, seed in enumerate(self.seeds) if seed not in self.stalled]
        if len(rows) < at_least:
            return self
        seeds = tuple(self.seeds[row] for row in rows)
        return replace(self, seeds=seeds, table=self.table[rows], stalled=frozenset())

    @property
    def compared(self) -> "Sample":
        """The seeds that a verdict rests on. It takes two to see how far seeds differ."""
        return self.learners(at_least=2)

    @property
    def score(self) -> Estimate:
        return replace(_interval([(1, self.learners())]), obstacle=_obstacle([self]))

    @property
    def stalled_text(self) -> str:
        if len(self.seeds) == 1:
            return "it did not learn"
        return f"{len(self.stalled)} of {len(self.seeds)} seeds did not learn"

    @property
    def score_text(self) -> str:
        score, by_seed = self.score, self.learners().by_seed
        if len(by_seed) > 1 and score.high - score.low > 0.5:  # too wide to tell anyone anything
            return f"{percent(score.value)} (seeds: {', '.join(map(percent, sorted(by_seed)))})"
        return score.text

    @property
    def text(self) -> str:
        return f"{self.score_text} ({self.stalled_text})" if self.stalled else self.score_text


def per_seed(
    seeds: Sequence[int], figures: Sequence[float], stalled: frozenset[int] = frozenset()
) -> Sample:
    """A figure that is known only for each run as a whole, such as its training accuracy."""
    return Sample(tuple(seeds), np.array(figures, dtype=float)[:, None], stalled, by_image=False)


def never_learned(train_accuracy: float, guessing: float) -> bool:
    """Whether a run got under a fiftieth of the way from guessing to perfect.

    The training images decide, so leaving a run out never depends on the images that score it.
    """
    return train_accuracy < guessing + (1 - guessing) / 50


def estimate(plus: Sequence[Sample], minus: Sequence[Sample] = ()) -> Estimate:
    """The sum of some samples' means less the others'. All are scored on the same images."""
    terms = [(1, each.compared) for each in plus] + [(-1, each.compared) for each in minus]
    # Seeds and halves that picked for each other can share their luck: up to twice the variance.
    widening = math.sqrt(2) if any(each.won_narrowly for _, each in terms) else 1.0
    return replace(_interval(terms, widening), obstacle=_obstacle([*plus, *minus]))


def best_of(samples: Sequence[Sample], *, worst: bool = False) -> Sample:
    """What picking the best of several settings is worth, without selection bias.

    The highest mean is partly luck, in its seeds and in its images. So each seed's answers on
    each half of the images come from the setting that the other seeds prefer on the other half.
    """
    first, tables = samples[0], np.stack([each.table for each in samples])
    seeds, images = np.arange(len(first.seeds)), np.arange(first.table.shape[1])
    table = first.table.copy()
    stalled: set[int] = set()
    halves = (images % 2 == 0, images % 2 == 1)
    on_the_other = [tables[:, :, other::2].sum(axis=2) for other in (1, 0)]  # by setting and seed
    for row, seed in enumerate(first.seeds):
        pickers = seeds != row if len(seeds) > 1 else seeds == row
        for half, scores in zip(halves, on_the_other, strict=True):
            totals = scores[:, pickers].sum(axis=1)
            picked = samples[int(totals.argmin() if worst else totals.argmax())]
            table[row, half] = picked.table[row, half]
            stalled |= picked.stalled & {seed}
    top, *rest = sorted(samples, key=lambda each: each.mean, reverse=not worst)
    return Sample(
        first.seeds,
        table,
        frozenset(stalled),
        chose_the_epoch=any(each.chose_the_epoch for each in samples),
        won_narrowly=any(estimate([top], [each]).verdict() == "too close to call" for each in rest),
    )


def half_winners(samples: Sequence[Sample]) -> list[int]:
    """Which setting is best on the even-numbered images, and which on the odd."""
    return [int(np.argmax([each.table[:, half::2].sum() for each in samples])) for half in (0, 1)]


def crossed(won_on_even: Sample, won_on_odd: Sample) -> Sample:
    """New seeds of the `half_winners`, each scored on the half that did not pick it."""
    table = won_on_odd.table.copy()
    table[:, 1::2] = won_on_even.table[:, 1::2]
    return Sample(
        won_on_even.seeds,
        table,
        won_on_even.stalled | won_on_odd.stalled,
        chose_the_epoch=won_on_even.chose_the_epoch or won_on_odd.chose_the_epoch,
        won_narrowly=won_on_even is not won_on_odd,
    )


def _obstacle(samples: Sequence[Sample]) -> str:
    if any(len(each.seeds) < SEEDS_FOR_A_VERDICT for each in samples):
        return TOO_FEW_SEEDS
    return CHOSE_THE_EPOCH if any(each.chose_the_epoch for each in samples) else ""


def _interval(terms: Sequence[tuple[int, Sample]], widening: float = 1.0) -> Estimate:
    """Seeds and images are crossed: every seed meets every image.

    So a mean is uncertain through its seeds, through its images, and through the noise of one
    seed on one image. The variance over seeds and the variance over images both hold that noise,
    which must be counted once.
    """
    paired: dict[tuple[int, ...], Table] = defaultdict(lambda: np.zeros((1, 1)))
    for sign, sample in terms:  # luck that two sides share through a seed cancels here
        order = np.argsort(sample.seeds)
        key = tuple(sorted(sample.seeds))
        paired[key] = paired[key] + sign * sample.table[order]

    seed_part = noise = 0.0
    for table in (each for each in paired.values() if len(each) > 1):
        its_noise = _noise_variance(table)
        # Few seeds say little about their own variance, which Student's t allows for.
        t = float(stdtrit(len(table) - 1, 0.975))
        by_seed = float(table.mean(axis=1).var(ddof=1)) / len(table)
        seed_part += max(t**2 * by_seed, Z_95**2 * its_noise)
        noise += its_noise
    shift, by_image = _over_images([term for term in terms if term[1].by_image])
    margin = widening * math.sqrt(seed_part + Z_95**2 * max(0.0, by_image - noise))

    value = sum(sign * sample.mean for sign, sample in terms)
    low, high = min(value, value + shift - margin), max(value, value + shift + margin)
    if all(sample.is_share for _, sample in terms):
        least, most = _limits(terms)
        low, high = max(low, least), min(high, most)
    return Estimate(value, low, high)


def _noise_variance(table: Table) -> float:
    """The variance that the mean gets from what neither a seed nor an image explains."""
    seeds, images = table.shape
    if images == 1:
        return 0.0
    residuals = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
    return float((residuals**2).sum() / ((seeds - 1) * (images - 1)) / table.size)


def _over_images(terms: Sequence[tuple[int, Sample]]) -> tuple[float, float]:
    """How far to move the interval's middle, and the variance of the mean over images.

    A few images that all went one way prove little. So we add made-up ones at both extremes:
    two each for an accuracy (Agresti and Coull), and one each for a gap (Bonett and Price).
    """
    if not terms:
        return 0.0, 0.0
    scores = np.sum([sign * sample.table.mean(axis=0) for sign, sample in terms], axis=0)
    least, most = _limits(terms)
    padded = np.append(scores, [least, most])
    weights = np.append(np.ones(len(scores)), [2 / (most - least)] * 2)
    middle = np.average(padded, weights=weights)
    variance = np.average((padded - middle) ** 2, weights=weights) / weights.sum()
    return float(middle - scores.mean()), float(variance)


def _limits(terms: Sequence[tuple[int, Sample]]) -> tuple[int, int]:
    return sum(min(sign, 0) for sign, _ in terms), sum(max(sign, 0) for sign, _ in terms)
