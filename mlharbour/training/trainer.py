"""The training loop: the textbook's arithmetic, without waiting for the device at every step."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.optim import Optimizer

from mlharbour.common.errors import HarbourError
from mlharbour.data.batches import Batch, Batches
from mlharbour.inspection.building import seed_everything
from mlharbour.results.metrics import Predictions
from mlharbour.results.record import Epoch
from mlharbour.training.callbacks import Callback

Step = Callable[[Tensor, Tensor], Tensor]  # learns from images and labels, and gives the logits
Loss = Callable[[Tensor, Tensor], Tensor]  # takes logits and labels

STEPS_BETWEEN_CHECKS = 50


class DivergedError(HarbourError):
    """The loss is no longer a number."""


class Data(NamedTuple):
    train: Batches
    validation: Batches  # empty in a run that trains on every image
    test: Batches  # the trainer never looks at these


@dataclass(frozen=True)
class Score:
    losses: Tensor  # one for each image
    predictions: Predictions

    @property
    def loss(self) -> float:
        return self.losses.mean().item()


def eager_step(
    model: nn.Module,
    optimizers: Sequence[Optimizer],
    callbacks: Sequence[Callback] = (),
    *,
    bf16: bool = False,
    loss_of: Loss = cross_entropy,
) -> Step:
    def step(images: Tensor, labels: Tensor) -> Tensor:
        with torch.autocast(images.device.type, torch.bfloat16) if bf16 else nullcontext():
            logits: Tensor = model(images).float()  # weights and the loss stay in 32 bits
        loss = loss_of(logits, labels)
        for optimizer in optimizers:
            optimizer.zero_grad()
        loss.backward()
        for callback in callbacks:
            callback.after_backward()
        for optimizer in optimizers:
            optimizer.step()
        return logits.detach()

    return step


class Trainer:
    """Each epoch draws its random numbers from the seed and its own number alone.

    So a resumed run repeats an unbroken one with no random state to save, on any device.
    """

    def __init__(
        self,
        model: nn.Module,
        data: Data,
        optimizers: Sequence[Optimizer],
        callbacks: Sequence[Callback] = (),
        *,
        seed: int = 0,
        step: Step | None = None,
        balanced: bool = False,  # whether epochs are judged by their balanced accuracy
    ) -> None:
        self.model, self.data, self.optimizers, self.callbacks = model, data, optimizers, callbacks
        self.seed, self.step = seed, step or eager_step(model, optimizers, callbacks)
        self.balanced = balanced
        # Where frozen layers ran beforehand, `model` is only the rest and `data` is their output.
        self.whole_model = model
        self.flops_before = self.flops_skipped = 0  # for each image: once, and in every epoch
        self.seconds_before = 0.0

    def run_epoch(self, number: int, on_progress: Callable[[int], None] = lambda n: None) -> Epoch:
        train = train_one_epoch(self.step, self.start_epoch(number), on_progress)
        for callback in self.callbacks:
            callback.after_steps(train.losses)
        has_validation = len(self.data.validation.split) > 0
        # Without validation, one batch still shows whether the last step broke the model.
        score = evaluate(
            self.model,
            self.data.validation.in_order()
            if has_validation
            else [next(self.data.train.in_order())],
        )
        if not math.isfinite(score.loss):
            last_step = self.data.train.steps_in(number)
            raise DivergedError(f"The loss became NaN or infinite after step {last_step}")
        epoch = Epoch(
            epoch=number,
            train_loss=train.loss,
            train_accuracy=train.predictions.accuracy,
            val_loss=score.loss if has_validation else None,
            val_accuracy=score.predictions.accuracy if has_validation else None,
            val_balanced_accuracy=(
                score.predictions.balanced_accuracy if has_validation and self.balanced else None
            ),
        )
        for callback in self.callbacks:
            callback.after_epoch(epoch, score.predictions)
        return epoch

    def start_epoch(self, number: int) -> Iterator[Batch]:
        """Switch dropout on and seed it for this epoch, and give the epoch's batches."""
        dropout_seed, order_seed, augmentation_seed = seeds_for(self.seed, number)
        self.model.train()
        seed_everything(dropout_seed)
        order = self.data.train.order(order_seed)
        for callback in self.callbacks:
            order = callback.choose_images(number, order)
        batches = self.data.train.for_training(order, augmentation_seed, number)
        for step, batch in enumerate(batches, start=self.data.train.steps_after(number - 1)):
            for callback in self.callbacks:
                callback.before_step(step)
            yield batch

    def finish(self) -> None:
        for callback in self.callbacks:
            callback.after_training()


def seeds_for(seed: int, epoch: int) -> list[int]:
    return [int(n) for n in np.random.SeedSequence([seed, epoch]).generate_state(3)]


def train_one_epoch(
    step: Step, batches: Iterable[Batch], on_progress: Callable[[int], None] = lambda number: None
) -> Score:
    logits: list[Tensor] = []
    labels: list[Tensor] = []
    for number, (images, truth) in enumerate(batches, start=1):
        logits.append(step(images, truth))
        labels.append(truth)
        if number % STEPS_BETWEEN_CHECKS == 0:
            on_progress(number)
            # Reading a number makes Python wait for a GPU, so there we look only at the end.
            if images.is_cpu and not logits[-1].isfinite().all():
                break
    if not torch.cat(logits).isfinite().all():
        first = next(n for n, batch in enumerate(logits, start=1) if not batch.isfinite().all())
        raise DivergedError(f"The loss became NaN or infinite at step {first}")
    return _score(logits, labels)


@torch.no_grad()
def evaluate(model: nn.Module, batches: Iterable[Batch]) -> Score:
    model.eval()  # turns dropout off, and stops batch norm from learning from these images
    logits, labels = zip(*((model(images), truth) for images, truth in batches), strict=True)
    # A model that calls squeeze() loses the batch's axis when it is given one image.
    return _score([torch.atleast_2d(each) for each in logits], list(labels))


def _score(logits_by_batch: list[Tensor], labels_by_batch: list[Tensor]) -> Score:
    """Scoring all the images together gives a short last batch its right weight."""
    logits, labels = torch.cat(logits_by_batch).cpu(), torch.cat(labels_by_batch).cpu()
    is_blend = labels.ndim == 2  # MixUp gives each class a share: the larger counts as the truth
    truth = labels.argmax(dim=1) if is_blend else labels
    return Score(
        losses=cross_entropy(
            logits.double(), labels.double() if is_blend else labels, reduction="none"
        ),
        predictions=Predictions(truth.numpy(), logits.argmax(dim=1).numpy()),
    )
