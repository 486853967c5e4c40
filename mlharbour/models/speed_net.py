"""A network that learns in a few epochs, after Keller Jordan's cifar10-airbench."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


# %% whitening
class Whitening(nn.Conv2d):
    """Fixed 2x2 filters, worked out from the images and never trained."""

    def __init__(self, channels: int, bias: bool = False) -> None:
        super().__init__(channels, 8 * channels, kernel_size=2, bias=bias)
        self.weight.requires_grad_(False)
        if self.bias is not None:  # trained, if there is one
            nn.init.zeros_(self.bias)

    def init_from_data(self, images: Tensor) -> None:
        patches = nn.functional.unfold(images, 2).transpose(1, 2).flatten(0, 1)
        covariance = (patches.T @ patches / len(patches)).cpu()
        # The patterns that patches vary in independently, and by how much.
        variances, patterns = torch.linalg.eigh(covariance)
        filters = patterns.T / (variances[:, None] + 0.0005).sqrt()
        # The activation drops what is negative, so keep each with both signs.
        self.weight.copy_(torch.cat([filters, -filters]).view(self.weight.shape))


# %% parts
def convolution(
    channels: int, out: int, identity_start: bool, padding: int = 1
) -> nn.Conv2d:
    layer = nn.Conv2d(channels, out, kernel_size=3, padding=padding, bias=False)
    if identity_start:  # the first filters begin by passing their channel on
        nn.init.dirac_(layer.weight[:channels])
    return layer


def batch_norm(channels: int) -> nn.BatchNorm2d:
    layer = nn.BatchNorm2d(channels, momentum=0.4)  # averages that keep up
    layer.weight.requires_grad_(False)  # only the bias is trained
    return layer


class Residual(nn.Sequential):
    """A skip connection round some layers."""

    def forward(self, input: Tensor) -> Tensor:
        output = input
        for layer in self:
            output = layer(output)
        return input + output


class Head(nn.Linear):
    """Starts with weights of about 1, and divides by how many it adds up."""

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input) / self.in_features


# %% network
def speed_net(
    widths: Sequence[int] = (32, 64, 128),
    whiten: bool = True,
    identity_start: bool = True,
    activation: str = "gelu",
    skip_connections: bool = False,
    pad_before_pool: bool = True,
    whitening_bias: bool = False,
    input_shape: tuple[int, int, int] = (3, 32, 32),
    class_count: int = 10,
) -> nn.Sequential:
    channels, height, width = input_shape
    nonlinearity = {"gelu": nn.GELU, "relu": nn.ReLU}[activation]
    first = (
        Whitening(channels, whitening_bias)
        if whiten
        else nn.Conv2d(channels, 8 * channels, 2, bias=False).requires_grad_(False)
    )
    model = nn.Sequential(first, nonlinearity())
    channels, height, width = 8 * channels, height - 1, width - 1
    padding = 1 if pad_before_pool else 0
    for stage, out in enumerate(widths):
        model.append(convolution(channels, out, identity_start, padding))
        # Without padding, the pool must not drop an odd row and column as well.
        model.append(nn.MaxPool2d(2, ceil_mode=not pad_before_pool))
        model.extend([batch_norm(out), nonlinearity()])
        second = [convolution(out, out, identity_start), batch_norm(out)]
        second.append(nonlinearity())
        model.extend([Residual(*second)] if skip_connections and stage else second)
        channels = out
        height, width = (height - 1 + padding) // 2, (width - 1 + padding) // 2

    # One number a channel. With ceil_mode, a smaller image gives one too.
    model.append(nn.MaxPool2d((height, width), ceil_mode=True))
    model.append(nn.Flatten())
    model.append(Head(channels, class_count, bias=False))
    return model
