"""The loop that trains the shallow and deep networks of Residual blocks."""

from collections.abc import Iterator

import torch
from mlharbour.config.schedules import one_cycle
from torch import Tensor, nn
from torch.utils.data import DataLoader

from textbook_loop import History, Loader, train


# %% train with one cycle
def train_with_one_cycle(
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    train_loader: DataLoader[tuple[Tensor, Tensor]],
    val_loader: Loader,
    device: str,
    epochs: int,
) -> History:
    steps = epochs * len(train_loader)
    # LambdaLR multiplies the learning rate by whatever our function gives.
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: one_cycle(step, steps)
    )

    class Scheduled:
        def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
            for batch in train_loader:
                yield batch  # the loop takes its step,
                schedule.step()  # and then the rate moves on

    return train(model, optimizer, Scheduled(), val_loader, device, epochs)
