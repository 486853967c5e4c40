"""Macros for the lesson on photos. `make assets` copies those that they name from the dataset."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from markupsafe import Markup
from matplotlib.ticker import NullLocator, PercentFormatter

from mlharbour.common.wording import percent, probability
from mlharbour.course import Course
from mlharbour.results.measurements import Measurement
from mlharbour.results.plots import new_axes, png, series_style
from mlharbour.results.scores import accuracy
from mlharbour.site import markup
from mlharbour.site.page import Page
from mlharbour.site.pictures import figure, generated_folder, needs_data


def photo_path(course: Course, name: str) -> Path:
    """`name` is a file of TrashNet's without its ending, such as glass74."""
    return generated_folder(course) / "trashnet" / f"{name}.jpg"


def photos(page: Page, *names: str) -> Markup:
    """Each with the label that the dataset gives it."""
    return _gallery(page, [(name, f"Label: {_label(name)}") for name in names])


def measured_photos(page: Page, name: str, which: str) -> Markup:
    """Those that a measurement picked: its `twins`, in pairs, or its `mistakes`."""
    measurement = page.course.measurement(name)
    record, classes = page.course.measured(measurement), _classes(page.course, measurement)
    labels, numbers = (record.figure(f"{which}, {part}") for part in ("label", "number"))
    names = [f"{classes[int(a)]}{int(b)}" for a, b in zip(labels, numbers, strict=True)]
    captions = ["Validation", "Nearest in training"] * (len(names) // 2)
    if which == "mistakes":
        answers, shares = (record.figure(f"{which}, {part}") for part in ("answer", "confidence"))
        captions = [
            Markup("Label: {}<br>Answer: <b>{}</b>, {}").format(
                _label(photo), classes[int(answer)], probability(share)
            )
            for photo, answer, share in zip(names, answers, shares, strict=True)
        ]
    return _gallery(page, list(zip(names, captions, strict=True)))


def by_photos_a_class(page: Page, lines: Mapping[str, str]) -> Markup:
    """`lines` gives, for each experiment, its sweep over `per_class`. The last point is its own."""
    axes, rows = new_axes(4.8, 3.6), []
    for number, (name, sweep) in enumerate(lines.items()):
        cells, runs = page.course.studies.sweep(page.course.sweep(sweep)).cells, page.runs(name)
        samples = [*(cell.accuracy for cell in cells), accuracy(runs, "validation")]
        ticks = [*(cell.cell["per_class"] for cell in cells), "all"]
        sizes = [
            *map(int, ticks[:-1]),
            runs[0].record.images["train"] / len(runs[0].record.classes),
        ]
        style = series_style(number)
        axes.plot(sizes, [each.score.value for each in samples], label=name, **style)
        for size, sample in zip(sizes, samples, strict=True):
            axes.plot([size] * len(sample.seeds), sample.by_seed, ".", c=style["color"], alpha=0.4)
        rows.append([name, *(percent(each.score.value) for each in samples)])
    axes.set(xscale="log", xlabel="Training photos a class", ylabel="Validation accuracy")
    axes.set_xticks(sizes, ticks)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(frameon=False)
    description = "Validation accuracy by the number of photos. The table below has the figures."
    return markup.division(
        "scores",
        markup.division(
            "one-plot", page.drawn_plot("by-photos.png", lambda: png(axes), description)
        ),
        markup.table(["Photos a class", *ticks], rows),
    )


def _gallery(page: Page, captioned: Sequence[tuple[str, str]]) -> Markup:
    page.photos += [name for name, _ in captioned]
    if not all(photo_path(page.course, name).exists() for name, _ in captioned):
        return needs_data("TrashNet")
    figures = [
        figure(page.url(photo_path(page.course, name)), f"A photo labelled {_label(name)}", caption)
        for name, caption in captioned
    ]
    return markup.division(f"gallery gallery--photos gallery--of-{len(figures)}", *figures)


def _classes(course: Course, measurement: Measurement) -> tuple[str, ...]:
    return next(iter(course.inputs(measurement).values())).record.classes


def _label(name: str) -> str:
    return name.rstrip("0123456789")
