"""Score a trained model and write its record. Training scores the test set only here."""

import json
from pathlib import Path

import safetensors.torch
from torch import nn

from mlharbour.config.checked import to_dict
from mlharbour.config.job import Job
from mlharbour.config.recipe import NUMERICS_VERSION
from mlharbour.data.batches import Batches
from mlharbour.data.splits import Splits
from mlharbour.inspection.facts import ModelFacts
from mlharbour.inspection.probing import trained_answers
from mlharbour.results import run as files
from mlharbour.results.metrics import Predictions
from mlharbour.results.plots import accuracy_plot, loss_plot
from mlharbour.results.record import FORMAT, Record
from mlharbour.results.run import Answers, Run, pack_predictions, write_run
from mlharbour.training.callbacks import KeepBest
from mlharbour.training.optimizers import flops_per_step
from mlharbour.training.trainer import Trainer, evaluate
from mlharbour.training.tta import as_scored
from mlharbour.workflow.checkpoint import RunState


class Recorder:
    """Made before training, so that all that could fail in describing the model fails then."""

    def __init__(self, job: Job, facts: ModelFacts, splits: Splits) -> None:
        self.job, self.facts, self.splits = job, facts, splits
        self.summary, self.steps = facts.summary, facts.steps
        # Counted again at the end, since early stopping may leave fewer epochs.
        facts.train_flops(job.recipe, len(splits.train), job.recipe.epochs)
        self.optimizer_flops_per_step = flops_per_step(job.recipe)

    def write(self, trainer: Trainer, state: RunState, folder: Path) -> Run:
        trainer.finish()
        scored = self._scored(trainer)
        record = self._record(trainer, state, scored)
        log = "".join(f"{epoch.log_line(record.config.epochs)}\n" for epoch in record.history)
        title = f"{record.experiment}, {record.scale} scale" + (", quick" if record.quick else "")
        return write_run(
            folder,
            record,
            {
                files.LOG: log.encode(),
                files.SUMMARY: self.summary.encode(),
                files.MODEL: f"{trainer.whole_model}\n".encode(),
                files.LOSS_PLOT: loss_plot(record.history, title),
                files.ACCURACY_PLOT: accuracy_plot(record.history, title),
                files.PREDICTIONS: pack_predictions(scored),
                files.WEIGHTS: self._weights(trainer.whole_model),
            },
        )

    def _scored(self, trainer: Trainer) -> dict[Answers, Predictions]:
        judge = as_scored(trainer.model, self.job.recipe)
        scored: dict[Answers, Predictions] = {"test": _answers(judge, trainer.data.test)}
        if self.job.recipe.hold_out:
            scored["validation"] = _answers(judge, trainer.data.validation)
        for callback in trainer.callbacks:
            if isinstance(callback, KeepBest) and callback.cross_fitted is not None:
                labels = scored["validation"].labels
                scored["cross_fitted"] = Predictions(labels, callback.cross_fitted.numpy())
        return scored

    def _record(
        self, trainer: Trainer, state: RunState, scored: dict[Answers, Predictions]
    ) -> Record:
        job, recipe, splits, model = self.job, self.job.recipe, self.splits, trainer.model
        train, test = _answers(model, trainer.data.train), scored["test"]
        class_count, epochs = len(splits.classes), len(state.history)
        has_tta = recipe.test_looks != "one"
        flops = self.facts.train_flops(recipe, len(splits.train), epochs, trainer.flops_skipped)
        steps = trainer.data.train.steps_after(epochs)
        return Record(
            experiment=job.experiment.name,
            scale=job.scale,
            seed=job.seed,
            quick=job.quick,
            overrides=job.changes,
            config=recipe,
            numerics_version=NUMERICS_VERSION,
            probe=self.facts.probe,
            code_hash=self.facts.code_hash,
            trained_answers=trained_answers(trainer.whole_model, recipe),
            steps=self.steps,
            data_hash=splits.hash,
            classes=splits.classes,
            images={name: len(getattr(splits, name)) for name in ("train", "validation", "test")},
            parameters=self.facts.parameters,
            history=state.history,
            train_accuracy=train.accuracy,
            val_accuracy=scored["validation"].accuracy if recipe.hold_out else None,
            test_accuracy=test.accuracy,
            plain_test_accuracy=_answers(model, trainer.data.test).accuracy if has_tta else None,
            train_macro_f1=train.macro_f1(class_count),
            test_macro_f1=test.macro_f1(class_count),
            confusion_matrix=test.confusion_matrix(class_count).tolist(),
            train_seconds=round(state.seconds, 2),
            train_flops=flops + trainer.flops_before * len(splits.train),
            optimizer_flops=self.optimizer_flops_per_step * steps,
            provenance=state.setups[-1],
            resumed_from=state.setups[:-1],
            files={},
        )

    def _weights(self, model: nn.Module) -> bytes:
        """The tensors, and beside them everything else that a prediction needs."""
        recipe = self.job.recipe
        # Copies, because safetensors refuses the shared memory of a layer that is used twice.
        tensors = {
            name: each.cpu().contiguous().clone() for name, each in model.state_dict().items()
        }
        description = {
            "format": FORMAT,
            "model": to_dict(recipe.model),
            "classes": self.splits.classes,
            "input_shape": recipe.facts.shape,
            "fit": recipe.facts.fit,
            "mean": recipe.facts.mean,
            "std": recipe.facts.std,
            "order": list(tensors),
        }
        # One entry, or safetensors would shuffle them and equal runs would differ.
        return safetensors.torch.save(tensors, metadata={"mlharbour": json.dumps(description)})


def _answers(model: nn.Module, batches: Batches) -> Predictions:
    return evaluate(model, batches.in_order()).predictions
