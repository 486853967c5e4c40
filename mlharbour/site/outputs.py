"""Macros that show what one experiment printed, plotted and scored."""

from collections.abc import Callable, Sequence
from functools import partial

from markupsafe import Markup

from mlharbour.common.wording import count, duration, percent, visible
from mlharbour.config.checked import require
from mlharbour.results import run as files
from mlharbour.results.by_class import against_guessing, class_rows
from mlharbour.results.plots import accuracy_plot, loss_plot
from mlharbour.results.record import Provenance
from mlharbour.results.run import Run, ScoredSplit
from mlharbour.results.scores import accuracy, learners, mean
from mlharbour.results.statistics import SEEDS_FOR_A_VERDICT
from mlharbour.site import markup
from mlharbour.site.curves import run_curves
from mlharbour.site.page import Page

MOST_CLASSES_IN_A_TABLE = 30

SCORES: dict[str, Callable[[Sequence[Run]], str]] = {
    "Test accuracy": lambda runs: bold_score(runs),
    "Validation accuracy": lambda runs: mean_validation(runs),
    "Training accuracy": lambda runs: percent(mean(runs, lambda record: record.train_accuracy)),
    "Test F1": lambda runs: f"{mean(runs, lambda record: record.test_macro_f1):.3f}",
    "Training F1": lambda runs: f"{mean(runs, lambda record: record.train_macro_f1):.3f}",
    "Parameters": lambda runs: f"{runs[0].record.parameters:,}",
    "Epochs": lambda runs: f"{mean(runs, lambda record: len(record.history)):.0f}",
}


def structure(page: Page, name: str) -> Markup:
    return folded_structure(page.first_run(name))


def training(page: Page, name: str) -> Markup:
    return log_and_plots(page, page.first_run(name))


def scores(page: Page, name: str) -> Markup:
    """Our scores, beside any at full size. Someone else's go in the small print."""
    groups = [runs for runs in (page.runs(name), page.full_size_runs(name)) if runs]
    record = groups[0][0].record
    header = ["", *(scale_badge(runs) if page.has_scales(name) else "" for runs in groups)]
    rows = [[title, *map(cell, groups)] for title, cell in SCORES.items()]
    small_print = Markup(" ").join(_how_trained(runs, len(groups) > 1) for runs in groups)
    if record.config.keep == "best":
        small_print += " The weights are from the epoch that was best on validation."
    references = page.course.references
    if theirs := references.figures.get(name):
        source = references.sources[theirs.source]
        small_print += Markup(
            " {} {}: {:g}% on the test set and {:g}% in training, "
            "with {:,} parameters and {} epochs. {}"
        ).format(
            markup.badge("theirs", "theirs"),
            markup.link(source.url, source.credit),
            theirs.test_percent,
            theirs.train_percent,
            theirs.parameters,
            theirs.epochs,
            theirs.caveat,
        )
    return markup.division("scores", markup.table(header, rows), markup.note(small_print))


def _how_trained(runs: Sequence[Run], name_the_scale: bool) -> Markup:
    record = learners(runs)[0].record
    text = Markup("{}: {}, {}trained in {} on {}{}.").format(
        f"At {record.scale} scale" if name_the_scale else "Ours",
        count(len(runs), "seed"),
        f"with seed {record.seed} " if len(runs) > 1 else "",
        duration(record.train_seconds),
        hardware(record.provenance),
        "" if record.provenance.precision == "fp32" else " in 16-bit numbers",
    )
    if len(runs) < SEEDS_FOR_A_VERDICT:
        command = markup.code(record.three_seeds_command)
        text += Markup(" The luck of training is unmeasured: {} measures it.").format(command)
    return text


def class_scores(page: Page, name: str) -> Markup:
    return class_table(page.first_run(name), "test")


def class_table(run: Run, split: ScoredSplit) -> Markup:
    heading, *rows = class_rows(run.judged(split), run.record.classes)
    lines = [f"Seed {run.record.seed}, on the {split} images.", *against_guessing(run, split)]
    return markup.division("scores", markup.table(heading, rows), markup.note(" ".join(lines)))


def confusion_matrix(page: Page, name: str) -> Markup:
    return confusion_table(page.first_run(name), "test")


def confusion_table(run: Run, split: ScoredSplit) -> Markup:
    """A real table, shaded, so that it can be read aloud and follows the page's colours."""
    classes = [visible(name) for name in run.record.classes]
    if len(classes) > MOST_CLASSES_IN_A_TABLE:
        return markup.note(
            f"With {len(classes)} classes, the confusion matrix is too large to show."
        )
    matrix = run.scored(split).confusion_matrix(len(classes)).tolist()
    head = Markup().join(Markup('<th scope="col"><span>{}</span></th>').format(c) for c in classes)
    body = Markup()
    for true, counts in enumerate(matrix):
        body += Markup('<tr><th scope="row">{}</th>').format(classes[true])
        for predicted, images in enumerate(counts):
            # The square root lets the mistakes show beside the far larger diagonal.
            body += Markup('<td class="{}" style="--shade:{:.2f}">{}</td>').format(
                "right" if predicted == true else "wrong",
                (images / max(1, sum(counts))) ** 0.5,
                images,
            )
        body += Markup("</tr>")
    return Markup(
        '<div class="scrolls" tabindex="0"><table class="confusion">'
        "<caption>{} on the {} set. Rows are the truth, and columns its answers.</caption>"
        "<thead><tr><td></td>{}</tr></thead><tbody>{}</tbody></table></div>"
    ).format(run.record.label, split, head, body)


def weights_link(page: Page, name: str) -> Markup:
    path = page.run_with_weights(name).folder / files.WEIGHTS
    return Markup('<a class="md-button" href="{}" download="{}">Download {} ({:,} kB)</a>').format(
        page.url(path), *[f"{name}.safetensors"] * 2, round(path.stat().st_size / 1000)
    )


def printed_file(page: Page, path: str) -> Markup:
    """What a program wrote to a file in docs/."""
    file = page.course.docs / path
    require(file.is_file(), f"There is no file docs/{path}.")
    return markup.printed(file.read_text(encoding="utf-8"))


def folded_structure(run: Run) -> Markup:
    return markup.division(
        "outputs",
        markup.folded("The torchsummary table", markup.printed(run.text(files.SUMMARY))),
        markup.folded(markup.code("print(model)"), markup.printed(run.text(files.MODEL))),
    )


def log_and_plots(page: Page, run: Run, name: str = "") -> Markup:
    first, last, label = run.record.history[0], run.record.history[-1], run.record.label
    loss = f"Training goes from {first.train_loss:.2f} to {last.train_loss:.2f}"
    score = f"Training ends at {percent(last.train_accuracy)}"
    if last.val_accuracy is not None:
        loss += f", and validation from {first.val_loss:.2f} to {last.val_loss:.2f}"
        score += f", and validation at {percent(last.val_accuracy)}"
    return markup.division(
        "outputs",
        markup.folded(
            f"The log of {count(last.epoch, 'epoch')}, "
            f"with seed {run.record.seed}" + " at laptop scale" * (run.record.scale == "laptop"),
            markup.log(run.text(files.LOG)),
        ),
        markup.division(
            "plots",
            _plot(page, run, "loss", f"Loss by epoch for {label}. {loss}.", name),
            _plot(page, run, "accuracy", f"Accuracy by epoch for {label}. {score}.", name),
        ),
    )


def _plot(page: Page, run: Run, measure: str, description: str, name: str) -> Markup:
    record, file = run.record, f"{measure}.png"
    curves = run_curves(record, measure, name)
    if file in record.files:
        return page.plot(run.folder / file, description, curves)
    draw = partial(loss_plot if measure == "loss" else accuracy_plot, record.history, record.label)
    return page.drawn_plot(file, draw, description, curves)


def bold_score(runs: Sequence[Run]) -> Markup:
    """The test accuracy, with any seeds that it leaves out on a line of their own."""
    sample = accuracy(runs)
    if not sample.stalled:
        return Markup("<b>{}</b>").format(sample.text)
    return Markup("<b>{}</b><br><small>{}</small>").format(sample.score_text, sample.stalled_text)


def mean_validation(runs: Sequence[Run]) -> str:
    if not runs[0].record.config.hold_out:
        return "none"
    return percent(accuracy(runs, "validation").score.value)


def scale_badge(runs: Sequence[Run]) -> Markup:
    return markup.badge(runs[0].record.scale, runs[0].record.scale)


def hardware(setup: Provenance) -> str:
    if setup.device == "cpu":
        return f"{count(setup.threads, 'thread')} of a CPU ({setup.device_name})"
    return f"a GPU ({setup.device_name})"
