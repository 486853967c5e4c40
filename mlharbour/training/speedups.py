"""The ways of training faster that leave the mathematics alone, and which a device gets."""

from dataclasses import dataclass
from typing import Literal, get_args

import torch
from torch import nn

from mlharbour.errors import named

Precision = Literal["auto", "fp32", "bf16"]

WORTH_BF16 = 50_000_000  # FLOP an image. In a small model, converting costs what it saves.


@dataclass(frozen=True, kw_only=True)
class Speedups:
    """`make bench` measures what each one is worth."""

    channels_last: bool = False  # keep a pixel's channels side by side in memory
    fused: bool = False  # the optimiser updates all the weights in one call
    bf16: bool = False  # convolutions and linear layers work in 16-bit numbers
    graph: bool = False  # a GPU replays the whole step without Python


def parse_precision(text: str) -> Precision:
    precisions: dict[str, Precision] = {each: each for each in get_args(Precision)}
    return named("precision", text, precisions)


def choose_speedups(
    device: torch.device, precision: Precision, flops_per_image: int = 0
) -> Speedups:
    if device.type == "mps":  # none has been tried on an Apple GPU
        return Speedups(bf16=precision == "bf16")
    on_gpu = device.type == "cuda"
    if on_gpu:
        gains = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        gains = torch.cpu._is_avx512_bf16_supported() and flops_per_image >= WORTH_BF16
    return Speedups(
        channels_last=True,
        fused=True,
        bf16=gains if precision == "auto" else precision == "bf16",
        graph=on_gpu,
    )


def memory_layout(
    model: nn.Module, device: torch.device, speedups: Speedups
) -> torch.memory_format:
    """On a CPU, torch 2.14.1 crashes in the backward pass of a strided 1x1 convolution with few
    input channels when its input is channels_last. A model that has one keeps the plain layout.
    """
    can_crash = device.type == "cpu" and any(
        isinstance(layer, nn.Conv2d)
        and layer.kernel_size == (1, 1)
        and max(layer.stride) > 1
        and layer.in_channels < 16
        for layer in model.modules()
    )
    if speedups.channels_last and not can_crash:
        return torch.channels_last
    return torch.contiguous_format
