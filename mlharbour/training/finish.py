"""Score a trained model and write its record. Training scores the test set only here."""

import json
from dataclasses import asdict
from pathlib import Path

import safetensors.torch
from torch import nn

from mlharbour.config.job import Job
from mlharbour.config.recipe import NUMERICS_VERSION
from mlharbour.data.batches import Batches
from mlharbour.results import run as files
from mlharbour.results.metrics import Predictions
from mlharbour.results.plots import accuracy_plot, loss_plot
from mlharbour.results.record import FORMAT, Record
from mlharbour.results.run import Answers, Run, pack_predictions, write_run
from mlharbour.training.checkpoint import SoFar
from mlharbour.training.describe import (
    flops_per_image,
    optimizer_flops_per_step,
    structure_hash,
    summary_table,
)
from mlharbour.training.loop import evaluate
from mlharbour.training.trainer import Trainer
from mlharbour.training.views import as_scored


def record_run(job: Job, trainer: Trainer, so_far: SoFar, folder: Path) -> Run:
    recipe, splits = trainer.recipe, trainer.splits
    trainer.finish()
    model, has_looks = trainer.model, recipe.test_looks != "one"
    judge = as_scored(model, recipe)
    train, test = _answers(model, trainer.train), _answers(judge, trainer.test)
    scored: dict[Answers, Predictions] = {"test": test}
    if recipe.hold_out:
        scored["validation"] = _answers(judge, trainer.validation)
    if (answers := trainer.best.cross_fitted) is not None:
        scored["cross_fitted"] = Predictions(scored["validation"].labels, answers)
    class_count = len(splits.classes)
    record = Record(
        experiment=job.experiment.name,
        scale=job.scale,
        seed=job.seed,
        quick=job.quick,
        overrides=dict(job.overrides),
        config=recipe,
        numerics_version=NUMERICS_VERSION,
        structure_hash=structure_hash(recipe),
        data_hash=splits.hash,
        classes=splits.classes,
        images={
            "train": len(splits.train),
            "validation": len(splits.validation),
            "test": len(splits.test),
        },
        parameters=sum(parameter.numel() for parameter in trainer.model.parameters()),
        history=so_far.history,
        train_accuracy=train.accuracy,
        val_accuracy=scored["validation"].accuracy if recipe.hold_out else None,
        test_accuracy=test.accuracy,
        plain_test_accuracy=_answers(model, trainer.test).accuracy if has_looks else None,
        train_macro_f1=train.macro_f1(class_count),
        test_macro_f1=test.macro_f1(class_count),
        confusion_matrix=test.confusion_matrix(class_count).tolist(),
        train_seconds=round(so_far.seconds, 2),
        train_flops=flops_per_image(recipe) * len(splits.train) * recipe.epochs,
        optimizer_flops=optimizer_flops_per_step(recipe) * len(trainer.train.sizes) * recipe.epochs,
        provenance=so_far.setups[-1],
        resumed_from=so_far.setups[:-1],
        files={},
    )
    log = "".join(f"{epoch.log_line(recipe.epochs)}\n" for epoch in record.history)
    title = f"{record.experiment}, {record.scale} scale" + (", quick" if job.quick else "")
    return write_run(
        folder,
        record,
        {
            files.LOG: log.encode(),
            files.SUMMARY: summary_table(recipe).encode(),
            files.MODEL: f"{trainer.model}\n".encode(),
            files.LOSS_PLOT: loss_plot(record.history, title),
            files.ACCURACY_PLOT: accuracy_plot(record.history, title),
            files.PREDICTIONS: pack_predictions(scored),
            files.WEIGHTS: _weights(trainer),
        },
    )


def _answers(model: nn.Module, batches: Batches) -> Predictions:
    return evaluate(model, batches.in_order()).predictions


def _weights(trainer: Trainer) -> bytes:
    """The tensors, and beside them everything else that a prediction needs."""
    facts = trainer.recipe.facts
    description = {
        "format": FORMAT,
        "model": asdict(trainer.recipe.model),
        "classes": trainer.splits.classes,
        "input_shape": facts.shape,
        "mean": facts.mean,
        "std": facts.std,
    }
    tensors = {name: value.cpu().contiguous() for name, value in trainer.model.state_dict().items()}
    # One entry, because safetensors writes several in a random order and equal runs would differ.
    return safetensors.torch.save(tensors, metadata={"mlharbour": json.dumps(description)})
