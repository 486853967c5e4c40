"""Two recipes side by side, in words."""

from collections.abc import Sequence

from mlharbour.results import evidence, scores
from mlharbour.results.run import Run, ScoredSplit
from mlharbour.results.statistics import SEEDS_FOR_A_VERDICT, Verdict
from mlharbour.wording import count, percent

OUTCOMES: dict[Verdict, str] = {
    "holds": "A is better",
    "reversed": "B is better",
    "too close to call": "Too close to call",
    "unmeasured": "No verdict",
}


def fair_split(*runs: Run) -> ScoredSplit:
    """A trial is part of making a choice, and choices are never made on the test set."""
    return "validation" if any(run.record.is_trial for run in runs) else "test"


def label_of(runs: Sequence[Run]) -> str:
    return runs[0].record.request._replace(seeds=tuple(run.record.seed for run in runs)).label


def comparison(first: Sequence[Run], second: Sequence[Run], split: ScoredSplit) -> list[str]:
    scores.require_same_images(first[0], second[0], split)
    lines = [f"On {count(len(first[0].scored(split).labels), f'{split} image')}:"]
    for letter, runs in zip("AB", (first, second), strict=True):
        train = scores.train_accuracy(runs).learners().mean
        lines.append(f"  {letter}  {label_of(runs)}")
        lines.append(
            f"     {scores.accuracy_text(runs, split)}, "
            f"against {percent(train)} on its training images"
        )
    if len(first) == len(second) == 1:
        a, b = (runs[0].judged(split).correct for runs in (first, second))
        lines.append(f"Only A is right on {(a & ~b).sum():,}, and only B on {(b & ~a).sum():,}.")
    lead = evidence.lead(
        scores.accuracy(first, split), scores.accuracy(second, split), "A {} against B {}"
    )
    lines.append(f"{OUTCOMES[lead.verdict]}. {lead.evidence}")
    if commands := _commands_for_a_verdict([first, second], split):
        lines += ["To measure it, run this and compare the folders that it saves in:", *commands]
    return lines


def _commands_for_a_verdict(groups: Sequence[Sequence[Run]], split: ScoredSplit) -> list[str]:
    commands = []
    for runs in groups:
        is_biased = scores.accuracy(runs, split).chose_the_epoch
        if is_biased or len(runs) < SEEDS_FOR_A_VERDICT:
            commands.append(f"  {runs[0].record.three_seeds_command}{' --force' * is_biased}")
    return list(dict.fromkeys(commands))
