"""Where a model's code is. It is loaded only when something has to run the model."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from types import FunctionType
from typing import Any

from mlharbour.common.code_hash import code_hash
from mlharbour.common.errors import unknown
from mlharbour.common.scripts import import_from, run_course_script
from mlharbour.common.wording import visible
from mlharbour.config.checked import require

# Paths are relative to the course while its lessons load, and otherwise to the current folder.
course_folder: ContextVar[Path] = ContextVar("course_folder")


class ModelCode:
    """A class, a function or a ready-made model. `source` names it as FILE:NAME or MODULE:NAME."""

    def __init__(self, thing: str | Callable[..., Any], folder: Path | None = None) -> None:
        self.folder = (folder or course_folder.get(Path.cwd())).resolve()
        self.file: Path | None = None
        self.address = ""  # what would load it in another process. Empty if nothing would.
        self._given = thing
        if isinstance(thing, str):
            self._find(thing)
        else:
            self._adopt(thing)

    @cached_property
    def builder(self) -> Callable[..., Any]:
        place, _, name = self.source.rpartition(":")
        _, names = self.hash, self._load(place)  # the hash is of the file as it was loaded
        if is_instance(names.get(name)):
            with same_draws_each_time():
                names = self._load(place)
        if not callable(names.get(name)):
            choices = [key for key, each in names.items() if callable(each) and key[0] != "_"]
            raise unknown(f"model in {visible(place)}", name, choices)
        builder: Callable[..., Any] = names[name]
        return builder

    @cached_property
    def hash(self) -> str:
        """While this is the same, so is the model. Empty where no file could show that."""
        is_defined_there = isinstance(self._given, str | type | FunctionType)
        if self.file and is_defined_there and "<" not in self.source:
            name = self.source.rpartition(":")[2]
            return f"{name} {code_hash(self.file, self.folder, with_names=True)}"
        return self.source if isinstance(self._given, str) else ""

    def afresh(self) -> "ModelCode":
        """The same, to be loaded again if it was given by name."""
        return ModelCode(self._given, self.folder)

    def _find(self, source: str) -> None:
        place, _, name = source.rpartition(":")
        is_file = place.lower().endswith(".py")
        require(
            name.isidentifier() and (is_file or all(map(str.isidentifier, place.split(".")))),
            f"A model is named as FILE:NAME, such as my_net.py:Net, or as MODULE:NAME. "
            f"{source!r} is neither.",
        )
        relative = (
            Path(place).expanduser() if is_file else Path(*place.split(".")).with_suffix(".py")
        )
        file = (self.folder / relative).resolve()
        require(not is_file or file.is_file(), f"There is no file {visible(place)}.")
        self.source, self.file = source, file if file.is_file() else None
        self.address = f"{file}:{name}" if is_file else source

    def _adopt(self, thing: Callable[..., Any]) -> None:
        self.builder = thing
        defined = type(thing) if is_instance(thing) else getattr(thing, "func", thing)
        name, module = getattr(defined, "__name__", "model"), getattr(defined, "__module__", "")
        functions = [defined, *getattr(defined, "__dict__", {}).values()]  # a class has no file
        codes = [each.__code__ for each in functions if isinstance(each, FunctionType)]
        file = Path(codes[0].co_filename).resolve() if codes else Path()
        is_the_users = file.is_relative_to(self.folder) and not file.is_relative_to(sys.prefix)
        if file.is_file() and is_the_users:
            self.file, self.source = file, f"{file.relative_to(self.folder).as_posix()}:{name}"
        else:
            self.source = f"{module}:{name}"
        # To load a program's own class again would be to run the whole program again.
        found = getattr(sys.modules.get(module), name, None)
        if module != "__main__" and found is thing:
            is_loose = self.file and "." not in module
            self.address = f"{self.file if is_loose else module}:{name}"

    def _load(self, place: str) -> dict[str, Any]:
        if self.file and place.lower().endswith(".py"):
            return run_course_script(self.file, self.folder)
        return import_from(self.folder, place)


def is_instance(thing: object) -> bool:
    """Whether it is a model already, and not something that makes one."""
    return "torch" in sys.modules and isinstance(thing, sys.modules["torch"].nn.Module)


@contextmanager
def same_draws_each_time() -> Iterator[None]:
    """For a file that makes a model as it loads, which would otherwise never be the same twice."""
    torch = sys.modules["torch"]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        yield
