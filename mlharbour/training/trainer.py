"""A model, its optimiser and its data, trained one epoch at a time."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch

from mlharbour.config import Recipe
from mlharbour.data.batches import Batch, Batches
from mlharbour.data.splits import Splits
from mlharbour.results.record import Epoch, best_epoch
from mlharbour.training.build import build_model, build_optimizer
from mlharbour.training.device import memory_layout
from mlharbour.training.loop import DivergedError, evaluate, train_one_epoch
from mlharbour.training.precision import InBfloat16, Precision
from mlharbour.training.schedule import scheduled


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
        precision: Precision = "fp32",
    ) -> None:
        self.recipe, self.splits, self.seed, self.device = recipe, splits, seed, device
        torch.manual_seed(self._seeds(epoch=0)[0])
        self.model = build_model(recipe)  # on the CPU, so every device starts from these weights
        self.layout = memory_layout(self.model, device)
        self.model.to(device, memory_format=self.layout)  # type: ignore[call-overload]
        self.training_model = InBfloat16(self.model) if precision == "bf16" else self.model
        self.best: dict[str, torch.Tensor] = {}  # the weights to end with, if not the last ones
        self.optimizer = build_optimizer(recipe.optimizer, self.model)
        self.train, self.validation, self.test = (
            Batches(split, recipe, device, self.layout)
            for split in (splits.train, splits.validation, splits.test)
        )

    def start_epoch(self, epoch: int) -> Iterator[Batch]:
        """Seed dropout for this epoch, and give its batches."""
        dropout_seed, order_seed, augmentation_seed = self._seeds(epoch)
        torch.manual_seed(dropout_seed)
        batches = self.train.shuffled(order_seed, augmentation_seed)
        return scheduled(batches, self.optimizer, self.recipe, epoch, len(self.train.sizes))

    def run_epoch(
        self, epoch: int, on_progress: Callable[[int], None] = lambda step: None
    ) -> Epoch:
        try:
            train = train_one_epoch(
                self.training_model, self.start_epoch(epoch), self.optimizer, on_progress
            )
            validation = evaluate(self.model, self.validation.in_order())
            if not math.isfinite(validation.loss):
                last_step = len(self.train.sizes)
                raise DivergedError(f"The loss became NaN or infinite after step {last_step}")
        except DivergedError as error:
            raise DivergedError(
                f"{error} of epoch {epoch}, so the run stopped and nothing was recorded. "
                f"The usual cause is too high a learning rate: lr is {self.recipe.optimizer.lr:g}."
            ) from None
        return Epoch(
            epoch=epoch,
            train_loss=train.loss,
            train_accuracy=train.predictions.accuracy,
            val_loss=validation.loss,
            val_accuracy=validation.predictions.accuracy,
        )

    def remember_if_best(self, history: Sequence[Epoch]) -> None:
        if self.recipe.keep == "best" and best_epoch(history) == history[-1]:
            self.best = copy.deepcopy(self.model.state_dict())  # or training would overwrite it

    def finish(self) -> None:
        """Leave in the model the weights that the recipe keeps."""
        if self.recipe.keep == "best":
            self.model.load_state_dict(self.best)

    def _seeds(self, epoch: int) -> list[int]:
        return [int(n) for n in np.random.SeedSequence([self.seed, epoch]).generate_state(3)]
