"""Macros that lay curves over one another, each with its spread over seeds."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from mlharbour.common.errors import named
from mlharbour.common.wording import percent
from mlharbour.results.plots import add_curve, new_axes, png, to_the_shortest
from mlharbour.results.record import Epoch, Record, validated
from mlharbour.results.scores import learners
from mlharbour.site import markup
from mlharbour.site.page import Page

TITLES = {
    "train_loss": "Training loss",
    "val_loss": "Validation loss",
    "train_accuracy": "Training accuracy",
    "val_accuracy": "Validation accuracy",
}

Histories = Mapping[str, Sequence[Sequence[Epoch]]]  # for each line, a history for each seed


def curves(page: Page, *names: str, show: Sequence[str] = ("train_loss", "val_accuracy")) -> Markup:
    histories = {name: [run.record.history for run in learners(page.runs(name))] for name in names}
    return history_plots(page, histories, show)


def history_plots(page: Page, histories: Histories, show: Sequence[str]) -> Markup:
    plots = []
    for field in show:
        title = named("curve", field, TITLES)
        lines = {
            label: [[validated(getattr(epoch, field)) for epoch in history] for history in seeds]
            for label, seeds in histories.items()
        }
        plots.append(line_plot(page, lines, title))
    has_seeds = any(len(seeds) > 1 for seeds in histories.values())
    spread = "A line is the mean over seeds, and its band runs from the lowest seed to the highest."
    return markup.division(
        "outputs",
        markup.division("plots" if len(plots) > 1 else "one-plot", *plots),
        markup.note(spread) if has_seeds else "",
    )


def line_plot(page: Page, lines: Mapping[str, Sequence[Sequence[float]]], title: str) -> Markup:
    """Each line is given as one or more rows, with a value for each epoch."""
    axes, is_accuracy, endings = new_axes(4.2, 3.5), title.endswith("accuracy"), []
    for number, (label, rows) in enumerate(lines.items()):
        end = add_curve(axes, number, label, rows, title)
        endings.append(f"{label} ends at {percent(end) if is_accuracy else f'{end:.2f}'}")
    axes.figure.legend(
        frameon=False, loc="outside upper center", ncols=2, fontsize=8.5, columnspacing=1
    )
    description = f"{title} by epoch: {', '.join(endings)}."
    live = [live_line(label, rows, is_accuracy) for label, rows in lines.items()]
    data = {"title": title, "isAccuracy": is_accuracy, "lines": live}
    return page.drawn_plot("curves.png", lambda: png(axes), description, data)


def run_curves(record: Record, measure: str, name: str = "") -> dict[str, object]:
    """A run's `loss` or `accuracy`, as site_assets/js/chart.js takes it."""
    splits = {"Training": "train"} | ({"Validation": "val"} if record.config.hold_out else {})
    lines = [
        live_line(
            label,
            [[getattr(epoch, f"{split}_{measure}") for epoch in record.history]],
            measure == "accuracy",
        )
        | {"dashed": split == "train"}
        for label, split in splits.items()
    ]
    name = name or (record.label if record.seed else "")
    return {
        "title": measure.capitalize(),
        "isAccuracy": measure == "accuracy",
        "lines": lines,
        "run": name or f"{record.experiment} ({record.scale})",
    }


def live_line(label: str, seeds: Sequence[Sequence[float]], is_accuracy: bool) -> dict[str, object]:
    """Each value is rounded just as the log rounds it, so that the chart reads the same."""

    def as_logged(value: float) -> float:
        return float(f"{value:.2%}".replace("%", "e-2")) if is_accuracy else round(value, 3)

    return {"label": label, "seeds": [[*map(as_logged, each)] for each in to_the_shortest(seeds)]}
