"""What the models of format 1 records computed, since those records hold no probe of their own.

Each was one of our families as released in 0.2.0. format_1.json probes a miniature for every
branch of that code. While today's code gives the same on a record's miniature, the record stands.
"""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from mlharbour.config import Optimizer, Recipe
from mlharbour.config.checked import from_dict
from mlharbour.config.models import Model
from mlharbour.results.probe import Probe

FILE = Path(__file__).with_suffix(".json")

# Sizes become small. Whatever chooses a branch is kept.
_SHRUNK: dict[str, Callable[[Any], Any]] = {
    "layers": lambda layers: (4, "M", *["D"] * ("D" in layers), 6, 5, "M"),
    "widths": lambda widths: tuple(range(24, 24 + len(widths))),
    "hidden": lambda hidden: 8,
    "blocks": lambda blocks: 2,
    "widen": lambda widen: min(widen, 2),
    "dropout": lambda share: 0.25 if share else 0.0,
    "init_scale": lambda scale: 1.0 if scale == 1 else 2.0,
}


def miniature(model: Model) -> Recipe:
    changes = {key: _SHRUNK[key](each) for key, each in model.settings.items() if key in _SHRUNK}
    small, optimizer = replace(model, **changes), Optimizer(name="sgd", lr=1)
    return Recipe(dataset="sample-rgb", model=small, optimizer=optimizer, epochs=1)


def key_of(model: Model) -> str:
    """A field that was added since is at its default in such a record, and is left out."""
    released = next(each for each in _stored()["models"].values() if each["family"] == model.family)
    settings = miniature(model).model.settings
    return " ".join([model.family, *(str(settings[key]) for key in settings if key in released)])


def released_probe(recipe: Recipe) -> Probe:
    """Of the recipe's miniature, but with the normalisation that the recipe itself had."""
    probe = from_dict(Probe, _stored()["probes"][key_of(recipe.model)])
    normalisation = recipe.facts.normalisation
    if recipe.normalise and not recipe.own_data:
        normalisation = _stored()["normalisation"][recipe.dataset]
    return replace(probe, normalisation=tuple(normalisation))


def released_code_hash(model: Model) -> str:
    return str(_stored()["code"].get(model.family, ""))


@cache
def _stored() -> Any:
    return json.loads(FILE.read_bytes())
