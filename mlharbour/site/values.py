"""Macros that put one figure into a sentence."""

from collections.abc import Callable, Sequence

import numpy as np

from mlharbour.common.errors import named
from mlharbour.common.wording import duration, percent, points, tflop
from mlharbour.results.record import Record, validated
from mlharbour.results.run import Run
from mlharbour.results.scores import accuracy, accuracy_text, difference, learners, mean
from mlharbour.site.page import Page

Field = Callable[[Sequence[Run]], str]


def _mean(number: Callable[[Record], float], written: Callable[[float], str]) -> Field:
    return lambda runs: written(mean(runs, number))


def _whole(number: float) -> str:
    return f"{number:,.0f}"


def _loss(number: float) -> str:
    return f"{number:.3f}"


def _worst_confusion(runs: Sequence[Run]) -> str:
    record = learners(runs)[0].record
    mistakes = np.array(record.confusion_matrix)
    np.fill_diagonal(mistakes, 0)
    true, predicted = np.unravel_index(mistakes.argmax(), mistakes.shape)
    return (
        f"{mistakes.max():,} images of the class “{record.classes[true]}” "
        f"were taken for “{record.classes[predicted]}”"
    )


def _lowest_late_score(runs: Sequence[Run]) -> str:
    """The worst validation accuracy of any seed, in the second half of its training."""
    late = [each for run in runs for each in run.record.history[len(run.record.history) // 2 :]]
    worst = min(late, key=lambda epoch: validated(epoch.val_accuracy))
    return (
        f"{percent(validated(worst.val_accuracy))} on validation after epoch {worst.epoch}, "
        f"in which it had got {percent(worst.train_accuracy)} of its training images right"
    )


FIELDS: dict[str, Field] = {
    "train_accuracy": _mean(lambda record: record.train_accuracy, percent),
    "val_accuracy": lambda runs: percent(accuracy(runs, "validation").score.value),
    "test_accuracy": _mean(lambda record: record.test_accuracy, percent),
    "exact_test_accuracy": lambda runs: f"{runs[0].record.test_accuracy:.2%}",
    "gap": _mean(lambda record: record.train_accuracy - record.test_accuracy, points),
    "test_mistakes": _mean(
        lambda record: (1 - record.test_accuracy) * record.images["test"], _whole
    ),
    "lowest_late_val_accuracy": _lowest_late_score,
    "score": accuracy_text,
    "stalled": lambda runs: accuracy(runs).stalled_text if accuracy(runs).stalled else "",
    "first_train_loss": _mean(lambda record: record.history[0].train_loss, _loss),
    "parameters": _mean(lambda record: record.parameters, _whole),
    "epochs": _mean(lambda record: len(record.history), _whole),
    "batch_size": _mean(lambda record: record.config.batch_size, _whole),
    "lr": _mean(lambda record: record.config.optimizer.lr, lambda lr: f"{lr:g}"),
    "train_images": _mean(lambda record: record.images["train"], _whole),
    "validation_images": _mean(lambda record: record.images["validation"], _whole),
    "test_images": _mean(lambda record: record.images["test"], _whole),
    "train_time": _mean(lambda record: record.train_seconds, duration),
    "tflop": _mean(lambda record: record.train_flops, tflop),
    "seeds": lambda runs: str(len(runs)),
    "versions": lambda runs: runs[0].record.provenance.software,
    "classes": lambda runs: repr(list(runs[0].record.classes)),
    "worst_confusion": _worst_confusion,
}


def value(page: Page, name: str, field: str) -> str:
    """One field of an experiment's record. With several seeds, a number is their mean."""
    return named("field", field, FIELDS)(page.runs(name))


def full_size(page: Page, name: str, field: str = "test_accuracy") -> str:
    """As `value`, for the full-size runs beside a laptop one. Empty if there are none."""
    read, runs = named("field", field, FIELDS), page.full_size_runs(name)
    return read(runs) if runs else ""


def target(page: Page, name: str, accuracy_wanted: float) -> str:
    """Whether the mean test accuracy met an aim of ours, which is no claim about networks."""
    score = accuracy(page.runs(name)).score.value
    outcome = "meets" if round(score, 9) >= accuracy_wanted else "misses"
    return f"{percent(score)}, which {outcome} the target of {100 * accuracy_wanted:g}%"


def lead(page: Page, name: str, rival: str) -> str:
    """How much higher the first experiment's test accuracy is. It can be negative."""
    return points(difference(page.runs(name), page.runs(rival), "test").value)


def scale(page: Page, name: str) -> str:
    """The scale at which this page shows the experiment."""
    return page.scale(page.course.experiment(name))


def is_trained(page: Page, name: str) -> bool:
    """False only for an `on_request` experiment with no record. Any other must have one."""
    return not page.course.awaits(page.course.experiment(name))
