"""Where and how to train: the options that every way of training takes."""

import math
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from mlharbour.config.checked import require
from mlharbour.course import Course
from mlharbour.training.device import choose_device
from mlharbour.training.speedups import parse_precision
from mlharbour.workflow.pool import PoolRunner
from mlharbour.workflow.provenance import code_version
from mlharbour.workflow.runner import Runner


@dataclass(frozen=True)
class Setup:
    device: str = "auto"
    precision: str = "auto"
    out: Path | None = None
    max_minutes: float | None = None
    ray: str | None = None
    jobs: int | None = None  # how many runs at once. None: as many as gain by it.

    @contextmanager
    def runner(self, course: Course) -> Iterator[Runner]:
        with closing(self._runner(course)) as runner:
            yield runner

    def _runner(self, course: Course) -> Runner:
        minutes = self.max_minutes
        require(minutes is None or minutes > 0, f"--max-minutes must be above 0, not {minutes}.")
        require(self.jobs is None or self.jobs >= 1, f"--jobs must be at least 1, not {self.jobs}.")
        out, precision = course.runs_folder(self.out), parse_precision(self.precision)
        code = code_version(course.root)  # now: a long queue runs the code that it started with
        if not self.ray:
            return PoolRunner(
                jobs=self.jobs,
                code=code,
                out=out,
                device=choose_device(self.device),
                precision=precision,
                deadline=time.time() + 60 * (minutes or math.inf),
            )
        require(minutes is None, "--max-minutes cannot be used with --ray.")
        require(bool(find_spec("ray")), '--ray needs Ray. Run: pip install "ray[client]"')
        from mlharbour.workflow.cluster import ClusterRunner

        return ClusterRunner(
            address=self.ray, code=code, out=out, device=self.device, precision=precision
        )
