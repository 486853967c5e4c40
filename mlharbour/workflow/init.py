"""`mlharbour init`: a copy of the course, to edit and to publish."""

import sys
from pathlib import Path

from mlharbour.common.console import say
from mlharbour.common.files import write_file
from mlharbour.common.shipped import COURSE, shipped_files
from mlharbour.common.wording import count, visible
from mlharbour.config.checked import require
from mlharbour.course import Course


def copy_course(folder: Path) -> None:
    """A file that is already there is left as it is."""
    source = Course.of_the_package().root
    files = {path: (source / path).read_bytes() for path in shipped_files(source, *COURSE)}
    # A copy has no package of its own to install, so `make` uses the Python that has this one.
    python = Path(sys.executable).as_posix().replace("$", "$$").replace("#", r"\#")
    files[Path(".python.mk")] = f"INSTALLED_PYTHON := {python}\n".encode()
    for parent in sorted({folder / each for name in files for each in name.parents}):
        require(parent.is_dir() or not parent.exists(), f"{visible(str(parent))} is not a folder.")
    kept = []
    for name, content in files.items():
        path = folder / name
        if not (path.exists() or path.is_symlink()):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_file(path, content)
        elif not path.is_file() or path.read_bytes() != content:
            kept.append(name)
    say(f"The course is in {visible(str(folder))}. To read it, run `mkdocs serve` there.")
    if kept:
        say(f"Left as they were, though ours differ: {count(len(kept), 'file')}")
        say("\n".join(f"  {name}" for name in kept))
