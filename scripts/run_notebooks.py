"""`make notebooks`: run the foundations notebooks from top to bottom, and store their outputs."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from mlharbour.common.files import write_file
from mlharbour.config.datasets import SAMPLE_FILE
from mlharbour.course import Course
from mlharbour.site.executed import STAMP, code_hash

# A warning is blamed on the caller, so this catches what our cells use and not libraries' own.
STRICT = """\
import warnings
for kind in (DeprecationWarning, PendingDeprecationWarning, FutureWarning, UserWarning):
    warnings.filterwarnings("error", category=kind, module="__main__")"""


def execute(notebook: Any, folder: Path, before: str = "") -> None:
    """Run every cell in a new kernel. An error, or a deprecation warning of ours, stops it."""
    notebook.cells.insert(0, nbformat.v4.new_code_cell(f"{STRICT}\n{before}"))
    try:
        client = NotebookClient(notebook, timeout=600, record_timing=False, coalesce_streams=True)
        client.execute(cwd=folder)
    finally:
        del notebook.cells[0]
    for number, cell in enumerate((c for c in notebook.cells if c.cell_type == "code"), start=1):
        cell.execution_count = number
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = number


def executed(path: Path) -> Any:
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(SAMPLE_FILE, folder)  # so that nothing is downloaded
        execute(notebook, Path(folder))
    notebook.metadata[STAMP] = code_hash(notebook)
    return notebook


def main() -> None:
    for path in map(Path, sys.argv[1:]) if sys.argv[1:] else Course.find().notebooks:
        print(f"Running {path.name}")
        try:
            write_file(path, f"{nbformat.writes(executed(path))}\n".encode())
        except CellExecutionError as error:
            sys.exit(f"Error: {path.name} is unchanged, because a cell failed.\n{error}")


if __name__ == "__main__":
    main()
