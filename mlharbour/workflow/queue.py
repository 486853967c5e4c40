"""The plan of `make experiments`: what is missing or stale, and how long it will take."""

import hashlib
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from mlharbour.common.errors import unknown
from mlharbour.config import Experiment, Recipe, Sweep
from mlharbour.config.job import Job
from mlharbour.course import Course, Lesson
from mlharbour.results.measurements import Measurement
from mlharbour.training.callbacks import set_rates
from mlharbour.training.graph import STEPS_BEFORE_CAPTURE
from mlharbour.training.trainer import train_one_epoch
from mlharbour.workflow.freshness import Freshness
from mlharbour.workflow.runner import Runner, using_threads

TIMED_IMAGES = 1_000

Task = Job | Sweep | Measurement


def select(course: Course, names: Sequence[str]) -> Lesson:
    """All that the named lessons declare, and whatever is named itself. No names means all."""
    known: dict[str, Experiment | Sweep | Measurement]
    known = {**course.experiments, **course.sweeps, **course.measurements}
    chosen: list[Experiment | Sweep | Measurement] = []
    for name in names or course.lessons:
        if lesson := course.lessons.get(name):
            chosen += [each for each in lesson.experiments if not each.on_request]
            chosen += [*lesson.sweeps, *lesson.measurements]
        elif name in known:
            chosen.append(known[name])
        else:
            raise unknown("lesson or experiment", name, [*course.lessons, *known])
    chosen = list(dict.fromkeys(chosen))
    return Lesson(
        experiments=[each for each in chosen if isinstance(each, Experiment)],
        sweeps=[each for each in chosen if isinstance(each, Sweep)],
        measurements=[each for each in chosen if isinstance(each, Measurement)],
    )


def jobs_in(task: Task) -> list[Job]:
    if isinstance(task, Sweep):
        return [job for _, job in task.runs]
    return [task] if isinstance(task, Job) else []


class Queue:
    """Jobs train as the user's own runs, with their checkpoints, and are then copied to the docs.

    A forced task has a marker file until it is published, and so has each run of a forced sweep.
    So when the same `--force` command is given again, it carries on with what it had left.
    """

    def __init__(
        self, course: Course, runner: Runner, tasks: Sequence[Task], *, force: bool
    ) -> None:
        for task in tasks:
            if isinstance(task, Job):
                task.require_publishable()
        self.course, self.runner, self.tasks, self.force = course, runner, tasks, force
        self._id = _short_hash(" ".join(task.label for task in tasks))
        self._epoch_seconds: dict[Recipe, float] = {}

    def plan(self, freshness: Freshness) -> list[tuple[Task, str]]:
        """The tasks to do, each with its reason."""
        return self._forced() if self.force else self._missing_or_stale(freshness)

    def _missing_or_stale(self, freshness: Freshness) -> list[tuple[Task, str]]:
        plan: list[tuple[Task, str]] = []
        for task in self.tasks:
            retrained = [each.experiment for each, _ in plan if isinstance(each, Job)]
            if isinstance(task, Job):
                self.course.published.recover(task)
                reason = freshness.problem(task) or self.course.published.missing_weights(task)
            elif isinstance(task, Measurement) and set(task.inputs) & set(retrained):
                reason = "its runs are being trained"
            else:
                reason = freshness.problem(task)
            plan += [(task, reason)] if reason else []
        return plan

    def _forced(self) -> list[tuple[Task, str]]:
        if left := [task for task in self.tasks if self.is_forced(task)]:
            return [(task, "left over from an interrupted --force") for task in left]
        self.runner.out.mkdir(parents=True, exist_ok=True)
        for task in self.tasks:
            for part in (task, *jobs_in(task)):
                self._marker(part).write_bytes(b"")
        return [(task, "forced") for task in self.tasks]

    def is_forced(self, task: Task) -> bool:
        return self.force and self._marker(task).exists()

    def must_retrain(self, job: Job) -> bool:
        return self.is_forced(job) and not self._marker(job).stat().st_size

    def trained(self, job: Job) -> None:
        """It may still have to be published, so the marker stays."""
        if self.is_forced(job):
            self._marker(job).write_text("trained", encoding="utf-8")

    def finished(self, task: Task) -> None:
        for part in (task, *jobs_in(task)):
            self._marker(part).unlink(missing_ok=True)

    def seconds_needed(self, task: Task, threads: int) -> float:
        """An estimate, from timing a few steps on this device. A sweep's runs count as alike."""
        jobs = jobs_in(task)
        epochs = sum(self.runner.epochs_left(job, again=self.must_retrain(job)) for job in jobs)
        with using_threads(threads):
            return epochs * self._seconds_an_epoch(jobs[0]) if epochs else 0.0

    def _seconds_an_epoch(self, job: Job) -> float:
        if job.recipe not in self._epoch_seconds:
            trainer = self.runner.trainer(job)
            set_rates(trainer.optimizers, 0.0)  # the same work, but these steps cannot diverge
            all_steps = len(trainer.data.train.sizes)
            steps = max(TIMED_IMAGES // job.recipe.batch_size, STEPS_BEFORE_CAPTURE) + 1
            steps = min(steps, all_steps)
            for _ in ("to warm up", "to measure"):
                started = time.perf_counter()
                batches = islice(trainer.data.train.shuffled(0, 0, job.recipe.epochs), steps)
                train_one_epoch(trainer.step, batches)
            whole = (time.perf_counter() - started) / steps * all_steps
            # That is every image at full size. Shrinking or skipping some makes the mean less.
            images = job.recipe.epochs * len(trainer.data.train.split)
            most = images * self.runner.facts(job).flops_per_image
            share = self.runner.train_flops(job) / most if most else 1
            self._epoch_seconds[job.recipe] = whole * share
        return self._epoch_seconds[job.recipe]

    def _marker(self, task: Task) -> Path:
        return self.runner.out / f".forced-{self._id}-{_short_hash(task.label)}"


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
