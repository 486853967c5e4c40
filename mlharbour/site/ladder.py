"""Macros for a chain of experiments, each of which is one change from an earlier one."""

from collections.abc import Sequence

from markupsafe import Markup
from matplotlib.ticker import PercentFormatter

from mlharbour.common.wording import percent, tflop
from mlharbour.config.checked import require
from mlharbour.results.evidence import rounded_ends
from mlharbour.results.plots import BLUE, INK, new_axes, png
from mlharbour.results.scores import accuracy, difference
from mlharbour.site import markup
from mlharbour.site.outputs import bold_score
from mlharbour.site.page import Page

GREY = "#8a8e9b"


def retuned(page: Page, name: str) -> Markup:
    """The rates that the sweep NAME-rates tried. The experiment must have the best of them."""
    sweep = page.course.sweep(f"{name}-rates")
    record = page.course.studies.sweep(sweep)
    best, lr = record.ranked()[0], page.course.experiment(name).optimizer.lr
    require(
        float(best.cell["lr"]) == lr,
        f"{name} has lr={lr:g}, but {best.label} was the best in {sweep.name}.",
    )
    require(
        best not in (record.cells[0], record.cells[-1]),
        f"The best rate of {sweep.name} is on the edge of its grid. Widen the grid.",
    )
    rows: list[list[str]] = [[markup.code("lr")], [Markup("Val.")]]
    for cell in record.cells:
        score = "diverged" if cell.diverged else f"{cell.accuracy.mean:.1%}"
        for row, text in zip(rows, (cell.cell["lr"], score), strict=True):
            row.append(Markup("<b>{}</b>").format(text) if cell is best else text)
    return markup.division("scores", markup.table(rows[0], rows[1:]))


def climb(page: Page, titles: dict[str, str], dropped: Sequence[str] = ()) -> Markup:
    """Each experiment's gain on the last one before it that is not `dropped`."""
    axes, rows, below = new_axes(5.2, 0.8 + 0.36 * len(titles)), [], next(iter(titles))
    for place, (name, title) in enumerate(titles.items()):
        runs, before = page.runs(name), page.runs(below)
        score, start = (accuracy(each).score.value for each in (runs, before))
        colour = GREY if name in dropped else BLUE
        axes.hlines(place, start, score, color=colour, alpha=0.35, linewidth=9, zorder=2)
        axes.plot(score, place, "X" if name in dropped else "o", color=colour, markersize=7)
        end = (max(score, start), place)
        axes.annotate(
            percent(score), end, (7, 0), textcoords="offset points", va="center", color=INK, size=9
        )
        gain = difference(runs, before, "test")
        interval = "{:+.1f} to {:+.1f}".format(*rounded_ends(gain, digits=1))
        rows.append(
            [
                Markup("{}{}<br><small>{}</small>").format(
                    title, " (dropped)" * (name in dropped), name
                ),
                bold_score(runs),
                Markup("{:+.1f}<br><small>{}</small>").format(100 * gain.value, interval)
                if place
                else "",
                tflop(runs[0].record.train_flops),
            ]
        )
        below = below if name in dropped else name
    axes.set_yticks(range(len(titles)), list(titles.values()), size=9)
    axes.set_ylim(len(titles) - 0.5, -0.5)
    axes.set_xlim(right=axes.get_xlim()[1] + 0.14 * axes.dataLim.width)  # room for the last label
    axes.grid(axis="y", visible=False)
    axes.set_xlabel("Test accuracy")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    description = "Test accuracy after each change. The table below it has the figures."
    table = markup.table(["Change", "Test", "Gain, in points", "TFLOP"], rows)
    return markup.division(
        "outputs",
        markup.division("one-plot", page.drawn_plot("climb.png", lambda: png(axes), description)),
        markup.folded("The figures of this plot, with their 95% intervals", table),
    )
