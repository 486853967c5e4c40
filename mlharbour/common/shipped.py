"""The files that make up the project. The wheel's build loads this too, so it imports no more."""

import os
import subprocess
from pathlib import Path

# What a copy of the course holds. A wheel has these in mlharbour/bundled.
COURSE = (
    *("benchmarks", "docs", "examples", "experiments", "scripts", "site_assets"),
    *(".gitattributes", ".gitignore", "LICENSE", "Makefile", "mkdocs.yml"),
    *("package.json", "package-lock.json"),
)
_LEFT_OUT = {"__pycache__", "generated", "ruff.toml"}


def shipped_files(root: Path, *parts: str) -> list[Path]:
    """Relative to `root`. In a clone only what git tracks, since the rest may be private."""
    if (root / ".git").exists():
        command = ["git", "-C", str(root), "ls-files", "-z", "--", *parts]
        names = subprocess.run(command, check=True, capture_output=True).stdout.split(b"\0")
        paths = [root / os.fsdecode(name) for name in names if name]
    else:
        paths = [path for part in parts for path in [root / part, *(root / part).rglob("*")]]
    files = sorted(path.relative_to(root) for path in paths if path.is_file())
    return [
        path
        for path in files
        if not any(name in _LEFT_OUT or name[0] == "." for name in path.parts[1:])
    ]
