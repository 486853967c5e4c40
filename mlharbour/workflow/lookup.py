"""Which run a user means by a name or a folder."""

from pathlib import Path

from mlharbour.common.console import note, shown_path
from mlharbour.common.errors import HarbourError
from mlharbour.config import Experiment, Scale
from mlharbour.config.job import Job
from mlharbour.course import Course
from mlharbour.results.own import own_folders, own_runs
from mlharbour.results.published import staleness
from mlharbour.results.run import RECORD, WEIGHTS, Run, read_run
from mlharbour.results.scores import learners
from mlharbour.results.statistics import SEEDS_FOR_A_VERDICT


def is_folder(course: Course, text: str) -> bool:
    return text not in course.experiments and (Path(text).exists() or len(Path(text).parts) > 1)


def runs_named(course: Course, experiment: Experiment, scale: Scale) -> list[Run]:
    """The published seeds or, if they are too few for a verdict and the user has more, those."""
    runs = course.published.fresh_runs(experiment, scale)
    if len(runs) < SEEDS_FOR_A_VERDICT:
        runs = max(runs, _own_runs(course, experiment, scale), key=len)
    if runs:
        return runs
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
        if own := _own_runs(course, experiment, each):
            return learners(own)[0]
    raise _not_trained(course, experiment, scales[-1], "run with weights")


def _own_runs(course: Course, experiment: Experiment, scale: Scale) -> list[Run]:
    """The seeds of the user's newest run of the experiment as it stands."""
    seeds = []
    for run in own_runs(course.own_runs, note, experiment.name):
        job = Job(experiment=experiment, scale=scale, seed=run.record.seed)
        if staleness(run.record, job) is None:
            seeds.append(run)
    newest = [run for run in seeds if run.folder.parent == seeds[0].folder.parent]
    return sorted(newest, key=lambda run: run.record.seed)


def _not_trained(course: Course, experiment: Experiment, scale: Scale, what: str) -> HarbourError:
    job = Job(experiment=experiment, scale=scale, seed=experiment.seeds[0])
    message = (
        f"There is no {what} of {job.label}. "
        f"Train one with: mlharbour run {experiment.name} --scale {job.scale}"
    )
    if others := own_folders(course.own_runs, experiment.name):
        message += "\nA run with --data, --model or --set goes by its folder. "
        message += f"Your newest is {shown_path(others[0])}"
    return HarbourError(message)
