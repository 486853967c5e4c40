"""Run Python files that learners write, and point at their own line when one fails."""

import importlib
import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mlharbour.common.errors import HarbourError


def run_course_script(script: Path, root: Path | None = None) -> dict[str, Any]:
    """The names that the script defines. It can import from its own folder, and from `root`."""
    with blaming(script), _importable(script.parent), _importable(root or script.parent):
        return runpy.run_path(str(script))


def import_from(folder: Path, module: str) -> dict[str, Any]:
    """The names of a module that is installed, or is in `folder`."""
    with blaming(folder / module), _importable(folder):
        return vars(importlib.import_module(module))


@contextmanager
def blaming(script: Path) -> Iterator[None]:
    """Report any error with the last line that it passed in the script or its neighbours."""
    try:
        yield
    except SystemExit as error:
        raise HarbourError(
            f"{script} exits when it is imported. Put what it does as a program under "
            '`if __name__ == "__main__":`.'
        ) from error
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if Path(frame.filename).parent == script.parent]
        place = f"{ours[-1].filename}, line {ours[-1].lineno}" if ours else script
        raise HarbourError(f"{place}: {error}") from error


@contextmanager
def _importable(folder: Path) -> Iterator[None]:
    """Let a script import its neighbours, as `python` would. Forget them after: they get edited."""
    before, wrote_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path.append(str(folder))
    sys.dont_write_bytecode = True  # cached bytecode misses an edit made within the same second
    try:
        yield
    finally:
        sys.dont_write_bytecode = wrote_bytecode
        sys.path.reverse()  # so that ours goes, and not an entry that was there before
        sys.path.remove(str(folder))
        sys.path.reverse()
        sys.path_importer_cache.pop(str(folder), None)
        for name in set(sys.modules) - before:
            top, file = name.partition(".")[0], getattr(sys.modules[name], "__file__", None) or ""
            is_neighbour = Path(file) == folder / f"{top}.py" or folder / top in Path(file).parents
            if is_neighbour and top != "mlharbour":
                del sys.modules[name]
