"""Train a sweep. Each of its runs is an ordinary run, so it resumes as they do."""

from collections.abc import Callable

import numpy as np

from mlharbour.config import Sweep
from mlharbour.config.job import Job
from mlharbour.config.recipe import NUMERICS_VERSION
from mlharbour.config.sweep import Cell
from mlharbour.console import say
from mlharbour.data.loading import splits_of
from mlharbour.results.run import Run
from mlharbour.results.sweeps import SweepRecord, Trial, pack_correct
from mlharbour.training.describe import structure_hash
from mlharbour.training.loop import DivergedError
from mlharbour.training.runner import Runner


def run_sweep(
    sweep: Sweep, runner: Runner, again: Callable[[Job], bool], on_finished: Callable[[Job], None]
) -> SweepRecord | None:
    """Gives None if the time ran out. `again` says which finished runs to train anew."""
    trials, runs = [], sweep.runs
    for cell in sweep.cells:  # find a subset that is too large now, and not partway through
        runner.folder(sweep.job(cell, sweep.seeds[0]))
    runner.start([job for _, job in runs], again, on_finished)
    for number, (cell, job) in enumerate(runs, start=1):
        say(f"\nRun {number} of {len(runs)}")
        try:
            run = runner.run(job, again=again(job))
        except DivergedError:  # finding where training breaks is part of a sweep's job
            say("It diverged: the loss became NaN or infinite.")
            runner.abandon(job)
            trials.append(_diverged(cell, job, runner))
            continue
        if run is None:
            return None
        on_finished(job)
        trials.append(_finished(cell, run))
    return SweepRecord(
        experiment=sweep.experiment.name,
        scale=sweep.scale,
        numerics_version=NUMERICS_VERSION,
        trials=tuple(trials),
    )


def _finished(cell: Cell, run: Run) -> Trial:
    record = run.record
    return Trial(
        cell=cell,
        seed=record.seed,
        config=record.config,
        structure_hash=record.structure_hash,
        data_hash=record.data_hash,
        history=record.history,
        train_accuracy=record.train_accuracy,
        val_accuracy=run.judged("validation").accuracy,
        val_images=record.images["validation"],
        val_correct=pack_correct(run.judged("validation").correct),
        cross_fitted="cross_fitted" in run.predictions,
        train_seconds=record.train_seconds,
        provenance=record.provenance,
    )


def _diverged(cell: Cell, job: Job, runner: Runner) -> Trial:
    """There is no model, so it gets no image right."""
    splits = splits_of(job.recipe)
    return Trial(
        cell=cell,
        seed=job.seed,
        config=job.recipe,
        structure_hash=structure_hash(job.recipe),
        data_hash=splits.hash,
        history=(),
        train_accuracy=0.0,
        val_accuracy=0.0,
        val_images=len(splits.validation),
        val_correct=pack_correct(np.zeros(len(splits.validation), dtype=bool)),
        train_seconds=0.0,
        provenance=runner.setup(runner.trainer(job)),
    )
