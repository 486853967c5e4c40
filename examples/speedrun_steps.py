"""A speedrun in plain PyTorch. Its page shows the cells."""

import math
from dataclasses import dataclass

import torch
from mlharbour.data.augment import crop, shrink
from mlharbour.training.muon import Muon
from mlharbour.training.skipping import without_easy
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
    small_epochs: int  # the first ones, whose images are shrunk
    small_side: int
    skip_easy: float  # the share of the images that an epoch leaves out
    skip_after: int  # the epochs that come before that


# %% batches
def prepared(
    data: InMemory, config: Speedrun, chosen: Tensor, epoch: int
) -> Tensor:
    padding = config.crop_padding
    top, left = torch.randint(2 * padding + 1, (2, len(chosen)), device=device)
    images = crop(data.train[0][chosen], padding, top, left, border="reflect")
    # Even images are mirrored in odd epochs, and odd images in even ones.
    mirrored = (chosen + epoch) % 2 == 1
    images = torch.where(mirrored[:, None, None, None], images.flip(3), images)
    images = data.normalised(images)
    return (
        shrink(images, config.small_side)
        if epoch <= config.small_epochs
        else images
    )


# %% speedrun
def speedrun(model: nn.Module, data: InMemory, config: Speedrun) -> History:
    cross_entropy = nn.functional.cross_entropy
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
    skipped = [
        int(config.skip_easy * count) if epoch > config.skip_after else 0
        for epoch in range(1, config.epochs + 1)
    ]
    steps = sum(math.ceil((count - each) / config.batch_size) for each in skipped)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda step: 1 - step / steps)
        for each in optimizers
    ]
    history: History = []
    losses, is_right = torch.zeros(2, count, device=device)  # for each image
    for epoch in range(1, config.epochs + 1):
        model.train()
        order = torch.randperm(count, device=device)
        order = without_easy(order, losses, skipped[epoch - 1])
        for chosen in order.split(config.batch_size):
            labels = data.train[1][chosen]
            logits = model(prepared(data, config, chosen, epoch))
            model.zero_grad()
            cross_entropy(
                logits, labels, label_smoothing=config.label_smoothing
            ).backward()
            for optimizer, schedule in zip(optimizers, schedules, strict=True):
                optimizer.step()
                schedule.step()
            losses[chosen] = cross_entropy(
                logits.detach(), labels, reduction="none"
            )
            is_right[chosen] = (logits.argmax(dim=1) == labels).float()

        loss, accuracy = losses[order].mean().item(), is_right[order].mean().item()
        val_loss, val_accuracy = evaluate(model, data.in_order(*data.val), device)
        print(f"epoch {epoch}  train {accuracy:.2%}  val {val_accuracy:.2%}")
        history.append(
            {"loss": loss, "accuracy": accuracy}
            | {"val_loss": val_loss, "val_accuracy": val_accuracy}
        )
    return history
