"""`mlharbour run`, and the command that fetches its data."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mlharbour.cli import options
from mlharbour.config import Experiment
from mlharbour.config.checked import require
from mlharbour.config.datasets import OwnData, dataset_facts
from mlharbour.config.experiment import THREE_SEEDS, parse_seeds
from mlharbour.config.job import Job
from mlharbour.config.overrides import parse_overrides
from mlharbour.console import say, shown_path
from mlharbour.course import Course
from mlharbour.results.comparison import comparison
from mlharbour.results.run import Run
from mlharbour.results.scores import accuracy_text, mean, train_accuracy
from mlharbour.wording import command_line, duration, percent

if TYPE_CHECKING:
    from mlharbour.training.runner import Runner


def run(
    names: Annotated[list[str], Argument(help="Experiments, as `mlharbour list` names them.")],
    scale: options.ScaleOption = None,
    seed: Annotated[int | None, Option(help="By default, the experiment's first seed.")] = None,
    seeds: Annotated[
        str | None, Option(metavar="N,N,...", help="Several seeds. A verdict needs three: 0,1,2.")
    ] = None,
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
        Option(
            "--quick", help="A short run on a subset. With --set, three seeds with and without it."
        ),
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
    require(seed is None or seeds is None, "Give --seed or --seeds, and not both.")
    is_a_race = quick and bool(overrides)
    asked = parse_seeds(seeds) if seeds is not None else () if seed is None else (seed,)
    asked = asked or (THREE_SEEDS if is_a_race else ())
    runner, wanted = options.set_up(course, out, device, precision, scale, max_minutes, ray)
    groups = []
    for experiment in chosen:
        job = Job(
            experiment=experiment,
            scale=wanted,
            seed=experiment.seeds[0],
            quick=quick,
            overrides=overrides,
            own_data=_own_data(folder, experiment, image_size),
        )
        groups.append([replace(job, seed=each) for each in asked] or [job])
    jobs = [job for group in groups for job in group]
    if publish:
        course.require_editable()
        for job in jobs:
            job.require_publishable()

    def train_seeds(group: list[Job]) -> list[Run]:
        runs = []
        for job in group:
            runs.append(train_job(runner, job, again=force))
            if publish:
                say(f"Published in {shown_path(course.published.publish(runs[-1], job).folder)}")
        if len(runs) > 1:
            say(f"\nOver {len(runs)} seeds: {_scores(runs)}")
            say(f"Saved in {shown_path(runs[0].folder.parent)}\n")
        return runs

    with options.stopping_cleanly():
        unchanged = [replace(job, overrides={}) for job in jobs if is_a_race]
        runner.start(jobs + unchanged, lambda job: force)
        for group in groups:
            runs = train_seeds(group)
            if is_a_race:
                say("Now the same without the change, to compare with.")
                parents = train_seeds([replace(job, overrides={}) for job in group])
                say("\n".join(comparison(runs, parents, "validation")))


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
    say(f"{_scores([finished])}, in {duration(record.train_seconds)}")
    say(f"Saved in {shown_path(finished.folder)}")
    if record.config.own_data:
        words = ["mlharbour", "predict", str(shown_path(finished.folder)), "IMAGE"]
        say(f"To use it: {command_line(words)}")
    return finished


def _scores(runs: list[Run]) -> str:
    record = runs[0].record
    text = f"Training {percent(train_accuracy(runs).learners().mean)}"
    if record.config.hold_out:
        text += f", validation {accuracy_text(runs, 'validation')}"
    if not record.is_trial:  # a test score on show would tempt us to choose by it
        text += f", test {accuracy_text(runs)}"
        if record.plain_test_accuracy is not None:
            plain = mean(runs, lambda each: each.plain_test_accuracy or 0.0)
            text += f" ({percent(plain)} without test-time augmentation)"
    return text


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
