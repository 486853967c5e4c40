"""Training in 16-bit numbers. Weights, losses and every score stay in 32 bits."""

from typing import Literal

import torch
from torch import Tensor, nn

from mlharbour.errors import unknown

Precision = Literal["fp32", "bf16"]


def parse_precision(text: str) -> Precision:
    if text == "fp32":
        return "fp32"
    if text == "bf16":
        return "bf16"
    raise unknown("precision", text, ["fp32", "bf16"])


class InBfloat16(nn.Module):
    """Runs a model's convolutions and linear layers in bfloat16, on the same weights."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: Tensor) -> Tensor:
        with torch.autocast(images.device.type, torch.bfloat16):
            logits: Tensor = self.model(images)
        return logits.float()
