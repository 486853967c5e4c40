"""Count a model's arithmetic."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode, conv_flop_count

Shape = list[int]


def flop_counter() -> FlopCounterMode:
    """PyTorch's own forgets the groups in a backward pass, so a depthwise layer counts far over."""
    mended = {torch.ops.aten.convolution_backward: _convolution_backward}
    return FlopCounterMode(display=False, custom_mapping=mended)


def _convolution_backward(
    output: Shape, images: Shape, weights: Shape, *settings: Any, **_: Any
) -> int:
    """The gradients of the input and of the weights each cost as much as the forward pass."""
    is_transposed: bool = settings[4]
    wanted: Sequence[bool] = settings[7]
    return conv_flop_count(images, weights, output, is_transposed) * sum(wanted[:2])
