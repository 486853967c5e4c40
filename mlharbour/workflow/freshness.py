"""Whether a published record is stale, in the ways that only torch and the data can show too."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from mlharbour.common.errors import HarbourError
from mlharbour.config import Recipe, Sweep
from mlharbour.config.checked import from_dict, to_dict
from mlharbour.config.job import Job
from mlharbour.config.own import OwnModel
from mlharbour.course import Course
from mlharbour.results import format_1
from mlharbour.results.measurements import Measurement
from mlharbour.results.probe import Probe
from mlharbour.results.record import Record
from mlharbour.results.studies import NotFreshError
from mlharbour.results.sweeps import Trial
from mlharbour.workflow.remembered import Remembered


class Probes:
    """Probes each model once. Make a new one for each command, since code can change between."""

    def __init__(self, remembered: Remembered | None = None) -> None:
        self._remembered = remembered or Remembered()
        self._probes: dict[object, Probe] = {}

    def then_and_now(self, recorded: Probe | None, recipe: Recipe) -> tuple[Probe, Probe]:
        """`recipe` has today's code. A format 1 record has no probe, so a miniature stands in."""
        if recorded:
            return recorded, self._of(recipe)
        now = self._of(format_1.miniature(recipe.model))
        normalisation = recipe.facts.normalisation
        return format_1.released_probe(recipe), replace(now, normalisation=normalisation)

    def change(self, recorded: Probe | None, recipe: Recipe) -> str | None:
        then, now = self.then_and_now(recorded, recipe)
        return now.change_from(then)

    def _of(self, recipe: Recipe) -> Probe:
        key = (recipe.model, getattr(recipe.model, "code", None), recipe.facts)
        if key not in self._probes:
            if isinstance(recipe.model, OwnModel):  # no hash covers all that it might import
                self._probes[key] = _probe(recipe)
            else:
                answer = self._remembered.answer(key, lambda: (to_dict(_probe(recipe)), ()))
                self._probes[key] = from_dict(Probe, answer)
        return self._probes[key]


class Freshness:
    def __init__(self, course: Course) -> None:
        _ = course.lessons  # first, since a script may import torch
        self.course, self._remembered = course, Remembered()
        self._probes = Probes(self._remembered)

    def of_edited_models(self) -> Iterator[tuple[Job | Sweep, str | None]]:
        """Each record whose model's file has changed, and its problem. None means no harm."""
        for task in self.course.with_edited_code():
            try:
                problem = self.problem(task, with_data=False)
            except HarbourError as error:
                problem = f"stale: {error}"
            yield task, problem

    def problem(self, task: Job | Sweep | Measurement, *, with_data: bool = True) -> str | None:
        """Why this has to be trained or measured, or None if its record is fresh."""
        if isinstance(task, Job):
            run = self.course.published.find(task)
            if (problem := self.course.published.problem(task)) or run is None:
                return problem
            return self._changed_underneath(run.record, task.recipe, with_data)
        try:
            if isinstance(task, Measurement):
                self.course.measured(task)
                return None
            return next(filter(None, self._cell_problems(task, with_data)), None)
        except NotFreshError as error:
            return error.problem

    def _cell_problems(self, sweep: Sweep, with_data: bool) -> Iterator[str | None]:
        for cell in self.course.studies.sweep(sweep).cells:
            first = cell.trials[0]
            yield self._changed_underneath(
                first, sweep.job(cell.cell, first.seed).recipe, with_data
            )

    def _changed_underneath(
        self, record: Record | Trial, recipe: Recipe, with_data: bool
    ) -> str | None:
        if change := self._probes.change(record.probe, recipe):
            return f"stale: {change}"
        # A folder's pixels depend on the JPEG library, and its files are checked when it is read.
        if with_data and not recipe.facts.is_folder:
            key = (recipe.dataset, recipe.train_images, recipe.per_class, recipe.hold_out)
            now = self._remembered.answer(key, lambda: _data_hash(recipe))
            if now and now != record.data_hash:
                return "stale: the data has changed"
        return None


def _probe(recipe: Recipe) -> Probe:
    from mlharbour.inspection.probing import probe  # only now, since torch takes seconds

    return probe(recipe)


def _data_hash(recipe: Recipe) -> tuple[str | None, list[Path]]:
    """None if the dataset is not here."""
    from mlharbour.data.download import is_present, paths_of
    from mlharbour.data.loading import splits_of

    return splits_of(recipe).hash if is_present(recipe.dataset) else None, paths_of(recipe.dataset)


def _print_problems() -> None:
    """For the site's build, which must not import torch: see `site.edited`."""
    found = Freshness(Course.find()).of_edited_models()
    problems = {task.label: problem for task, problem in found if problem}
    print(f"\n{json.dumps(problems)}")


if __name__ == "__main__":
    _print_problems()
