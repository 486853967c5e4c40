"""The ways of training faster that leave the mathematics alone, and which a device gets."""

from dataclasses import dataclass
from typing import Literal, get_args

import torch

from mlharbour.common.errors import named
from mlharbour.inspection.facts import ModelFacts

Precision = Literal["auto", "fp32", "bf16"]

WORTH_BF16 = 50_000_000  # FLOP an image. In a small model, converting costs what it saves.


@dataclass(frozen=True, kw_only=True)
class Speedups:
    """`make bench` measures what each one is worth."""

    channels_last: bool = False  # keep a pixel's channels side by side in memory
    fused: bool = False  # the optimiser updates all the weights in one call
    bf16: bool = False  # convolutions and linear layers work in 16-bit numbers
    graph: bool = False  # a GPU replays the whole step without Python

    @property
    def layout(self) -> torch.memory_format:
        return torch.channels_last if self.channels_last else torch.contiguous_format


def parse_precision(text: str) -> Precision:
    precisions: dict[str, Precision] = {each: each for each in get_args(Precision)}
    return named("precision", text, precisions)


def choose_speedups(device: torch.device, precision: Precision, model: ModelFacts) -> Speedups:
    """Each is taken only if the device gains by it and a trial shows that the model allows it."""
    if device.type == "mps":  # none has been tried on an Apple GPU
        return Speedups(bf16=precision == "bf16")
    on_gpu = device.type == "cuda"
    if on_gpu:
        gains = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        gains = torch.cpu._is_avx512_bf16_supported() and model.flops_per_image >= WORTH_BF16
    return Speedups(
        channels_last=model.suits_channels_last,
        fused=True,
        bf16=gains and model.suits_bf16 if precision == "auto" else precision == "bf16",
        graph=on_gpu and model.recipe.optimizer.algorithm.fits_a_graph and model.suits_a_graph,
    )
