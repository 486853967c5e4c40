"""Measure what a model starts from and computes, so that an edit that matters never goes unseen."""

import hashlib
import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from mlharbour.config import Pretrained, Recipe
from mlharbour.config.augmentation import NO_AUGMENTATION
from mlharbour.inspection.blame import blaming_model, naming_layers
from mlharbour.inspection.building import example_images, in_mode, scratch_model
from mlharbour.inspection.watching import FixedDropout
from mlharbour.results.probe import Digest, Probe

DIGEST_LENGTH = 4
BACKBONE_SIDE = 32
TOLERANCES = {torch.float64: 1e-7, torch.float32: 2e-3}


def probe(recipe: Recipe) -> Probe:
    with blaming_model(recipe.model):
        try:
            return _probe(
                _smaller(recipe), torch.float64
            )  # where rounding is far below any real change
        except Exception:  # it names float32 somewhere, or will fail again
            return _probe(recipe, torch.float32)


@torch.no_grad()
def trained_answers(model: nn.Module, recipe: Recipe) -> Digest:
    """What a finished model makes of fixed images. Other code gives other numbers."""
    with torch.random.fork_rng(devices=[]), FixedDropout():
        torch.default_generator.manual_seed(0)
        device = next(model.parameters()).device
        return _digest([in_mode(model, training=False)(example_images(recipe, 4).to(device))])


def init_from_data(model: nn.Module, images: Callable[[], Tensor]) -> list[nn.Module]:
    """Let each layer that has a method of this name set its weights from training images."""
    layers = [layer for layer in model.modules() if hasattr(layer, "init_from_data")]
    for layer in layers:
        layer.init_from_data(images())  # type: ignore[operator]
    return layers


def _smaller(recipe: Recipe) -> Recipe:
    """In 64 bits a backbone would take many seconds over photos of its own size."""
    if isinstance(recipe.model, Pretrained) and recipe.facts.is_folder:
        return replace(recipe, image_size=BACKBONE_SIDE, augmentation=NO_AUGMENTATION)
    return recipe


def _probe(recipe: Recipe, precision: torch.dtype) -> Probe:
    with scratch_model(recipe) as model:
        weights, images = list(model.parameters()), example_images(recipe, 4)
        shapes = repr([(tuple(each.shape), each.requires_grad) for each in weights])
        initial = [each.detach().clone() for each in (*weights, *model.buffers())]
        if isinstance(recipe.model, Pretrained):  # these are timm's, and are replaced
            initial = []
        # Only their size, because the signs of eigenvectors are each library's own choice.
        layers = init_from_data(model, images.clone)
        fitted = [weight.norm() for layer in layers for weight in layer.parameters()]

        # Weights of our own make the rest the same with any initialisation or random generator.
        model.to(precision)
        with torch.no_grad():
            for number, weight in enumerate(weights):
                noise = _pattern(weight.numel(), number).view(weight.shape)
                fan_in = weight[0].numel() if weight.ndim > 1 else 0
                weight.copy_(noise * math.sqrt(2 / fan_in) if fan_in else 0.25 + noise / 2)
        images = 4 * images.to(precision)  # large enough to meet a ceiling such as ReLU6's
        with naming_layers(model), FixedDropout():
            with torch.no_grad():
                answers = in_mode(model, training=False)(images.clone())
            output = in_mode(model, training=True)(images.clone())
        (output.flatten() * _pattern(output.numel())).sum().backward()
        return Probe(
            shapes=hashlib.sha256(shapes.encode()).hexdigest()[:16],
            start=_digest([*initial, *fitted]),
            answers=_digest([answers]),
            training=_digest([output, *model.buffers()]),
            gradients=_digest(each.grad for each in weights if each.grad is not None),
            normalisation=recipe.facts.normalisation,
            tolerance=TOLERANCES[precision],
        )


def _digest(tensors: Iterable[Tensor]) -> Digest:
    """Random sums of the numbers. A small tensor counts for as much as a large one."""
    sums = torch.zeros(DIGEST_LENGTH, dtype=torch.float64)
    for number, tensor in enumerate(tensors):
        values = tensor.detach().cpu().double().flatten().nan_to_num(0, 0, 0)
        for place in range(DIGEST_LENGTH):
            pattern = _pattern(len(values), DIGEST_LENGTH * number + place)
            sums[place] += values @ pattern / math.sqrt(max(1, len(values)))
    return tuple(float(f"{each:.10g}") for each in sums.tolist())


def _pattern(length: int, number: int = 0) -> Tensor:
    """Fixed normal numbers, different for each `number`."""
    noise = _noise()
    start = number * 997 % 50_000
    if start + length <= len(noise):
        return noise[start : start + length]
    return noise.repeat(math.ceil((start + length) / len(noise)))[start : start + length]


@lru_cache(maxsize=1)
def _noise() -> Tensor:
    return torch.from_numpy(np.random.RandomState(1).randn(200_003))
