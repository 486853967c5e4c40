"""Tables for a spreadsheet to open."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# What a spreadsheet would run as a formula, or turn into another number or a date.
_WOULD_CHANGE = re.compile(r"\s*[-=+@]|[\t\r]|(0\d+|\d{16,}|\d+[eE]\d+|\d+([-/:]\d+)+)$")


def csv_bytes(rows: Iterable[Sequence[str]]) -> bytes:
    """An apostrophe goes before any cell that would not stay as it was written."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if _WOULD_CHANGE.match(cell) else cell for cell in row] for row in rows
    )
    # Without the mark, Excel misreads accents. A file's name need not be valid Unicode.
    return text.getvalue().encode("utf-8-sig", errors="backslashreplace")
