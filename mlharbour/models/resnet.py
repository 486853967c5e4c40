"""A residual network (He et al., 2015) that can be made deeper or wider."""

from torch import Tensor, nn


# %% block
class Block(nn.Module):
    def __init__(self, channels: int, dropout: float, shortcut: bool) -> None:
        super().__init__()
        self.main_path = nn.Sequential(
            nn.Conv2d(channels, channels, kernel_size=3, padding=1, bias=False),
            nn.BatchNorm2d(channels),
            nn.ReLU(),
            *([nn.Dropout(dropout)] if dropout else []),
            nn.Conv2d(channels, channels, kernel_size=3, padding=1, bias=False),
            nn.BatchNorm2d(channels),
        )
        self.shortcut = shortcut
        self.relu = nn.ReLU()

    def forward(self, x: Tensor) -> Tensor:
        change = self.main_path(x)
        out: Tensor = self.relu(change + x if self.shortcut else change)
        return out

    def extra_repr(self) -> str:  # what print(model) says of this block
        return f"shortcut={self.shortcut}"


# %% network
def resnet(
    blocks: int = 2,
    widen: int = 1,
    dropout: float = 0.0,
    shortcuts: bool = True,
    input_shape: tuple[int, int, int] = (3, 32, 32),
    class_count: int = 10,
) -> nn.Sequential:
    """Three stages of blocks, at 16, 32 and 64 channels times `widen`."""
    channels = 16
    model = nn.Sequential(
        nn.Conv2d(input_shape[0], channels, kernel_size=3, padding=1, bias=False),
        nn.BatchNorm2d(channels),
        nn.ReLU(),
    )
    for stage, width in enumerate([16 * widen, 32 * widen, 64 * widen]):
        if stage > 0:
            model.append(nn.MaxPool2d(2))
        # A block keeps its width, so the width changes between stages.
        if width != channels:
            model.append(nn.Conv2d(channels, width, kernel_size=1, bias=False))
            channels = width
        for _ in range(blocks):
            model.append(Block(channels, dropout, shortcuts))

    model.append(nn.AdaptiveAvgPool2d(1))  # one number a channel: its mean
    model.append(nn.Flatten())
    model.append(nn.Linear(channels, class_count))
    return model
