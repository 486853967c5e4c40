"""Facts about a recipe's model. Each works on a model of its own, so no run is disturbed."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import torch
import torchsummary
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from mlharbour.config import Recipe
from mlharbour.training.build import build_model
from mlharbour.training.optimizers import build_optimizers
from mlharbour.training.speedups import Speedups


def summary_table(recipe: Recipe) -> str:
    with _scratch_model(recipe) as model, redirect_stdout(io.StringIO()) as printed:
        torchsummary.summary(model, recipe.facts.shape, device="cpu")
    return printed.getvalue()


def flops_per_image(recipe: Recipe) -> int:
    """The arithmetic of one image's forward and backward pass."""
    with _scratch_model(recipe) as model, FlopCounterMode(display=False) as counter:
        model(torch.zeros(1, *recipe.facts.shape)).sum().backward()
    return int(counter.get_total_flops())


def optimizer_flops_per_step(recipe: Recipe) -> int:
    """The counter sees only products of matrices, of which SGD and Adam have none."""
    with _scratch_model(recipe) as model:
        optimizers = build_optimizers(recipe, model, Speedups())
        model(torch.zeros(1, *recipe.facts.shape)).sum().backward()
        with FlopCounterMode(display=False) as counter:
            for optimizer in optimizers:
                optimizer.step()
    return int(counter.get_total_flops())


def structure_hash(recipe: Recipe) -> str:
    """Changes with the normalisation and layers that an image meets, but not with a rename."""
    layers = [f"Normalize {recipe.facts.mean} {recipe.facts.std}"]

    def note(layer: nn.Module, _inputs: object, output: Tensor) -> None:
        shapes = [list(parameter.shape) for parameter in layer.parameters()]
        settings = [
            getattr(layer, name, None) for name in ("kernel_size", "stride", "padding", "p")
        ]
        layers.append(f"{type(layer).__name__} {shapes} {settings} {list(output.shape)}")

    with _scratch_model(recipe) as model, torch.no_grad():
        for layer in model.modules():
            if not any(True for _ in layer.children()):
                layer.register_forward_hook(note)
        model(torch.zeros(1, *recipe.facts.shape))
    return hashlib.sha256("\n".join(layers).encode()).hexdigest()


@contextmanager
def _scratch_model(recipe: Recipe) -> Iterator[nn.Module]:
    with torch.random.fork_rng(devices=[]):
        yield build_model(recipe).eval()
