"""The commands that only read records."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mlharbour.common.console import console, note, say, shown_path


def list_experiments() -> None:
    """Show the experiments with their published results, and your own runs."""
    from rich.table import Table

    from mlharbour.course import Course
    from mlharbour.results.own import own_runs
    from mlharbour.results.scores import accuracy_text, validation_text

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
    if mine := list(own_runs(course.own_runs, note)):
        say("\nYour runs, newest first, with their validation accuracy:")
        for run in mine:
            say(f" {validation_text(run)}  {shown_path(run.folder)}")


def compare(
    runs: Annotated[
        list[str],
        Argument(help="Two or more: experiments' names, runs' folders, or the folders of seeds."),
    ],
    scale: Annotated[
        str | None, Option(help="The scale that a name means. By default, one that all have.")
    ] = None,
    validation: Annotated[
        bool, Option("--validation", help="Judge on validation. Trials always are.")
    ] = False,
    table: Annotated[Path | None, Option(help="Also write a table, as .csv or .md.")] = None,
    plot: Annotated[Path | None, Option(help="Also write their curves, as .png.")] = None,
) -> None:
    """Compare recipes. With three seeds of each, say whether a gap could be chance."""
    from mlharbour.course import Course
    from mlharbour.workflow.compare import compare

    say(
        str(
            compare(Course.find(), runs, scale=scale, validation=validation, table=table, plot=plot)
        )
    )
