"""From a recipe's plain data to a PyTorch model."""

import copy
import inspect
import random
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from types import CellType, FunctionType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules.module import register_module_parameter_registration_hook

from mlharbour.config import Recipe
from mlharbour.config.checked import require
from mlharbour.config.own import takes_any_keyword, told_of_the_data
from mlharbour.inspection.blame import blaming_model, naming_layers
from mlharbour.inspection.watching import tensors_in

MOST_PARAMETERS = 500_000_000
MOST_WEIGHT_TENSORS = 5_000


def build_model(recipe: Recipe) -> nn.Module:
    """On the CPU, with initial weights from PyTorch's own generator."""
    builder = recipe.model.builder
    with blaming_model(recipe.model, "cannot be built"):
        if isinstance(builder, nn.Module):
            model = copied(builder).cpu()
        else:
            with _limited_size() as made:
                model = _called(builder, recipe)
            if isinstance(model, nn.Module) and _borrows_weights(model, made, recipe):
                model = copied(model).cpu()
    require(
        isinstance(model, nn.Module),
        f"{recipe.model.title} gives a {type(model).__name__}, and not an nn.Module.",
    )
    if any(map(nn.parameter.is_lazy, chain(model.parameters(), model.buffers()))):
        with blaming_model(recipe.model), naming_layers(model), torch.no_grad():
            in_mode(model, training=False)(
                example_images(recipe)
            )  # a lazy layer learns its size from its input
    return in_mode(model, training=True)


def example_images(recipe: Recipe, count: int = 2) -> Tensor:
    """Up to four. Noise alone would seldom leave a negative number after a max pool."""
    # RandomState, unlike PyTorch's generator, is promised to give the same numbers for ever.
    images = np.random.RandomState(0).randn(4, *recipe.facts.shape)
    images[1:] /= 10
    images[1] += np.linspace(-2, 2, recipe.facts.shape[-1])
    images[2] += 1.5
    images[3] -= 1.5
    return torch.from_numpy(images[:count]).float()


def seed_everything(seed: int) -> None:
    """A user's model may draw from any of the three."""
    torch.manual_seed(seed)
    random.seed(seed)
    np.random.seed(seed % 2**32)


@contextmanager
def scratch_model(recipe: Recipe, seed: int = 0) -> Iterator[nn.Module]:
    """A model to try things on, without disturbing any random numbers."""
    _ = recipe.model.builder  # before seeding, since a file may draw or seed as it loads
    with borrowed_randomness(seed):
        yield build_model(recipe)


@contextmanager
def borrowed_randomness(seed: int) -> Iterator[None]:
    """Seed every generator, and afterwards put each back as it was."""
    python, numpy = random.getstate(), np.random.get_state()
    gpus = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []
    try:
        with torch.random.fork_rng(devices=gpus):
            torch.default_generator.manual_seed(seed)
            random.seed(seed)
            np.random.seed(seed)
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


def in_mode(model: nn.Module, *, training: bool) -> nn.Module:
    """A user's own `train` method, as for freezing batch norm, often returns nothing."""
    model.train(training)
    return model


def copied(model: nn.Module) -> nn.Module:
    """So that the user's own is left as it is."""
    return copied_with(model, ())[0]


def copied_with[T](model: nn.Module, optimizers: T) -> tuple[nn.Module, T]:
    """The copied optimisers move the copy's weights. A stored activation is detached."""
    stored = tensors_in([list(vars(layer).values()) for layer in model.modules()])
    memo: dict[int, Any] = {id(each): each.detach().clone() for each in stored if not each.is_leaf}
    twins = copy.deepcopy((model, optimizers), memo)
    # deepcopy shares functions, so a lambda or a hook that uses `self` would reach the original.
    originals = {id(layer) for layer in model.modules()}
    for holder in _attributes_and_hooks(twins[0]):
        for name, each in holder.items():
            if isinstance(each, FunctionType):
                held = inspect.getclosurevars(each).nonlocals.values()
                if originals.intersection(map(id, held)):
                    holder[name] = _using_copies(each, memo)
    return twins


def _attributes_and_hooks(model: nn.Module) -> Iterator[dict[Any, Any]]:
    for layer in model.modules():
        yield vars(layer)
        yield from (each for each in vars(layer).values() if isinstance(each, dict))


def _using_copies(function: FunctionType, copies: dict[int, Any]) -> FunctionType:
    held = (cell.cell_contents for cell in function.__closure__ or ())
    cells = tuple(CellType(copies.get(id(each), each)) for each in held)
    twin = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, cells)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def _borrows_weights(model: nn.Module, made: set[int], recipe: Recipe) -> bool:
    """As `lambda: nn.Sequential(backbone, head)` does, from a model that the user still holds."""
    weights = {id(each) for each in model.parameters()}
    if weights <= made:
        return False
    with torch.random.fork_rng(devices=[]):
        second = _called(recipe.model.builder, recipe)
    return any(id(each) in weights for each in second.parameters())


def _called(builder: Any, recipe: Recipe) -> Any:
    shape, classes = recipe.facts.shape, recipe.facts.class_count
    given = told_of_the_data(builder, shape, classes)
    arguments = given | recipe.model.settings
    if takes_any_keyword(builder) and not {"class_count", "n_classes"} & given.keys():
        # torchvision and timm take these through **kwargs, where no signature shows them.
        hidden = {"num_classes": classes}
        if getattr(getattr(builder, "func", builder), "__module__", "").startswith("timm."):
            hidden["in_chans"] = shape[0]
        try:
            return builder(**hidden | arguments)
        except TypeError as error:
            if "num_classes" not in str(error):
                raise
    return builder(**arguments)


@contextmanager
def _limited_size() -> Iterator[set[int]]:
    """Stop a model that is far too large while it is being built, and before it fills memory.

    Gives the ids of the weights that were made meanwhile.
    """
    made: set[int] = set()
    sizes: list[int] = []

    def count(module: nn.Module, name: str, weight: nn.Parameter) -> None:
        made.add(id(weight))
        sizes.append(0 if nn.parameter.is_lazy(weight) else weight.numel())
        require(
            len(sizes) <= MOST_WEIGHT_TENSORS and sum(sizes) <= MOST_PARAMETERS,
            f"This model is too large: the limits are {MOST_PARAMETERS:,} parameters, "
            f"in {MOST_WEIGHT_TENSORS:,} tensors.",
        )

    with register_module_parameter_registration_hook(count):
        yield made
