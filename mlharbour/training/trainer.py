"""A model, its optimisers and its data, trained one epoch at a time."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch

from mlharbour.config import Recipe
from mlharbour.data.batches import Batch, Batches
from mlharbour.data.splits import Splits
from mlharbour.models.speed_net import Whitening
from mlharbour.results.metrics import Predictions
from mlharbour.results.record import Epoch, best_epoch
from mlharbour.training.best_epoch import BestEpoch
from mlharbour.training.build import build_model
from mlharbour.training.loop import DivergedError, evaluate, train_one_epoch
from mlharbour.training.optimizers import build_optimizers
from mlharbour.training.schedule import scheduled
from mlharbour.training.speedups import Speedups, choose_speedups, memory_layout
from mlharbour.training.step import GraphedStep, eager_step
from mlharbour.training.views import as_scored

WHITENING_IMAGES = 2_000


class Trainer:
    """Each epoch draws its random numbers from the seed and its own number alone.

    So a resumed run repeats an unbroken one with no random state to save, on any device.
    """

    def __init__(
        self,
        recipe: Recipe,
        splits: Splits,
        seed: int,
        device: torch.device,
        speedups: Speedups | None = None,
    ) -> None:
        self.recipe, self.splits, self.seed, self.device = recipe, splits, seed, device
        self.speedups = speedups = speedups or choose_speedups(device, "fp32")
        torch.manual_seed(self._seeds(epoch=0)[0])
        self.model = build_model(recipe)  # on the CPU, so every device starts from these weights
        self.layout = memory_layout(self.model, device, speedups)
        self.model.to(device, memory_format=self.layout)  # type: ignore[call-overload]
        self.train, self.validation, self.test = (
            Batches(split, recipe, device, self.layout)
            for split in (splits.train, splits.validation, splits.test)
        )
        for layer in self.model.modules():
            if isinstance(layer, Whitening):
                layer.fit(self.train.sample(WHITENING_IMAGES))
        self.best = BestEpoch()
        self.optimizers = build_optimizers(recipe, self.model, speedups)
        self.step = eager_step(
            self.model, self.optimizers, bf16=speedups.bf16, label_smoothing=recipe.label_smoothing
        )
        if speedups.graph:
            self.step = GraphedStep(self.step)

    def start_epoch(self, epoch: int) -> Iterator[Batch]:
        """Switch dropout on and seed it for this epoch, and give the epoch's batches."""
        dropout_seed, order_seed, augmentation_seed = self._seeds(epoch)
        self.model.train()
        torch.manual_seed(dropout_seed)
        batches = self.train.shuffled(order_seed, augmentation_seed, epoch)
        return scheduled(batches, self.optimizers, self.recipe, epoch, len(self.train.sizes))

    def run_epoch(
        self, epoch: int, on_progress: Callable[[int], None] = lambda step: None
    ) -> Epoch:
        has_validation = self.recipe.hold_out
        try:
            train = train_one_epoch(self.step, self.start_epoch(epoch), on_progress)
            # Without validation, one batch still shows whether the last step broke the model.
            batches = (
                self.validation.in_order() if has_validation else [next(self.train.in_order())]
            )
            score = evaluate(self.model, batches)
            if not math.isfinite(score.loss):
                last_step = len(self.train.sizes)
                raise DivergedError(f"The loss became NaN or infinite after step {last_step}")
        except DivergedError as error:
            raise DivergedError(
                f"{error} of epoch {epoch}, so the run stopped and nothing was recorded. "
                f"The usual cause is too high a learning rate: lr is {self.recipe.optimizer.lr:g}."
            ) from None
        if self.recipe.keep == "best":
            self.best.cross_fit(score.predictions, lambda: self._as_scored(score.predictions))
        return Epoch(
            epoch=epoch,
            train_loss=train.loss,
            train_accuracy=train.predictions.accuracy,
            val_loss=score.loss if has_validation else None,
            val_accuracy=score.predictions.accuracy if has_validation else None,
        )

    def remember_if_best(self, history: Sequence[Epoch]) -> None:
        if self.recipe.keep == "best" and best_epoch(history) == history[-1]:
            self.best.keep(self.model)

    def finish(self) -> None:
        """Leave in the model the weights that the recipe keeps."""
        if self.recipe.keep == "best":
            self.model.load_state_dict(self.best.weights)

    def _as_scored(self, plain: Predictions) -> Predictions:
        judge = as_scored(self.model, self.recipe)
        return (
            plain
            if judge is self.model
            else evaluate(judge, self.validation.in_order()).predictions
        )

    def _seeds(self, epoch: int) -> list[int]:
        return [int(n) for n in np.random.SeedSequence([self.seed, epoch]).generate_state(3)]
