"""Macros for the pages that list every run: Results, and Your runs."""

from markupsafe import Markup

from mlharbour.common.errors import HarbourError
from mlharbour.common.wording import count, duration, percent, tflop
from mlharbour.results import scores
from mlharbour.results.by_class import shown_split
from mlharbour.results.comparison import labels_of
from mlharbour.results.own import own_runs
from mlharbour.results.record import Provenance, Record
from mlharbour.results.run import Run
from mlharbour.results.scores import accuracy_text, validation_text
from mlharbour.site import markup
from mlharbour.site.diagrams import run_diagram
from mlharbour.site.outputs import (
    class_table,
    confusion_table,
    folded_structure,
    hardware,
    log_and_plots,
    scale_badge,
)
from mlharbour.site.page import Page


def published_table(page: Page) -> Markup:
    header = ["Experiment", "Dataset", "Test", "Training", "Seeds", "Parameters", "Epochs"]
    header += ["TFLOP", "Time"]
    rows = []
    for runs in every_published(page):
        record = runs[0].record
        train = scores.mean_train_accuracy(runs)
        seconds = min(run.record.train_seconds for run in runs)
        rows.append(
            [
                Markup("{}{} {}").format(
                    markup.link(f"#{_group_anchor(runs)}", record.experiment),
                    _tta_mark(record),
                    scale_badge(runs) if record.scale != "full" else "",
                ),
                record.config.facts.title,
                markup.sorts_by(scores.accuracy(runs).score.value, accuracy_text(runs)),
                markup.sorts_by(train, percent(train)),
                markup.sorts_by(len(runs), str(len(runs))),
                markup.sorts_by(record.parameters, f"{record.parameters:,}"),
                markup.sorts_by(len(record.history), str(len(record.history))),
                markup.sorts_by(record.train_flops, tflop(record.train_flops)),
                markup.sorts_by(seconds, duration(seconds)),
            ]
        )
    return markup.division("results", markup.table(header, rows, text_columns=2, sortable=True))


def published_details(page: Page) -> Markup:
    sections = []
    for runs in every_published(page):
        record, seeds = runs[0].record, Markup().join(_seed_details(page, run) for run in runs)
        label = f"{record.experiment} ({record.scale}, {count(len(runs), 'seed')})"
        sections.append(_section(_group_anchor(runs), seeds, label))
    # Not a div: the search index would start again at the end of the first div inside it.
    return Markup('<section class="outputs" data-search-exclude>{}</section>').format(
        Markup().join(sections)
    )


def _seed_details(page: Page, run: Run) -> Markup:
    links = [
        markup.link(page.url(run.folder / name), name)
        for name in ["record.json", *run.record.files]
    ]
    facts = {
        "Test accuracy": accuracy_text([run]),
        **_facts(run),
        "Files": Markup(", ").join(links),
    }
    heading = Markup('<p id="{}"><b>Seed {}</b></p>').format(_anchor(run), run.record.seed)
    return heading + _definitions(facts)


def your_runs(page: Page) -> Markup:
    runs = list(own_runs(page.course.own_runs, page.problems.append))
    if not runs:
        return Markup("<p>You have no finished runs yet. {} makes one in seconds.</p>").format(
            markup.code("mlharbour run first-cnn")
        )
    rows, sections = [], []
    for number, (run, label) in enumerate(zip(runs, labels_of([[r] for r in runs]), strict=True)):
        record = run.record
        rows.append(
            [
                markup.link(f"#{_anchor(run)}", label),
                markup.sorts_by(_validation_score(run), validation_text(run)),
                markup.sorts_by(record.train_accuracy, percent(record.train_accuracy)),
                markup.sorts_by(len(record.history), str(len(record.history))),
                markup.sorts_by(record.train_seconds, duration(record.train_seconds)),
            ]
        )
        facts = {} if record.is_trial else {"Test accuracy": accuracy_text([run])}
        facts |= _facts(run)
        facts["Folder"] = markup.code(run.folder.relative_to(page.course.root).as_posix())
        content = log_and_plots(page, run, label) + folded_structure(run)
        content += markup.folded("The diagram", run_diagram(page, run)) + _definitions(facts)
        if record.config.facts.is_folder:
            content += class_table(run, shown_split(run)) + confusion_table(run, "validation")
        sections.append(_section(_anchor(run), content, label, is_open=number == 0))
    table = markup.table(["Run", "Validation", "Training", "Epochs", "Time"], rows, sortable=True)
    return markup.division("outputs", table, *sections)


def every_published(page: Page) -> list[list[Run]]:
    """Every experiment at the scale that its lesson shows, and at any other that it has."""
    course, groups = page.course, []
    for experiment in course.experiments.values():
        shown = experiment.scale_for(course.shown_scale(experiment))
        for scale in experiment.published_scales:
            try:
                if scale == shown and not course.awaits(experiment):
                    groups.append(course.published.runs(experiment, scale))
                elif runs := course.published.fresh_runs(experiment, scale):
                    groups.append(runs)
            except HarbourError as error:
                page.problems.append(str(error))
    return groups


def _validation_score(run: Run) -> float:
    return run.judged("validation").accuracy if run.record.config.hold_out else 0.0


def _tta_mark(record: Record) -> str:
    return "" if record.plain_test_accuracy is None else "*"


def _facts(run: Run) -> dict[str, str]:
    record = run.record
    facts = {
        "Repeat it": markup.command(record.command),
        "Trained on": f"{hardware(record.provenance)}, in {duration(record.train_seconds)}",
        "Software": _software(record.provenance),
        "Data": Markup("{}: {:,} training, {:,} validation and {:,} test images, hash {}").format(
            record.config.facts.title,
            *(record.images[split] for split in ("train", "validation", "test")),
            markup.code(record.data_hash[:12]),
        ),
    }
    if record.plain_test_accuracy is not None and not record.is_trial:
        plain = percent(record.plain_test_accuracy)
        facts = {"Without test-time augmentation": plain} | facts
    if record.resumed_from:
        facts["Earlier epochs"] = Markup("<br>").join(
            Markup("{}, {}").format(setup.device_name, _software(setup))
            for setup in record.resumed_from
        )
    return facts


def _software(setup: Provenance) -> Markup:
    text = Markup("{}; {}, {}").format(setup.software, setup.precision, setup.memory_layout)
    text += ", CUDA graph" if setup.cuda_graph else ""
    if setup.commit:
        text += Markup("; commit {}").format(markup.code(setup.commit[:12]))
    return text + (", with uncommitted changes" if setup.uncommitted_changes else "")


def _definitions(facts: dict[str, str]) -> Markup:
    items = (Markup("<dt>{}</dt><dd>{}</dd>").format(*item) for item in facts.items())
    return Markup('<dl class="facts">{}</dl>').format(Markup().join(items))


def _section(anchor: str, content: Markup, label: str, *, is_open: bool = False) -> Markup:
    return Markup('<details class="output" id="{}"{}><summary>{}</summary>{}</details>').format(
        anchor, " open" if is_open else "", label, content
    )


def _anchor(run: Run) -> str:
    return "-".join(run.folder.parts[-3:])


def _group_anchor(runs: list[Run]) -> str:
    return "-".join(runs[0].folder.parts[-3:-1])
