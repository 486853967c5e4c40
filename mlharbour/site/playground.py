"""The playground's macro, and where `make assets` puts what the playground loads."""

import json
from pathlib import Path

import numpy as np
from markupsafe import Markup

from mlharbour.common.wording import percent
from mlharbour.course import Course
from mlharbour.results.run import WEIGHTS, Run
from mlharbour.site import markup
from mlharbour.site.page import Page
from mlharbour.site.pictures import PHOTO, generated_folder

# Our name for each of ONNX Runtime's files. Some hosts give .mjs a type that browsers refuse.
RUNTIME = {"ort.js": "ort.wasm.bundle.min.mjs", "ort.wasm": "ort-wasm-simd-threaded.wasm"}
IMAGES_PER_SHEET = 100  # a sheet has a row for each: the image, then its augmented versions
AUGMENTED_VERSIONS = 3


def offered_runs(course: Course) -> list[Run]:
    """Each experiment that has published weights, at its smaller size: a browser is slow."""
    runs = []
    for experiment in course.experiments.values():
        scale = experiment.scale_for("laptop")
        if scale in experiment.publish_weights:
            runs += course.published.fresh_runs(experiment, scale)[:1]
    return [run for run in runs if WEIGHTS in run.record.files]


def by_dataset(runs: list[Run]) -> dict[str, Run]:
    """For each dataset the best run on validation, whose augmentation the playground shows."""
    ranked = sorted(runs, key=lambda run: run.record.val_accuracy or 0)
    return {run.record.config.dataset: run for run in ranked}


def runtime_folder(course: Course) -> Path:
    return generated_folder(course) / "playground" / "runtime"


def model_file(course: Course, run: Run) -> Path:
    """Named after the weights, so that a retrained model never gives an old answer."""
    return generated_folder(course) / "playground" / f"{run.record.files[WEIGHTS][:16]}.onnx"


def sheets_folder(course: Course, run: Run) -> Path:
    return model_file(course, run).with_suffix("")


def playground(page: Page) -> Markup:
    """Tells the page's scripts what there is to load."""
    course, runs = page.course, offered_runs(page.course)
    needed = [runtime_folder(course) / name for name in RUNTIME]
    if not all(path.exists() for path in needed + [model_file(course, run) for run in runs]):
        return markup.to_make("To play here, install npm and", "make assets")
    catalogue = {
        "runtime": page.url(needed[0]),
        "wasm": _download(page, needed[1]),
        "photo": page.url(course.docs / PHOTO),
        "models": [_model(page, run) for run in runs],
        "datasets": [_dataset(page, run) for run in by_dataset(runs).values()],
    }
    url = page.add_file("catalogue.json", json.dumps(catalogue, separators=(",", ":")).encode())
    return Markup(
        '<div data-catalogue="{}">'
        "<noscript><p>The playground needs JavaScript.</p></noscript></div>"
    ).format(url)


def _download(page: Page, path: Path) -> dict[str, object]:
    return {"url": page.url(path), "size": path.stat().st_size}


def _model(page: Page, run: Run) -> dict[str, object]:
    record = run.record
    return {
        "name": record.experiment,
        "scale": record.scale,
        "accuracy": percent(record.test_accuracy),
        "dataset": record.config.dataset,
        "classes": record.classes,
        "shape": record.config.facts.shape,
        "file": _download(page, model_file(page.course, run)),
        "mistakes": np.flatnonzero(~run.scored("test").correct).tolist(),
    }


def _dataset(page: Page, run: Run) -> dict[str, object]:
    folder = sheets_folder(page.course, run)
    return {
        "name": run.record.config.dataset,
        "title": run.record.config.facts.title,
        "best": run.record.experiment,
        "labels": run.scored("test").labels.tolist(),
        "sheets": page.url(folder) if folder.exists() else None,
        "imagesPerSheet": IMAGES_PER_SHEET,
        "versions": 1 + AUGMENTED_VERSIONS,
    }
