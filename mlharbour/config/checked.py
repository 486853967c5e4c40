"""Dataclasses that check their values against their own type annotations."""

import math
from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields
from functools import cache
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from mlharbour.errors import HarbourError, unknown

T = TypeVar("T", bound="Checked")

_KIND_NAMES = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "text",
    type(None): "None",
}


@dataclass(frozen=True, kw_only=True)
class Checked:
    """A frozen dataclass that cannot hold a value of the wrong type.

    Lists become tuples and dictionaries become nested dataclasses, so JSON reads straight in.
    """

    def __post_init__(self) -> None:
        for name, kind in _annotations(type(self)).items():
            object.__setattr__(self, name, _convert(getattr(self, name), kind, name))
        self.check()

    def check(self) -> None:
        """Subclasses put here the rules that types cannot express."""


def require(condition: bool, message: str) -> None:
    if not condition:
        raise HarbourError(message)


def from_dict(kind: type[T], values: dict[str, Any]) -> T:
    names = [field.name for field in fields(kind)]
    for name in values:
        if name not in names:
            raise unknown("field", name, names)
    for field in fields(kind):
        optional = field.default is not MISSING or field.default_factory is not MISSING
        require(optional or field.name in values, f"{field.name} is missing.")
    return kind(**values)


def without_defaults(value: Any) -> Any:
    """Plain data less the fields left at their defaults, so that a new field changes no hash."""
    if not isinstance(value, Checked):
        return value
    return {
        field.name: without_defaults(getattr(value, field.name))
        for field in fields(value)
        if field.compare and getattr(value, field.name) != field.default
    }


_annotations: Callable[[type], dict[str, Any]] = cache(get_type_hints)


def _convert(value: Any, kind: Any, name: str) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        for part in parts:
            # A family names itself, so its own complaint is the one to pass on.
            if isinstance(value, dict) and getattr(part, "family", "") == value.get("family"):
                return from_dict(part, value)
        for part in parts:
            try:
                return _convert(value, part, name)
            except HarbourError:
                continue
    elif origin is Literal:
        if value in parts:
            return value
    elif origin is tuple:
        if isinstance(value, list | tuple):
            return tuple(_convert(item, parts[0], f"each of {name}") for item in value)
    elif origin is dict:
        if isinstance(value, dict):
            return {key: _convert(item, parts[1], f"{name}.{key}") for key, item in value.items()}
    elif issubclass(kind, Checked) and isinstance(value, dict):
        return from_dict(kind, value)
    elif kind is float:
        if type(value) in (int, float) and math.isfinite(value):
            return float(value)
    elif type(value) is kind:  # not isinstance, which takes True for a whole number
        return value
    raise HarbourError(f"{name} must be {_describe(kind)}, not {value!r}.")


def _describe(kind: Any) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return " or ".join(map(_describe, parts))
    if origin is Literal:
        return " or ".join(map(repr, parts))
    if origin is tuple:
        return "a list"
    return _KIND_NAMES.get(kind, f"a {kind.__name__}")
