"""A course is a folder: its experiment scripts, its pages, and its runs."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mlharbour.common.code_hash import code_hash
from mlharbour.common.errors import HarbourError, named
from mlharbour.common.scripts import run_course_script
from mlharbour.common.wording import count
from mlharbour.config import Experiment, Scale, Sweep
from mlharbour.config.checked import require
from mlharbour.config.job import Job
from mlharbour.config.model_code import course_folder, is_instance, same_draws_each_time
from mlharbour.config.models import Model
from mlharbour.config.own import OwnModel
from mlharbour.results.claims import Claim
from mlharbour.results.evidence import Finding
from mlharbour.results.measurements import Exceeds, Measurement, MeasurementRecord
from mlharbour.results.published import Published, jobs_of, may_be_edited
from mlharbour.results.references import References, read_references
from mlharbour.results.run import Run
from mlharbour.results.scores import learners
from mlharbour.results.statistics import SEEDS_FOR_A_VERDICT
from mlharbour.results.studies import Studies
from mlharbour.results.sweep_claims import SweepBeats, SweepClaim, WinnerBeats

MAIN_LESSON = "tutorial"
BUNDLED = Path(__file__).with_name("bundled")

AnyClaim = Claim | SweepClaim | SweepBeats | WinnerBeats | Exceeds


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """What a script in experiments/ declares, under the name `lesson`."""

    experiments: Sequence[Experiment]
    sweeps: Sequence[Sweep] = ()
    measurements: Sequence[Measurement] = ()
    claims: Sequence[AnyClaim] = ()


@dataclass(frozen=True)
class Course:
    root: Path

    @classmethod
    def find(cls) -> "Course":
        """The course that the current folder is in, or else the package's."""
        for folder in (Path.cwd(), *Path.cwd().parents):
            if (folder / "docs").is_dir() and _lesson_scripts(folder):
                return cls(folder)
        return cls.of_the_package()

    @classmethod
    def of_the_package(cls) -> "Course":
        """A wheel has the course inside the package, and a checkout has it around the package."""
        return cls(BUNDLED if BUNDLED.exists() else BUNDLED.parents[1])

    def require_editable(self) -> None:
        require(
            self.root != BUNDLED,
            "There is no course in this folder to publish to. Make one with: mlharbour init FOLDER",
        )

    @property
    def docs(self) -> Path:
        return self.root / "docs"

    @property
    def own_runs(self) -> Path:
        return (Path.cwd() if self.root == BUNDLED else self.root) / "runs"

    def runs_folder(self, chosen: Path | None) -> Path:
        out = chosen or self.own_runs
        require(
            not out.resolve().is_relative_to(self.docs.resolve()),
            "--out cannot be inside docs/, all of which goes into the site. Use --publish.",
        )
        return out

    @property
    def notebooks(self) -> list[Path]:
        """The lessons that are notebooks. Jupyter keeps its backups in hidden folders."""
        found = self.docs.rglob("*.ipynb")
        return sorted(path for path in found if not path.parent.name.startswith("."))

    def without_root(self, message: str) -> str:
        """The message with its paths made relative to the course."""
        return message.replace(f"{self.root}{os.sep}", "")

    @cached_property
    def published(self) -> Published:
        return Published(self.docs / "assets" / "runs")

    @cached_property
    def studies(self) -> Studies:
        return Studies(self.docs / "assets")

    @cached_property
    def references(self) -> References:
        return read_references(self.root / "experiments" / "references.toml")

    @cached_property
    def lessons(self) -> dict[str, Lesson]:
        """By the name of their script, the main tutorial first."""
        scripts = sorted(
            _lesson_scripts(self.root), key=lambda path: (path.stem != MAIN_LESSON, path)
        )
        token = course_folder.set(self.root)
        try:
            return {script.stem: _load_lesson(script) for script in scripts}
        finally:
            course_folder.reset(token)

    @cached_property
    def experiments(self) -> dict[str, Experiment]:
        lessons = self.lessons.values()
        return _by_name("experiment", (each for lesson in lessons for each in lesson.experiments))

    @cached_property
    def sweeps(self) -> dict[str, Sweep]:
        sweeps = [each for lesson in self.lessons.values() for each in lesson.sweeps]
        for sweep in sweeps:
            require(sweep.name not in self.experiments, f"{sweep.name!r} names two things.")
            require(
                sweep.scale != "smoke" and not sweep.quick,
                f"The sweep {sweep.name} is a smoke or quick one, which a lesson cannot publish.",
            )
        return _by_name("sweep", sweeps)

    @cached_property
    def measurements(self) -> dict[str, Measurement]:
        lessons = self.lessons.values()
        return _by_name("measurement", (each for one in lessons for each in one.measurements))

    @cached_property
    def claims(self) -> dict[str, AnyClaim]:
        lessons = self.lessons.values()
        return _by_name("claim", (each for lesson in lessons for each in lesson.claims))

    def experiment(self, name: str) -> Experiment:
        return named("experiment", name, self.experiments)

    def sweep(self, name: str) -> Sweep:
        return named("sweep", name, self.sweeps)

    def measurement(self, name: str) -> Measurement:
        return named("measurement", name, self.measurements)

    def claim(self, name: str) -> AnyClaim:
        return named("claim", name, self.claims)

    def shown_scale(self, item: Experiment | Measurement | AnyClaim) -> Scale:
        """The scale at which pages show the first lesson that declares this."""
        for lesson in self.lessons.values():
            if item in (*lesson.experiments, *lesson.measurements, *lesson.claims):
                return self.published.shown_scale(lesson.experiments)
        raise HarbourError(f"No lesson declares {item.name}.")

    def command_for_a_verdict(self, claim: AnyClaim) -> str:
        """What trains the seeds that a claim lacks, if it lacks any."""
        used = claim.experiments if isinstance(claim, Claim) else []
        names = [each.name for each in used if len(each.seeds) < SEEDS_FOR_A_VERDICT]
        scale = self.shown_scale(claim)
        return f"mlharbour run {' '.join(names)} --scale {scale} --seeds 0,1,2" if names else ""

    def shown_runs(self, experiment: Experiment) -> list[Run]:
        return self.published.runs(experiment, self.shown_scale(experiment))

    def awaits(self, experiment: Experiment) -> bool:
        """True for an experiment that is trained only on request, until it has been."""
        return experiment.on_request and not self.published.has(experiment, "full")

    @property
    def testable_claims(self) -> list[AnyClaim]:
        """A claim can be declared before an `on_request` run, and waits for it."""
        return [
            claim
            for claim in self.claims.values()
            if not (isinstance(claim, Claim) and any(map(self.awaits, claim.experiments)))
        ]

    def with_edited_code(self) -> list[Job | Sweep]:
        """What is published with a model whose file may have changed. It runs no model."""
        known: dict[object, bool] = {}

        def is_edited(recorded: str, model: Model) -> bool:
            if (key := (recorded, getattr(model, "code", model.family))) not in known:
                known[key] = may_be_edited(recorded, model)
            return known[key]

        edited: list[Job | Sweep] = []
        for experiment in self.experiments.values():
            for scale in experiment.published_scales:
                for job in jobs_of(experiment, scale):
                    with suppress(HarbourError):  # whatever shows a damaged record reports it
                        run = self.published.find(job)
                        if run and is_edited(run.record.code_hash, job.recipe.model):
                            edited.append(job)
        for sweep in self.sweeps.values():
            with suppress(HarbourError):
                recorded = self.studies.sweep(sweep).trials[0].code_hash
                if is_edited(recorded, sweep.runs[0][1].recipe.model):
                    edited.append(sweep)
        return edited

    def inputs(self, measurement: Measurement) -> dict[str, Run]:
        scale = self.shown_scale(measurement)
        return {
            each.name: learners(self.published.runs(each, scale))[0] for each in measurement.inputs
        }

    def measured(self, measurement: Measurement) -> MeasurementRecord:
        if (script := measurement.script) not in self._script_hashes:
            self._script_hashes[script] = code_hash(self.root / script)
        inputs = self.inputs(measurement)
        return self.studies.measurement(measurement, inputs, self._script_hashes[script])

    @cached_property
    def _script_hashes(self) -> dict[str, str]:
        """A page asks for the same measurement many times."""
        return {}

    def judge(self, claim: AnyClaim) -> tuple[Finding, str]:
        """A claim's verdict, and a few words on the runs that it rests on."""
        if isinstance(claim, SweepClaim | SweepBeats | WinnerBeats):
            sweeps = [each for each in vars(claim).values() if isinstance(each, Sweep)]
            seeds = count(min(len(each.seeds) for each in sweeps), "seed")
            if isinstance(claim, WinnerBeats):
                seeds = count(len(claim.rerun.seeds), "new seed")
            runs = "Short runs" if any(each.is_shortened for each in sweeps) else "Whole runs"
            return claim.judge(*map(self.studies.sweep, sweeps)), f"{runs}, {seeds}."
        scale = self.shown_scale(claim)
        if isinstance(claim, Exceeds):
            return claim.judge(self.measured(claim.measurement)), ""
        used = claim.experiments
        finding = claim.judge(lambda experiment: self.published.runs(experiment, scale))
        seeds = count(min(len(each.seeds) for each in used), "seed")
        if not any(each.laptop for each in used):
            return finding, f"From {seeds}."
        return finding, f"{scale.capitalize()} scale, {seeds}."


def _lesson_scripts(root: Path) -> list[Path]:
    """Loading a script runs it, so leave alone any that has nothing to do with ML harbour."""
    scripts = (root / "experiments").glob("[!._]*.py")
    return [script for script in scripts if b"from mlharbour" in script.read_bytes()]


def _load_lesson(script: Path) -> Lesson:
    lesson = run_course_script(script, script.parents[1]).get("lesson")
    if not isinstance(lesson, Lesson):
        raise HarbourError(f"{script} must define lesson = Lesson(experiments=[...]).")
    models = [each.model for each in lesson.experiments if isinstance(each.model, OwnModel)]
    if any(is_instance(vars(model.code).get("builder")) for model in models):
        with same_draws_each_time():
            again: Lesson = run_course_script(script, script.parents[1])["lesson"]
        return again
    return lesson


def _by_name[Named: Experiment | Sweep | Measurement | AnyClaim](
    kind: str, items: Iterable[Named]
) -> dict[str, Named]:
    found: dict[str, Named] = {}
    for item in items:
        require(
            found.setdefault(item.name, item) == item,
            f"Two different {kind}s are both named {item.name!r}.",
        )
    return found
