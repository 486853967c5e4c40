"""Two kinds of residual block (He et al., 2015), and a tiny network of each."""

import math

from torch import Tensor, nn


# %% identity block
class IdentityBlock(nn.Module):
    """Its output has its input's shape, so the shortcut is the input itself."""

    def __init__(self, channels: int, middle: int) -> None:
        super().__init__()
        self.main_path = nn.Sequential(
            nn.Conv2d(channels, middle, kernel_size=1),
            nn.BatchNorm2d(middle),
            nn.ReLU(),
            nn.Conv2d(middle, channels, kernel_size=3, padding=1),
            nn.BatchNorm2d(channels),
        )
        self.relu = nn.ReLU()

    def forward(self, x: Tensor) -> Tensor:
        out: Tensor = self.relu(self.main_path(x) + x)
        return out


# %% resize block
class ResizeBlock(nn.Module):
    """It halves each side and adds channels, so the shortcut must too."""

    def __init__(self, channels: int, middle: int, out: int) -> None:
        super().__init__()
        self.main_path = nn.Sequential(
            nn.Conv2d(channels, middle, kernel_size=3, stride=2, padding=1),
            nn.BatchNorm2d(middle),
            nn.ReLU(),
            nn.Conv2d(middle, out, kernel_size=1),
            nn.BatchNorm2d(out),
        )
        self.shortcut = nn.Sequential(
            nn.Conv2d(channels, out, kernel_size=1, stride=2),
            nn.BatchNorm2d(out),
        )
        self.relu = nn.ReLU()

    def forward(self, x: Tensor) -> Tensor:
        out: Tensor = self.relu(self.main_path(x) + self.shortcut(x))
        return out


# %% networks
def two_blocks(
    shortcut: str = "identity",
    input_shape: tuple[int, int, int] = (1, 28, 28),
    class_count: int = 10,
) -> nn.Sequential:
    channels, height, width = input_shape
    blocks: list[nn.Module]
    if shortcut == "identity":
        blocks = [IdentityBlock(channels, 4), IdentityBlock(channels, 4)]
        features = channels * height * width
    else:
        blocks = [ResizeBlock(channels, 4, 8), ResizeBlock(8, 16, 32)]
        features = 32 * math.ceil(height / 4) * math.ceil(width / 4)
    return nn.Sequential(*blocks, nn.Flatten(), nn.Linear(features, class_count))
