"""Choose where to train."""

import re

import torch

from mlharbour.common.errors import unknown
from mlharbour.config.checked import require


def choose_device(name: str = "auto") -> torch.device:
    gpus, has_mps = torch.cuda.device_count(), torch.backends.mps.is_available()
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if has_mps else "cpu"
    if not re.fullmatch(r"cpu|mps|cuda(:(0|[1-9][0-9]?))?", name):
        raise unknown("device", name, ["auto", "cpu", "cuda", "mps"])
    device = torch.device(name)
    instead = "Leave --device out to use the best device there is."
    if device.type == "mps":
        require(has_mps, f"--device mps was asked for, but PyTorch finds no Apple GPU. {instead}")
    if device.type == "cuda":
        asked = f"--device {name} was asked for, but PyTorch finds"
        require(torch.cuda.is_available(), f"{asked} no CUDA GPU. {instead}")
        require((device.index or 0) < gpus, f"{asked} only {gpus} CUDA GPU(s), counted from 0.")
        if device.index:
            torch.cuda.set_device(device)  # streams and graphs are made on the current one
        torch.backends.cudnn.allow_tf32 = False  # scores are in fp32, so use all of its bits
        torch.backends.cudnn.deterministic = True
    return device
