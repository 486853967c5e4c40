"""Five convolutions, each with batch norm and dropout that can be switched off."""

from collections.abc import Sequence

import torch
from torch import nn

# %% model
ACTIVATIONS = {"relu": nn.ReLU, "sigmoid": nn.Sigmoid}


def five_conv(
    widths: Sequence[int] = (16, 32, 64, 64, 128),
    batch_norm: bool = True,
    dropout: float = 0.2,
    activation: str = "relu",
    init_scale: float = 1.0,
    input_shape: tuple[int, int, int] = (3, 32, 32),
    class_count: int = 10,
) -> nn.Sequential:
    """`init_scale` multiplies the weights that each convolution starts with."""
    channels, height, width = input_shape
    model = nn.Sequential()
    for number, out_channels in enumerate(widths, start=1):
        convolution = nn.Conv2d(channels, out_channels, kernel_size=3, padding=1)
        with torch.no_grad():
            convolution.weight *= init_scale
        model.append(convolution)
        if batch_norm:
            model.append(nn.BatchNorm2d(out_channels))
        model.append(ACTIVATIONS[activation]())
        if number in (1, 2, 4):  # pooling early makes every later layer cheaper
            model.append(nn.MaxPool2d(2))
            height, width = height // 2, width // 2
        if dropout:
            model.append(nn.Dropout(dropout))
        channels = out_channels

    model.append(nn.Flatten())
    model.append(nn.Linear(channels * height * width, class_count))
    return model
