"""The published records, and whether each still stands for its experiment."""

from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path

from mlharbour.common.errors import HarbourError
from mlharbour.common.files import beside, exclusive, recover_folder
from mlharbour.config import Experiment, Recipe, Scale
from mlharbour.config.job import Job
from mlharbour.config.models import Model
from mlharbour.config.recipe import NUMERICS_VERSION
from mlharbour.results import format_1
from mlharbour.results.record import Record
from mlharbour.results.run import PLOTS, WEIGHTS, Run, copy_run, read_run


def staleness(record: Record, job: Job) -> str | None:
    """Why a record is not the result of `job`, as far as that shows without torch."""
    if record.label != job.label:
        return f"it is a record of {record.label}"
    if record.numerics_version != NUMERICS_VERSION:
        return "the trainer's numerics version has changed"
    recipe = job.recipe
    changed = [
        field.name
        for field in fields(Recipe)
        if getattr(record.config, field.name) != getattr(recipe, field.name)
    ]
    return f"its config has changed ({', '.join(changed)})" if changed else None


def may_be_edited(recorded_hash: str, model: Model) -> bool:
    """False only if the model's file shows that it is unchanged. Otherwise it takes a probe."""
    now = model.code_hash
    return not now or now != (recorded_hash or format_1.released_code_hash(model))


def unusable(job: Job, problem: str) -> HarbourError:
    return HarbourError(
        f"The record of {job.label} is {problem}. "
        f"Train it with: make experiments ONLY={job.experiment.name} SCALE={job.scale}"
    )


def jobs_of(experiment: Experiment, scale: Scale) -> list[Job]:
    return [Job(experiment=experiment, scale=scale, seed=seed) for seed in experiment.seeds]


def keeps_weights(job: Job) -> bool:
    return job.scale in job.experiment.publish_weights and job.seed == job.experiment.seeds[0]


class Published:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.edited: dict[str, str] = {}  # by label: the problems that only a probe could find
        self._read: dict[Path, Run] = {}  # a page asks for the same record many times

    def folder(self, job: Job) -> Path:
        return self._folder(job.experiment, job.scale, job.seed)

    def _folder(self, experiment: Experiment, scale: Scale, seed: int) -> Path:
        return self.root / experiment.name / experiment.scale_for(scale) / f"seed-{seed}"

    def find(self, job: Job) -> Run | None:
        """The record that lies in this job's place, fresh or not."""
        folder = self.folder(job)
        if folder not in self._read and folder.exists():
            self._read[folder] = read_run(folder)
        return self._read.get(folder)

    def problem(self, job: Job) -> str | None:
        """Why this job has to be published, or None if its record is fresh."""
        run = self.find(job)
        if run is None:
            return "missing"
        if reason := staleness(run.record, job):
            return f"stale: {reason}"
        # Until every seed is there, pages show only its scores, and need no weights.
        if (lacks := self.missing_weights(job)) and self.has(job.experiment, job.scale):
            return lacks
        return self.edited.get(job.label)

    def missing_weights(self, job: Job) -> str | None:
        run = self.find(job)
        is_missing = run and keeps_weights(job) and WEIGHTS not in run.record.files
        return "stale: its weights were not kept" if is_missing else None

    def first_problem(self, experiment: Experiment, scale: Scale) -> str | None:
        """None if every declared seed has a fresh record."""
        return next(filter(None, map(self.problem, jobs_of(experiment, scale))), None)

    def runs(self, experiment: Experiment, scale: Scale) -> list[Run]:
        """A fresh record for every declared seed, or an error."""
        jobs = jobs_of(experiment, scale)
        for job in jobs:
            if problem := self.problem(job):
                raise unusable(job, problem)
        return [self._read[self.folder(job)] for job in jobs]

    def fresh_runs(self, experiment: Experiment, scale: Scale) -> list[Run]:
        """Whichever of the declared seeds have a fresh record."""
        jobs = [job for job in jobs_of(experiment, scale) if not self.problem(job)]
        return [self._read[self.folder(job)] for job in jobs]

    def has(self, experiment: Experiment, scale: Scale) -> bool:
        return all(self._folder(experiment, scale, seed).exists() for seed in experiment.seeds)

    def shown_scale(self, experiments: Iterable[Experiment]) -> Scale:
        """A lesson shows `full` once every one of its runs has it, and never a mixture."""
        complete = all(self.has(each, "full") for each in experiments if each.laptop)
        return "full" if complete else "laptop"

    def folders(self) -> list[Path]:
        return sorted(self.root.glob("*/*/seed-*"))

    def recover(self, job: Job) -> None:
        """Put back a record that a killed process had moved aside to replace."""
        folder = self.folder(job)
        if beside(folder, "old").exists():
            with exclusive(folder):
                recover_folder(folder)

    def set_code_hash(self, job: Job, code_hash: str) -> None:
        with exclusive(folder := self.folder(job)):
            run = read_run(folder)
            run = replace(run, record=replace(run.record, code_hash=code_hash))
            self._read[folder] = copy_run(run, folder, without=())

    def publish(self, run: Run, job: Job) -> Run:
        job.require_publishable()
        folder, without = self.folder(job), set() if keeps_weights(job) else {WEIGHTS}
        if job.seed != job.experiment.seeds[0]:  # pages seldom show these, and can draw them again
            without.update(PLOTS)
        with exclusive(folder):
            self._read[folder] = copy_run(run, folder, without=without)
        return self._read[folder]
