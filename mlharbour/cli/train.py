"""The commands that train, and the one that fetches their data."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from mlharbour.config import Scale
from mlharbour.config.checked import require
from mlharbour.config.datasets import dataset_facts
from mlharbour.config.experiment import parse_scale
from mlharbour.config.job import Job
from mlharbour.config.overrides import KEYS, parse_overrides
from mlharbour.console import say, shown_path
from mlharbour.course import Course
from mlharbour.errors import HarbourError
from mlharbour.results.comparison import accuracy_text, comparison
from mlharbour.results.published import jobs_of
from mlharbour.results.run import Run
from mlharbour.wording import count, duration, percent

if TYPE_CHECKING:
    from mlharbour.training.runner import Runner

ScaleOption = Annotated[
    str | None, Option(help="full, laptop or smoke. By default full on a CUDA GPU, else laptop.")
]
DeviceOption = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")]
PrecisionOption = Annotated[
    str, Option(help="fp32, or bf16, which trains faster on hardware that is built for it.")
]
MinutesOption = Annotated[
    float | None, Option(help="Stop at the end of the epoch in which this time runs out.")
]


def run(
    names: Annotated[list[str], Argument(help="Experiments, as `mlharbour list` names them.")],
    scale: ScaleOption = None,
    seed: Annotated[int | None, Option(help="By default, the experiment's first seed.")] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help=f"Change one of: {', '.join(KEYS)}."),
    ] = None,
    device: DeviceOption = "auto",
    precision: PrecisionOption = "fp32",
    out: Annotated[Path | None, Option(help="Where runs are kept. By default, runs/.")] = None,
    quick: Annotated[
        bool,
        Option("--quick", help="A short run on a subset. With --set, compare with the original."),
    ] = False,
    max_minutes: MinutesOption = None,
    publish: Annotated[bool, Option("--publish", help="Copy the record into the docs.")] = False,
    force: Annotated[bool, Option("--force", help="Train a finished run again.")] = False,
) -> None:
    """Train experiments, or resume them."""
    course = Course.find()
    chosen = [course.experiment(name) for name in names]
    overrides = parse_overrides(settings or [])
    runner, wanted = _set_up(course, out, device, precision, scale, max_minutes)
    jobs = [
        Job(
            experiment=experiment,
            scale=wanted,
            seed=experiment.seeds[0] if seed is None else seed,
            quick=quick,
            overrides=overrides,
        )
        for experiment in chosen
    ]
    if publish:
        for job in jobs:
            job.require_publishable()

    with _stopping_cleanly():
        for job in jobs:
            finished = _train(runner, job, again=force)
            if publish:
                say(f"Published in {shown_path(course.published.publish(finished, job).folder)}")
            if quick and overrides:
                say("\nNow the same run without the change, to compare with.")
                parent = _train(runner, replace(job, overrides={}), again=force)
                say("\n" + "\n".join(comparison([finished], [parent], "validation")))


def experiments(
    only: Annotated[
        list[str] | None, Argument(help="Lessons or experiments. By default, all of them.")
    ] = None,
    scale: ScaleOption = None,
    device: DeviceOption = "auto",
    precision: PrecisionOption = "fp32",
    force: Annotated[bool, Option("--force", help="Retrain what is up to date, too.")] = False,
    max_minutes: MinutesOption = None,
) -> None:
    """Train and publish every record that is missing or stale."""
    from mlharbour.training.queue import Queue, select

    course = Course.find()
    chosen = select(course, only or [])
    runner, wanted = _set_up(course, None, device, precision, scale, max_minutes)
    jobs = [job for experiment in chosen for job in jobs_of(experiment, wanted)]
    queue = Queue(course.published, runner, jobs)
    plan = queue.forced() if force else queue.missing_or_stale()
    if not plan:
        say(f"All is up to date at {wanted} scale. To retrain anyway: make experiments FORCE=1")
        return

    with _stopping_cleanly():
        estimates = [queue.seconds_needed(job, again=force) for job, _ in plan]
        say(f"To train on {runner.device}: {count(len(plan), 'run')}")
        for (job, reason), seconds in zip(plan, estimates, strict=True):
            say(f"  {job.label:<32}{duration(seconds):>11}  {reason}")
        say(f"About {duration(sum(estimates))} in all. Ctrl-C is safe: the same command resumes.\n")
        for job, _ in plan:
            finished = _train(runner, job, again=force)
            say(f"Published in {shown_path(course.published.publish(finished, job).folder)}\n")
            queue.finished(job)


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

    names = names or [experiment.dataset for experiment in Course.find().experiments.values()]
    for name, facts in {name: dataset_facts(name) for name in names}.items():
        if not facts.bundled:
            ensure_dataset(name, repair=True)
            say(f"{facts.title} is ready in {data_folder()}")


def _set_up(
    course: Course,
    out: Path | None,
    device_name: str,
    precision: str,
    scale: str | None,
    minutes: float | None,
) -> tuple["Runner", Scale]:
    from mlharbour.training.device import choose_device, default_scale
    from mlharbour.training.precision import parse_precision
    from mlharbour.training.runner import Runner

    require(minutes is None or minutes > 0, f"--max-minutes must be above 0, not {minutes}.")
    out = out or course.own_runs
    require(
        not out.resolve().is_relative_to(course.docs.resolve()),
        "--out cannot be inside docs/, all of which goes into the site. Use --publish for that.",
    )
    device = choose_device(device_name)
    runner = Runner(
        course=course.root,
        out=out,
        device=device,
        precision=parse_precision(precision),
        minutes=minutes or math.inf,
    )
    return runner, parse_scale(scale) if scale else default_scale(device)


def _train(runner: "Runner", job: Job, *, again: bool = False) -> Run:
    finished = runner.run(job, again=again)
    if finished is None:
        say("Stopped at the end of an epoch: the time is up. The same command carries on.")
        raise typer.Exit()
    record = finished.record
    scores = f"Training {percent(record.train_accuracy)}"
    scores += f", validation {accuracy_text([finished], 'validation')}"
    if not record.is_trial:  # a test score on show would tempt us to choose by it
        scores += f", test {accuracy_text([finished])}"
    say(f"{scores}, in {duration(record.train_seconds)}")
    say(f"Saved in {shown_path(finished.folder)}")
    return finished


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say("\nInterrupted. The same command carries on from the last whole epoch.")
        raise typer.Exit(130) from None
    except RuntimeError as error:
        # On the CPU and MPS, PyTorch has no exception of its own for this.
        if not re.search(r"out of memory|allocate memory|not enough memory", str(error)):
            raise
        raise HarbourError(
            "There is not enough memory for this run. Try a smaller batch_size, widths or hidden."
        ) from error
