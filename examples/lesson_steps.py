"""The short steps that join up the baseline, batch norm and residual lessons."""

import torch
from mlharbour.models.plain_cnn import plain_cnn
from torch import Tensor, nn
from torchvision import datasets, transforms

from helpers import device, loaders, normalise
from textbook_loop import evaluate

model = plain_cnn([16, "M", 8, "M"], hidden=32).to(device)  # each page has its own

# %% cifar in 32s
train_loader, val_loader, test_loader = loaders(datasets.CIFAR10, normalise, 32)

# %% test
_, test_accuracy = evaluate(model, test_loader, device)
print(f"test accuracy {test_accuracy:.2%}")

# %% cifar in 256s
train_loader, val_loader, test_loader = loaders(datasets.CIFAR10, normalise, 256)


# %% batch norm by hand
def batch_norm(maps: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    """`maps` is images x channels x height x width."""
    over = (0, 2, 3)  # everything but the channel
    mean = maps.mean(over, keepdim=True)
    variance = maps.var(over, keepdim=True, correction=0)
    standard = (maps - mean) / (variance + 1e-5).sqrt()  # never divide by zero
    return standard * scale + shift


maps = 5 + 3 * torch.randn(8, 16, 4, 4)
by_hand = batch_norm(maps, scale=torch.ones(16, 1, 1), shift=torch.zeros(16, 1, 1))
assert torch.allclose(by_hand, nn.BatchNorm2d(16)(maps), atol=1e-4)

# %% mnist
to_tensor = transforms.ToTensor()  # 0..255 becomes 0..1, and nothing more
train_loader, val_loader, test_loader = loaders(datasets.MNIST, to_tensor, 128)

# %% fashion sample
fashion = transforms.Compose([to_tensor, transforms.Normalize(0.286, 0.353)])
train_loader, val_loader, test_loader = loaders(
    datasets.FashionMNIST, fashion, batch_size=64, use=6000
)
