"""Dataclasses that check their values against their own type annotations."""

import math
from collections.abc import Callable
from dataclasses import MISSING, Field, dataclass, fields
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from mlharbour.common.errors import HarbourError, unknown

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
        for name, kind in annotations(type(self)).items():
            object.__setattr__(self, name, _convert(getattr(self, name), kind, name))
        self.check()

    def check(self) -> None:
        """Subclasses put here the rules that types cannot express."""

    @classmethod
    def kind_for(cls, values: dict[str, Any]) -> type["Checked"]:
        """The class that reads these values. A base class can hand them to one of its own."""
        return cls


def require(condition: bool, message: str) -> None:
    if not condition:
        raise HarbourError(message)


def from_dict[T: Checked](kind: type[T], values: dict[str, Any]) -> T:
    names = [field.name for field in _stored_fields(kind)]
    for name in values:
        if name not in names:
            raise unknown("field", name, names)
    for field in fields(kind):
        optional = field.default is not MISSING or field.default_factory is not MISSING
        require(optional or field.name in values, f"{field.name} is missing.")
    return kind(**values)


def to_dict(value: Any) -> Any:
    """Plain data, for JSON."""
    if isinstance(value, Checked):
        return {each.name: to_dict(getattr(value, each.name)) for each in _stored_fields(value)}
    if isinstance(value, dict):
        return {key: to_dict(item) for key, item in value.items()}
    return [to_dict(item) for item in value] if isinstance(value, list | tuple) else value


def is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(is_plain, value))
    return value is None or type(value) in (bool, int, float, str)


def _stored_fields(kind: Any) -> list[Field[Any]]:
    return [each for each in fields(kind) if each.metadata.get("stored", True)]


def without_defaults(value: Any) -> Any:
    """Plain data less the fields left at their defaults, so that a new field changes no hash."""
    if not isinstance(value, Checked):
        return value
    return {
        field.name: without_defaults(getattr(value, field.name))
        for field in fields(value)
        if field.compare and getattr(value, field.name) != field.default
    }


annotations: Callable[[type], dict[str, Any]] = cache(get_type_hints)


@cache  # a sweep's record has tens of thousands of values
def _taken_apart(kind: Any) -> tuple[Any, tuple[Any, ...]]:
    return get_origin(kind), get_args(kind)


def _convert(value: Any, kind: Any, name: str) -> Any:
    # Not isinstance, which takes True for a whole number.
    if kind is Any or (type(value) is kind and kind is not float):
        return value
    origin, parts = _taken_apart(kind)
    if value is None and type(None) in parts and origin in (Union, UnionType):
        return None
    if origin in (Union, UnionType):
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
    elif issubclass(kind, Checked):
        if isinstance(value, dict):
            return from_dict(kind.kind_for(value), value)
        if isinstance(value, kind):
            return value
    elif kind is float and type(value) in (int, float) and math.isfinite(value):
        return float(value)
    raise HarbourError(f"{name} must be {describe(kind)}, not {value!r}.")


def describe(kind: Any) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return " or ".join(map(describe, parts))
    if origin is Literal:
        return " or ".join(map(repr, parts))
    if origin is tuple:
        return "a list"
    return _KIND_NAMES.get(kind, f"a {kind.__name__}")
