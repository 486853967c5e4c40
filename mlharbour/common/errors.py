"""Mistakes that the command line reports without a traceback."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches


class HarbourError(Exception):
    """Something the user can put right. The message names the cause."""


class OutOfTimeError(HarbourError):
    def __str__(self) -> str:
        return "Stopped at the end of an epoch: the time is up. The same command carries on."


def unknown(
    kind: str, name: str, choices: Iterable[str], other_names: Mapping[str, str] | None = None
) -> HarbourError:
    """The error for a mistyped name: it suggests the nearest choice, or lists them all."""
    known = list(choices)
    meanings = {choice.lower(): choice for choice in known} | dict(other_names or {})
    if nearest := get_close_matches(name.lower(), meanings, n=1, cutoff=0.5):
        return HarbourError(f"Unknown {kind} {name!r}. Did you mean {meanings[nearest[0]]!r}?")
    return HarbourError(f"Unknown {kind} {name!r}. Choose from: {', '.join(known)}.")


def named[T](kind: str, name: str, choices: Mapping[str, T]) -> T:
    if name not in choices:
        raise unknown(kind, name, choices)
    return choices[name]
