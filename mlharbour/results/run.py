"""A run's folder: written whole, and verified whenever it is read."""

import hashlib
import io
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from mlharbour.common.files import write_file, write_folder
from mlharbour.config.checked import require
from mlharbour.results.metrics import Predictions
from mlharbour.results.record import Record
from mlharbour.results.statistics import never_learned
from mlharbour.results.stored import damaged, read_stored, stored_bytes

RECORD = "record.json"
LOG = "log.txt"
SUMMARY = "summary.txt"
MODEL = "model.txt"
LOSS_PLOT = "loss.png"
ACCURACY_PLOT = "accuracy.png"
PLOTS = (LOSS_PLOT, ACCURACY_PLOT)
PREDICTIONS = "predictions.npz"
WEIGHTS = "weights.safetensors"

ScoredSplit = Literal["validation", "test"]
Answers = Literal["validation", "test", "cross_fitted"]  # the arrays of predictions.npz


@dataclass(frozen=True)
class Run:
    folder: Path
    record: Record
    predictions: Mapping[Answers, Predictions]

    def scored(self, split: ScoredSplit) -> Predictions:
        require(
            split in self.predictions,
            f"{self.record.label} trained on every image, so it has no validation score.",
        )
        return self.predictions[split]

    def judged(self, split: ScoredSplit) -> Predictions:
        """As `scored`, but where validation chose the epoch, answers that made no choice."""
        if split == "validation" and "cross_fitted" in self.predictions:
            return self.predictions["cross_fitted"]
        return self.scored(split)

    @property
    def validation_is_biased(self) -> bool:
        return self.record.config.keep == "best" and "cross_fitted" not in self.predictions

    @property
    def never_learned(self) -> bool:
        record, commonest = self.record, self.predictions["test"].majority_share
        # A model that finds a rare class can be less accurate than one that ignores it.
        return never_learned(record.train_accuracy, commonest) and not (
            record.config.balance
            and not never_learned(record.train_macro_f1, 1 / len(record.classes))
        )

    def text(self, name: str) -> str:
        return (self.folder / name).read_text(encoding="utf-8")


def write_run(folder: Path, record: Record, files: Mapping[str, bytes]) -> Run:
    record = replace(record, files={name: _sha256(content) for name, content in files.items()})
    write_folder(folder, {**files, RECORD: stored_bytes(record)})
    return read_run(folder)


def write_beside_runs(path: Path, content: bytes) -> None:
    """For a file that the user names. A run's folder is checked and replaced as a whole."""
    require(
        not (path.parent / RECORD).exists(),
        f"{path.parent} is a run's folder, which holds only its record. Choose another.",
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_file(path, content)


def copy_run(run: Run, folder: Path, *, without: Collection[str]) -> Run:
    names = [name for name in run.record.files if name not in without]
    return write_run(folder, run.record, {name: (run.folder / name).read_bytes() for name in names})


def read_run(folder: Path) -> Run:
    record = _read_record(folder / RECORD)
    for name, expected in record.files.items():
        require_intact(folder / name, expected)
    with np.load(folder / PREDICTIONS, allow_pickle=False) as arrays:
        predictions = {
            name: Predictions(*arrays[name].astype(np.int64))
            for name in get_args(Answers)
            if name in arrays
        }
    run = Run(folder, record, predictions)
    _check_scores(run)
    return run


def require_intact(path: Path, sha256: str) -> None:
    if not path.is_file():
        raise damaged(path, "it is missing")
    if _sha256(path.read_bytes()) != sha256:
        raise damaged(path, "it was cut short or changed after the run")


def pack_predictions(scored: Mapping[Answers, Predictions]) -> bytes:
    buffer = io.BytesIO()
    arrays: dict[str, Any] = {
        split: np.array([each.labels, each.predicted], dtype=np.uint16)
        for split, each in scored.items()
    }
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def _read_record(path: Path) -> Record:
    require(path.is_file(), f"{path.parent} is not a run's folder: it has no {RECORD}.")
    record = read_stored(Record, path)
    if set(record.files) - {WEIGHTS, *PLOTS} != {LOG, SUMMARY, MODEL, PREDICTIONS}:
        raise damaged(path, "its list of files is not a run's")
    return record


def _check_scores(run: Run) -> None:
    """Pages quote the record and claims test the predictions, so the two must agree."""
    record, test = run.record, run.predictions["test"]
    classes, validation = len(record.classes), run.predictions.get("validation")
    if max(test.labels.max(), test.predicted.max()) >= classes:
        raise damaged(run.folder / RECORD, "its classes do not agree with the predictions")
    agreement = {
        "test_accuracy": np.isclose(record.test_accuracy, test.accuracy),
        "test_macro_f1": np.isclose(record.test_macro_f1, test.macro_f1(classes)),
        "val_accuracy": record.val_accuracy == (validation.accuracy if validation else None),
        "confusion_matrix": [list(row) for row in record.confusion_matrix]
        == test.confusion_matrix(classes).tolist(),
    }
    for field, agrees in agreement.items():
        if not agrees:
            raise damaged(run.folder / RECORD, f"its {field} does not agree with the predictions")


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
