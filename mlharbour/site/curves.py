"""Macros that lay curves over one another, each with its spread over seeds."""

from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator, PercentFormatter

from mlharbour.errors import named
from mlharbour.results.plots import new_axes, png, series_style
from mlharbour.results.record import Epoch, Record, validated
from mlharbour.results.scores import learners
from mlharbour.site import markup
from mlharbour.site.page import Page
from mlharbour.wording import percent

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
        values, style = np.array(rows), series_style(number)
        epochs, mean = np.arange(1, values.shape[1] + 1), values.mean(axis=0)
        axes.plot(epochs, mean, label=label, markevery=max(1, len(epochs) // 8), **style)
        low, high = values.min(axis=0), values.max(axis=0)
        axes.fill_between(epochs, low, high, color=style["color"], alpha=0.18, linewidth=0)
        endings.append(f"{label} ends at {percent(mean[-1]) if is_accuracy else f'{mean[-1]:.2f}'}")
    axes.set(xlabel="Epoch", ylabel=title)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    if is_accuracy:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.figure.legend(
        frameon=False, loc="outside upper center", ncols=2, fontsize=8.5, columnspacing=1
    )
    description = f"{title} by epoch: {', '.join(endings)}."
    live = [_line(label, rows) for label, rows in lines.items()]
    data = {"title": title, "isAccuracy": is_accuracy, "lines": live}
    return page.drawn_plot("curves.png", png(axes), description, data)


def run_curves(record: Record, measure: str) -> dict[str, object]:
    """A run's `loss` or `accuracy`, as site_assets/js/chart.js takes it."""
    splits = {"Training": "train"} | ({"Validation": "val"} if record.config.hold_out else {})
    lines = [
        _line(label, [[getattr(epoch, f"{split}_{measure}") for epoch in record.history]])
        | {"dashed": split == "train"}
        for label, split in splits.items()
    ]
    name = record.label if record.is_trial or record.seed or record.config.own_data else None
    return {
        "title": measure.capitalize(),
        "isAccuracy": measure == "accuracy",
        "lines": lines,
        "run": name or f"{record.experiment} ({record.scale})",
    }


def _line(label: str, seeds: Sequence[Sequence[float]]) -> dict[str, object]:
    return {"label": label, "seeds": np.round(seeds, 4).tolist()}
