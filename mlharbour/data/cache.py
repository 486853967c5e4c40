"""Arrays that are kept only to save time. Losing them, or failing to keep them, stops nothing."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from mlharbour.common.console import note
from mlharbour.common.files import beside, rename
from mlharbour.data.location import data_folder


def recall(name: str) -> dict[str, np.ndarray]:
    """Empty if there is none, or if it is damaged, which its checksums show."""
    try:
        with _path(name).open("rb") as file, np.load(file, allow_pickle=False) as saved:
            return dict(saved)
    except (OSError, BadZipFile, EOFError, ValueError):
        return {}


def keep(name: str, arrays: Mapping[str, Any]) -> None:
    path = _path(name)
    partial = beside(path, f"{os.getpid()}.partial")  # another run may be keeping the same
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            np.savez(file, **arrays)
        rename(partial, path)
    except OSError as error:
        note(f"Could not write to {path.parent}: {error.strerror}. The next run will be slower.")
    finally:
        with suppress(OSError):
            partial.unlink()


def _path(name: str) -> Path:
    return data_folder() / f"{name}.npz"
