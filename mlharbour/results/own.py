"""The runs that a user has trained."""

from pathlib import Path

from mlharbour.results.run import RECORD

# Touched whenever a run finishes. `mkdocs serve` watches it, and so ignores the checkpoints.
LAST_FINISHED = ".last-finished"
SWEEPS = "sweeps"  # the folder of sweeps' runs, which `own_folders` does not look into


def own_folders(root: Path, experiment: str = "*") -> list[Path]:
    """The folders of finished runs, the newest first."""
    records = sorted(root.glob(f"{experiment}/*/seed-*/{RECORD}"), key=lambda r: -r.stat().st_mtime)
    return [record.parent for record in records]
