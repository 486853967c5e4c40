"""Choose what goes into a wheel. It carries the course too, for `init` and the published models."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ShippedFiles(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        root = Path(self.root)
        shipped = runpy.run_path(str(root / "mlharbour" / "common" / "shipped.py"))
        below = "mlharbour/bundled" if self.target_name == "wheel" else ""
        for parts, place in [(["mlharbour"], ""), (shipped["COURSE"], below)]:
            for path in shipped["shipped_files"](root, *parts):
                build_data["force_include"][str(root / path)] = (place / path).as_posix()
