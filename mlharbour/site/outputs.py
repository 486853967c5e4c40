"""Macros that show what one experiment printed, plotted and scored."""

from collections.abc import Sequence
from statistics import fmean

from markupsafe import Markup

from mlharbour.config.checked import require
from mlharbour.results import run as files
from mlharbour.results.comparison import accuracy_text
from mlharbour.results.record import Provenance
from mlharbour.results.run import Run, ScoredSplit
from mlharbour.results.statistics import accuracy, train_accuracy
from mlharbour.site import markup
from mlharbour.site.curves import run_curves
from mlharbour.site.page import Page
from mlharbour.wording import count, duration, percent, visible

MOST_CLASSES_IN_A_TABLE = 30


def structure(page: Page, name: str) -> Markup:
    return folded_structure(page.runs(name)[0])


def training(page: Page, name: str) -> Markup:
    return log_and_plots(page, page.runs(name)[0])


def scores(page: Page, name: str) -> Markup:
    """Our scores, with the original's beside them if there are any."""
    runs = page.runs(name)
    record = runs[0].record
    header = ["", Markup("Ours {}").format(scale_badge(runs))]
    rows = [
        ["Test accuracy", Markup("<b>{}</b>").format(accuracy_text(runs))],
        ["Validation accuracy", mean_validation(runs)],
        ["Training accuracy", percent(train_accuracy(runs))],
        ["Test F1", f"{fmean(run.record.test_macro_f1 for run in runs):.3f}"],
        ["Training F1", f"{fmean(run.record.train_macro_f1 for run in runs):.3f}"],
        ["Parameters", f"{record.parameters:,}"],
        ["Epochs", str(record.config.epochs)],
    ]
    small_print = Markup("Ours: {}, {}trained in {} on {}.").format(
        count(len(runs), "seed"),
        "the first " if len(runs) > 1 else "",
        duration(record.train_seconds),
        hardware(record.provenance),
    )
    if record.provenance.precision != "fp32":
        small_print += " Training used 16-bit numbers, and scoring 32."
    if record.config.keep == "best":
        small_print += " The weights are from the epoch that was best on validation."
    references = page.course.references
    if theirs := references.figures.get(name):
        header.append(Markup("The original {}").format(markup.badge("theirs", "theirs")))
        column = [f"{theirs.test_percent:g}%", "", f"{theirs.train_percent:g}%", "", ""]
        for row, cell in zip(
            rows, [*column, f"{theirs.parameters:,}", str(theirs.epochs)], strict=True
        ):
            row.append(cell)
        source = references.sources[theirs.source]
        small_print += Markup(" Theirs: {}, at full size. {}").format(
            markup.link(source.url, source.credit), theirs.caveat
        )
    return markup.division("scores", markup.table(header, rows), markup.note(small_print))


def confusion_matrix(page: Page, name: str) -> Markup:
    return confusion_table(page.runs(name)[0], "test")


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


def log_and_plots(page: Page, run: Run) -> Markup:
    first, last, label = run.record.history[0], run.record.history[-1], run.record.label
    loss = f"Training goes from {first.train_loss:.2f} to {last.train_loss:.2f}"
    score = f"Training ends at {percent(last.train_accuracy)}"
    if last.val_accuracy is not None:
        loss += f", and validation from {first.val_loss:.2f} to {last.val_loss:.2f}"
        score += f", and validation at {percent(last.val_accuracy)}"
    return markup.division(
        "outputs",
        markup.folded(
            f"The log of {count(last.epoch, 'epoch')}, at {run.record.scale} scale",
            markup.printed(run.text(files.LOG)),
        ),
        markup.division(
            "plots",
            page.plot(
                run.folder / files.LOSS_PLOT,
                f"Loss by epoch for {label}. {loss}.",
                run_curves(run.record, "loss"),
            ),
            page.plot(
                run.folder / files.ACCURACY_PLOT,
                f"Accuracy by epoch for {label}. {score}.",
                run_curves(run.record, "accuracy"),
            ),
        ),
    )


def mean_validation(runs: Sequence[Run]) -> str:
    return percent(accuracy(runs, "validation").value) if runs[0].record.config.hold_out else "none"


def scale_badge(runs: Sequence[Run]) -> Markup:
    return markup.badge(runs[0].record.scale, runs[0].record.scale)


def hardware(setup: Provenance) -> str:
    if setup.device == "cpu":
        return f"{count(setup.threads, 'thread')} of a CPU ({setup.device_name})"
    return f"a GPU ({setup.device_name})"
