"""Macros that quote tested source files."""

import ast
import re
from pathlib import Path

from mlharbour.common.errors import named
from mlharbour.config.checked import require
from mlharbour.site.page import Page


def source(page: Page, path: str, part: str | None = None) -> str:
    """The cell that starts with `# %% part`, or else the whole file."""
    if part is None:
        return _read(page, path).strip()
    _, *pieces = re.split(r"^# %% (.+)\n", _read(page, path), flags=re.MULTILINE)
    cells: dict[str, str] = dict(zip(pieces[::2], pieces[1::2], strict=True))
    return named(f"cell of {path}", part, cells).strip()


def experiment_code(page: Page, path: str, variable: str) -> str:
    """The statement that assigns `variable` in an experiment script."""
    _ = page.course.lessons  # reports a mistake in any script, with its line
    text = _read(page, path)
    statements = {
        ast.unparse(node.targets[0]): ast.get_source_segment(text, node) or ""
        for node in ast.parse(text).body
        if isinstance(node, ast.Assign)
    }
    return named(f"variable of {path}", variable, statements)


def _read(page: Page, path: str) -> str:
    # The package's code is shown as it is installed, since that is the code that trains.
    root = Path(__file__).parents[2] if path.startswith("mlharbour/") else page.course.root
    file = root / path
    require(file.is_file(), f"There is no file {path}.")
    return file.read_text(encoding="utf-8-sig")
