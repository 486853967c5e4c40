"""A sweep as a picture: a dot for each run, and a line through the means."""

import re
from textwrap import fill

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from mlharbour.config.sweep import cell_label
from mlharbour.results.plots import INK, new_axes, png, series_style
from mlharbour.results.sweeps import CellResult, SweepRecord


def sweep_plot(record: SweepRecord) -> bytes:
    """The grid's last key runs along the bottom, and the other keys get a line each."""
    axes = new_axes(4.8, 3.5)
    cells = record.cells
    if not record.is_grid:
        _by_change(axes, record)
        return png(axes)
    if len(cells) == 1:
        _by_seed(axes, cells[0])
    else:
        _by_setting(axes, cells)
    axes.set_ylabel("Validation accuracy")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return png(axes)


def _by_change(axes: Axes, record: SweepRecord) -> None:
    whole, *others = record.cells
    first = {} if record.is_ablation else whole.cell
    rows = [whole, *sorted(others, key=lambda each: -each.mean)]
    axes.axvline(whole.mean, color=INK, linewidth=1, linestyle="--")
    for row, each in enumerate(rows):
        style = series_style(0)
        scores = [trial.val_accuracy for trial in each.finished]
        axes.plot(scores, [row] * len(scores), ".", color=style["color"], alpha=0.4)
        if not each.diverged:
            axes.plot(each.mean, row, **style)
    labels = [
        cell_label(each.changes_from(whole) or first) + " (diverged)" * bool(each.diverged)
        for each in rows
    ]
    axes.set_yticks(range(len(rows)), [fill(each, 32) for each in labels], size=9)
    axes.set_ylim(len(rows) - 0.5, -0.5)  # the first row at the top
    axes.set_xlabel("Validation accuracy")
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _by_seed(axes: Axes, cell: CellResult) -> None:
    trials = cell.finished
    scores = [trial.val_accuracy for trial in trials]
    axes.plot([trial.seed for trial in trials], scores, linestyle="", **series_style(0))
    if not cell.diverged:
        axes.axhline(cell.mean, color=INK, linewidth=1, linestyle="--", label="Mean")
        axes.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1))
    axes.set_xlabel("Seed")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _by_setting(axes: Axes, cells: list[CellResult]) -> None:
    *line_keys, key = cells[0].cell
    values = list(dict.fromkeys(each.cell[key] for each in cells))
    lines: dict[str, list[CellResult]] = {}
    for each in cells:
        lines.setdefault(cell_label({k: each.cell[k] for k in line_keys}), []).append(each)

    for number, (label, line) in enumerate(lines.items()):
        style = series_style(number)
        means = [float("nan") if each.diverged else each.mean for each in line]
        axes.plot(means, label=label, **style)
        for place, each in enumerate(line):
            scores = [trial.val_accuracy for trial in each.finished]
            axes.plot([place] * len(scores), scores, ".", color=style["color"], alpha=0.4)
            if each.diverged:
                axes.annotate(
                    "diverged",
                    (place, 0.02 + 0.05 * number),
                    xycoords=("data", "axes fraction"),
                    ha="center",
                    size=8,
                    color=style["color"],
                )
    room = 48 // len(values)  # the letters that fit under a point
    axes.set_xticks(range(len(values)), [_wrapped(each, room) for each in values])
    axes.set_xlim(-0.4, len(values) - 0.6)
    axes.set_xlabel(key)
    if line_keys:
        axes.figure.legend(frameon=False, loc="outside upper center", ncols=2, fontsize=9)


def _wrapped(name: str, width: int) -> str:
    """A line ends only where a word does."""
    spaced = re.sub(r"(?<=[_,])|(?<=\.)(?=[a-z])", " ", name)
    return fill(spaced, width, break_long_words=False).replace(" ", "")
