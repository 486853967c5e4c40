"""Put a trainer together from the parts that a recipe names."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import nn
from torch.optim import Optimizer

from mlharbour.config import Pretrained, Recipe
from mlharbour.config.schedules import SCHEDULES, with_warm_up
from mlharbour.data.batches import Batches
from mlharbour.data.splits import Splits
from mlharbour.inspection.building import build_model, seed_everything
from mlharbour.inspection.facts import ModelFacts
from mlharbour.inspection.probing import init_from_data
from mlharbour.results.metrics import Predictions
from mlharbour.training.callbacks import (
    Callback,
    ClipGradients,
    EarlyStopping,
    KeepBest,
    RateSchedule,
)
from mlharbour.training.graph import GraphedStep
from mlharbour.training.losses import build_loss
from mlharbour.training.optimizers import build_optimizers
from mlharbour.training.skipping import SkipEasy
from mlharbour.training.speedups import Speedups, choose_speedups
from mlharbour.training.trainer import Data, Trainer, eager_step, evaluate, seeds_for
from mlharbour.training.transfer import transfer_trainer
from mlharbour.training.tta import as_scored

IMAGES_TO_INIT_FROM = 2_000


def build_trainer(
    recipe: Recipe,
    splits: Splits,
    seed: int,
    device: torch.device,
    speedups: Speedups | None = None,
) -> Trainer:
    speedups = speedups or choose_speedups(device, "fp32", ModelFacts(recipe))
    _ = recipe.model.builder  # before seeding, since a file may draw or seed as it loads
    seed_everything(seeds_for(seed, epoch=0)[0])
    parts = (splits.train, splits.validation, splits.test)
    data = Data(*(Batches(split, recipe, device, speedups.layout) for split in parts))
    if isinstance(recipe.model, Pretrained):
        return transfer_trainer(recipe, data, device, speedups, partial(_assembled, seed=seed))
    model = build_model(recipe).to(device)  # made on the CPU, so every device starts alike
    if speedups.channels_last:
        model.to(memory_format=torch.channels_last)
    init_from_data(model, lambda: data.train.sample(IMAGES_TO_INIT_FROM))
    return _assembled(recipe, model, data, speedups, seed=seed)


def _assembled(
    recipe: Recipe, model: nn.Module, data: Data, speedups: Speedups, *, seed: int
) -> Trainer:
    optimizers = build_optimizers(recipe, model, speedups)
    callbacks = _callbacks(recipe, model, data, optimizers)
    loss = build_loss(recipe, data.train.split.labels)
    step = eager_step(model, optimizers, callbacks, bf16=speedups.bf16, loss_of=loss)
    step = GraphedStep(step) if speedups.graph else step
    return Trainer(
        model, data, optimizers, callbacks, seed=seed, step=step, balanced=recipe.balance
    )


def _callbacks(
    recipe: Recipe, model: nn.Module, data: Data, optimizers: Sequence[Optimizer]
) -> list[Callback]:
    callbacks: list[Callback] = []
    if recipe.schedule != "constant" or recipe.warmup_epochs:
        warm_up_steps = data.train.steps_after(recipe.warmup_epochs)
        schedule = with_warm_up(SCHEDULES[recipe.schedule], warm_up_steps)
        callbacks.append(RateSchedule(optimizers, schedule, data.train.steps_after(recipe.epochs)))
    if recipe.skip_easy:
        callbacks.append(SkipEasy(recipe, data.train.split.labels.cpu()))
    if recipe.clip_norm:
        callbacks.append(ClipGradients(model, recipe.clip_norm))
    if recipe.keep == "best":
        judge = as_scored(model, recipe)

        def rescore() -> Predictions:
            return evaluate(judge, data.validation.in_order()).predictions

        callbacks.append(KeepBest(model, None if judge is model else rescore))
    if recipe.patience:
        callbacks.append(EarlyStopping(recipe.patience, not_before=recipe.small_epochs))
    return callbacks
