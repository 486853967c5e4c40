"""The runs that a user has trained."""

from collections.abc import Callable, Iterator
from pathlib import Path

from mlharbour.common.errors import HarbourError
from mlharbour.config.checked import require
from mlharbour.results.run import RECORD, Run, read_run

# Touched whenever a run finishes. `mkdocs serve` watches it, and so ignores the checkpoints.
LAST_FINISHED = ".last-finished"
SWEEPS = "sweeps"  # the folder of sweeps' runs, which `own_folders` does not look into


def own_folders(root: Path, experiment: str = "*") -> list[Path]:
    """The folders of finished runs, the newest first."""
    records = sorted(root.glob(f"{experiment}/*/seed-*/{RECORD}"), key=lambda r: -r.stat().st_mtime)
    return [record.parent for record in records]


def own_runs(root: Path, on_damaged: Callable[[str], None], experiment: str = "*") -> Iterator[Run]:
    """One damaged run must not hide the others, so it is reported and passed over."""
    for folder in own_folders(root, experiment):
        try:
            yield read_run(folder)
        except HarbourError as error:
            on_damaged(f"Skipped a run. {error}")


def runs_in(folder: Path) -> list[Run]:
    """The run in a folder or, if it is the folder above, every seed that it holds."""
    seeds = [record.parent for record in folder.glob(f"seed-*/{RECORD}")]
    return as_seeds(list(map(read_run, seeds or [folder])), f"The runs in {folder}")


def as_seeds(runs: list[Run], what: str) -> list[Run]:
    require(
        len({(run.folder.parent, run.record.config) for run in runs}) == 1
        and len({run.record.seed for run in runs}) == len(runs),
        f"{what} must be different seeds of one recipe.",
    )
    return sorted(runs, key=lambda run: run.record.seed)
