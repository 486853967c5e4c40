"""Which run a user means by a name or a folder."""

from pathlib import Path

from mlharbour.config import Experiment, Scale
from mlharbour.config.job import Job
from mlharbour.console import shown_path
from mlharbour.course import Course
from mlharbour.errors import HarbourError
from mlharbour.results.own import own_folders
from mlharbour.results.published import staleness
from mlharbour.results.run import RECORD, WEIGHTS, Run, read_run


def is_folder(course: Course, text: str) -> bool:
    return text not in course.experiments and (Path(text).exists() or len(Path(text).parts) > 1)


def runs_named(course: Course, experiment: Experiment, scale: Scale) -> list[Run]:
    """The published runs or, where there are none, the user's own unchanged run."""
    if runs := course.published.fresh_runs(experiment, scale):
        return runs
    if run := _own_run(course, experiment, scale):
        return [run]
    raise _not_trained(course, experiment, scale, "fresh run")


def run_with_weights(text: str, scale: Scale | None) -> Run:
    """Published weights come first, then the user's own unchanged run, each the larger first."""
    if (Path(text) / RECORD).is_file():  # this needs no course
        return read_run(Path(text))
    course = Course.find()
    if is_folder(course, text):
        return read_run(Path(text))
    experiment = course.experiment(text)
    scales = [scale] if scale else experiment.published_scales
    for each in scales:
        runs = course.published.fresh_runs(experiment, each)
        if runs and WEIGHTS in runs[0].record.files:
            return runs[0]
    for each in scales:
        if own := _own_run(course, experiment, each):
            return own
    raise _not_trained(course, experiment, scales[-1], "run with weights")


def _own_run(course: Course, experiment: Experiment, scale: Scale) -> Run | None:
    job = Job(experiment=experiment, scale=scale, seed=experiment.seeds[0])
    runs = map(read_run, own_folders(course.own_runs, experiment.name))
    return next((run for run in runs if staleness(run.record, job) is None), None)


def _not_trained(course: Course, experiment: Experiment, scale: Scale, what: str) -> HarbourError:
    job = Job(experiment=experiment, scale=scale, seed=experiment.seeds[0])
    message = (
        f"There is no {what} of {job.label}. "
        f"Train one with: mlharbour run {experiment.name} --scale {job.scale}"
    )
    if others := own_folders(course.own_runs, experiment.name):
        message += "\nA run with --data or --set goes by its folder. "
        message += f"Your newest is {shown_path(others[0])}"
    return HarbourError(message)
