"""A model's answers about pictures, and the table of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mlharbour.common.spreadsheets import csv_bytes
from mlharbour.common.wording import visible
from mlharbour.config.checked import require
from mlharbour.results.run import write_beside_runs

# Not "label", or the table could pass for labels if it were kept beside the pictures.
HEADING = ["path", "prediction", "confidence"]


@dataclass(frozen=True)
class Prediction:
    path: Path | None  # None for a picture that was not a file
    label: str  # the likeliest class
    probabilities: dict[str, float]  # by class, the likeliest first


@dataclass(frozen=True)
class Mistake(Prediction):
    truth: str


def require_place_for_table(path: Path) -> None:
    name = visible(str(path))
    require(path.suffix.lower() == ".csv", f"{name} must end in .csv.")
    require(
        not path.exists() or path.read_bytes().startswith(csv_bytes([HEADING]).rstrip()),
        f"{name} holds something other than predictions. Choose another name.",
    )


def write_table(path: Path, answers: Sequence[Prediction], classes: Sequence[str]) -> None:
    rows = [[*HEADING, *(f"P({name})" for name in classes)]]
    for answer in answers:
        shares = (f"{answer.probabilities[name]:.6f}" for name in (answer.label, *classes))
        rows.append([str(answer.path), answer.label, *shares])
    write_beside_runs(path, csv_bytes(rows))
