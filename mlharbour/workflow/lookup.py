"""Which run a user means by a name or a folder."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from mlharbour.common.console import note, shown_path
from mlharbour.common.errors import HarbourError
from mlharbour.config import Experiment, Scale
from mlharbour.config.job import Job
from mlharbour.course import Course
from mlharbour.results.own import own_folders, own_runs
from mlharbour.results.published import may_be_edited, staleness
from mlharbour.results.run import RECORD, WEIGHTS, Run, read_run
from mlharbour.results.scores import learners
from mlharbour.results.statistics import SEEDS_FOR_A_VERDICT
from mlharbour.workflow.freshness import Probes


def is_folder(course: Course, text: str) -> bool:
    return text not in course.experiments and (Path(text).exists() or len(Path(text).parts) > 1)


def runs_named(course: Course, experiment: Experiment, scale: Scale) -> list[Run]:
    """The published seeds or, if they are too few for a verdict and the user has more, those."""
    runs = course.published.fresh_runs(experiment, scale)
    if len(runs) < SEEDS_FOR_A_VERDICT:
        own = next(iter(_own_runs(course, experiment, [scale])), [])
        if len(own) > len(runs) and _is_edited(own[0], experiment):
            raise HarbourError(
                f"The model of {experiment.name} has been edited since your run of it. Train it "
                f"again, or name that run by its folder: {shown_path(own[0].folder.parent)}"
            )
        runs = max(runs, own, key=len)
    if runs:
        return runs
    raise _not_trained(course, experiment, scale, "fresh run")


def runs_with_weights(text: str, scale: Scale | None) -> list[Run]:
    """What a name could mean: its published weights, then the user's own, each the larger first."""
    if (Path(text) / RECORD).is_file():  # this needs no course
        return [read_run(Path(text))]
    course = Course.find()
    if is_folder(course, text):
        return [read_run(Path(text))]
    experiment = course.experiment(text)
    scales = [scale] if scale else experiment.published_scales
    published = (run for each in scales for run in course.published.fresh_runs(experiment, each))
    found = [run for run in published if WEIGHTS in run.record.files]
    found += [learners(seeds)[0] for seeds in _own_runs(course, experiment, scales)]
    if found:
        return found
    raise _not_trained(course, experiment, scales[-1], "run with weights")


def _own_runs(course: Course, experiment: Experiment, scales: Sequence[Scale]) -> list[list[Run]]:
    """The seeds of each of the user's runs of this recipe. An edited model has several.

    Those of the model's file as it is now come first, and otherwise the newest.
    """
    by_folder: dict[Path, list[Run]] = defaultdict(list)
    for run in own_runs(course.own_runs, note, experiment.name):
        record = run.record
        jobs = (Job(experiment=experiment, scale=each, seed=record.seed) for each in scales)
        if any(staleness(record, job) is None for job in jobs):
            by_folder[run.folder.parent].append(run)
    groups = [sorted(runs, key=lambda run: run.record.seed) for runs in by_folder.values()]
    return sorted(
        groups, key=lambda runs: (runs[0].record.scale != "full", _is_edited(runs[0], experiment))
    )


def _is_edited(run: Run, experiment: Experiment) -> bool:
    if not may_be_edited(run.record.code_hash, experiment.model):
        return False
    return bool(Probes().change(run.record.probe, experiment.recipe(run.record.scale)))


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
