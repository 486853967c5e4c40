"""The commands that only read records."""

from pathlib import Path
from typing import Annotated

from rich.table import Table
from typer import Argument, Option

from mlharbour.config.checked import require
from mlharbour.config.experiment import parse_scale
from mlharbour.console import console, say, shown_path
from mlharbour.course import Course
from mlharbour.finding import is_folder, runs_named
from mlharbour.results.comparison import comparison, fair_split
from mlharbour.results.own import own_folders, runs_in
from mlharbour.results.run import Run, read_run
from mlharbour.results.scores import accuracy_text, validation_text

RunArgument = Annotated[
    str, Argument(help="An experiment's name, a run's folder, or the folder of its seeds.")
]


def list_experiments() -> None:
    """Show the experiments with their published results, and your own runs."""
    course = Course.find()
    table = Table("Experiment", "Scale", "Epochs", "State", "Seeds", "Test accuracy", box=None)
    for experiment in course.experiments.values():
        for scale in experiment.published_scales:
            problem = course.published.first_problem(experiment, scale)
            runs = course.published.fresh_runs(experiment, scale)
            missing = "on request" if experiment.on_request else "not trained"
            missing = "in part" if runs else missing
            table.add_row(
                experiment.name,
                scale,
                str(experiment.recipe(scale).epochs),
                missing if problem == "missing" else problem or "published",
                str(len(runs) or ""),
                accuracy_text(runs) if runs else "",
            )
    console.print(table)
    if course.sweeps:
        say(f"\nSweeps, for `mlharbour sweep NAME`: {', '.join(course.sweeps)}")
    if folders := own_folders(course.own_runs):
        say("\nYour runs, newest first, with their validation accuracy:")
        for folder in folders:
            say(f" {validation_text(read_run(folder))}  {shown_path(folder)}")


def compare(
    first: RunArgument,
    second: RunArgument,
    scale: Annotated[
        str | None, Option(help="The scale that a name means. By default, one that both have.")
    ] = None,
    validation: Annotated[
        bool, Option("--validation", help="Judge on validation. Trials always are.")
    ] = False,
) -> None:
    """Compare two recipes. With three seeds of each, say whether the gap could be chance."""
    course = Course.find()
    given = {text: runs_in(Path(text)) for text in (first, second) if is_folder(course, text)}
    named = {text: course.experiment(text) for text in (first, second) if text not in given}
    if scale:
        wanted = parse_scale(scale)
    else:
        scales = [run.record.scale for run, *_ in given.values() if _has_two_sizes(course, run)]
        wanted = scales[0] if scales else course.published.shown_scale(named.values())
    a, b = (
        given[text] if text in given else runs_named(course, named[text], wanted)
        for text in (first, second)
    )
    sizes = {run.record.scale for run in (a[0], b[0]) if _has_two_sizes(course, run)}
    require(
        len(sizes) < 2,
        f"{a[0].record.label} and {b[0].record.label} are at different scales, so a gap "
        "between them would say little. Train both with the same --scale.",
    )
    say("\n".join(comparison(a, b, "validation" if validation else fair_split(*a, *b))))


def _has_two_sizes(course: Course, run: Run) -> bool:
    experiment = course.experiments.get(run.record.experiment)
    return run.record.scale != "full" or bool(experiment and experiment.laptop)
