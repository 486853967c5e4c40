"""Macros for figures that are not in a run's record: our measurements, and other people's."""

from collections.abc import Callable, Sequence
from statistics import fmean

from markupsafe import Markup

from mlharbour.common.errors import named
from mlharbour.common.wording import percent
from mlharbour.site import markup
from mlharbour.site.curves import line_plot
from mlharbour.site.page import Page

TAKE: dict[str, Callable[[Sequence[float]], float]] = {
    "mean": fmean,
    "min": min,
    "max": max,
    "last": lambda values: values[-1],
    "count": len,
    "place of max": lambda values: values.index(max(values)) + 1,
}


def measured(page: Page, name: str, figure: str, take: str = "mean", form: str = "") -> str:
    """A figure as a percentage or, given a `form` such as ".2f", as a plain number."""
    number = named("take", take, TAKE)(_figure(page, name, figure))
    return format(number, form) if form else percent(number)


def measured_curves(page: Page, name: str, title: str, lines: dict[str, str]) -> Markup:
    """`lines` gives, for each label, a figure that has a value for every epoch."""
    rows = {label: [_figure(page, name, figure)] for label, figure in lines.items()}
    return line_plot(page, rows, title)


def theirs(page: Page, name: str) -> Markup:
    """A figure that someone else published, marked as theirs and linked to its source."""
    references = page.course.references
    quote = named("quote", name, references.quotes)
    link = markup.link(references.sources[quote.source].url, markup.badge("theirs", "theirs"))
    return Markup("{} {}").format(quote.text, link)


def _figure(page: Page, name: str, figure: str) -> tuple[float, ...]:
    return page.course.measured(page.course.measurement(name)).figure(figure)
