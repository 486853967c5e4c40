"""The terminal. Markup is off, so that names and paths print as they are."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rich.cells import cell_len, set_cell_size
from rich.console import Console

SECONDS_BETWEEN_LINES = 15


def _console(*, stderr: bool) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr,
        markup=False,
        highlight=False,
        emoji=False,
        force_jupyter=False,  # a notebook gets plain lines, as a log file does
        force_terminal=None if is_terminal else False,
    )


console, notes = _console(stderr=False), _console(stderr=True)


def say(message: str = "") -> None:
    console.print(message, soft_wrap=True)  # a wrapped command or path could not be pasted


def say_table(rows: Sequence[Sequence[str]]) -> None:
    """A heading and its rows: names on the left, then figures. No name is ever cut short."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for name, *figures in rows:
        cells = (figure.rjust(width) for figure, width in zip(figures, widths[1:], strict=True))
        say("  ".join(["", set_cell_size(name, widths[0]), *cells]))


def note(message: str) -> None:
    """For what is not the command's result, and so must stay out of a pipe."""
    notes.print(message, soft_wrap=True)


def showing_progress[T](items: Iterable[T], total: int) -> Iterator[T]:
    """A bar while these are gone through. A log file gets a line now and then instead."""
    from rich.progress import track

    said = time.monotonic()
    bar = track(items, "", total, console=console, transient=True, disable=not console.is_terminal)
    for done, item in enumerate(bar):
        if not console.is_terminal and time.monotonic() > said + SECONDS_BETWEEN_LINES:
            say(f"  {done / total:.0%} done")
            said = time.monotonic()
        yield item


def shown_path(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
