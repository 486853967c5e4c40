"""What the programs of One change at a time, and of the lab, start from."""

# %% imports
import os

import torch
from torch import Tensor, nn
from torchvision import datasets

device = "cuda" if torch.cuda.is_available() else "cpu"
DATA = os.environ.get("MLHARBOUR_DATA", "data")  # the folder to download into


# %% data
def read(train: bool) -> tuple[Tensor, Tensor]:
    """All the images, normalised, in one tensor. They take 600 MB."""
    cifar = datasets.CIFAR10(DATA, train=train, download=True)
    images = torch.tensor(cifar.data, device=device).permute(0, 3, 1, 2) / 255
    images -= images.new_tensor([0.4914, 0.4822, 0.4465])[:, None, None]
    images /= images.new_tensor([0.247, 0.243, 0.261])[:, None, None]
    return images, torch.tensor(cifar.targets, device=device)


images, labels = read(train=True)
held_out = len(labels) // 10  # CIFAR-10 comes shuffled, so any tenth will do
val_images, train_images = images[:held_out], images[held_out:]
val_labels, train_labels = labels[:held_out], labels[held_out:]


@torch.no_grad()
def logits_of(model: nn.Module, images: Tensor) -> Tensor:
    model.eval()
    return torch.cat([model(batch) for batch in images.split(100)])


def accuracy(logits: Tensor, labels: Tensor) -> float:
    return (logits.argmax(dim=1) == labels).float().mean().item()
