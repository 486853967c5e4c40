"""Reading a record from its JSON file, with a clear message if it cannot be read."""

import json
from pathlib import Path

from mlharbour.common.errors import HarbourError
from mlharbour.config.checked import Checked, from_dict, require, to_dict
from mlharbour.results.record import FORMAT


def read_stored[T: Checked](kind: type[T], path: Path) -> T:
    try:
        values = json.loads(path.read_bytes())
        require_known_format(path, values["format"])
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(path, "it is cut short, or is not a record") from error
    try:
        return from_dict(kind, values)
    except (HarbourError, ValueError) as error:
        raise damaged(path, str(error).rstrip(".")) from error


def stored_bytes(record: Checked) -> bytes:
    return json.dumps(to_dict(record), indent=1).encode() + b"\n"


def require_known_format(path: Path, number: int) -> None:
    require(
        number <= FORMAT,
        f"{path} has format {number}, and this version of ML harbour reads up to "
        f"format {FORMAT}. Upgrade ML harbour to open it.",
    )


def damaged(path: Path, reason: str) -> HarbourError:
    return HarbourError(
        f"{path} is damaged: {reason}. Restore it from git or a backup, "
        "or delete its folder and train the run again."
    )
