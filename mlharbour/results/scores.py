"""The seeds of an experiment, as the samples that `statistics` works on."""

from collections.abc import Callable, Sequence

import numpy as np

from mlharbour.config.checked import require
from mlharbour.results.record import Record
from mlharbour.results.run import Run, ScoredSplit
from mlharbour.results.statistics import Estimate, Sample, estimate, per_seed


def accuracy(runs: Sequence[Run], split: ScoredSplit = "test") -> Sample:
    return Sample(
        seeds=tuple(run.record.seed for run in runs),
        table=np.array([run.judged(split).correct for run in runs], dtype=float),
        stalled=_stalled(runs),
        chose_the_epoch=split == "validation" and any(run.validation_is_biased for run in runs),
    )


def accuracy_text(runs: Sequence[Run], split: ScoredSplit = "test") -> str:
    return accuracy(runs, split).text


def validation_text(run: Run) -> str:
    return accuracy_text([run], "validation") if run.record.config.hold_out else "none"


def figure(runs: Sequence[Run], read: Callable[[Record], float]) -> Sample:
    seeds = [run.record.seed for run in runs]
    return per_seed(seeds, [read(run.record) for run in runs], _stalled(runs))


def mean(runs: Sequence[Run], read: Callable[[Record], float]) -> float:
    """Over the seeds that learned."""
    return figure(runs, read).learners().mean


def train_accuracy(runs: Sequence[Run]) -> Sample:
    return figure(runs, lambda record: record.train_accuracy)


def mean_train_accuracy(runs: Sequence[Run]) -> float:
    return mean(runs, lambda record: record.train_accuracy)


def learners(runs: Sequence[Run]) -> list[Run]:
    """The runs that learned or, if none did, all of them."""
    return [run for run in runs if not run.never_learned] or list(runs)


def difference(first: Sequence[Run], second: Sequence[Run], split: ScoredSplit) -> Estimate:
    """How much more accurate `first` is."""
    require_same_images(first[0], second[0], split)
    return estimate([accuracy(first, split)], [accuracy(second, split)])


def require_same_images(ours: Run, theirs: Run, split: ScoredSplit) -> None:
    require(
        _pictures(ours) == _pictures(theirs)
        and np.array_equal(ours.scored(split).labels, theirs.scored(split).labels),
        f"{ours.record.label} and {theirs.record.label} were scored on different images, "
        "so they cannot be compared.",
    )


def _pictures(run: Run) -> str:
    recipe = run.record.config
    return recipe.own_data.pictures_hash if recipe.own_data else recipe.dataset


def _stalled(runs: Sequence[Run]) -> frozenset[int]:
    return frozenset(run.record.seed for run in runs if run.never_learned)
