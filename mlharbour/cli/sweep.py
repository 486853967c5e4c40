"""`mlharbour sweep`: try every combination of some settings, and rank them on validation."""

import hashlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

from rich.table import Table
from typer import Argument, Option

from mlharbour.cli import options
from mlharbour.config import Sweep
from mlharbour.config.checked import require
from mlharbour.config.experiment import THREE_SEEDS, parse_seeds
from mlharbour.config.job import Job
from mlharbour.console import console, say, shown_path
from mlharbour.course import Course
from mlharbour.errors import unknown
from mlharbour.files import exclusive, write_folder
from mlharbour.results.own import SWEEPS
from mlharbour.results.ranking import ranking_csv, ranking_note, ranking_rows
from mlharbour.results.sweep_plot import sweep_plot
from mlharbour.results.sweeps import SweepRecord
from mlharbour.wording import count

if TYPE_CHECKING:
    from mlharbour.training.runner import Runner


def sweep(
    name: Annotated[str, Argument(help="An experiment, or a sweep that a lesson declares.")],
    grid: Annotated[
        list[str] | None,
        Option(metavar="KEY=A,B,...", help="A --set key and the values to try. Repeat for more."),
    ] = None,
    seeds: Annotated[str | None, Option(metavar="N,N,...", help="By default, 0,1,2.")] = None,
    settings: options.SetOption = None,
    scale: options.ScaleOption = None,
    quick: Annotated[bool, Option("--quick", help="Short runs on a subset.")] = False,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
    out: options.OutOption = None,
    max_minutes: options.MinutesOption = None,
    ray: options.RayOption = None,
    publish: options.PublishOption = False,
    force: Annotated[bool, Option("--force", help="Train finished runs again.")] = False,
) -> None:
    """Train a grid of settings and seeds, and rank the settings on validation."""
    course = Course.find()
    if name not in (*course.sweeps, *course.experiments):
        raise unknown("experiment or sweep", name, [*course.experiments, *course.sweeps])
    if publish:
        course.require_editable()
    runner, wanted = options.set_up(course, out, device, precision, scale, max_minutes, ray)
    if name in course.sweeps:
        chosen = course.sweep(name)
        require(
            not (grid or seeds or settings or scale or quick),
            f"The sweep {name} is fixed by its lesson. To try other settings, sweep its "
            f"experiment: mlharbour sweep {chosen.experiment.name} --grid ...",
        )
    else:
        require(not publish, "Only a sweep that a lesson declares can be published.")
        require(
            bool(grid or seeds), "Say what to try, as in --grid lr=0.001,0.01 or --seeds 0,1,2."
        )
        chosen = Sweep(
            name=name,
            experiment=course.experiment(name),
            grid=tuple(grid or ()),
            settings=tuple(settings or ()),
            seeds=Sweep.seeds if seeds is None else parse_seeds(seeds),
            scale=wanted,
            quick=quick,
        )
    with options.stopping_cleanly():
        record = train_sweep(chosen, runner, again=lambda job: force)
    if publish:
        say(f"Published in {shown_path(course.studies.publish(chosen, record))}")


def train_sweep(
    chosen: Sweep,
    runner: "Runner",
    again: Callable[[Job], bool],
    on_finished: Callable[[Job], None] = lambda job: None,
) -> SweepRecord:
    from mlharbour.training.sweep import run_sweep

    record = run_sweep(chosen, runner, again, on_finished)
    if record is None:
        options.stop_for_time()

    heading, *rows = ranking_rows(record)
    table = Table(*heading, box=None)
    for row in rows:
        table.add_row(*row)
    seeds = count(len(chosen.seeds), "seed")
    say(f"\n{chosen.experiment.name}, {seeds}{' for each row' if chosen.grid else ''}:")
    console.print(table)
    if note := ranking_note(record):
        say(note)
    if len(chosen.seeds) < len(THREE_SEEDS):
        say("To measure it, sweep again with --seeds 0,1,2. Finished runs are reused.")

    # Named after its contents, so that one sweep's summary never replaces another's.
    summary = record.to_json()
    name = f"summary-{hashlib.sha256(summary).hexdigest()[:8]}"
    folder = runner.out / SWEEPS / chosen.experiment.name / name
    files = {
        "record.json": summary,
        "table.csv": ranking_csv(record),
        "plot.png": sweep_plot(record),
    }
    with exclusive(folder):
        write_folder(folder, files)
    say(f"The table and the plot are in {shown_path(folder)}")
    return record
