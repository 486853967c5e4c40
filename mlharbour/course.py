"""A course is a folder: its experiment scripts, its pages, and its runs."""

import os
import runpy
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mlharbour.config import Experiment, Scale
from mlharbour.config.checked import require
from mlharbour.errors import HarbourError, unknown
from mlharbour.results.claims import Claim, Finding
from mlharbour.results.published import Published
from mlharbour.results.references import References, read_references
from mlharbour.results.run import Run

MAIN_LESSON = "tutorial"


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """What a script in experiments/ declares, under the name `lesson`."""

    experiments: Sequence[Experiment]
    claims: Sequence[Claim] = ()


@dataclass(frozen=True)
class Course:
    root: Path

    @classmethod
    def find(cls) -> "Course":
        """The course that the current folder is in, or else the one that holds this package."""
        for folder in (Path.cwd(), *Path.cwd().parents, Path(__file__).parents[1]):
            if (folder / "docs").is_dir() and _lesson_scripts(folder):
                return cls(folder)
        raise HarbourError("No course here. Run this in a folder that has experiments/ and docs/.")

    @property
    def docs(self) -> Path:
        return self.root / "docs"

    @property
    def own_runs(self) -> Path:
        return self.root / "runs"

    def without_root(self, message: str) -> str:
        """The message with its paths made relative to the course."""
        return message.replace(f"{self.root}{os.sep}", "")

    @cached_property
    def published(self) -> Published:
        return Published(self.docs / "assets" / "runs")

    @cached_property
    def references(self) -> References:
        return read_references(self.root / "experiments" / "references.toml")

    @cached_property
    def lessons(self) -> dict[str, Lesson]:
        """By the name of their script, the main tutorial first."""
        scripts = sorted(
            _lesson_scripts(self.root), key=lambda path: (path.stem != MAIN_LESSON, path)
        )
        return {script.stem: _load_lesson(script) for script in scripts}

    @cached_property
    def experiments(self) -> dict[str, Experiment]:
        found: dict[str, Experiment] = {}
        for lesson in self.lessons.values():
            for experiment in lesson.experiments:
                require(
                    found.setdefault(experiment.name, experiment) == experiment,
                    f"Two different experiments are both named {experiment.name!r}.",
                )
        return found

    def experiment(self, name: str) -> Experiment:
        if name not in self.experiments:
            raise unknown("experiment", name, self.experiments)
        return self.experiments[name]

    @cached_property
    def claims(self) -> dict[str, Claim]:
        found: dict[str, Claim] = {}
        for lesson in self.lessons.values():
            for claim in lesson.claims:
                require(claim.name not in found, f"Two claims are both named {claim.name!r}.")
                found[claim.name] = claim
        return found

    def claim(self, name: str) -> Claim:
        if name not in self.claims:
            raise unknown("claim", name, self.claims)
        return self.claims[name]

    def shown_scale(self, experiment: Experiment) -> Scale:
        """The scale at which pages show the lesson that this experiment belongs to."""
        for lesson in self.lessons.values():
            if experiment in lesson.experiments:
                return self.published.shown_scale(lesson.experiments)
        raise HarbourError(f"{experiment.name} is not among the experiments of any lesson.")

    def shown_runs(self, experiment: Experiment) -> list[Run]:
        return self.published.runs(experiment, self.shown_scale(experiment))

    def judge(self, claim: Claim) -> tuple[Finding, list[Run]]:
        """A claim's verdict, and the runs that it rests on. They are all of one scale."""
        scale = self.shown_scale(claim.subject)
        used: list[Run] = []

        def runs_of(experiment: Experiment) -> list[Run]:
            runs = self.published.runs(experiment, scale)
            used.extend(runs)
            return runs

        return claim.judge(runs_of), used


def _lesson_scripts(root: Path) -> list[Path]:
    """Loading a script runs it, so leave alone any that has nothing to do with ML harbour."""
    scripts = (root / "experiments").glob("[!._]*.py")
    return [script for script in scripts if b"from mlharbour" in script.read_bytes()]


def _load_lesson(script: Path) -> Lesson:
    try:
        with _importable(script.parent):
            lesson = runpy.run_path(str(script)).get("lesson")
    except Exception as error:  # learners edit these scripts, so point to the line
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(script)]
        place = f"{script}, line {lines[-1]}" if lines else script
        raise HarbourError(f"{place}: {error}") from error
    if not isinstance(lesson, Lesson):
        raise HarbourError(f"{script} must define lesson = Lesson(experiments=[...]).")
    return lesson


@contextmanager
def _importable(folder: Path) -> Iterator[None]:
    """Let a script import its neighbours, as `python` would. Forget them after: they get edited."""
    before, wrote_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path.append(str(folder))
    sys.dont_write_bytecode = True  # cached bytecode misses an edit made within the same second
    try:
        yield
    finally:
        sys.dont_write_bytecode = wrote_bytecode
        sys.path.remove(str(folder))
        sys.path_importer_cache.pop(str(folder), None)
        for name in {script.stem for script in folder.glob("*.py")} - before:
            sys.modules.pop(name, None)
