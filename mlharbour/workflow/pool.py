"""Train several runs at once. Threads wait for each other at a small batch, and runs do not."""

import io
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import torch

from mlharbour.common.console import console, say
from mlharbour.common.errors import HarbourError, OutOfTimeError
from mlharbour.common.memory import free_memory
from mlharbour.common.wording import count
from mlharbour.config.job import Job
from mlharbour.results.run import Run
from mlharbour.training.device import choose_device
from mlharbour.workflow.runner import Runner, is_finished
from mlharbour.workflow.sending import packed

WORTH_A_POOL = 1e12  # FLOP. Less is over before the workers have imported PyTorch.
WORKER_BYTES = 700_000_000  # Python and PyTorch, before any data


class PoolRunner(Runner):
    """`start` hands the jobs to worker processes, and `run` waits for one of them."""

    def __init__(self, *, jobs: int | None, **settings: Any) -> None:
        super().__init__(**settings)
        self._wanted, self._settings = jobs, settings
        self._pool: ProcessPoolExecutor | None = None
        self._futures: dict[Path, Future[None]] = {}
        self._unreported: dict[Future[None], Callable[[], None]] = {}

    def share(self, jobs: Iterable[Job]) -> tuple[int, int]:
        """Finished jobs count too, so that a resumed command gives each run the same threads."""
        distinct = list({self.folder(job): job for job in jobs}.values())
        workers = min(len(distinct), self._wanted or self._most_that_gain(distinct))
        return max(1, workers), max(1, self.cores // max(1, workers))

    def start(
        self,
        jobs: Iterable[Job],
        again: Callable[[Job], bool],
        on_trained: Callable[[Job], None] = lambda job: None,
    ) -> None:
        by_folder = {self.folder(job): job for job in jobs}
        waiting = {
            folder: job
            for folder, job in by_folder.items()
            if folder not in self._futures and (again(job) or not is_finished(folder))
        }
        if not waiting:
            return
        workers, threads = self.share(by_folder.values())
        if workers == 1 and not self._pool:
            return
        try:
            sent = {folder: packed(job) for folder, job in waiting.items()}
        except HarbourError as error:
            say(f"{error} So its runs take turns.")
            return
        if not self._pool:
            say(f"Training up to {workers} runs at once, with {count(threads, 'thread')} each.")
            context = multiprocessing.get_context("fork" if _can_fork() else "spawn")
            self._their_end, self._lifeline = context.Pipe(duplex=False)
            arguments = (self._their_end, self._lifeline, self._settings, self.cores, threads)
            self._pool = ProcessPoolExecutor(workers, context, _set_up_worker, arguments)
        for folder, job in waiting.items():
            tag = f"[{len(self._futures) + 1}]"
            with _hidden_from_ctrl_c():
                future = self._pool.submit(_train, sent[folder], folder, again(job), tag)
            self._futures[folder], self._unreported[future] = future, partial(on_trained, job)

    def run(self, job: Job, *, again: bool = False) -> Run:
        folder = self.folder(job)
        if (future := self._futures.get(folder)) is None:
            return super().run(job, again=again)
        self._wait_for([future])
        if isinstance(error := future.exception(), OutOfTimeError):
            self._wait_for(self._futures.values())  # let each of the others finish its epoch
        if isinstance(error, BrokenProcessPool):
            raise HarbourError(
                "A worker was killed, perhaps for want of memory. "
                "The same command carries on, and --jobs 1 needs the least."
            )
        future.result()
        return self._read(job, folder)

    def close(self) -> None:
        if self._pool:
            self._lifeline.close()
            self._pool.shutdown(cancel_futures=True)
            self._their_end.close()
            self._pool = None

    def _wait_for(self, futures: Iterable[Future[None]]) -> None:
        wanted = set(futures)
        while wanted & self._unreported.keys():
            for done in wait(self._unreported, return_when=FIRST_COMPLETED).done:
                report = self._unreported.pop(done)
                if not done.exception():
                    report()

    def _most_that_gain(self, jobs: list[Job]) -> int:
        if self.device.type != "cpu" or self.cores == 1 or len(jobs) < 2:
            return 1
        if all(getattr(job.recipe.model, "frozen", "") == "all" for job in jobs):
            return 1  # nearly all the work is in their features, which one process can share
        flops, memory = 0, 0
        for job in {job.recipe: job for job in jobs}.values():
            splits = self.splits(job)
            data = sum(
                each.images.nbytes for each in (splits.train, splits.validation, splits.test)
            )
            memory = max(memory, WORKER_BYTES + 3 * data + 2 * self.memory_needed(job))
            runs = sum(each.recipe == job.recipe for each in jobs)
            scoring = len(splits.test) * self.facts(job).flops_per_image
            flops += runs * (self.train_flops(job) + scoring)
        # Three runs on two cores go faster all together than as two and then one.
        workers = len(jobs) if len(jobs) < 2 * self.cores else self.cores
        return max(1, min(workers, free_memory() // memory)) if flops >= WORTH_A_POOL else 1


def _can_fork() -> bool:
    """A forked worker starts at once, with PyTorch and the data already in memory.

    But CUDA does not survive a fork, and nor does a lock that another thread holds.
    """
    is_alone = threading.active_count() == 1
    return sys.platform == "linux" and is_alone and not torch.cuda.is_available()


@contextmanager
def _hidden_from_ctrl_c() -> Iterator[None]:
    """A worker that starts now ignores Ctrl-C from its first moment. This process will end it."""
    is_allowed = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGINT, signal.SIG_IGN) if is_allowed else None
    try:
        yield
    finally:
        if before is not None:
            signal.signal(signal.SIGINT, before)


class _Worker(Runner):
    given_folder: Path

    def folder(self, job: Job) -> Path:
        return self.given_folder


class _Tagged(io.StringIO):
    """Starts each line with its run's number, since the workers' lines are mixed together."""

    tag = ""

    def write(self, text: str) -> int:
        sys.stdout.write("".join(f"{self.tag} {line}" for line in text.splitlines(keepends=True)))
        sys.stdout.flush()
        return len(text)


_worker: _Worker
_output = _Tagged()


def _set_up_worker(
    lifeline: Connection,
    parents_end: Connection,
    settings: dict[str, Any],
    cores: int,
    threads: int,
) -> None:
    def end_with_the_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()  # nothing is ever sent: this returns when the other end closes or dies
        os._exit(0)

    global _worker
    parents_end.close()  # a fork copies it, and any open copy would keep the workers alive
    threading.Thread(target=end_with_the_parent, daemon=True).start()
    torch.set_num_threads(threads)
    _worker, console.file = _Worker(**settings), _output
    _worker.cores = cores
    if _worker.uses_gpus:
        choose_device(str(_worker.device))


def _train(job: bytes, folder: Path, again: bool, tag: str) -> None:
    _worker.given_folder, _output.tag = folder, tag
    # After a fork, OpenMP would wait for ever for this thread's old helpers. A new one has none.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(_worker.run, pickle.loads(job), again=again).result()
