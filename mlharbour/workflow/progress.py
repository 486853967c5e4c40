"""What a run shows while it trains: a line for each epoch, and a bar with the time left."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from mlharbour.common.console import console, say
from mlharbour.common.wording import duration
from mlharbour.results.record import Epoch


class TrainingProgress:
    def __init__(self, epochs: int, epochs_done: int, steps_in: Callable[[int], int]) -> None:
        self._epochs, self._steps_in = epochs, steps_in
        self._epochs_at_start = epochs_done
        self._started = time.monotonic()
        self._bar = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.fields[left]}"),
            console=console,
            transient=True,
            refresh_per_second=2,  # drawing takes time from training
            disable=not console.is_terminal,
        )
        self._task = self._bar.add_task("starting", total=epochs, completed=epochs_done, left="")

    @contextmanager
    def showing(self) -> Iterator[None]:
        with self._bar:
            yield

    def during(self, epoch: int) -> Callable[[int], None]:
        def on_step(step: int) -> None:
            self._update(epoch, epoch - 1 + step / self._steps_in(epoch))

        return on_step

    def finished(self, epoch: Epoch) -> None:
        left = self._update(epoch.epoch, epoch.epoch)
        line = epoch.log_line(self._epochs)
        say(line if console.is_terminal else f"{line}  {left}")  # a log file gets no bar

    def _update(self, epoch: int, epochs_done: float) -> str:
        pace = (time.monotonic() - self._started) / (epochs_done - self._epochs_at_start)
        left = f"{duration(pace * (self._epochs - epochs_done))} left"
        description = f"epoch {epoch}/{self._epochs}"
        self._bar.update(self._task, description=description, completed=epochs_done, left=left)
        return left
