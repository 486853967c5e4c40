"""The terminal. Markup is off, so that names and paths print as they are."""

import sys
from pathlib import Path

from rich.console import Console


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


def note(message: str) -> None:
    """For what is not the command's result, and so must stay out of a pipe."""
    notes.print(message, soft_wrap=True)


def shown_path(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
