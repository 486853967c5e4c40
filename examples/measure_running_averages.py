"""Are batch norm's running averages to blame? `make experiments` records this.

After each epoch the same weights are scored twice: with the averages that
training left, and with averages worked out afresh for those very weights.
"""

import copy
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from statistics import fmean

import torch
from mlharbour.config import Optimizer, Recipe
from mlharbour.data.loading import splits_of
from mlharbour.results.measurements import Figures
from mlharbour.results.record import validated
from mlharbour.results.run import Run
from mlharbour.training.build import build_trainer
from mlharbour.training.trainer import evaluate
from torch.optim.swa_utils import update_bn

SEEDS = 10
BATCHES_TO_AVERAGE = 30


def measure(runs: Mapping[str, Run]) -> Figures:
    figures: dict[str, list[float]] = defaultdict(list)
    identity = runs["residual-identity"].record
    for seed in range(identity.seed, identity.seed + SEEDS):
        for averages, curve in both_ways(identity.config, seed).items():
            figures[f"identity, {averages}"].append(fmean(curve))
            figures[f"identity, {averages}, worst"].append(min(curve))
            figures[f"identity, {averages}, seed {seed}"] = curve

    for name in ("shallow-plain", "shallow-residual"):
        at_a_constant_rate = replace(
            runs[name].record.config,
            optimizer=Optimizer(name="adam", lr=0.001),
            schedule="constant",
            epochs=5,
        )
        for seed in range(SEEDS):
            for averages, curve in both_ways(at_a_constant_rate, seed).items():
                figures[f"{name}, {averages}"].append(curve[-1])
    return figures


def both_ways(recipe: Recipe, seed: int) -> dict[str, list[float]]:
    """Validation accuracy by epoch."""
    trainer = build_trainer(recipe, splits_of(recipe), seed, torch.device("cpu"))
    running, fresh = [], []
    for number in range(1, recipe.epochs + 1):
        running.append(validated(trainer.run_epoch(number).val_accuracy))
        model = copy.deepcopy(trainer.model)  # so that training goes on as it was
        batches = islice(trainer.data.train.shuffled(0, 0), BATCHES_TO_AVERAGE)
        update_bn(batches, model)
        score = evaluate(model, trainer.data.validation.in_order())
        fresh.append(score.predictions.accuracy)
    return {"running": running, "fresh": fresh}
