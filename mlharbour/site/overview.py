"""Macros that set several experiments side by side."""

from collections.abc import Iterable

from markupsafe import Markup
from matplotlib.ticker import PercentFormatter

from mlharbour.common.wording import count, percent
from mlharbour.results import scores
from mlharbour.results.plots import BLUE, PURPLE, new_axes, png
from mlharbour.results.statistics import SEEDS_FOR_A_VERDICT, TOO_FEW_SEEDS
from mlharbour.site import markup
from mlharbour.site.outputs import bold_score, mean_validation, scale_badge
from mlharbour.site.page import Page


def overview_table(page: Page, *names: str, theirs: bool = True) -> Markup:
    figures = page.course.references.figures if theirs else {}
    cited = [figures[name] for name in names if name in figures]
    rows = []
    groups = [page.runs(name) for name in names]
    for runs in groups:
        record = runs[0].record
        name = record.experiment
        rows.append(
            [
                Markup("{} {}").format(name, scale_badge(runs) if page.has_scales(name) else ""),
                bold_score(runs),
                mean_validation(runs),
                percent(scores.mean_train_accuracy(runs)),
                f"{record.parameters:,}",
                f"{scores.mean(runs, lambda each: len(each.history)):.0f}",
            ]
        )
    header = ["Model", "Test", "Validation", "Training", "Parameters", "Epochs"]
    notes = [TOO_FEW_SEEDS] if any(len(runs) < SEEDS_FOR_A_VERDICT for runs in groups) else []

    def add_column(title: str, cells: Iterable[str]) -> None:
        header.append(title)
        for row, cell in zip(rows, cells, strict=True):
            row.append(cell)

    if len(set(map(len, groups))) > 1:
        add_column("Seeds", (str(len(runs)) for runs in groups))
    else:
        notes.append(f"Each row has {count(len(groups[0]), 'seed')}.")
    full_size = [page.full_size_runs(name) for name in names]
    if theirs and any(full_size):
        add_column(
            Markup("Test {}").format(markup.badge("full", "full")),
            (percent(scores.accuracy(runs).score.value) if runs else "" for runs in full_size),
        )
        if any(0 < len(runs) < SEEDS_FOR_A_VERDICT for runs in full_size):
            notes.append("The full-size column has its own runs, some with under three seeds.")
    if cited:
        add_column(
            Markup("Test {}").format(markup.badge("theirs", "theirs")),
            (
                f"{'*' if figure.caveat else ''}{figure.test_percent:g}%" if figure else ""
                for figure in map(figures.get, names)
            ),
        )
        credits = {page.course.references.sources[figure.source].credit for figure in cited}
        notes.append(f"Theirs: {'; '.join(sorted(credits))}, at full size.")
        notes += dict.fromkeys(f"*{each.caveat}" for each in cited if each.caveat)
    return markup.division("scores", markup.table(header, rows), markup.note(" ".join(notes)))


def overview_plot(page: Page, *names: str) -> Markup:
    """A line from each model's test accuracy to its training accuracy: its length is the gap."""
    groups = [page.runs(name) for name in names]
    test = [scores.accuracy(runs).score.value for runs in groups]
    train = [scores.mean_train_accuracy(runs) for runs in groups]
    rows = range(len(names))

    axes = new_axes(5.2, 1.1 + 0.42 * len(names))
    axes.hlines(rows, test, train, color="#c9bdea", linewidth=4, zorder=2)
    axes.plot(train, rows, "o", color=PURPLE, markerfacecolor="white", label="Training")
    axes.plot(test, rows, "o", color=BLUE, markersize=7, label="Test")
    for row, score in enumerate(test):
        axes.annotate(
            percent(score), (score, row), (0, 7), textcoords="offset points", ha="center", size=9
        )
    labels = [f"{runs[0].record.experiment}\n({runs[0].record.scale})" for runs in groups]
    if all(runs[0].record.scale == "full" for runs in groups):
        labels = list(names)
    axes.set_yticks(rows, labels, size=9)
    axes.set_ylim(len(names) - 0.5, -0.7)
    axes.margins(x=0.09)
    axes.grid(axis="y", visible=False)
    axes.set_xlabel("Accuracy")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))

    description = "Training and test accuracy of each model. The table beside it has the figures."
    image = page.drawn_plot(f"overview-{names[0]}-{names[-1]}.png", lambda: png(axes), description)
    return markup.division("one-plot", image)
