"""A plain stack of convolutions with a small classifier on top."""

from collections.abc import Sequence

from torch import nn


def plain_cnn(
    layers: Sequence[int | str],
    hidden: int,
    dropout: float = 0.5,
    batch_norm: bool = False,
    input_shape: tuple[int, int, int] = (3, 32, 32),
    class_count: int = 10,
) -> nn.Sequential:
    """A number is a convolution of that width, M a max pool and D dropout."""
    channels, height, width = input_shape
    model = nn.Sequential()
    for layer in layers:
        if layer == "M":
            model.append(nn.MaxPool2d(2))
            height, width = height // 2, width // 2
        elif layer == "D":
            model.append(nn.Dropout(dropout))
        else:
            # A border of one pixel lets a 3x3 filter keep the height and width.
            model.append(nn.Conv2d(channels, int(layer), kernel_size=3, padding=1))
            channels = int(layer)
            if batch_norm:
                model.append(nn.BatchNorm2d(channels))
            model.append(nn.ReLU())

    model.append(nn.Flatten())
    model.append(nn.Linear(channels * height * width, hidden))
    model.append(nn.ReLU())
    model.append(nn.Linear(hidden, class_count))  # no softmax: the loss has one
    return model
