"""Whether a published record is stale, in the ways that only torch and the data can show too."""

from mlharbour.config import Sweep
from mlharbour.config.job import Job
from mlharbour.course import Course
from mlharbour.data.download import is_present
from mlharbour.data.loading import splits_of
from mlharbour.results.measurements import Measurement
from mlharbour.results.published import Published
from mlharbour.results.record import Record
from mlharbour.results.studies import NotFreshError
from mlharbour.results.sweeps import Trial
from mlharbour.training.describe import structure_hash


def full_problem(published: Published, job: Job) -> str | None:
    run = published.find(job)
    if (problem := published.problem(job)) or run is None:
        return problem
    return _changed_underneath(run.record)


def study_problem(course: Course, study: Sweep | Measurement) -> str | None:
    try:
        if isinstance(study, Measurement):
            course.measured(study)
            return None
        cells = course.studies.sweep(study).cells
    except NotFreshError as error:
        return error.problem
    return next(filter(None, (_changed_underneath(cell.trials[0]) for cell in cells)), None)


def _changed_underneath(record: Record | Trial) -> str | None:
    recipe = record.config
    if record.structure_hash != structure_hash(recipe):
        return "stale: the model's structure or normalisation has changed"
    if is_present(recipe.dataset) and record.data_hash != splits_of(recipe).hash:
        return "stale: the data has changed"
    return None
