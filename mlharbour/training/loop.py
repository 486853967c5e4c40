"""The fast loop: the textbook's arithmetic, without waiting for the device at every step."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from mlharbour.data.batches import Batch
from mlharbour.errors import HarbourError
from mlharbour.results.metrics import Predictions
from mlharbour.training.step import Step

STEPS_BETWEEN_LOOKS = 50


class DivergedError(HarbourError):
    """The loss is no longer a number."""


@dataclass(frozen=True)
class Score:
    loss: float
    predictions: Predictions


def train_one_epoch(
    step: Step, batches: Iterable[Batch], on_progress: Callable[[int], None] = lambda number: None
) -> Score:
    logits: list[Tensor] = []
    labels: list[Tensor] = []
    for number, (images, truth) in enumerate(batches, start=1):
        logits.append(step(images, truth))
        labels.append(truth)
        if number % STEPS_BETWEEN_LOOKS == 0:
            on_progress(number)
            # Reading a number makes Python wait for a GPU, so there we look only at the end.
            if images.is_cpu and not logits[-1].isfinite().all():
                break
    _require_finite(logits)
    return _score(logits, labels)


@torch.inference_mode()
def evaluate(model: nn.Module, batches: Iterable[Batch]) -> Score:
    model.eval()  # turns dropout off, and stops batch norm from learning from these images
    logits, labels = zip(*((model(images), truth) for images, truth in batches), strict=True)
    return _score(list(logits), list(labels))


def _score(logits_by_batch: list[Tensor], labels_by_batch: list[Tensor]) -> Score:
    """Scoring all the images together gives a short last batch its right weight."""
    logits, labels = torch.cat(logits_by_batch).cpu(), torch.cat(labels_by_batch).cpu()
    is_blend = labels.ndim == 2  # MixUp gives each class a share: the larger counts as the truth
    truth = labels.argmax(dim=1) if is_blend else labels
    return Score(
        loss=cross_entropy(logits.double(), labels.double() if is_blend else labels).item(),
        predictions=Predictions(truth.numpy(), logits.argmax(dim=1).numpy()),
    )


def _require_finite(logits: list[Tensor]) -> None:
    if not torch.cat(logits).isfinite().all():
        step = next(n for n, batch in enumerate(logits, start=1) if not batch.isfinite().all())
        raise DivergedError(f"The loss became NaN or infinite at step {step}")
