"""`make experiments`: work out what is missing or stale, then train and publish it."""

import hashlib
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from mlharbour.config import Experiment
from mlharbour.config.job import Job
from mlharbour.course import Course
from mlharbour.data.download import is_present
from mlharbour.data.loading import load_splits
from mlharbour.errors import unknown
from mlharbour.results.published import Published
from mlharbour.training.describe import structure_hash
from mlharbour.training.loop import train_one_epoch
from mlharbour.training.runner import Runner

TIMED_STEPS = 30


def select(course: Course, names: Sequence[str]) -> list[Experiment]:
    """The experiments of the named lessons, and those named themselves. No names means all."""
    chosen: list[Experiment] = []
    for name in names or course.lessons:
        if name in course.lessons:
            chosen += course.lessons[name].experiments
        elif name in course.experiments:
            chosen.append(course.experiments[name])
        else:
            raise unknown("lesson or experiment", name, [*course.lessons, *course.experiments])
    return list(dict.fromkeys(chosen))


def full_problem(published: Published, job: Job) -> str | None:
    """`Published.problem`, and also the changes that only torch and the data can show."""
    run = published.find(job)
    if (problem := published.problem(job)) or run is None:
        return problem
    recipe = job.recipe
    if run.record.structure_hash != structure_hash(recipe):
        return "stale: the model's structure or normalisation has changed"
    if (
        is_present(recipe.dataset)
        and run.record.data_hash != load_splits(recipe.dataset, recipe.train_images).hash
    ):
        return "stale: the data has changed"
    return None


class Queue:
    """Jobs train as the user's own runs, with their checkpoints, and are then copied to the docs.

    A forced job has a marker file until it is published. So when the same `--force` command is
    given again, it carries on with the jobs that it had left.
    """

    def __init__(self, published: Published, runner: Runner, jobs: Sequence[Job]) -> None:
        for job in jobs:
            job.require_publishable()
        self.published, self.runner, self.jobs = published, runner, jobs
        self._id = hashlib.sha256(" ".join(job.label for job in jobs).encode()).hexdigest()[:8]

    def missing_or_stale(self) -> list[tuple[Job, str]]:
        """The jobs to do, each with its reason."""
        for job in self.jobs:
            self.published.recover(job)
        return [(job, why) for job in self.jobs if (why := full_problem(self.published, job))]

    def forced(self) -> list[tuple[Job, str]]:
        if left := [job for job in self.jobs if self._marker(job).exists()]:
            return [(job, "left over from an interrupted --force") for job in left]
        for job in self.jobs:
            self._marker(job).parent.mkdir(parents=True, exist_ok=True)
            self._marker(job).touch()
        return [(job, "forced") for job in self.jobs]

    def seconds_needed(self, job: Job, *, again: bool) -> float:
        """An estimate, from timing a few of the job's own steps on this device."""
        trainer = self.runner.trainer(job)
        epochs = self.runner.epochs_left(job, trainer, again=again)
        for group in trainer.optimizer.param_groups:
            group["lr"] = 0.0  # the same work, but these steps cannot diverge
        steps = min(TIMED_STEPS, len(trainer.train.sizes))
        for _ in ("to warm up", "to measure"):
            started = time.perf_counter()
            batches = islice(trainer.train.shuffled(0, 0), steps)
            train_one_epoch(trainer.training_model, batches, trainer.optimizer)
        return (time.perf_counter() - started) / steps * len(trainer.train.sizes) * epochs

    def finished(self, job: Job) -> None:
        self._marker(job).unlink(missing_ok=True)

    def _marker(self, job: Job) -> Path:
        return (
            self.runner.out
            / job.experiment.name
            / f".{job.scale}-seed-{job.seed}.forced-{self._id}"
        )
