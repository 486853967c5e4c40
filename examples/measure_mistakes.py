"""Make each mistake on our own runs. `make experiments` records what this gives."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean

import torch
from mlharbour.config import Recipe
from mlharbour.data.batches import Batches
from mlharbour.data.loading import splits_of
from mlharbour.results.measurements import Figures
from mlharbour.results.record import validated
from mlharbour.results.run import Run
from mlharbour.training.build import build_trainer
from mlharbour.workflow.weights import load_model
from torch import Tensor
from torchvision import transforms

import mistakes

CPU = torch.device("cpu")
DRAWS = 5  # of a score that is random
PICKING_SEEDS, PICKING_EPOCHS = 10, 20


def measure(runs: Mapping[str, Run]) -> Figures:
    torch.manual_seed(0)
    return {
        **counters("sgd", runs["model-a-sgd"]),
        **counters("b", runs["model-b"]),
        **scoring(runs["model-c"]),
        **picking(runs["first-cnn"].record.config),
    }


def counters(name: str, run: Run) -> Figures:
    images = run.record.images["validation"]
    right = [
        round(validated(epoch.val_accuracy) * images)
        for epoch in run.record.history
    ]
    return {
        f"{name} log, never reset": mistakes.log_accuracy(
            right, images, reset=False
        ),
        f"{name} log": mistakes.log_accuracy(right, images, reset=True),
    }


def scoring(run: Run) -> Figures:
    recipe, model = run.record.config, load_model(run)
    test = splits_of(recipe).test
    loader = list(Batches(test, recipe, CPU, torch.contiguous_format).in_order())
    logits, labels = mistakes.answers(model, loader)
    last = len(labels) % recipe.batch_size or recipe.batch_size
    pieces = zip(logits.split(last), labels.split(last), strict=True)
    return {
        "accuracy": [mistakes.accuracy(logits, labels)],
        "f1": [mistakes.macro_f1(logits, labels)],
        "images in the last batch": [last],
        "f1 of the last batch": [mistakes.macro_f1(logits[-last:], labels[-last:])],
        "f1 of any such batch": _ends(
            [mistakes.macro_f1(*each) for each in pieces]
        ),
        "changed with no padding": [
            mistakes.share_changed(transforms.RandomCrop(32), test.images)
        ],
        "changed with padding": [
            mistakes.share_changed(transforms.RandomCrop(32, 4), test.images)
        ],
        "accuracy on flipped images": [
            mistakes.accuracy(
                *mistakes.answers(model, mistakes.randomly_flipped(loader))
            )
            for _ in range(DRAWS)
        ],
        "first logits": logits[0].tolist(),
        "first probabilities": logits[0].softmax(dim=0).tolist(),
        "accuracy with dropout on": [
            mistakes.accuracy(*mistakes.answers(model.train(), loader))
            for _ in range(DRAWS)
        ],
    }


def picking(recipe: Recipe) -> Figures:
    """No record has a test score for each epoch, so train some and peek."""
    recipe = replace(recipe, epochs=PICKING_EPOCHS)
    splits = splits_of(recipe)
    figures: dict[str, list[float]] = defaultdict(list)
    for seed in range(PICKING_SEEDS):
        trainer, validation, rows = build_trainer(recipe, splits, seed, CPU), [], []
        for epoch in range(1, recipe.epochs + 1):
            validation.append(validated(trainer.run_epoch(epoch).val_accuracy))
            logits, labels = mistakes.answers(
                trainer.model, trainer.data.test.in_order()
            )
            rows.append(logits.argmax(dim=1) == labels)
        correct = torch.stack(rows).double()  # epochs x test images
        test = correct.mean(dim=1).tolist()
        figures["picked on test"].append(mistakes.reported(test, test))
        figures["picked on validation"].append(mistakes.reported(test, validation))
        picked, fresh = _on_halves(correct)
        figures["on the half that picked"].append(picked)
        figures["on the other half"].append(fresh)
    return figures | {"epochs to pick from": [recipe.epochs]}


def _on_halves(correct: Tensor) -> tuple[float, float]:
    """Pick an epoch on a random half of the images, and score it on both halves."""
    picked, fresh = [], []
    for _ in range(100):
        halves = torch.randperm(correct.shape[1]).chunk(2)
        one, other = (correct[:, half].mean(dim=1).tolist() for half in halves)
        for picker, rest in ((one, other), (other, one)):
            picked.append(mistakes.reported(picker, picker))
            fresh.append(mistakes.reported(rest, picker))
    return fmean(picked), fmean(fresh)


def _ends(values: list[float]) -> list[float]:
    return [min(values), max(values)]
