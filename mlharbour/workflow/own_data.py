"""Read the folder that `--data` names, and tell its user what was found there."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from mlharbour.common.console import say, say_table
from mlharbour.common.errors import HarbourError
from mlharbour.common.wording import visible
from mlharbour.config import Experiment
from mlharbour.config.checked import require
from mlharbour.config.datasets import OwnData
from mlharbour.config.job import Job
from mlharbour.data.folder.dataset import read_folder
from mlharbour.workflow.folders import is_from_format_1
from mlharbour.workflow.runner import Runner, checkpoint_of


def data_and_settings(
    experiment: Experiment, folder: Path | None, size: int | None, overrides: Mapping[str, str]
) -> tuple[OwnData | None, dict[str, str]]:
    """Without a folder, an image size is one more setting of the experiment's own dataset."""
    require(size is None or "image_size" not in overrides, "image_size is set twice. Keep one.")
    if folder is None:
        return None, {**overrides, **({} if size is None else {"image_size": str(size)})}
    found = read_folder(folder.expanduser(), experiment.facts.shape[-1] if size is None else size)
    for line in found.notes:
        say(line)
    splits, classes = found.splits, found.facts.classes
    parts = {"train": splits.train, "validation": splits.validation, "test": splits.test}
    sizes = ", ".join(f"{len(split):,} {name}" for name, split in parts.items())
    say(f"{len(classes)} classes, with these images: {sizes}")
    counts = [split.labels.bincount(minlength=len(classes)).tolist() for split in parts.values()]
    rows = [
        [visible(name), *(f"{each:,}" for each in row)]
        for name, *row in zip(classes, *counts, strict=True)
    ]
    say_table([["Class", "Train", "Validation", "Test"], *rows])
    for name, row in zip(parts, counts, strict=True):
        for label in (label for label, images in zip(classes, row, strict=True) if not images):
            say(
                f"Warning: the {name} score leaves out {visible(label)}, which has no images there."
            )
    if experiment.mirrors and not {"flip", "augmentation", "test_looks"} & overrides.keys():
        say("Nothing is mirrored, since that can change a class. If it cannot: --set flip=true")
    return found.facts, dict(overrides)


def as_it_began(job: Job, runner: Runner) -> Job:
    """A run that 0.2.0 left unfinished carries on with the middle squares that it started on."""
    stopped = (runner.out / job.experiment.name).glob(f"*/seed-{job.seed}.checkpoint")
    if not (own := job.own_data) or not any(map(is_from_format_1, stopped)):
        return job
    try:
        facts = read_folder(Path(own.folder), own.shape[-1], "middle", own.classes).facts
    except HarbourError:
        return job
    old = replace(job, own_data=facts)
    return old if checkpoint_of(runner.folder(old)).exists() else job
