"""Train on a Ray cluster. Each run is one task, which is sent its data and sends back its files."""

import logging
import os
import pickle
import socket
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import torch

from mlharbour.common.console import say
from mlharbour.common.errors import HarbourError
from mlharbour.common.files import exclusive, write_folder
from mlharbour.config.checked import require
from mlharbour.config.job import Job
from mlharbour.data.splits import Splits
from mlharbour.results.run import Run
from mlharbour.training.device import choose_device
from mlharbour.training.speedups import Precision
from mlharbour.workflow.folders import note_probe
from mlharbour.workflow.provenance import CodeVersion
from mlharbour.workflow.runner import Runner, is_finished
from mlharbour.workflow.sending import packed

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
import ray

RETRIES = 3  # of a run whose worker is lost. Ray does the retrying.

Outcome = dict[str, bytes] | HarbourError  # a run's files, or why there are none


class ClusterRunner(Runner):
    """`start` trains a whole list at once, so that `run` then finds each job finished."""

    def __init__(
        self, *, address: str, code: CodeVersion, out: Path, device: str, precision: Precision
    ) -> None:
        require(device in ("auto", "cpu", "cuda"), "With --ray, --device is auto, cpu or cuda.")
        super().__init__(code=code, out=out, device=torch.device("cpu"), precision=precision)
        _connect(address)
        has_gpus = bool(ray.cluster_resources().get("GPU"))
        require(has_gpus or device != "cuda", "--device cuda was asked for, but Ray has no GPU.")
        self.uses_gpus = has_gpus and device != "cpu"
        self._outcomes: dict[Path, HarbourError | None] = {}

    def start(
        self,
        jobs: Iterable[Job],
        again: Callable[[Job], bool],
        on_trained: Callable[[Job], None] = lambda job: None,
    ) -> None:
        task = ray.remote(num_cpus=1, num_gpus=int(self.uses_gpus), max_retries=RETRIES)(_train)
        wanted = {self.folder(job): job for job in jobs}
        data: dict[str, Any] = {}  # each dataset is sent once
        pending = {}
        for folder, job in wanted.items():
            if folder not in self._outcomes and (again(job) or not is_finished(folder)):
                splits = self.splits(job)
                if splits.hash not in data:
                    data[splits.hash] = ray.put(splits)
                sent = task.remote(
                    packed(job), data[splits.hash], self.uses_gpus, self.precision, self.code
                )
                pending[sent] = folder
        while pending:
            done = self._next_done(list(pending))
            folder = pending.pop(done)
            self._outcomes[folder] = error = self._keep(done, wanted[folder], folder)
            if not error:
                on_trained(wanted[folder])
            say(f"{wanted[folder].label} {'failed' if error else 'is back'}; {len(pending)} to go")

    def run(self, job: Job, *, again: bool = False) -> Run:
        self.start([job], lambda _: again)
        folder = self.folder(job)
        if error := self._outcomes.get(folder):
            raise error
        return self._read(job, folder)

    def _next_done(self, tasks: list[Any]) -> Any:
        while not (done := ray.wait(tasks, timeout=60)[0]):
            needed = "GPU" if self.uses_gpus else "CPU"
            if not ray.cluster_resources().get(needed):
                say(f"The cluster has no {needed}. Waiting for a node with one to join.")
        return done[0]

    def _keep(self, done: Any, job: Job, folder: Path) -> HarbourError | None:
        """Each run is saved as it arrives, so that no later failure can lose it."""
        try:
            outcome: Outcome = ray.get(done)
        except ray.exceptions.RayError as error:
            return HarbourError(f"Ray could not finish {job.label}. {error}")
        if isinstance(outcome, HarbourError):
            return outcome
        with exclusive(folder):
            note_probe(folder, self.facts(job).probe)
            write_folder(folder, outcome)
            self._close(job, folder)
        return None


class _Worker(Runner):
    data: Splits

    def splits(self, job: Job) -> Splits:
        return self.data


def _train(job: bytes, data: Splits, gpu: bool, precision: Precision, code: CodeVersion) -> Outcome:
    device = choose_device("cuda" if gpu else "cpu")
    with tempfile.TemporaryDirectory() as out:
        worker = _Worker(code=code, out=Path(out), device=device, precision=precision)
        worker.data = data
        try:
            run = worker.run(pickle.loads(job))
        except HarbourError as error:
            return error
        return {path.name: path.read_bytes() for path in run.folder.iterdir()}


def _connect(address: str) -> None:
    if ray.is_initialized():
        return
    try:
        if address != "auto":  # Ray itself would go on trying for many minutes
            place = urlsplit(address if "://" in address else f"//{address}")
            require(bool(place.hostname and place.port), f"--ray takes HOST:PORT, not {address!r}.")
            socket.create_connection((place.hostname, place.port or 0), timeout=10).close()
        # The workers get this very code, whatever version they may have installed.
        environment = {
            "py_modules": [str(Path(__file__).parents[1])],
            "excludes": ["bundled", "__pycache__"],
        }
        ray.init(address, runtime_env=environment, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError) as error:
        raise HarbourError(f"No Ray cluster answers at {address}: {error}") from error
