"""What one accuracy hides: each class's scores, and what a guess would have got."""

from collections.abc import Sequence

from mlharbour.common.wording import listed, percent, visible
from mlharbour.results.metrics import Predictions
from mlharbour.results.run import Run, ScoredSplit


def shown_split(run: Run) -> ScoredSplit:
    """A test score on show would tempt us to choose by it, so a trial shows none."""
    return "validation" if run.record.is_trial else "test"


def class_rows(answers: Predictions, classes: Sequence[str]) -> list[list[str]]:
    """A heading, then a row for each class. A share of no images is left blank."""
    matrix = answers.confusion_matrix(len(classes))
    rows = [["Class", "Images", "Precision", "Recall"]]
    for name, right, answered, images in zip(
        classes, matrix.diagonal(), matrix.sum(axis=0), matrix.sum(axis=1), strict=True
    ):
        shares = [percent(right / total) if total else "" for total in (answered, images)]
        rows.append([visible(name), f"{images:,}", *shares])
    return rows


def against_guessing(run: Run, split: ScoredSplit) -> list[str]:
    answers, classes = run.judged(split), run.record.classes
    images = answers.confusion_matrix(len(classes)).sum(axis=1)
    always = f"always answering {visible(classes[images.argmax()])}"
    lines = [
        f"Balanced accuracy, the mean of the recalls, is {percent(answers.balanced_accuracy)}. "
        f"Accuracy is {percent(answers.accuracy)}, "
        f"and {always} would score {percent(answers.majority_share)}."
    ]
    if absent := [visible(name) for name, held in zip(classes, images, strict=True) if not held]:
        lines.append(
            f"The {split} score leaves out {listed(absent)}: that split has no images of it."
        )
    if not answers.beats_guessing:
        if answers.accuracy <= answers.majority_share:
            lines.append(f"Warning: this model is no better than {always}.")
        else:
            lines.append(f"Warning: on so few images, luck could explain its lead over {always}.")
    return lines
