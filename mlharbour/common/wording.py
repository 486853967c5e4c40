"""How numbers and names are written, on pages and in the terminal alike."""

import os
import shlex
import subprocess
import unicodedata
from collections.abc import Iterable, Sequence
from statistics import median

# Controls, broken bytes and line breaks; then the marks that turn the direction of text round.
_UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}
_TURNING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def percent(fraction: float) -> str:
    return f"{100 * fraction:.{decimals(fraction)}f}%"


def decimals(fraction: float) -> int:
    """Two above 99%, where little is left, and where 91.95% would pass for a target of 92."""
    rounds_up_to_whole = 0.95 <= round(100 * fraction, 6) % 1 < 0.995
    return 2 if 0.99 <= fraction < 1 or rounds_up_to_whole else 1


def probability(fraction: float) -> str:
    """Never rounded up to 100%, since no model is that sure."""
    return f"{100 * min(fraction, 0.999):.1f}%"


def points(fraction: float) -> str:
    """A difference between two accuracies, in percentage points."""
    return f"{100 * fraction:.{2 if 0 < abs(fraction) < 0.001 else 1}f} points"


def tflop(operations: float) -> str:
    return f"{operations / 1e12:,.{1 if operations < 1e14 else 0}f}"


def median_and_range(values: Sequence[float]) -> str:
    return f"{median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(names: Iterable[str], most: int = 6) -> str:
    """As in "a, b and c"."""
    names = list(names)
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def visible(name: str) -> str:
    """A user's text, with whatever a terminal would obey written out as an escape."""
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in _UNPRINTABLE
        or unicodedata.bidirectional(character) in _TURNING
        else character
        for character in name
    )


def command_line(words: list[str]) -> str:
    """Quoted for this system's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"
