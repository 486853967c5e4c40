"""Recipes side by side, each judged against the first: in words, as a table, or as a plot."""

import re
from collections.abc import Sequence
from statistics import fmean
from string import ascii_uppercase as letters

from matplotlib.axes import Axes

from mlharbour.common.spreadsheets import csv_bytes
from mlharbour.common.wording import count, percent, visible
from mlharbour.results import evidence, scores
from mlharbour.results.plots import add_curve, new_panels, png
from mlharbour.results.run import Run, ScoredSplit
from mlharbour.results.statistics import SEEDS_FOR_A_VERDICT

Groups = Sequence[Sequence[Run]]  # the seeds of each recipe

TABLES = [".csv", ".md"]


def fair_split(*runs: Run) -> ScoredSplit:
    """A trial is part of making a choice, and choices are never made on the test set."""
    return "validation" if any(run.record.is_trial for run in runs) else "test"


def labels_of(groups: Groups) -> list[str]:
    """Runs from before and after an edit were asked for alike, so their folders tell them apart."""
    labels = [
        visible(runs[0].record.request._replace(seeds=tuple(r.record.seed for r in runs)).label)
        for runs in groups
    ]
    return [
        f"{label} [{runs[0].folder.parent.name[-15:]}]" if labels.count(label) > 1 else label
        for label, runs in zip(labels, groups, strict=True)
    ]


def comparison(groups: Groups, split: ScoredSplit) -> list[str]:
    first, *others = groups
    lines = [f"On {count(len(first[0].scored(split).labels), f'{split} image')}:"]
    for letter, label, runs in zip(letters, labels_of(groups), groups, strict=False):
        train = percent(scores.mean_train_accuracy(runs))
        lines.append(f"  {letter}  {label}")
        lines.append(
            f"     {scores.accuracy_text(runs, split)}, against {train} on its training images"
        )
        if runs[0].record.config.facts.is_folder:
            balanced = fmean(run.judged(split).balanced_accuracy for run in scores.learners(runs))
            lines[-1] += f". Balanced accuracy {percent(balanced)}"
    if first[0].record.config.facts.is_folder:
        majority = percent(first[0].scored(split).majority_share)
        lines.append(f"Always answering with the commonest class would score {majority}.")
    if [len(runs) for runs in groups] == [1, 1]:
        a, b = (runs[0].judged(split).correct for runs in groups)
        lines.append(f"Only A is right on {(a & ~b).sum():,}, and only B on {(b & ~a).sum():,}.")
    lines += [
        _against_first(first, runs, letter, split)
        for letter, runs in zip(letters[1:], others, strict=False)
    ]
    if len(others) > 1:
        lines.append(
            "Each verdict can be wrong one time in twenty, so expect a false one among many."
        )
    if commands := _commands_for_a_verdict(groups, split):
        lines += ["To measure it, run this and compare the folders that it saves in:", *commands]
    return lines


def table(groups: Groups, split: ScoredSplit, ending: str) -> bytes:
    """Markdown for a report, or plain fractions for a spreadsheet."""
    is_csv, first = ending == ".csv", groups[0]
    heading = ["", "Run", "Seeds", split.capitalize(), "Training", "Parameters", "Against A"]
    if is_csv:
        heading = ["letter", "run", "seeds", f"{split}_accuracy", "low", "high", "did_not_learn"]
        heading += ["train_accuracy", "parameters", "against_a"]
    rows = [heading]
    for letter, label, runs in zip(letters, labels_of(groups), groups, strict=False):
        sample, train = scores.accuracy(runs, split), scores.mean_train_accuracy(runs)
        figures = [sample.text, percent(train)]
        if is_csv:
            ends = (sample.score.value, sample.score.low, sample.score.high)
            figures = [*(f"{each:.4f}" for each in ends), str(len(sample.stalled)), f"{train:.4f}"]
        verdict = "" if letter == "A" else _against_first(first, runs, letter, split)
        name = label if is_csv else re.sub(r"[][\\|*_`<>&]", r"\\\g<0>", label)  # Markdown's marks
        rows.append(
            [letter, name, str(len(runs)), *figures, str(runs[0].record.parameters), verdict]
        )
    if not is_csv:
        rows.insert(1, ["---", "---", *["--:"] * 4, "---"])
        return "".join(f"| {' | '.join(row)} |\n" for row in rows).encode()
    return csv_bytes(rows)


def plot(groups: Groups) -> bytes:
    has_validation = all(runs[0].record.config.hold_out for runs in groups)
    shown = {"train_loss": "Training loss"}
    shown |= {"val_accuracy": "Validation accuracy"} if has_validation else {}
    panels: list[Axes] = new_panels(len(shown), 8.4, 3.4 + 0.2 * len(groups))
    labels = [
        f"{a}: {b}".replace("$", r"\$") for a, b in zip(letters, labels_of(groups), strict=False)
    ]
    for axes, (field, title) in zip(panels, shown.items(), strict=True):
        for number, (label, runs) in enumerate(zip(labels, groups, strict=True)):
            seeds = [
                [getattr(e, field) for e in run.record.history] for run in scores.learners(runs)
            ]
            add_curve(axes, number, label, seeds, title)
    panels[0].figure.legend(
        *panels[0].get_legend_handles_labels(),
        frameon=False,
        loc="outside upper left",
        fontsize=8.5,
    )
    return png(panels[0])


def _against_first(
    first: Sequence[Run], runs: Sequence[Run], letter: str, split: ScoredSplit
) -> str:
    scores.require_same_images(first[0], runs[0], split)
    ours, theirs = scores.accuracy(first, split), scores.accuracy(runs, split)
    lead = evidence.lead(ours, theirs, f"A {{}} against {letter} {{}}")
    outcome = {
        "holds": "A is better",
        "reversed": f"{letter} is better",
        "too close to call": "Too close to call",
        "unmeasured": "No verdict",
    }
    return f"{outcome[lead.verdict]}. {lead.evidence}"


def _commands_for_a_verdict(groups: Groups, split: ScoredSplit) -> list[str]:
    commands = []
    for runs in groups:
        is_biased = scores.accuracy(runs, split).chose_the_epoch
        if is_biased or len(runs) < SEEDS_FOR_A_VERDICT:
            commands.append(
                f"  {visible(runs[0].record.three_seeds_command)}{' --force' * is_biased}"
            )
    return list(dict.fromkeys(commands))
