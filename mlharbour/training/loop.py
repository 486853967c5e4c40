"""The fast loop: the textbook's arithmetic, without waiting for the device at every step."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from mlharbour.data.batches import Batch
from mlharbour.errors import HarbourError
from mlharbour.results.metrics import Predictions

# Reading a loss makes a GPU stop and wait, so the loop looks only this often.
STEPS_BETWEEN_LOOKS = 50


class DivergedError(HarbourError):
    """The loss is no longer a number."""


@dataclass(frozen=True)
class Score:
    loss: float
    predictions: Predictions


def train_one_epoch(
    model: nn.Module,
    batches: Iterable[Batch],
    optimizer: torch.optim.Optimizer,
    on_progress: Callable[[int], None] = lambda step: None,
) -> Score:
    model.train()
    losses: list[Tensor] = []
    outputs: list[tuple[Tensor, Tensor]] = []
    for step, (images, labels) in enumerate(batches, start=1):
        logits = model(images)
        loss = cross_entropy(logits, labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

        losses.append(loss.detach())
        outputs.append((logits.detach(), labels))
        if step % STEPS_BETWEEN_LOOKS == 0:
            _require_finite(losses)
            on_progress(step)
    _require_finite(losses)
    return _score(outputs)


@torch.inference_mode()
def evaluate(model: nn.Module, batches: Iterable[Batch]) -> Score:
    model.eval()  # turns dropout off, and stops batch norm from learning from these images
    return _score([(model(images), labels) for images, labels in batches])


def _score(outputs: list[tuple[Tensor, Tensor]]) -> Score:
    """Scoring all the images together gives a short last batch its right weight."""
    logits, labels = (torch.cat(parts).cpu() for parts in zip(*outputs, strict=True))
    is_blend = labels.ndim == 2  # MixUp gives each class a share: the larger counts as the truth
    truth = labels.argmax(dim=1) if is_blend else labels
    return Score(
        loss=cross_entropy(logits.double(), labels.double() if is_blend else labels).item(),
        predictions=Predictions(truth.numpy(), logits.argmax(dim=1).numpy()),
    )


def _require_finite(losses: list[Tensor]) -> None:
    if torch.stack(losses[-STEPS_BETWEEN_LOOKS:]).isfinite().all():
        return
    step = next(step for step, loss in enumerate(losses, start=1) if not loss.isfinite())
    raise DivergedError(f"The loss became NaN or infinite at step {step}")
