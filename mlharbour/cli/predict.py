"""`mlharbour predict`: what a trained model makes of some pictures."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from mlharbour.cli.read import RunArgument
from mlharbour.config.experiment import parse_scale
from mlharbour.console import note, say
from mlharbour.errors import HarbourError
from mlharbour.finding import run_with_weights
from mlharbour.wording import probability, visible


def predict(
    run: RunArgument,
    images: Annotated[list[Path], Argument(help="Files, or folders of them.", readable=False)],
    top: Annotated[int, Option(min=1, help="How many classes to show.")] = 3,
    as_json: Annotated[bool, Option("--json", help="Print every probability, as JSON.")] = False,
    scale: Annotated[
        str | None,
        Option(help="The scale that a name means, where it has weights at two."),
    ] = None,
) -> None:
    """Classify pictures with a trained model."""
    found = run_with_weights(run, parse_scale(scale) if scale else None)
    from mlharbour.prediction import Classifier

    classifier, answers, has_failed = Classifier(found), [], False
    note(f"Using {found.record.label}")
    for answer in classifier.answers(images):
        if isinstance(answer, HarbourError):
            note(f"Error: {answer}")
            has_failed = True
        elif as_json:
            answers.append(vars(answer) | {"path": str(answer.path)})
        else:
            likeliest = list(answer.probabilities.items())[:top]
            shares = ", ".join(f"{visible(name)} {probability(share)}" for name, share in likeliest)
            say(f"{visible(str(answer.path))}: {shares}")
    if as_json:
        print(json.dumps(answers, indent=1))
    if has_failed:
        raise Exit(1)
