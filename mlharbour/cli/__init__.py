"""The `mlharbour` command. It parses, calls and prints.

A command imports what it needs when it runs, so `--help` starts at once and `list` needs no torch.
"""

import gc
import io
import sys
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path

import typer

from mlharbour.cli import course, diagnose, predict, read, train
from mlharbour.common.errors import HarbourError
from mlharbour.common.wording import visible

app = typer.Typer(
    help="Train the models of the ML harbour course, and check what it says about them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("list")(read.list_experiments)
app.command()(train.run)
app.command()(diagnose.diagnose)
app.command()(predict.predict)
app.command()(predict.export)
app.command()(train.sweep)
app.command()(read.compare)
app.command()(course.check)
app.command()(train.experiments)
app.command()(course.data)
app.command()(course.init)


def main(arguments: Sequence[str] | None = None) -> None:
    # Python would keep searching PyTorch's objects for garbage, and find none.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe cannot take every character
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(args=arguments, prog_name="mlharbour")
    except HarbourError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        place = f": {visible(str(error.filename))}" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{place}")


def run_script(script: str) -> None:
    """What `python experiments/NAME.py` does: train and publish that lesson."""
    path = Path(script).resolve()
    with chdir(path.parents[1]):  # the script's own course, wherever it was started from
        main(["experiments", path.stem, *sys.argv[1:]])
