"""`--set KEY=VALUE`: a recipe with some of its settings changed."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from mlharbour.config.checked import from_dict, require
from mlharbour.config.models import PlainCNN
from mlharbour.config.recipe import Augmentation, Recipe
from mlharbour.errors import HarbourError, unknown
from mlharbour.wording import count

_AUGMENTATIONS = {
    "none": Augmentation(),
    "flip": Augmentation(flip=True),
    "crop": Augmentation(crop_padding=4),
    "crop,flip": Augmentation(crop_padding=4, flip=True),
}
_OPTIMIZERS = {
    "sgd": {"name": "sgd", "momentum": 0.0},
    "sgd-momentum": {"name": "sgd", "momentum": 0.9},
    "adam": {"name": "adam", "momentum": 0.0},
    "muon": {"name": "muon", "momentum": 0.6},
}


def _boolean(text: str) -> bool:
    return {"true": True, "false": False}[text.lower()]


def _items(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _layers(text: str) -> list[int | str]:
    return [item if item in ("M", "D") else int(item) for item in _items(text.upper())]


def _widths(text: str) -> list[int]:
    return [int(item) for item in _items(text)]


def _augmentation(text: str) -> dict[str, Any]:
    return asdict(_AUGMENTATIONS[",".join(sorted(_items(text.lower())))])


def _optimizer(text: str) -> dict[str, Any]:
    return _OPTIMIZERS[text.lower()]


@dataclass(frozen=True)
class Key:
    place: str  # where the value goes in a recipe
    parse: Callable[[str], Any]
    expects: str


def _choice(place: str, *choices: str) -> Key:
    expects = f"{', '.join(choices[:-1])} or {choices[-1]}"
    return Key(place, lambda text: choices[choices.index(text.lower())], expects)


# Applied in this order, so `widths` follows `layers` and `flip` follows `augmentation`.
KEYS = {
    "epochs": Key("epochs", int, "a whole number"),
    "batch_size": Key("batch_size", int, "a whole number"),
    "train_images": Key("train_images", int, "a whole number"),
    "optimizer": Key("optimizer", _optimizer, "sgd, sgd-momentum, adam or muon"),
    "lr": Key("optimizer.lr", float, "a number such as 0.01"),
    "momentum": Key("optimizer.momentum", float, "a number such as 0.9"),
    "weight_decay": Key("optimizer.weight_decay", float, "a number such as 0.0005"),
    "bias_lr": Key("non_filters.bias_lr", float, "a number such as 10"),
    "head_lr": Key("non_filters.head_lr", float, "a number such as 100"),
    "schedule": _choice("schedule", "constant", "one-cycle", "linear"),
    "keep": _choice("keep", "last", "best"),
    "label_smoothing": Key("label_smoothing", float, "a number such as 0.1"),
    "test_looks": _choice("test_looks", "one", "mirror", "mirror-and-shift"),
    "layers": Key("model.layers", _layers, "widths, M and D, such as 32,M,D,64,M"),
    "widths": Key("model.widths", _widths, "a whole number for each convolution, or one for all"),
    "hidden": Key("model.hidden", int, "a whole number"),
    "dropout": Key("model.dropout", float, "a number such as 0.25"),
    "batch_norm": Key("model.batch_norm", _boolean, "true or false"),
    "activation": _choice("model.activation", "relu", "sigmoid", "gelu"),
    "whiten": Key("model.whiten", _boolean, "true or false"),
    "identity_start": Key("model.identity_start", _boolean, "true or false"),
    "init_scale": Key("model.init_scale", float, "a number such as 0.1"),
    "blocks": Key("model.blocks", int, "a whole number"),
    "widen": Key("model.widen", int, "a whole number"),
    "shortcuts": Key("model.shortcuts", _boolean, "true or false"),
    "augmentation": Key("augmentation", _augmentation, "none, flip, crop or crop,flip"),
    "crop_padding": Key("augmentation.crop_padding", int, "a whole number"),
    "flip": Key("augmentation.flip", _boolean, "true or false"),
    "alternate_flips": Key("augmentation.alternate_flips", _boolean, "true or false"),
    "mixup": Key("augmentation.mixup", float, "a number such as 0.2"),
}
_OTHER_NAMES = {"learning_rate": "lr", "channels": "widths", "filters": "widths"}


def parse_overrides(settings: Iterable[str], option: str = "--set") -> dict[str, str]:
    overrides: dict[str, str] = {}
    for setting in settings:
        key, equals, value = (part.strip() for part in setting.partition("="))
        require(bool(equals), f"{option} takes KEY=VALUE, such as lr=0.01, not {setting!r}.")
        if key not in KEYS:
            raise unknown(f"{option} key", key, KEYS, _OTHER_NAMES)
        require(key not in overrides, f"{key} is set twice. Keep one.")
        overrides[key] = value
    return overrides


def apply_overrides(recipe: Recipe, overrides: Mapping[str, str]) -> Recipe:
    values = asdict(recipe)
    for name, key in KEYS.items():
        if name not in overrides:
            continue
        try:
            value = key.parse(overrides[name])
        except (KeyError, ValueError):
            raise HarbourError(f"{name} must be {key.expects}, not {overrides[name]!r}.") from None
        section, _, field = key.place.rpartition(".")
        target = values[section] if section else values
        require(target is not None, f"{name} is only for an experiment that has {section}.")
        require(
            section != "model" or hasattr(recipe.model, field),
            f"{name} cannot be set on a {recipe.model.family} model, which has "
            f"{', '.join(key for key in KEYS if hasattr(recipe.model, key)) or 'no settings'}.",
        )
        if name == "widths":
            field = "layers" if "layers" in target else "widths"
            value = _with_widths(target[field], value)
        target[field] = target[field] | value if isinstance(value, dict) else value
    changed = from_dict(Recipe, values)
    require(
        "dropout" not in overrides
        or not isinstance(changed.model, PlainCNN)
        or "D" in changed.model.layers,
        "dropout would change nothing, because this model has no dropout layer. "
        "Add one with a D in layers, such as --set layers=32,M,D,32,M,D.",
    )
    return changed


def _with_widths(layers: Iterable[int | str], widths: list[int]) -> list[int | str]:
    changed = list(layers)
    positions = [position for position, layer in enumerate(changed) if isinstance(layer, int)]
    if len(widths) == 1:
        widths = widths * len(positions)
    require(
        len(widths) == len(positions),
        f"widths has {count(len(widths), 'number')}, "
        f"but this model has {count(len(positions), 'convolution')}.",
    )
    for position, width in zip(positions, widths, strict=True):
        changed[position] = width
    return changed
