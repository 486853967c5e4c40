"""Carry a job from wherever it stands to a finished record."""

import hashlib
import json
import math
import re
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import torch

from mlharbour.config import Scale
from mlharbour.config.checked import require, without_defaults
from mlharbour.config.job import Job
from mlharbour.config.recipe import NUMERICS_VERSION
from mlharbour.console import say
from mlharbour.data.loading import splits_of
from mlharbour.data.splits import Splits
from mlharbour.files import exclusive, recover_folder
from mlharbour.results.own import LAST_FINISHED, SWEEPS
from mlharbour.results.record import Provenance
from mlharbour.results.run import Run, read_run
from mlharbour.training.checkpoint import require_same_recipe, restore_checkpoint, save_checkpoint
from mlharbour.training.describe import flops_per_image, structure_hash
from mlharbour.training.finish import record_run
from mlharbour.training.progress import TrainingProgress
from mlharbour.training.provenance import CodeVersion, provenance
from mlharbour.training.speedups import Precision, choose_speedups
from mlharbour.training.trainer import Trainer


class Runner:
    """Trains jobs into the folder `out`, until the end of the epoch in which `minutes` run out."""

    def __init__(
        self,
        *,
        code: CodeVersion,
        out: Path,
        device: torch.device,
        precision: Precision = "auto",
        minutes: float = math.inf,
    ) -> None:
        self.out, self.device, self.precision = out, device, precision
        self.code, self.uses_gpus = code, device.type == "cuda"
        self._deadline = time.monotonic() + 60 * minutes
        self._out_of_time = False  # judged after each epoch, so every command trains at least one

    def folder(self, job: Job) -> Path:
        """A folder named after all that the run computes, so no run can meet another's files."""
        recipe = job.recipe
        require(
            not (recipe.own_data and self.out.resolve().is_relative_to(recipe.own_data.folder)),
            "Runs would be kept inside your data, and pass for a class. "
            "Start from the folder above, or choose another with --out.",
        )
        identity = [
            without_defaults(recipe),
            NUMERICS_VERSION,
            structure_hash(recipe),
            self.splits(job).hash,
        ]
        fingerprint = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
        words = [job.scale, *(["quick"] if job.quick else [])]
        words += [recipe.facts.title] if recipe.own_data else []
        words += [f"{key}-{value}" for key, value in sorted(job.overrides.items())]
        readable = re.sub(r"[^a-z0-9_.]+", "-", "-".join(words).lower())[:60]
        out = self.out / SWEEPS if job.in_sweep else self.out
        return out / job.experiment.name / f"{readable}-{fingerprint[:8]}" / f"seed-{job.seed}"

    @property
    def default_scale(self) -> Scale:
        return "full" if self.uses_gpus else "laptop"

    def splits(self, job: Job) -> Splits:
        return splits_of(job.recipe)

    def start(
        self,
        jobs: Iterable[Job],
        again: Callable[[Job], bool],
        on_trained: Callable[[Job], None] = lambda job: None,
    ) -> None:
        """Told of all the jobs to come. A cluster trains them now, side by side."""

    def run(self, job: Job, *, again: bool = False) -> Run | None:
        """Train or resume. Gives None if the time ran out. `again` redoes a finished run."""
        folder = self.folder(job)
        with exclusive(folder):
            recover_folder(folder)
            if is_finished(folder) and not again:
                finished = self._read(job, folder)
                say(f"{job.label} is already trained. --force would train it again.")
                return finished
            return None if self._out_of_time else self._train(job, folder)

    def abandon(self, job: Job) -> None:
        """Forget a run that diverged, so that the next attempt does not start from its weights."""
        with exclusive(folder := self.folder(job)):
            _checkpoint(folder).unlink(missing_ok=True)

    def trainer(self, job: Job) -> Trainer:
        speedups = choose_speedups(self.device, self.precision, flops_per_image(job.recipe))
        return Trainer(job.recipe, self.splits(job), job.seed, self.device, speedups)

    def setup(self, trainer: Trainer) -> Provenance:
        return provenance(self.device, trainer.layout, trainer.speedups, self.code)

    def epochs_left(self, job: Job, *, again: bool) -> int:
        folder = self.folder(job)
        if is_finished(folder) and not again:
            return 0
        if not _checkpoint(folder).exists():
            return job.recipe.epochs
        so_far = restore_checkpoint(_checkpoint(folder), self.trainer(job))
        return job.recipe.epochs - len(so_far.history)

    def _train(self, job: Job, folder: Path) -> Run | None:
        recipe, checkpoint = job.recipe, _checkpoint(folder)
        trainer = self.trainer(job)
        setup = self.setup(trainer)
        so_far = restore_checkpoint(checkpoint, trainer)
        done = len(so_far.history)
        resuming = f", resuming after epoch {done}" if done else ""
        say(f"Training {job.label} on {self.device}{resuming}")

        progress = TrainingProgress(recipe.epochs, done, len(trainer.train.sizes))
        with progress.showing():
            for number in range(done + 1, recipe.epochs + 1):
                started = time.perf_counter()
                epoch = trainer.run_epoch(number, progress.during(number))
                so_far = so_far.after(epoch, time.perf_counter() - started, setup)
                trainer.remember_if_best(so_far.history)
                save_checkpoint(checkpoint, trainer, so_far)
                progress.finished(epoch)
                self._out_of_time = time.monotonic() >= self._deadline
                if self._out_of_time and number < recipe.epochs:
                    return None

        run = record_run(job, trainer, so_far, folder)
        self._close(job, folder)  # last: until the record is whole, the checkpoint is the only copy
        return run

    def _close(self, job: Job, folder: Path) -> None:
        _checkpoint(folder).unlink(missing_ok=True)
        if not job.in_sweep:
            (self.out / LAST_FINISHED).touch()

    def _read(self, job: Job, folder: Path) -> Run:
        run = read_run(folder)
        require_same_recipe(run.record.config, job.recipe, run.folder)
        return run


def _checkpoint(folder: Path) -> Path:
    return folder.with_suffix(".checkpoint")


def is_finished(folder: Path) -> bool:
    return folder.exists() and not _checkpoint(folder).exists()
