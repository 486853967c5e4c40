"""Train a sweep. Each of its runs is an ordinary run, so it resumes as they do."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from rich.table import Column, Table

from mlharbour.common.console import console, say, shown_path
from mlharbour.common.errors import unknown
from mlharbour.common.files import exclusive, write_folder
from mlharbour.common.wording import count
from mlharbour.config import Experiment, Sweep
from mlharbour.config.checked import require
from mlharbour.config.experiment import THREE_SEEDS, parse_scale
from mlharbour.config.job import Job
from mlharbour.config.overrides import parse_overrides
from mlharbour.config.recipe import NUMERICS_VERSION
from mlharbour.config.sweep import Cell
from mlharbour.course import Course
from mlharbour.results.own import SWEEPS
from mlharbour.results.ranking import ranking_csv, ranking_note, ranking_rows
from mlharbour.results.run import Run
from mlharbour.results.sweep_plot import sweep_plot
from mlharbour.results.sweeps import SweepRecord, Trial, pack_correct
from mlharbour.training.trainer import DivergedError
from mlharbour.workflow.own_code import remember
from mlharbour.workflow.own_data import data_and_settings
from mlharbour.workflow.runner import Runner
from mlharbour.workflow.setup import Setup


@dataclass(frozen=True)
class SweepResult:
    best: Cell  # the settings of the top row, as text that `train` takes
    folder: Path  # of table.csv, plot.png and record.json
    record: SweepRecord = field(repr=False)


def run_sweep(
    course: Course,
    what: str | Experiment,
    setup: Setup,
    *,
    grid: Sequence[str] = (),
    settings: Sequence[str] = (),
    model: object = None,
    seeds: Sequence[int] | None = None,
    scale: str | None = None,
    data: Path | None = None,
    image_size: int | None = None,
    quick: bool = False,
    publish: bool = False,
    force: bool = False,
) -> SweepResult:
    """`what` is an experiment, or the name of one or of a sweep that a lesson declares."""
    declared = course.sweeps.get(what) if isinstance(what, str) else None
    if isinstance(what, str) and not declared and what not in course.experiments:
        raise unknown("experiment or sweep", what, [*course.experiments, *course.sweeps])
    if publish:
        course.require_editable()
    with setup.runner(course) as runner:
        if sweep := declared:
            require(
                not (grid or seeds or settings or scale or quick or data or image_size)
                and model is None,
                f"The sweep {what} is fixed by its lesson. To try other settings, sweep its "
                f"experiment: mlharbour sweep {sweep.experiment.name} --grid ...",
            )
        else:
            require(not publish, "Only a sweep that a lesson declares can be published.")
            require(
                bool(grid or seeds), "Say what to try, as in --grid lr=0.001,0.01 or --seeds 0,1,2."
            )
            experiment = course.experiment(what) if isinstance(what, str) else what
            own_data, fixed = data_and_settings(
                experiment, data, image_size, parse_overrides(settings)
            )
            sweep = Sweep(
                name=experiment.name,
                experiment=experiment,
                grid=tuple(grid),
                settings=tuple(map("=".join, fixed.items())),
                seeds=THREE_SEEDS if seeds is None else seeds,
                scale=parse_scale(scale) if scale else runner.default_scale,
                quick=quick,
                model=model,
                own_data=own_data,
            )
        result = train_sweep(sweep, runner, again=lambda job: force)
    if publish:
        say(f"Published in {shown_path(course.studies.publish(sweep, result.record))}")
    return result


def train_sweep(
    sweep: Sweep,
    runner: Runner,
    again: Callable[[Job], bool],
    on_finished: Callable[[Job], None] = lambda job: None,
) -> SweepResult:
    """`again` says which finished runs to train anew."""
    runner.start([job for _, job in sweep.runs], again, on_finished)
    trials = []
    for number, (cell, job) in enumerate(sweep.runs, start=1):
        run = None
        try:
            run = runner.run(job, again=again(job))
            remember(run, job.recipe.model)
            on_finished(job)
        except DivergedError:  # finding where training breaks is part of a sweep's job
            say(f"{job.label} diverged: the loss became NaN or infinite.")
            runner.abandon(job)
        trials.append(_trial(cell, job, run, runner))
        say(f"Run {number} of {len(sweep.runs)} is done.\n")
    record = SweepRecord(
        experiment=sweep.experiment.name,
        scale=sweep.scale,
        numerics_version=NUMERICS_VERSION,
        trials=tuple(trials),
    )
    _print_ranking(sweep, record)
    return SweepResult(record.ranked()[0].cell, _write_summary(record, runner.out), record)


def _trial(cell: Cell, job: Job, run: Run | None, runner: Runner) -> Trial:
    facts = runner.facts(job)
    trial = partial(
        Trial,
        cell=cell,
        seed=job.seed,
        config=job.recipe,
        probe=facts.probe,
        code_hash=facts.code_hash,
    )
    if run is None:  # it diverged, so there is no model to get any image right
        splits = runner.splits(job)
        return trial(
            data_hash=splits.hash,
            history=(),
            train_accuracy=0.0,
            val_accuracy=0.0,
            val_images=len(splits.validation),
            val_correct=pack_correct(np.zeros(len(splits.validation), dtype=bool)),
            train_seconds=0.0,
            provenance=runner.setup(job),
        )
    record, answers = run.record, run.judged("validation")
    is_uneven = job.recipe.facts.is_folder
    return trial(
        data_hash=record.data_hash,
        history=record.history,
        train_accuracy=record.train_accuracy,
        train_macro_f1=record.train_macro_f1 if is_uneven else None,
        val_balanced_accuracy=answers.balanced_accuracy if is_uneven else None,
        val_accuracy=answers.accuracy,
        val_images=record.images["validation"],
        val_correct=pack_correct(answers.correct),
        cross_fitted="cross_fitted" in run.predictions,
        train_seconds=record.train_seconds,
        provenance=record.provenance,
    )


def _print_ranking(sweep: Sweep, record: SweepRecord) -> None:
    heading, *rows = ranking_rows(record)
    table = Table(*(Column(title, overflow="fold") for title in heading), box=None)
    for row in rows:
        table.add_row(*row)
    seeds = count(len(sweep.seeds), "seed")
    say(f"{sweep.experiment.name}, {seeds}{' for each row' if sweep.grid else ''}:")
    console.print(table)
    if note := ranking_note(record):
        say(note)
    if len(sweep.seeds) < len(THREE_SEEDS):
        say("To measure it, sweep again with --seeds 0,1,2. Finished runs are reused.")


def _write_summary(record: SweepRecord, out: Path) -> Path:
    # Named after its contents, so that one sweep's summary never replaces another's.
    summary = record.to_json()
    folder = out / SWEEPS / record.experiment / f"summary-{hashlib.sha256(summary).hexdigest()[:8]}"
    files = {
        "record.json": summary,
        "table.csv": ranking_csv(record),
        "plot.png": sweep_plot(record),
    }
    with exclusive(folder):
        write_folder(folder, files)
    say(f"The table and the plot are in {shown_path(folder)}")
    return folder
