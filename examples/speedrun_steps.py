"""A speedrun in plain PyTorch. Its page shows the cells."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from mlharbour.data.augment import crop
from mlharbour.training.muon import Muon
from torch import Tensor, nn

from deeper_steps import InMemory
from helpers import device
from textbook_loop import History, evaluate


# %% config
@dataclass(frozen=True)
class Speedrun:
    epochs: int
    batch_size: int
    lr: float  # this and momentum are Muon's
    momentum: float
    bias_lr: float
    head_lr: float
    weight_decay: float
    label_smoothing: float
    crop_padding: int


# %% batches
def speedrun_batches(
    data: InMemory, config: Speedrun, epoch: int
) -> Iterator[tuple[Tensor, Tensor]]:
    order = torch.randperm(len(data.train[1]), device=device)
    for chosen in order.split(config.batch_size):
        padding = config.crop_padding
        top, left = torch.randint(2 * padding + 1, (2, len(chosen)), device=device)
        images = crop(data.train[0][chosen], padding, top, left, border="reflect")
        # Even images are mirrored in odd epochs, and odd images in even ones.
        mirrored = (chosen + epoch) % 2 == 1
        images = torch.where(mirrored[:, None, None, None], images.flip(3), images)
        yield data.normalised(images), data.train[1][chosen]


# %% speedrun
def speedrun(model: nn.Module, data: InMemory, config: Speedrun) -> History:
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    filters, head, biases = ([w for w in trained if w.ndim == n] for n in (4, 2, 1))
    optimizers = [
        Muon(filters, config.lr, config.momentum),
        torch.optim.SGD(
            [
                {"params": biases, "lr": config.bias_lr},
                {"params": head, "lr": config.head_lr},
            ],
            momentum=0.85,
            nesterov=True,
            weight_decay=config.weight_decay,
        ),
    ]
    count = len(data.train[1])
    steps = config.epochs * math.ceil(count / config.batch_size)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda step: 1 - step / steps)
        for each in optimizers
    ]
    history: History = []
    for epoch in range(1, config.epochs + 1):
        model.train()
        totals = torch.zeros(2, device=device)  # the loss, and the right answers
        for images, labels in speedrun_batches(data, config, epoch):
            logits = model(images)
            model.zero_grad()
            nn.functional.cross_entropy(
                logits, labels, label_smoothing=config.label_smoothing
            ).backward()
            for optimizer, schedule in zip(optimizers, schedules, strict=True):
                optimizer.step()
                schedule.step()
            plain_loss = nn.functional.cross_entropy(logits.detach(), labels)
            totals[0] += plain_loss * len(labels)
            totals[1] += (logits.argmax(dim=1) == labels).sum()

        loss, accuracy = (totals / count).tolist()
        val_loss, val_accuracy = evaluate(model, data.in_order(*data.val), device)
        print(f"epoch {epoch}  train {accuracy:.2%}  val {val_accuracy:.2%}")
        history.append(
            {"loss": loss, "accuracy": accuracy}
            | {"val_loss": val_loss, "val_accuracy": val_accuracy}
        )
    return history
