"""`mlharbour run`, and the command that fetches its data."""

from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mlharbour.cli import options
from mlharbour.config import Experiment
from mlharbour.config.datasets import OwnData, dataset_facts
from mlharbour.config.job import Job
from mlharbour.config.overrides import parse_overrides
from mlharbour.console import say, shown_path
from mlharbour.course import Course
from mlharbour.results.comparison import accuracy_text, comparison
from mlharbour.results.run import Run
from mlharbour.wording import command_line, duration, percent

if TYPE_CHECKING:
    from mlharbour.training.runner import Runner


def run(
    names: Annotated[list[str], Argument(help="Experiments, as `mlharbour list` names them.")],
    scale: options.ScaleOption = None,
    seed: Annotated[int | None, Option(help="By default, the experiment's first seed.")] = None,
    settings: options.SetOption = None,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
    folder: Annotated[
        Path | None, Option("--data", help="Your own images, with a subfolder for each class.")
    ] = None,
    image_size: Annotated[
        int | None, Option(help="The side that --data is shrunk to. By default, the experiment's.")
    ] = None,
    out: options.OutOption = None,
    quick: Annotated[
        bool,
        Option("--quick", help="A short run on a subset. With --set, compare with the original."),
    ] = False,
    max_minutes: options.MinutesOption = None,
    ray: options.RayOption = None,
    publish: options.PublishOption = False,
    force: Annotated[bool, Option("--force", help="Train a finished run again.")] = False,
) -> None:
    """Train experiments, or resume them."""
    course = Course.find()
    chosen = [course.experiment(name) for name in names]
    overrides = parse_overrides(settings or [])
    runner, wanted = options.set_up(course, out, device, precision, scale, max_minutes, ray)
    jobs = [
        Job(
            experiment=experiment,
            scale=wanted,
            seed=experiment.seeds[0] if seed is None else seed,
            quick=quick,
            overrides=overrides,
            own_data=_own_data(folder, experiment, image_size),
        )
        for experiment in chosen
    ]
    if publish:
        course.require_editable()
        for job in jobs:
            job.require_publishable()

    parents = [replace(job, overrides={}) for job in jobs if quick and overrides]
    with options.stopping_cleanly():
        runner.start(jobs + parents, lambda job: force)
        for job, parent in zip_longest(jobs, parents):
            finished = train_job(runner, job, again=force)
            if publish:
                say(f"Published in {shown_path(course.published.publish(finished, job).folder)}")
            if parent:
                say("\nNow the same run without the change, to compare with.")
                unchanged = train_job(runner, parent, again=force)
                say("\n" + "\n".join(comparison([finished], [unchanged], "validation")))


def data(
    names: Annotated[
        list[str] | None,
        Argument(
            help="cifar10, cifar100, svhn, mnist or fashion-mnist. By default, those that "
            "the course trains on."
        ),
    ] = None,
) -> None:
    """Download datasets, and replace any file of theirs that is damaged."""
    from mlharbour.data.download import ensure_dataset
    from mlharbour.data.sources import data_folder

    names = names or [
        each.dataset for each in Course.find().experiments.values() if not each.on_request
    ]
    for name, facts in {name: dataset_facts(name) for name in names}.items():
        if not facts.bundled:
            ensure_dataset(name, repair=True)
            say(f"{facts.title} is ready in {data_folder()}")


def train_job(runner: "Runner", job: Job, *, again: bool) -> Run:
    finished = runner.run(job, again=again)
    if finished is None:
        options.stop_for_time()
    record = finished.record
    scores = f"Training {percent(record.train_accuracy)}"
    if record.config.hold_out:
        scores += f", validation {accuracy_text([finished], 'validation')}"
    if not record.is_trial:  # a test score on show would tempt us to choose by it
        scores += f", test {accuracy_text([finished])}"
        if record.plain_test_accuracy is not None:
            scores += f" ({percent(record.plain_test_accuracy)} without test-time augmentation)"
    say(f"{scores}, in {duration(record.train_seconds)}")
    say(f"Saved in {shown_path(finished.folder)}")
    if record.config.own_data:
        words = ["mlharbour", "predict", str(shown_path(finished.folder)), "IMAGE"]
        say(f"To use it: {command_line(words)}")
    return finished


def _own_data(folder: Path | None, experiment: Experiment, size: int | None) -> OwnData | None:
    from mlharbour.data.folder.dataset import read_folder

    side = experiment.image_side(size, has_own_data=folder is not None)
    if folder is None:
        return None
    with options.stopping_cleanly():
        found = read_folder(folder.expanduser(), side)
    sizes = ", ".join(f"{len(paths):,} {split}" for split, paths in reversed(found.paths.items()))
    say(f"{len(found.facts.classes)} classes, with these images: {sizes}")
    return found.facts
