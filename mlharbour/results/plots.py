"""Plots of records, as PNG bytes. No pyplot, so nothing needs a screen or keeps global state."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from PIL import Image

from mlharbour.results.record import Epoch

PURPLE = "#6a3fc7"
BLUE = "#0288c7"
INK = "#30333d"
_COLOURS = (PURPLE, BLUE, "#d1621b", "#23885a", "#c2367f", "#6b6f7d")
_MARKERS = "os^Dv"


def series_style(number: int) -> dict[str, Any]:
    """Lines differ in their markers too, for readers who cannot tell the colours apart."""
    colour, marker = _COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)]
    return {"color": colour, "marker": marker, "markersize": 4.5, "linewidth": 1.8}


def loss_plot(history: Sequence[Epoch], title: str) -> bytes:
    axes = _train_and_validation(
        [epoch.train_loss for epoch in history], [epoch.val_loss for epoch in history], title
    )
    axes.set_ylabel("Loss (lower is better)")
    axes.set_ylim(0, 1.05 * axes.dataLim.ymax or 1)
    return png(axes)


def accuracy_plot(history: Sequence[Epoch], title: str) -> bytes:
    axes = _train_and_validation(
        [epoch.train_accuracy for epoch in history],
        [epoch.val_accuracy for epoch in history],
        title,
    )
    axes.set_ylabel("Accuracy (higher is better)")
    axes.set_ylim(0, 1)  # one scale for every model, so that their plots can be compared by eye
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return png(axes)


def add_curve(
    axes: Axes, number: int, label: str, seeds: Sequence[Sequence[float]], title: str
) -> float:
    """The mean over seeds, in a band from the lowest to the highest. Gives where it ends."""
    values, style = np.array(to_the_shortest(seeds)), series_style(number)
    epochs, mean = np.arange(1, values.shape[1] + 1), values.mean(axis=0)
    axes.plot(epochs, mean, label=label, markevery=max(1, len(epochs) // 8), **style)
    low, high = values.min(axis=0), values.max(axis=0)
    axes.fill_between(epochs, low, high, color=style["color"], alpha=0.18, linewidth=0)
    axes.set(xlabel="Epoch", ylabel=title)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    if title.endswith("accuracy"):
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return float(mean[-1])


def to_the_shortest(seeds: Sequence[Sequence[float]]) -> list[Sequence[float]]:
    """With early stopping, seeds end at different epochs."""
    return [each[: min(map(len, seeds))] for each in seeds]


def new_axes(width: float, height: float) -> Axes:
    return new_panels(1, width, height)[0]


def new_panels(count: int, width: float, height: float, rows: int = 1) -> list[Axes]:
    figure = Figure(figsize=(width, height), dpi=160, layout="constrained")
    for place in range(1, count + 1):
        axes = figure.add_subplot(rows, count // rows, place)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color("#9a9eab")
        axes.tick_params(colors=INK, length=0, pad=5)
        axes.grid(color="#e6e7ec")
        axes.set_axisbelow(True)
    return figure.axes


def png(axes: Axes) -> bytes:
    canvas: Any = FigureCanvasAgg(axes.figure.figure)
    canvas.draw()  # savefig would lay it out twice, and encode a PNG for us to decode
    drawn = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    # A plot has few colours, and with a palette it takes a third of the space.
    return png_bytes(drawn.quantize(128, Image.Quantize.MAXCOVERAGE))


def png_bytes(image: Image.Image, compress_level: int = 6) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "png", compress_level=compress_level)
    return buffer.getvalue()


def _train_and_validation(train: list[float], validation: list[Any], title: str) -> Axes:
    axes = new_axes(4.2, 3.1)
    epochs = range(1, len(train) + 1)
    marker = "o" if len(train) < 5 else ""  # a line through one point draws nothing
    axes.plot(epochs, train, color=PURPLE, linestyle="--", marker=marker, label="Training")
    if None not in validation:
        axes.plot(epochs, validation, color=BLUE, linewidth=2, marker=marker, label="Validation")
    axes.set_title(title, loc="left", fontsize=10, color=INK)
    axes.set_xlabel("Epoch")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.legend(frameon=False)
    return axes
