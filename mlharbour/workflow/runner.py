"""Carry a job from wherever it stands to a finished record."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch

from mlharbour.common.console import say
from mlharbour.common.errors import OutOfTimeError
from mlharbour.common.files import exclusive, recover_folder
from mlharbour.common.memory import require_memory
from mlharbour.config import Scale
from mlharbour.config.experiment import default_scale
from mlharbour.config.job import Job
from mlharbour.data.loading import splits_of
from mlharbour.data.splits import Splits
from mlharbour.inspection.blame import blaming_model
from mlharbour.inspection.facts import ModelFacts
from mlharbour.results.own import LAST_FINISHED
from mlharbour.results.record import Provenance
from mlharbour.results.run import Run, read_run
from mlharbour.training.build import build_trainer
from mlharbour.training.speedups import Precision, Speedups, choose_speedups
from mlharbour.training.trainer import DivergedError, Trainer
from mlharbour.workflow.checkpoint import require_same_recipe, restore_checkpoint, save_checkpoint
from mlharbour.workflow.finish import Recorder
from mlharbour.workflow.folders import note_probe, run_folder
from mlharbour.workflow.progress import TrainingProgress
from mlharbour.workflow.provenance import CodeVersion, provenance

BYTES_PER_PARAMETER = 16  # the weight, its gradient and an optimiser's two averages


class Runner:
    """Trains jobs into the folder `out`, until the end of the epoch in which `deadline` passes."""

    def __init__(
        self,
        *,
        code: CodeVersion,
        out: Path,
        device: torch.device,
        precision: Precision = "auto",
        deadline: float = math.inf,
    ) -> None:
        self.out, self.device, self.precision = out, device, precision
        self.code, self.uses_gpus, self.deadline = code, device.type == "cuda", deadline
        self.cores = torch.get_num_threads()
        self._out_of_time = False  # judged after each epoch, so every command trains at least one
        self._facts: dict[object, ModelFacts] = {}
        self._folders: dict[object, Path] = {}

    @property
    def default_scale(self) -> Scale:
        return default_scale(on_a_gpu=self.uses_gpus)

    def facts(self, job: Job) -> ModelFacts:
        if (key := ModelFacts.key(job.recipe)) not in self._facts:
            self._facts[key] = ModelFacts(job.recipe)
        return self._facts[key]

    def folder(self, job: Job) -> Path:
        """Finding it also shows that the model runs and that the data is there."""
        if (key := _folder_key(job)) not in self._folders:
            probe = self.facts(job).probe
            self._folders[key] = run_folder(self.out, job, self.splits(job).hash, probe)
        return self._folders[key]

    def splits(self, job: Job) -> Splits:
        return splits_of(job.recipe)

    def memory_needed(self, job: Job) -> int:
        facts, batch = self.facts(job), min(job.recipe.batch_size, len(self.splits(job).train))
        return BYTES_PER_PARAMETER * facts.parameters + batch * facts.bytes_per_image

    def train_flops(self, job: Job) -> int:
        images = len(self.splits(job).train)
        return self.facts(job).train_flops(job.recipe, images, job.recipe.epochs)

    def share(self, jobs: Iterable[Job]) -> tuple[int, int]:
        """How many of these it trains at once, and with how many threads each."""
        return 1, self.cores

    def start(
        self,
        jobs: Iterable[Job],
        again: Callable[[Job], bool],
        on_trained: Callable[[Job], None] = lambda job: None,
    ) -> None:
        """Told of all the jobs to come, so that a mistake in any is found before one trains."""
        for job in jobs:
            self.folder(job)

    def close(self) -> None:
        """Stop whatever `start` began."""

    def run(self, job: Job, *, again: bool = False) -> Run:
        """Train or resume. `again` redoes a finished run."""
        folder = self.folder(job)
        with exclusive(folder):
            recover_folder(folder)
            if is_finished(folder) and not again:
                finished = self._read(job, folder)
                say(f"{job.label} is already trained. --force would train it again.")
                return finished
            if self._out_of_time:
                raise OutOfTimeError
            with blaming_model(job.recipe.model, "failed while training"):
                return self._train(job, folder)

    def abandon(self, job: Job) -> None:
        """Forget a run that diverged, so that the next attempt does not start from its weights."""
        with exclusive(folder := self.folder(job)):
            checkpoint_of(folder).unlink(missing_ok=True)

    def trainer(self, job: Job) -> Trainer:
        if self.device.type == "cpu":
            what = f"a batch of {job.recipe.batch_size:,} through this model"
            require_memory(self.memory_needed(job), what, "Try a smaller batch_size or model.")
        return build_trainer(
            job.recipe, self.splits(job), job.seed, self.device, self._speedups(job)
        )

    def setup(self, job: Job) -> Provenance:
        return provenance(self.device, self._speedups(job), self.code)

    def epochs_left(self, job: Job, *, again: bool) -> int:
        folder = self.folder(job)
        if is_finished(folder) and not again:
            return 0
        if not checkpoint_of(folder).exists():
            return job.recipe.epochs
        state = restore_checkpoint(checkpoint_of(folder), self.trainer(job), job.recipe)
        return job.recipe.epochs - len(state.history)

    def _speedups(self, job: Job) -> Speedups:
        return choose_speedups(self.device, self.precision, self.facts(job))

    def _train(self, job: Job, folder: Path) -> Run:
        recipe, checkpoint, trainer = job.recipe, checkpoint_of(folder), self.trainer(job)
        recorder = Recorder(job, self.facts(job), self.splits(job))
        state = restore_checkpoint(checkpoint, trainer, recipe)
        done = len(state.history)
        state = state if done else replace(state, seconds=trainer.seconds_before)
        resuming = f", resuming after epoch {done}" if done else ""
        say(f"Training {job.label} on {self.device}{resuming}")

        def is_over() -> bool:
            stops = (callback.stops(state.history) for callback in trainer.callbacks)
            return len(state.history) == recipe.epochs or any(stops)

        # The number of threads changes the rounding, so a resumed run keeps the one it had.
        had = state.setups[-1].threads if state.setups else math.inf
        threads = int(had) if had <= self.cores else torch.get_num_threads()
        progress = TrainingProgress(recipe.epochs, done, trainer.data.train.steps_in)
        with using_threads(threads):
            setup = self.setup(job)
            with progress.showing():
                while not is_over():
                    if self._out_of_time:
                        raise OutOfTimeError
                    number, started = len(state.history) + 1, time.perf_counter()
                    with _explaining_divergence(job, number):
                        epoch = trainer.run_epoch(number, progress.during(number))
                    state = state.after(epoch, time.perf_counter() - started, setup)
                    note_probe(folder, self.facts(job).probe)
                    save_checkpoint(checkpoint, trainer, recipe, state)
                    progress.finished(epoch)
                    self._out_of_time = time.time() >= self.deadline
            if len(state.history) < recipe.epochs:
                say(f"Stopped early: no new best on validation in {recipe.patience} epochs.")
            run = recorder.write(trainer, state, folder)
        self._close(job, folder)  # last: until the record is whole, the checkpoint is the only copy
        return run

    def _close(self, job: Job, folder: Path) -> None:
        checkpoint_of(folder).unlink(missing_ok=True)
        if not job.in_sweep:
            (self.out / LAST_FINISHED).touch()

    def _read(self, job: Job, folder: Path) -> Run:
        run = read_run(folder)
        require_same_recipe(run.record.config, job.recipe, run.folder)
        return run


def is_finished(folder: Path) -> bool:
    return folder.exists() and not checkpoint_of(folder).exists()


@contextmanager
def using_threads(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _explaining_divergence(job: Job, epoch: int) -> Iterator[None]:
    try:
        yield
    except DivergedError as error:
        raise DivergedError(
            f"{error} of epoch {epoch}, so the run stopped and nothing was recorded. "
            f"The usual cause is too high a learning rate: lr is {job.recipe.optimizer.lr:g}. "
            "To look for others, run the same with `mlharbour diagnose`."
        ) from None


def checkpoint_of(folder: Path) -> Path:
    return folder.with_suffix(".checkpoint")


def _folder_key(job: Job) -> object:
    """Two recipes can be equal and yet hold different code of the user's."""
    return job.recipe, getattr(job.recipe.model, "code", None), job.label, job.in_sweep
