"""Macros about speed: what `make bench` measured, and accuracy against compute."""

from statistics import fmean, median

from markupsafe import Markup
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from mlharbour.config.checked import require
from mlharbour.results.benchmarks import BenchmarkRecord, benchmark_path
from mlharbour.results.plots import INK, new_axes, png, series_style
from mlharbour.results.statistics import accuracy
from mlharbour.results.stored import read_stored
from mlharbour.site import markup
from mlharbour.site.listings import every_published
from mlharbour.site.outputs import hardware
from mlharbour.site.page import Page
from mlharbour.wording import count, duration, percent, tflop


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
    header = ["Run", "Test, with several looks", "Test, with one", "TFLOP", "Optimiser's TFLOP"]
    rows, setups = [], []
    for runs in map(page.runs, names):
        records = [run.record for run in runs]
        record, score = records[0], accuracy(runs)
        rows.append(
            [
                record.experiment,
                Markup("<b>{:.2%}</b> ± {:.1f}").format(score.value, 100 * score.margin),
                f"{fmean(each.plain_test_accuracy or each.test_accuracy for each in records):.2%}",
                tflop(record.train_flops),
                tflop(record.optimizer_flops),
                duration(median(each.train_seconds for each in records)),
                str(len(runs)),
            ]
        )
        setups.append(hardware(record.provenance))
    note = markup.note(f"The times are on {' and '.join(dict.fromkeys(setups))}.")
    return markup.division("scores", markup.table([*header, "Time", "Seeds"], rows), note)


def compute_plot(page: Page, *labelled: str) -> Markup:
    """Every published CIFAR-10 run, by lesson. The experiments that are named get a label."""
    axes, lessons = new_axes(5.4, 4.3), page.course.lessons
    groups = [runs for runs in every_published(page) if runs[0].record.config.dataset == "cifar10"]
    points: dict[str, list[tuple[str, float, float]]] = {}
    for runs in groups:
        record = runs[0].record
        experiment = page.course.experiment(record.experiment)
        lesson = next(name for name, each in lessons.items() if experiment in each.experiments)
        label = record.experiment + ("" if record.scale == "full" else f" ({record.scale})")
        point = (label, record.train_flops / 1e12, accuracy(runs).value)
        points.setdefault(lesson.replace("_", " "), []).append(point)
    references = page.course.references
    points["theirs"] = [
        (name, each.tflop, each.test_percent / 100)
        for name, each in references.speed_records.items()
    ]
    rows = []
    for number, (lesson, marks) in enumerate(points.items()):
        is_theirs = lesson == "theirs"
        style = (
            {"color": INK, "marker": "*", "markersize": 8} if is_theirs else series_style(number)
        )
        _, computes, scores = zip(*marks, strict=True)
        axes.plot(computes, scores, linestyle="", label=lesson, **style)
        for label, compute, score in marks:
            if is_theirs or label.partition(" ")[0] in labelled:
                offset = (0, 6) if is_theirs else (0, -11)
                axes.annotate(
                    label, (compute, score), offset, textcoords="offset points", ha="center", size=7
                )
            shown = Markup("{} {}").format(
                label, markup.badge("theirs", "theirs") if is_theirs else ""
            )
            rows.append((compute, [shown, percent(score), tflop(compute * 1e12)]))
    axes.set(xscale="log", xlabel="Training compute in TFLOP", ylabel="Test accuracy")
    axes.margins(x=0.13, y=0.08)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.figure.legend(frameon=False, loc="outside upper center", ncols=3, fontsize=9)

    sources = {references.sources[each.source] for each in references.speed_records.values()}
    credit = Markup("; ").join(sorted(markup.link(each.url, each.credit) for each in sources))
    table = markup.table(["Run", "Test", "TFLOP"], [row for _, row in sorted(rows)])
    description = "Test accuracy against training compute. The table below it has the figures."
    return markup.division(
        "outputs",
        markup.division("one-plot", page.drawn_plot("compute.png", png(axes), description)),
        markup.note(Markup("Theirs: {}.").format(credit)),
        markup.folded("The figures of this plot", table),
    )


def _benchmark(page: Page, device: str) -> BenchmarkRecord:
    path = benchmark_path(page.course.docs, device)
    require(path.exists(), f"There is no benchmark for {device}. Run: make bench")
    return read_stored(BenchmarkRecord, path)


def _times(speeds: list[float]) -> str:
    return f"{median(speeds):.2f}\N{MULTIPLICATION SIGN}"
