"""Six 5x5 convolutions and three linear layers, for handwritten digits."""

from torch import nn


# %% model
def convolution(channels: int, out: int, padding: int = 2) -> list[nn.Module]:
    return [
        # Batch norm subtracts the mean, which would cancel a bias.
        nn.Conv2d(channels, out, kernel_size=5, padding=padding, bias=False),
        nn.BatchNorm2d(out),
        nn.ReLU(),
    ]


def mnist_cnn(
    dropout: float = 0.1,
    input_shape: tuple[int, int, int] = (1, 28, 28),
    class_count: int = 10,
) -> nn.Sequential:
    channels, height, width = input_shape
    # Each pool halves a side. The last convolution trims a pixel from each edge.
    height, width = (height // 2 - 2) // 2, (width // 2 - 2) // 2
    return nn.Sequential(
        *convolution(channels, 16),
        *convolution(16, 16),
        *convolution(16, 16),
        nn.MaxPool2d(2),
        *convolution(16, 32),
        *convolution(32, 32),
        *convolution(32, 32, padding=1),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(32 * height * width, 64),
        nn.ReLU(),
        nn.Dropout(dropout),
        nn.Linear(64, 32),
        nn.ReLU(),
        nn.Dropout(dropout),
        nn.Linear(32, class_count),
    )
