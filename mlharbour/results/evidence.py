"""A verdict with its evidence in one line, printed to as many digits as the verdict needs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mlharbour.common.wording import count, decimals
from mlharbour.results.statistics import Estimate, Sample, Verdict, estimate

MOST_DIGITS = 4


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    evidence: str


def lead(ours: Sample, theirs: Sample, line: str, above: float = 0.0) -> Finding:
    """Is one accuracy above another? `line` has a {} for each."""
    return gap(
        estimate([ours], [theirs]), ours.compared.mean, line, above, notes=stalls(ours, theirs)
    )


def gap(
    effect: Estimate,
    ours: float,
    line: str,
    above: float = 0.0,
    *,
    notes: str = "",
    unit: str = "%",
) -> Finding:
    """`effect` is `ours` less another figure. `line` has a {} for each of the two."""
    digits = _digits(effect, above)
    theirs = ours - effect.value

    def rounded(figure: float) -> float:
        return round(100 * figure, digits)

    if digits == 1 and not math.isclose(rounded(ours) - rounded(theirs), rounded(effect.value)):
        digits = 2
    if unit == "%":  # as many as the same score has in a table
        digits = max(digits, decimals(ours), decimals(theirs))
    sides = (f"{rounded(each) + 0:.{digits}f}{unit}" for each in (ours, theirs))
    # A reader who subtracts the two figures must get the gap that is printed.
    text = f"{line.format(*sides)}: {rounded(ours) - rounded(theirs):+.{digits}f} points"
    low, high = rounded_ends(effect, digits)
    if not effect.obstacle:
        text += f" (95% interval {low:+.{digits}f} to {high:+.{digits}f})"
    if effect.verdict(above) == "too close to call" and not above:
        text += f", so any lead is under {high:.{digits}f}"
    return _finding(effect, above, text, notes)


def level(sample: Sample, line: str, above: float) -> Finding:
    """Is one accuracy above a threshold? `line` has a {} for it."""
    score = sample.score
    if len(sample.learners().seeds) == 1 < len(sample.seeds):  # one seed cannot speak for a recipe
        score = estimate([sample])
    digits = _digits(score, above)
    text = score.text
    if digits > 1:
        low, high = rounded_ends(score, digits)
        text = f"{100 * score.value:.{digits}f}% ({low:.{digits}f} to {high:.{digits}f})"
    return _finding(score, above, line.format(text), stalls(sample))


def weakest[Rival](leads: Sequence[tuple[Estimate, Rival]]) -> Rival:
    """A claim to beat several rivals is as strong as its weakest comparison."""
    order: list[Verdict] = ["reversed", "unmeasured", "too close to call", "holds"]

    def strength(pair: tuple[Estimate, Rival]) -> tuple[int, float]:
        each = pair[0]
        return order.index(each.verdict()), each.value if each.obstacle else each.low

    return min(leads, key=strength)[1]


def stalls(*samples: Sample) -> str:
    """Which side had seeds that never learned, and whether the figures count them."""
    figures = ["The first figure", "The second figure"] if len(samples) > 1 else ["That"]
    return " ".join(
        f"{figure} {'includes' if sample.compared.stalled else 'leaves out'} "
        f"{len(sample.stalled)} of {count(len(sample.seeds), 'seed')}, which did not learn."
        for figure, sample in zip(figures, samples, strict=True)
        if sample.stalled
    )


def _finding(effect: Estimate, above: float, text: str, notes: str) -> Finding:
    sentences = [f"{text}.", notes, effect.obstacle]
    return Finding(effect.verdict(above), " ".join(filter(None, sentences)))


def rounded_ends(effect: Estimate, digits: int) -> tuple[float, float]:
    """In points, and rounded outwards, so that the printed interval holds the real one."""

    def rounded(end: float, outwards: Callable[[float], int]) -> float:
        return float(outwards(round(end * 10 ** (digits + 2), 6)) / 10**digits)

    return rounded(effect.low, math.floor), rounded(effect.high, math.ceil)


def _digits(effect: Estimate, above: float) -> int:
    """The fewest decimals at which no figure looks equal to the threshold when it is not."""
    for digits in range(1, MOST_DIGITS):
        shown = [(effect.value, round(100 * effect.value, digits))]
        if not effect.obstacle:
            shown += zip((effect.low, effect.high), rounded_ends(effect, digits), strict=True)
        if all(
            abs(real - above) < 1e-9 or abs(printed - 100 * above) > 1e-9 for real, printed in shown
        ):
            return digits
    return MOST_DIGITS
