"""Try each fast path on a model, so that the trainer takes it only where it changes nothing."""

import pickle
import random
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor, nn

from mlharbour.inspection.building import in_mode
from mlharbour.inspection.watching import Call, FixedDropout, Watching

# Calls that do the same work on every batch, all of it on the device. Any other, such as the
# __bool__ of an `if` on a tensor, keeps a model out of the CUDA graph.
_SAME_WORK_EACH_TIME = {
    *("conv2d", "linear", "batch_norm", "layer_norm", "group_norm", "dropout", "dropout2d"),
    *("max_pool2d", "avg_pool2d", "adaptive_avg_pool2d", "mean", "sum", "pad"),
    *("relu", "leaky_relu", "gelu", "silu", "sigmoid", "tanh", "hardtanh", "hardswish"),
    *("add", "radd", "iadd", "sub", "mul", "rmul", "div", "truediv", "cat"),
    *("flatten", "view", "reshape", "permute", "transpose", "contiguous", "expand_as"),
    *("shape", "size", "dim", "ndim", "dtype"),
}


class _CouldCrashError(Exception):
    pass


def suits_channels_last(fast: nn.Module, plain: nn.Module, images: Tensor) -> bool:
    """Takes two equal models. `x.view(n, -1)` raises in that layout, for one."""

    def refuse_a_crash(call: Call) -> None:
        # On a CPU, torch 2.14.1 segfaults in this one's backward pass, which nothing can catch.
        if call.name in ("conv1d", "conv2d", "convolution", "conv_transpose2d"):
            weight = call.argument(1, "weight")
            if max(weight.shape[2:]) == 1 and call.stride > 1 and weight.shape[1] < 16:
                raise _CouldCrashError

    try:
        fast.to(memory_format=torch.channels_last)
        with Watching(before=refuse_a_crash):
            output = _step(fast, images.clone(memory_format=torch.channels_last))
        with torch.no_grad():
            answers = in_mode(fast, training=False)(images.clone(memory_format=torch.channels_last))
        with torch.no_grad():
            with FixedDropout():
                in_mode(plain, training=True)(
                    images.clone()
                )  # so that its running averages move alike
            expected = in_mode(plain, training=False)(images.clone())
    except Exception:  # whatever the reason, the plain layout will do
        return False
    error = (answers - expected).abs().max()
    return bool(output.isfinite().all() and error <= 1e-3 * expected.abs().max())


def suits_bf16(model: nn.Module, images: Tensor) -> bool:
    try:
        _step(model, images.clone(), bf16=True)
    except RuntimeError:  # it mixes the two kinds of number
        return False
    return True


def suits_a_graph(model: nn.Module, images: Tensor) -> bool:
    """A graph replays the device's work alone, so whatever Python decides would be frozen."""

    def pythons_state() -> object:
        plain = (bool, int, float, str)
        values = [v for layer in model.modules() for v in vars(layer).values() if type(v) in plain]
        return values, random.getstate(), pickle.dumps(np.random.get_state())

    names: set[str] = set()
    model.train()
    before = pythons_state()
    with torch.no_grad(), Watching(before=lambda call: names.add(call.name.strip("_"))):
        model(images)
    return names <= _SAME_WORK_EACH_TIME and pythons_state() == before


def _step(model: nn.Module, images: Tensor, *, bf16: bool = False) -> Tensor:
    with torch.autocast("cpu", torch.bfloat16) if bf16 else nullcontext(), FixedDropout():
        output: Tensor = in_mode(model, training=True)(images)
    output.float().square().sum().backward()
    return output
