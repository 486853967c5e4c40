"""The commands that use a trained model."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from mlharbour.cli import options
from mlharbour.common.console import note, say
from mlharbour.common.errors import HarbourError
from mlharbour.common.wording import count, probability, visible
from mlharbour.config.experiment import parse_scale

if TYPE_CHECKING:
    from mlharbour.workflow.prediction import Classifier


def predict(
    run: options.RunArgument,
    images: Annotated[list[Path], Argument(help="Files, or folders of them.", readable=False)],
    top: Annotated[int, Option(min=1, help="How many classes to show.")] = 3,
    as_json: Annotated[bool, Option("--json", help="Print every probability, as JSON.")] = False,
    table: Annotated[
        Path | None, Option("--csv", metavar="FILE", help="Write every probability to this table.")
    ] = None,
    scale: options.WeightsScale = None,
    model: options.ModelCode = None,
) -> None:
    """Classify pictures with a trained model."""
    from mlharbour.results.answers import require_place_for_table, write_table

    if table:
        require_place_for_table(table)
    classifier, answers, has_failed = _classifier(run, scale, model), [], False
    for answer in classifier.answers(images):
        if isinstance(answer, HarbourError):
            note(f"Error: {answer}")
            has_failed = True
        elif as_json or table:
            answers.append(answer)
        else:
            likeliest = list(answer.probabilities.items())[:top]
            shares = ", ".join(f"{visible(name)} {probability(share)}" for name, share in likeliest)
            say(f"{visible(str(answer.path))}: {shares}")
    if as_json:
        print(json.dumps([vars(each) | {"path": str(each.path)} for each in answers], indent=1))
    if table and answers:
        write_table(table, answers, classifier.classes)
        note(f"Wrote {count(len(answers), 'answer')} to {visible(str(table))}")
    if has_failed:
        raise Exit(1)


def export(
    run: options.RunArgument,
    file: Annotated[Path, Argument(help="Where to write it, ending in .onnx.")],
    scale: options.WeightsScale = None,
    model: options.ModelCode = None,
) -> None:
    """Write a trained model as ONNX, with its normalisation and class names inside."""
    _classifier(run, scale, model).export(file)
    say(f"Written to {visible(str(file))}")


def _classifier(run: str, scale: str | None, model: str | None) -> "Classifier":
    from mlharbour.workflow.lookup import runs_with_weights

    found = runs_with_weights(run, parse_scale(scale) if scale else None)
    from mlharbour.workflow.prediction import (
        first_that_loads,
    )  # only now, since torch takes seconds

    classifier = first_that_loads(run, found, model)
    note(f"Using {visible(classifier.record.label)}")
    return classifier
