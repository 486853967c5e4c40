"""What only torch can work out about our own models and datasets, kept from one check to the next.

Importing torch and reading the datasets would be most of the time that `check` takes. Everything
is forgotten when the package or a library changes, and an answer when a file that it read does.
"""

import hashlib
import json
import sys
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from mlharbour.data import cache
from mlharbour.data.location import data_folder

NAME = "checked"
LIBRARIES = ("numpy", "timm", "torch", "torchvision")

Work = Callable[[], tuple[Any, Sequence[Path]]]  # gives plain data, and the files that it read


class Remembered:
    def __init__(self) -> None:
        # With torch loaded there is little to save, and a script may have patched what it runs.
        self._stamp = None if "torch" in sys.modules else _stamp()
        saved = cache.recall(NAME) if self._stamp else {}
        is_current = self._stamp and str(saved.get("stamp")) == self._stamp
        self._answers: dict[str, Any] = json.loads(saved["answers"].tobytes()) if is_current else {}

    def answer(self, question: object, work: Work) -> Any:
        known = self._answers.get(key := repr(question))
        if not known or known["files"] != _states(list(map(Path, known["files"]))):
            value, files = work()
            self._answers[key] = known = {"value": value, "files": _states(files)}
            if self._stamp:
                answers = json.dumps(self._answers).encode()
                cache.keep(NAME, {"stamp": self._stamp, "answers": answers})
        return known["value"]


def _stamp() -> str:
    setup = [sys.version, *map(metadata.version, LIBRARIES), data_folder().resolve()]
    digest = hashlib.sha256(repr(setup).encode())
    for path in sorted(Path(__file__).parents[1].rglob("[!.]*.py")):  # not an editor's own files
        digest.update(bytes(path) + path.read_bytes())
    return digest.hexdigest()


def _states(files: Sequence[Path]) -> dict[str, list[int] | None]:
    found = {str(each): each.stat() if each.exists() else None for each in files}
    return {
        path: [each.st_size, each.st_mtime_ns, each.st_ctime_ns] if each else None
        for path, each in found.items()
    }
