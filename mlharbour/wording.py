"""How numbers are written, on pages and in the terminal alike."""


def percent(fraction: float) -> str:
    """Above 99%, a tenth of a point is a large part of what is left, so show one more digit."""
    return f"{100 * fraction:.{2 if 0.99 <= fraction < 1 else 1}f}%"


def points(fraction: float) -> str:
    """A difference between two accuracies, in percentage points."""
    return f"{100 * fraction:.1f} points"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"
