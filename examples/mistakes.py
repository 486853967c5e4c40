"""Wrong ways to measure a model, each beside the right one."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from textbook_loop import Loader


# %% counters
def log_accuracy(right: Sequence[int], images: int, reset: bool) -> list[float]:
    """`right` is how many of the images the model got right after each epoch."""
    log, correct, seen = [], 0, 0
    for right_this_epoch in right:
        if reset:  # the line that is easy to put above the loop
            correct, seen = 0, 0
        correct += right_this_epoch
        seen += images
        log.append(correct / seen)
    return log


# %% answers
@torch.no_grad()
def answers(model: nn.Module, loader: Loader) -> tuple[Tensor, Tensor]:
    """Every image's logits and label. It leaves the model's mode as it finds it."""
    device = next(model.parameters()).device
    batches = [
        (model(images.to(device)).cpu(), labels) for images, labels in loader
    ]
    logits, labels = zip(*batches, strict=True)
    return torch.cat(logits), torch.cat(labels)


def accuracy(logits: Tensor, labels: Tensor) -> float:
    return float((logits.argmax(dim=1) == labels).float().mean())


# %% f1
def macro_f1(logits: Tensor, labels: Tensor) -> float:
    said, scores = logits.argmax(dim=1), []
    for label in torch.cat([said, labels]).unique():
        both = ((said == label) & (labels == label)).sum()
        scores.append(2 * both / ((said == label).sum() + (labels == label).sum()))
    return float(torch.stack(scores).mean())


# %% changed
def share_changed(transform: nn.Module, images: Tensor) -> float:
    changed = [not torch.equal(transform(image), image) for image in images]
    return sum(changed) / len(changed)


# %% flipped
def randomly_flipped(loader: Loader) -> Loader:
    for images, labels in loader:
        heads = torch.rand(len(images), 1, 1, 1) < 0.5
        yield torch.where(heads, images.flip(3), images), labels


# %% picking
def reported(test: Sequence[float], picked_by: Sequence[float]) -> float:
    """The test score of whichever epoch was best by another list of scores."""
    return test[picked_by.index(max(picked_by))]
