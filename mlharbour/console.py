"""The terminal. Markup is off, so that names and paths print as they are."""

from pathlib import Path

from rich.console import Console

console = Console(markup=False, highlight=False, emoji=False)
notes = Console(markup=False, highlight=False, emoji=False, stderr=True)


def say(message: str = "") -> None:
    console.print(message, soft_wrap=True)  # a wrapped command or path could not be pasted


def note(message: str) -> None:
    """For what is not the command's result, and so must stay out of a pipe."""
    notes.print(message, soft_wrap=True)


def shown_path(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
