"""The table of a model's layers."""

import io
from contextlib import ExitStack, redirect_stdout, suppress

import torch
import torchsummary
from torch import Tensor, nn

from mlharbour.inspection.building import in_mode
from mlharbour.inspection.watching import tensors_in


def summary_table(model: nn.Module, images: Tensor) -> str:
    """torchsummary's, unless it fails or miscounts, as it does on DenseNets and shared layers."""
    total = f"Total params: {sum(each.numel() for each in model.parameters()):,}\n"
    ours = (
        _plain_table(in_mode(model, training=False), images) + total
    )  # first: a failure leaves its hooks behind
    with suppress(Exception), redirect_stdout(io.StringIO()) as printed:
        torchsummary.summary(model, tuple(images.shape[1:]), device="cpu")
        if total in printed.getvalue():
            return printed.getvalue()
    return ours


def _plain_table(model: nn.Module, images: Tensor) -> str:
    rows = [("Layer (type)", "Output Shape", "Param #")]
    counted: set[int] = set()

    def note(layer: nn.Module, inputs: object, output: object) -> None:
        weights = [each for each in layer.parameters() if id(each) not in counted]
        counted.update(map(id, weights))
        if weights or not list(layer.children()):
            shape = next(([-1, *each.shape[1:]] for each in tensors_in(output)), "")
            size = sum(each.numel() for each in weights)
            rows.append((f"{type(layer).__name__}-{len(rows)}", str(shape), f"{size:,}"))

    with ExitStack() as hooks, torch.no_grad():
        for layer in model.modules():
            if not isinstance(layer, torch.jit.ScriptModule):  # which takes no hooks
                hooks.enter_context(layer.register_forward_hook(note))
        model(images.clone())
    heading, *lines = (f"{name:>20}  {shape:>25} {size:>15}\n" for name, shape, size in rows)
    rule = "=" * 64 + "\n"
    return "".join([heading, rule, *lines, rule])
