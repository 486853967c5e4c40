"""An experiment is a recipe with a name, and the sizes that it runs at."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Literal, get_args

from mlharbour.common.errors import HarbourError, named
from mlharbour.config.checked import Checked, require
from mlharbour.config.datasets import sample_shaped_like
from mlharbour.config.models import Layer, Model, PlainCNN
from mlharbour.config.recipe import Recipe

Scale = Literal["full", "laptop", "smoke"]

SMOKE_IMAGES = 200
SMOKE_EPOCHS = 2
THREE_SEEDS = (0, 1, 2)  # as many as a verdict needs


def parse_scale(text: str) -> Scale:
    scales: dict[str, Scale] = {scale: scale for scale in get_args(Scale)}
    return named("scale", text, scales)


def default_scale(*, on_a_gpu: bool) -> Scale:
    return "full" if on_a_gpu else "laptop"


def check_name(name: str) -> None:
    require(
        re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name) is not None,
        f"The name {name!r} must be lower-case letters and digits, joined by hyphens.",
    )


def parse_seeds(text: str) -> tuple[int, ...]:
    try:
        seeds = tuple(int(seed) for seed in text.split(","))
    except ValueError:
        raise HarbourError(f"--seeds must be whole numbers such as 0,1,2, not {text!r}.") from None
    check_seeds(seeds)
    return seeds


def check_seeds(seeds: Sequence[int]) -> None:
    require(
        isinstance(seeds, list | tuple) and all(type(seed) is int for seed in seeds),
        f"seeds must be a list of whole numbers, not {seeds!r}.",
    )
    require(
        len(set(seeds)) == len(seeds) > 0 and min(seeds) >= 0,
        f"seeds must be one or more different numbers, none negative, not {seeds}.",
    )


@dataclass(frozen=True, kw_only=True)
class Laptop(Checked):
    """What changes so that two CPU cores can train a model."""

    layers: tuple[Layer, ...]
    epochs: int


@dataclass(frozen=True, kw_only=True)
class Experiment(Recipe):
    """The recipe's fields describe the `full` scale. Make a variant with `dataclasses.replace`."""

    name: str
    laptop: Laptop | None = None  # None: the experiment has one size, on every machine
    quick_epochs: int = 20  # chosen so that the six runs of --quick --set take a few minutes
    quick_images: int = 5_000
    seeds: tuple[int, ...] = (0,)  # the seeds that are published, all of them
    publish_weights: tuple[Scale, ...] = ()  # the scales whose first seed keeps its weights
    on_request: bool = False  # trained only when named; until then, pages give its command
    smoke_model: Model | None = None  # stands in for a model that no smoke run could finish

    def check(self) -> None:
        super().check()
        check_name(self.name)
        check_seeds(self.seeds)
        require(self.quick_epochs >= 1, f"quick_epochs must be at least 1: {self.quick_epochs}.")
        self.recipe("laptop")  # building it checks it
        # A variant inherits its parent's `laptop`, which must not quietly undo its change.
        require(
            self.laptop is None
            or (
                isinstance(self.model, PlainCNN)
                and _is_narrower(self.laptop.layers, self.model.layers)
                and self.laptop.epochs <= self.epochs
            ),
            f"The laptop field of {self.name} must have the same layers as its model, none wider, "
            "and no more epochs. Change it to match, or set laptop=None.",
        )

    @property
    def published_scales(self) -> tuple[Scale, ...]:
        return ("full", "laptop") if self.laptop else ("full",)

    def scale_for(self, wanted: Scale) -> Scale:
        """The scale that is run and recorded when `wanted` is asked for."""
        return "full" if wanted == "laptop" and self.laptop is None else wanted

    def recipe(self, scale: Scale, *, quick: bool = False) -> Recipe:
        recipe = Recipe(**{field.name: getattr(self, field.name) for field in fields(Recipe)})
        if self.laptop and isinstance(self.model, PlainCNN) and scale != "full":
            narrow = replace(self.model, layers=self.laptop.layers)
            recipe = replace(_shortened(recipe, self.laptop.epochs), model=narrow)
        if scale == "smoke":
            sample = sample_shaped_like(self.dataset)
            return replace(
                _shortened(recipe, SMOKE_EPOCHS),
                dataset=sample,
                image_size=None,
                model=self.smoke_model or recipe.model,
                train_images=SMOKE_IMAGES,
                test_looks="one",
                hold_out=True,
            )
        if quick:
            images = min(self.quick_images, recipe.train_images or self.quick_images)
            return replace(
                _shortened(recipe, min(self.quick_epochs, recipe.epochs)),
                train_images=images,
                hold_out=True,
            )
        return recipe


def _shortened(recipe: Recipe, epochs: int) -> Recipe:
    """A warm-up keeps its share of the run."""
    warmup = recipe.warmup_epochs * epochs / recipe.epochs
    return replace(recipe, epochs=epochs, warmup_epochs=warmup)


def _is_narrower(small: tuple[Layer, ...], full: tuple[Layer, ...]) -> bool:
    return len(small) == len(full) and all(
        a <= b if isinstance(a, int) and isinstance(b, int) else a == b
        for a, b in zip(small, full, strict=True)
    )
