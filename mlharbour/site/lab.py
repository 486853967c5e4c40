"""The lab's macro: every run of one sweep, for site_assets/js/lab to show."""

import json
import textwrap
from collections.abc import Mapping

from markupsafe import Markup

from mlharbour.common.errors import named
from mlharbour.config import Sweep
from mlharbour.config.job import Request
from mlharbour.config.overrides import parse_overrides
from mlharbour.results.sweeps import CellResult
from mlharbour.site.curves import live_line
from mlharbour.site.excerpts import source
from mlharbour.site.exercises import fenced
from mlharbour.site.page import Page
from mlharbour.site.program import program_of


def lab(page: Page, name: str, titles: Mapping[str, str], start: Mapping[str, str]) -> str:
    """`titles` names each key of the grid, and `start` is the setting that the page opens on."""
    sweep = page.course.sweep(name)
    record = page.course.studies.sweep(sweep)
    first = record.ranked(start)[0]
    # The programs differ in a few lines, so each line is sent once.
    lines: dict[str, int] = {}
    settings = [
        _setting(sweep, cell)
        | {"code": [lines.setdefault(each, len(lines)) for each in _code(cell).splitlines()]}
        for cell in record.cells
    ]
    knobs = [
        {"title": named("knob", key, titles), "values": values}
        for key, values in sweep.axes.items()
    ]
    data = {"knobs": knobs, "settings": settings, "lines": list(lines)}
    data["start"] = list(first.cell.values())
    url = page.add_file("lab.json", json.dumps(data, separators=(",", ":")).encode())
    return "\n\n".join(
        [
            Markup('<div data-lab="{}"></div>').format(url),
            "<noscript><p>The knobs need JavaScript. Here is the first setting.</p></noscript>",
            '<div class="lab__code" markdown>',
            f"```sh\n{_command(sweep, first)}\n```",
            '??? example "The same in plain PyTorch"',
            _indented(f"First the data.\n\n{fenced(_data_code(page))}"),
            _indented(
                "Then this setting. Any lines that your last turn of a knob brought in are marked."
            ),
            _indented(fenced(_code(first))),
            "</div>",
        ]
    )


def _setting(sweep: Sweep, cell: CellResult) -> dict[str, object]:
    histories = [trial.history for trial in cell.finished]

    def line(field: str) -> object:
        seeds = [[getattr(epoch, field) for epoch in history] for history in histories]
        return live_line(field, seeds, field.endswith("accuracy"))["seeds"]

    # The challenge picks on the even validation images, and then scores on the odd ones.
    halves = [round(float(cell.accuracy.table[:, half::2].mean()), 5) for half in (0, 1)]
    return {
        "values": list(cell.cell.values()),
        "command": _command(sweep, cell),
        "diverged": cell.diverged,
        "halves": halves,
        "validation": line("val_accuracy"),
        "training": line("train_accuracy"),
        "loss": line("train_loss"),
    }


def _command(sweep: Sweep, cell: CellResult) -> str:
    overrides = parse_overrides(sweep.settings) | cell.cell
    seeds = tuple(sweep.seeds)
    return Request(sweep.experiment.name, sweep.scale, seeds, False, overrides, None).command


def _code(cell: CellResult) -> str:
    return program_of(cell.trials[0].config)


def _data_code(page: Page) -> str:
    return "\n\n\n".join(
        source(page, "examples/ladder_steps.py", each) for each in ("imports", "data")
    )


def _indented(text: str) -> str:
    return textwrap.indent(text, " " * 4)
