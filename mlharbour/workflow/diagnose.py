"""What `mlharbour diagnose` does: examine an experiment's recipe, or a finished run."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import nn

from mlharbour.config import Recipe, own_model
from mlharbour.config.experiment import default_scale, parse_scale
from mlharbour.config.job import Job
from mlharbour.course import Course
from mlharbour.data.batches import Batches
from mlharbour.data.loading import splits_of
from mlharbour.diagnosis.examine import examine
from mlharbour.diagnosis.report import Diagnosis
from mlharbour.inspection.building import scratch_model
from mlharbour.results.run import WEIGHTS, read_run
from mlharbour.training.build import build_trainer
from mlharbour.training.device import choose_device
from mlharbour.training.optimizers import build_optimizers
from mlharbour.training.speedups import Speedups
from mlharbour.workflow.own_data import data_and_settings
from mlharbour.workflow.weights import load_model, recipe_with_code


def diagnose_experiment(
    course: Course,
    name: str,
    *,
    overrides: Mapping[str, str],
    model: object = None,
    data: Path | None = None,
    image_size: int | None = None,
    scale: str | None = None,
    seed: int | None = None,
    device: str = "auto",
) -> Diagnosis:
    experiment, where = course.experiment(name), choose_device(device)
    own_data, settings = data_and_settings(experiment, data, image_size, overrides)
    job = Job(
        experiment=experiment,
        scale=parse_scale(scale or default_scale(on_a_gpu=where.type == "cuda")),
        seed=experiment.seeds[0] if seed is None else seed,
        overrides=settings,
        own_data=own_data,
        model=None if model is None else own_model(model),
    )
    return _diagnose(job.recipe, job.seed, where)


def diagnose_run(folder: Path, *, model: object = None, device: str = "auto") -> Diagnosis:
    """Its trained weights are looked into, and its first steps are taken again."""
    run = read_run(folder)
    recipe = recipe_with_code(run, model)
    trained = load_model(run, model) if WEIGHTS in run.record.files else None
    return _diagnose(recipe, run.record.seed, choose_device(device), trained)


def _diagnose(
    recipe: Recipe, seed: int, device: torch.device, trained: nn.Module | None = None
) -> Diagnosis:
    splits, plain = splits_of(recipe), Speedups()
    with scratch_model(recipe) as model:
        can_learn = any(each.requires_grad for each in model.parameters())
    if can_learn:  # or there could be no optimiser, and the checks will say why
        model = build_trainer(recipe, splits, seed, device, plain).whole_model
    train, validation = (
        Batches(split, recipe, device, plain.layout) for split in (splits.train, splits.validation)
    )
    return examine(
        model,
        train.shuffled(order_seed=seed, augmentation_seed=seed, epoch=recipe.epochs),
        validation.in_order() if len(splits.validation) > 1 else None,
        build_optimizers(recipe, model, plain) if can_learn else [],
        trained=None if trained is None else trained.to(device),
        classes=splits.classes,
    )
