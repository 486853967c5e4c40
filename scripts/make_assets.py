"""`make assets`: write the parts of the site that need torch, a dataset or npm."""

import json
import runpy
import sys

import playground_assets
import torch
from font_assets import copy_fonts
from torchvision import transforms
from torchvision.transforms.functional import to_pil_image

from mlharbour.common.errors import HarbourError
from mlharbour.common.files import write_folder
from mlharbour.course import Course
from mlharbour.data.batches import Batches
from mlharbour.data.download import is_present
from mlharbour.data.images import read_image
from mlharbour.data.loading import load_splits
from mlharbour.data.location import data_folder
from mlharbour.data.sources import PHOTO_SOURCES
from mlharbour.data.splits import Splits
from mlharbour.results.plots import png_bytes
from mlharbour.results.run import Run
from mlharbour.site import playground
from mlharbour.site.photos import photo_path
from mlharbour.site.pictures import (
    MISTAKES,
    PHOTO,
    class_strip,
    mistakes_folder,
    photo_answer_file,
)
from mlharbour.site.render import render_page
from mlharbour.workflow.weights import load_model

IMAGES_PER_CLASS = 5
MISTAKES_SHOWN = 8


def draw_classes(course: Course, dataset: str) -> None:
    """The first few training images of each class, side by side."""
    if not (splits := _splits(dataset)):
        return
    for label in range(len(splits.classes)):
        images = splits.train.images[splits.train.labels == label][:IMAGES_PER_CLASS]
        path = class_strip(course, dataset, label)
        path.parent.mkdir(parents=True, exist_ok=True)
        to_pil_image(torch.cat(list(images), dim=2)).save(path)


def classify_photo(course: Course, name: str) -> None:
    """Run the very function that the tutorial shows, with the published weights."""
    if not (run := _published_run(course, name)):
        return
    model, facts = load_model(run), run.record.config.facts
    normalise = transforms.Compose(
        [transforms.ToTensor(), transforms.Normalize(facts.mean, facts.std)]
    )
    classify = runpy.run_path(str(course.root / "examples" / "classify_photo.py"))["classify"]
    answer = classify(model, str(course.docs / PHOTO), run.record.classes, normalise)
    path = photo_answer_file(course, run)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(answer, encoding="utf-8")


def draw_mistakes(course: Course, name: str) -> None:
    """The test images that the published weights get wrong with the most confidence."""
    run = _published_run(course, name)
    if not run or mistakes_folder(course, run).exists():
        return
    recipe = run.record.config
    if not (splits := _splits(recipe.dataset)):
        return
    wrong = torch.from_numpy(~run.predictions["test"].correct).nonzero()[:, 0]
    images = splits.test.select(wrong)
    batches = Batches(images, recipe, torch.device("cpu"), torch.contiguous_format)
    model = load_model(run)
    with torch.inference_mode():
        logits = torch.cat([model(batch) for batch, _ in batches.in_order()])
    probabilities, answers = logits.double().softmax(dim=1).max(dim=1)
    files, mistakes = {}, []
    for place in probabilities.argsort(descending=True)[:MISTAKES_SHOWN].tolist():
        number = int(wrong[place])
        files[f"{number}.png"] = png_bytes(to_pil_image(images.images[place]))
        mistakes.append(
            {
                "image": number,
                "label": int(images.labels[place]),
                "answer": int(answers[place]),
                "probability": float(probabilities[place]),
            }
        )
    write_folder(mistakes_folder(course, run), files | {MISTAKES: json.dumps(mistakes).encode()})


def copy_photos(course: Course, lesson: str) -> None:
    """Small copies of the photos of TrashNet that a page names."""
    if not (is_present("trashnet") and (course.docs / lesson).exists()):
        return
    folder = data_folder() / PHOTO_SOURCES["trashnet"].folder
    for name in render_page(course, course.docs / lesson, is_shown=False).photos:
        (path := photo_path(course, name)).parent.mkdir(parents=True, exist_ok=True)
        for original in folder.glob(f"*/{name}.jpg"):
            read_image(original).convert("RGB").resize((256, 192)).save(path, quality=85)


def fill_playground(course: Course) -> None:
    if not playground_assets.copy_runtime(course):
        return
    runs = playground.offered_runs(course)
    for run in runs:
        playground_assets.export_model(course, run)
    for dataset, run in playground.by_dataset(runs).items():
        if not playground.sheets_folder(course, run).exists() and (splits := _splits(dataset)):
            playground_assets.draw_sheets(course, run, splits.test)


def _published_run(course: Course, name: str) -> Run | None:
    experiment = course.experiment(name)
    runs = course.published.fresh_runs(experiment, course.shown_scale(experiment))
    return runs[0] if runs else None  # the page itself reports a missing or stale record


def _splits(dataset: str) -> Splits | None:
    try:
        return load_splits(dataset) if is_present(dataset) else None
    except HarbourError as error:  # the site and the demo need no dataset, so carry on
        print(f"The site will lack some pictures. {error}")
        return None


def main() -> None:
    course = Course.find()
    copy_fonts(course)
    draw_classes(course, "cifar10")
    classify_photo(course, "model-e")
    for name in ("baseline", "cifar-resnet26", "mnist-cnn", "fashion-resnet14"):
        draw_mistakes(course, name)
    copy_photos(course, "transfer-learning.md")
    fill_playground(course)


if __name__ == "__main__":
    try:
        main()
    except HarbourError as error:
        sys.exit(f"Error: {error}")
