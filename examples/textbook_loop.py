"""The training loop as a textbook writes it. It needs only torch."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

# %% loader
Loader = Iterable[tuple[Tensor, Tensor]]  # anything that yields (images, labels)


# %% train one epoch
def train_one_epoch(
    model: nn.Module, loader: Loader, optimizer: torch.optim.Optimizer, device: str
) -> tuple[float, float]:
    model.train()  # switch on the layers that act only in training
    total_loss, correct, seen = 0.0, 0, 0
    for images, labels in loader:
        images, labels = images.to(device), labels.to(device)

        logits = model(images)  # 1. a score for each class
        loss = nn.functional.cross_entropy(logits, labels)  # 2. how wrong?
        optimizer.zero_grad()  # forget the last batch's gradients
        loss.backward()  # 3. which way should each weight move?
        optimizer.step()  # 4. move them a little

        total_loss += loss.item() * len(labels)  # the last batch may be short
        correct += int((logits.argmax(dim=1) == labels).sum())
        seen += len(labels)
    return total_loss / seen, correct / seen


# %% evaluate
@torch.no_grad()  # nothing is learned here, so skip the work of gradients
def evaluate(model: nn.Module, loader: Loader, device: str) -> tuple[float, float]:
    model.eval()  # switch those layers off again
    total_loss, correct, seen = 0.0, 0, 0
    for images, labels in loader:
        images, labels = images.to(device), labels.to(device)
        logits = model(images)
        loss = nn.functional.cross_entropy(logits, labels)
        total_loss += loss.item() * len(labels)
        correct += int((logits.argmax(dim=1) == labels).sum())
        seen += len(labels)
    return total_loss / seen, correct / seen


# %% train
History = list[dict[str, float]]  # the scores after each epoch


def train(
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    train_loader: Loader,
    val_loader: Loader,
    device: str,
    epochs: int,
) -> History:
    history = []
    for epoch in range(1, epochs + 1):
        loss, accuracy = train_one_epoch(model, train_loader, optimizer, device)
        val_loss, val_accuracy = evaluate(model, val_loader, device)
        print(
            f"epoch {epoch}/{epochs}"
            f"  train loss {loss:.3f} acc {accuracy:.2%}"
            f"  val loss {val_loss:.3f} acc {val_accuracy:.2%}"
        )
        history.append(
            {"loss": loss, "accuracy": accuracy}
            | {"val_loss": val_loss, "val_accuracy": val_accuracy}
        )
    return history
