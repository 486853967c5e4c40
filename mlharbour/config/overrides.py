"""`--set KEY=VALUE`: a recipe with some of its settings changed. The keys are the parts' fields."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from difflib import get_close_matches
from typing import Any

from mlharbour.common.errors import HarbourError, unknown
from mlharbour.config.augmentation import Augmentation
from mlharbour.config.checked import annotations, require
from mlharbour.config.models import Model
from mlharbour.config.optimizers import OPTIMIZERS, NonFilters, Optimizer
from mlharbour.config.own import OwnModel
from mlharbour.config.recipe import Recipe
from mlharbour.config.values import items, parse_value

# The class that holds each section of a recipe, and its fields that are not keys.
_SECTIONS: dict[str, tuple[type, set[str]]] = {
    "": (Recipe, {"dataset", "model", "non_filters", "own_data", "hold_out", "normalise"}),
    "optimizer": (Optimizer, {"name"}),
    "non_filters": (NonFilters, {"momentum", "weight_decay"}),
    "augmentation": (Augmentation, set()),
}
RECIPE_KEYS = {
    field.name: section
    for section, (kind, hidden) in _SECTIONS.items()
    for field in fields(kind)
    if field.name not in hidden
}
KEYS = list(
    dict.fromkeys([*RECIPE_KEYS, *(key for each in Model.families() for key in each.field_keys())])
)
_OTHER_NAMES = {"learning_rate": "lr", "channels": "widths", "filters": "widths"}
_OTHER_NAMES |= {"early_stopping": "patience", "grad_clip": "clip_norm", "scheduler": "schedule"}

_AUGMENTATIONS = {
    "none": Augmentation(),
    "flip": Augmentation(flip=True),
    "crop": Augmentation(crop_padding=4),
    "crop,flip": Augmentation(crop_padding=4, flip=True),
}


def parse_overrides(settings: Iterable[str], option: str = "--set") -> dict[str, str]:
    overrides: dict[str, str] = {}
    for setting in settings:
        key, equals, value = (part.strip() for part in setting.partition("="))
        require(bool(equals), f"{option} takes KEY=VALUE, such as lr=0.01, not {setting!r}.")
        require(key not in overrides, f"{key} is set twice. Keep one.")
        overrides[key] = value
    return overrides


def apply_overrides(recipe: Recipe, overrides: Mapping[str, str]) -> Recipe:
    texts: dict[str, dict[str, str]] = defaultdict(dict)
    for key, text in overrides.items():
        section, name = place_of(key, recipe.model)
        require(name not in texts[section], f"{name} is set twice. Keep one.")
        texts[section][name] = text

    # A whole optimiser or augmentation comes first, so that `lr` or `flip` can adjust it.
    parts: dict[str, dict[str, Any]] = {"optimizer": {}, "augmentation": {}, "non_filters": {}}
    if (choice := texts[""].pop("optimizer", None)) is not None:
        parts["optimizer"] = _optimizer(choice.lower(), recipe.optimizer)
    if (names := texts[""].pop("augmentation", None)) is not None:
        parts["augmentation"] = vars(_augmentation(names))
    changes = _parsed(texts[""], Recipe)
    for section, values in parts.items():
        if values := values | _parsed(texts[section], _SECTIONS[section][0]):
            part = getattr(recipe, section)
            require(
                part is not None, f"{min(values)} is only for an experiment that has {section}."
            )
            changes[section] = replace(part, **values)
    if changes.get("patience"):
        changes.setdefault("keep", "best")
    if texts["model"]:
        changes["model"] = recipe.model.with_settings(texts["model"])
    return replace(recipe, **changes)


def place_of(key: str, model: Model, option: str = "--set") -> tuple[str, str]:
    """The section of a recipe that a key belongs to, and its name there."""
    owner, _, name = key.rpartition(".")
    is_the_recipes, is_the_models = name in RECIPE_KEYS, name in model.keys
    require(
        bool(owner) or not (is_the_recipes and is_the_models),
        f"Both the model and the recipe have a {name}. Write model.{name} or recipe.{name}.",
    )
    if is_the_recipes and owner in ("", "recipe"):
        return RECIPE_KEYS[name], name
    if isinstance(model, OwnModel) and model.takes_any_key and name.isidentifier():
        # Such a model might swallow a mistyped key without a word.
        is_a_typo = get_close_matches(name, [*RECIPE_KEYS, *_OTHER_NAMES], cutoff=0.85)
        is_a_typo += get_close_matches(name, model.keys, cutoff=0.8)
        is_the_models = is_the_models or owner == "model" or not is_a_typo
    if is_the_models and owner in ("", "model"):
        return "model", name
    if key in KEYS:
        has = ", ".join(model.keys) or "no settings"
        raise HarbourError(f"{key} cannot be set on {model.title}, which has {has}.")
    raise unknown(f"{option} key", key, [*RECIPE_KEYS, *model.keys], _OTHER_NAMES)


def _parsed(texts: Mapping[str, str], kind: type) -> dict[str, Any]:
    return {name: parse_value(name, text, annotations(kind)[name]) for name, text in texts.items()}


def _optimizer(name: str, before: Optimizer) -> dict[str, Any]:
    if name == "sgd-momentum":
        return _optimizer("sgd", before) | {"momentum": 0.9}
    if name not in OPTIMIZERS:
        raise unknown("optimizer", name, [*OPTIMIZERS, "sgd-momentum"])
    algorithm = OPTIMIZERS[name]
    values = {"name": name, "momentum": algorithm.momentum or 0.0}
    # AdamW's decay is on another scale than the others', so it is not carried to it or from it.
    if algorithm.weight_decay != before.algorithm.weight_decay:
        values["weight_decay"] = algorithm.weight_decay or 0.0
    return values


def _augmentation(text: str) -> Augmentation:
    name = ",".join(sorted(items(text.lower())))
    require(
        name in _AUGMENTATIONS,
        f"augmentation must be none, flip, crop or crop,flip, not {text!r}. "
        "The others have keys of their own, as in cutout=8.",
    )
    return _AUGMENTATIONS[name]
