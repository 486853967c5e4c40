"""Two runs side by side, in words."""

from collections.abc import Sequence

from mlharbour.results import statistics
from mlharbour.results.run import Run, ScoredSplit
from mlharbour.wording import count, percent, points


def accuracy_text(runs: Sequence[Run], split: ScoredSplit = "test") -> str:
    return statistics.accuracy(runs, split).text


def validation_text(run: Run) -> str:
    return accuracy_text([run], "validation") if run.record.config.hold_out else "none"


def fair_split(*runs: Run) -> ScoredSplit:
    """A trial is part of making a choice, and choices are never made on the test set."""
    return "validation" if any(run.record.is_trial for run in runs) else "test"


def comparison(first: Sequence[Run], second: Sequence[Run], split: ScoredSplit) -> list[str]:
    lead = statistics.difference(first, second, split)
    lines = [f"On {count(len(first[0].scored(split).labels), f'{split} image')}:"]
    for letter, runs in zip("AB", (first, second), strict=True):
        record = runs[0].record
        label = record.label if len(runs) == 1 else f"{record.experiment} ({record.scale})"
        train = statistics.train_accuracy(runs)
        lines.append(f"  {letter}  {label}")
        lines.append(
            f"     {accuracy_text(runs, split)} with {count(len(runs), 'seed')}, "
            f"against {percent(train)} on its training images"
        )
    if len(first) == len(second) == 1:
        a, b = (runs[0].scored(split).correct for runs in (first, second))
        lines.append(f"Only A is right on {(a & ~b).sum():,}, and only B on {(b & ~a).sum():,}.")
    outcome = {"holds": "A is better", "reversed": "B is better"}.get(
        lead.verdict(), "Too close to call"
    )
    lines.append(
        f"{outcome}: they are {points(abs(lead.value))} apart, "
        f"and the margin of doubt is {points(lead.margin)}."
    )
    return lines
