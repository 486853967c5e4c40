"""Macros about speed: what `make bench` measured, and accuracy against compute."""

from collections import defaultdict
from statistics import median
from typing import NamedTuple

from markupsafe import Markup
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from mlharbour.common.wording import count, percent, tflop
from mlharbour.config.checked import require
from mlharbour.results.benchmarks import BenchmarkRecord, benchmark_path
from mlharbour.results.plots import INK, new_axes, png, series_style
from mlharbour.results.scores import accuracy, mean
from mlharbour.results.stored import read_stored
from mlharbour.site import markup
from mlharbour.site.listings import every_published
from mlharbour.site.outputs import bold_score, hardware
from mlharbour.site.page import Page


def benchmark(page: Page, device: str) -> Markup:
    """A row for each loop, a column for each model, and the speed over the textbook loop."""
    record = _benchmark(page, device)
    first, rows = next(iter(record.races.values())), []
    for loop in first.seconds:
        rows.append([loop])
        for race in record.races.values():
            speeds = race.speeds(loop)
            cell = Markup("<b>{}</b>" if loop == race.default else "{}").format(_times(speeds))
            rows[-1].append(
                cell + Markup(" <small>{:.2f} to {:.2f}</small>").format(min(speeds), max(speeds))
            )
    rounds = count(len(first.speeds(first.default)), "round")
    how = Markup(
        "Speed as a multiple of the textbook loop's: the median of {}, and the range. Bold is what "
        "the trainer uses by default. On {}, with torch {}. {} has every time."
    ).format(
        rounds,
        hardware(record.provenance),
        record.provenance.versions["torch"],
        markup.link(page.url(benchmark_path(page.course.docs, device)), "The record"),
    )
    return markup.division(
        "scores race", markup.table(["Loop", *record.races], rows), markup.note(how)
    )


def speedrun_table(page: Page, *names: str) -> Markup:
    header = ["Run", "Test, with TTA", "Test, without", "TFLOP", "Optimiser's TFLOP"]
    rows = []
    for runs in map(page.runs, names):
        record = runs[0].record
        rows.append(
            [
                record.experiment,
                bold_score(runs),
                percent(mean(runs, lambda each: each.plain_test_accuracy or each.test_accuracy)),
                tflop(record.train_flops),
                tflop(record.optimizer_flops),
                str(len(record.history)),
                str(len(runs)),
            ]
        )
    return markup.division("scores", markup.table([*header, "Epochs", "Seeds"], rows))


class _Mark(NamedTuple):
    name: str
    flops: float
    score: float
    tag: str  # its scale, or "theirs"


def compute_plot(page: Page, *labelled: str) -> Markup:
    """Every CIFAR-10 run that learned, by lesson. The experiments that are named get a label."""
    axes, references, rows = new_axes(5.4, 4.3), page.course.references, []
    for number, (group, marks) in enumerate(_marks(page).items()):
        is_theirs = group == "theirs"
        style = {"color": INK, "marker": "x"} if is_theirs else series_style(number)
        axes.plot([], [], linestyle="", label=group, **style)
        for name, flops, score, tag in marks:
            place = (flops / 1e12, score)
            axes.plot(*place, fillstyle="none" if tag == "laptop" else "full", **style)
            if is_theirs or (name in labelled and tag == page.first_run(name).record.scale):
                offset, side = ((0, 9), "center") if is_theirs else ((-5, 0), "right")
                axes.annotate(
                    name, place, offset, textcoords="offset points", ha=side, va="center", size=7.5
                )
            shown = Markup("{} {}").format(name, markup.badge(tag, tag))
            rows.append((flops, [shown, percent(score), tflop(flops)]))
    axes.set(xscale="log", xlabel="Training compute in TFLOP", ylabel="Test accuracy")
    axes.margins(x=0.24, y=0.08)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.figure.legend(frameon=False, loc="outside upper center", ncols=3, fontsize=9)

    sources = {references.sources[each.source] for each in references.speed_records.values()}
    credit = Markup("; ").join(sorted(markup.link(each.url, each.credit) for each in sources))
    table = markup.table(["Run", "Test", "TFLOP"], [row for _, row in sorted(rows)])
    description = "Test accuracy against training compute. The table below it has the figures."
    return markup.division(
        "outputs",
        markup.division("one-plot", page.drawn_plot("compute.png", lambda: png(axes), description)),
        markup.note(Markup("Theirs: {}.").format(credit)),
        markup.folded("The figures of this plot", table),
    )


def _marks(page: Page) -> dict[str, list[_Mark]]:
    course, marks = page.course, defaultdict(list)
    for runs in every_published(page):
        record = runs[0].record
        if record.config.dataset == "cifar10" and not all(run.never_learned for run in runs):
            experiment = course.experiment(record.experiment)
            lesson = next(
                key for key, each in course.lessons.items() if experiment in each.experiments
            )
            score = accuracy(runs).score.value
            mark = _Mark(record.experiment, record.train_flops, score, record.scale)
            marks[lesson.replace("_", " ")].append(mark)
    for name, each in course.references.speed_records.items():
        marks["theirs"].append(_Mark(name, each.tflop * 1e12, each.test_percent / 100, "theirs"))
    return marks


def _benchmark(page: Page, device: str) -> BenchmarkRecord:
    path = benchmark_path(page.course.docs, device)
    require(path.exists(), f"There is no benchmark for {device}. Run: make bench")
    return read_stored(BenchmarkRecord, path)


def _times(speeds: list[float]) -> str:
    return f"{median(speeds):.2f}\N{MULTIPLICATION SIGN}"
