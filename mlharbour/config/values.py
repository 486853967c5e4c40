"""From the text after `KEY=` to a value."""

import ast
import math
from contextlib import suppress
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from mlharbour.common.errors import HarbourError
from mlharbour.config.checked import describe, require

LARGEST_WHOLE_NUMBER = 1_000_000_000
_WORDS = {"true": True, "false": False, "none": None}


def items(text: str) -> list[str]:
    return text.replace(",", " ").split()


def parse_value(key: str, text: str, kind: Any) -> Any:
    """`kind` is the annotation of the field that takes it."""
    try:
        return _within_limit(key, _parse(text, kind))
    except (KeyError, ValueError):
        raise HarbourError(f"{key} must be {_expected(kind)}, not {text!r}.") from None


def parse_like(key: str, text: str, default: Any) -> Any:
    """For an argument of a user's model, whose default is the best guide to its type."""
    if isinstance(default, str) and text not in ("None", "True", "False"):  # "none" may be a choice
        return text
    value = _guess(text)
    if value is None:
        return None
    if isinstance(default, list | tuple):
        return _within_limit(
            key, type(default)(value if isinstance(value, list | tuple) else [value])
        )
    if isinstance(default, bool | float) or (isinstance(default, int) and isinstance(value, str)):
        return parse_value(key, text, type(default))
    require(
        not callable(default),
        f"{key} takes a Python object, which a setting cannot give. Pass it in a function that "
        "builds the model.",
    )
    return _within_limit(key, value)


def _parse(text: str, kind: Any) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        for part in parts[:-1]:
            with suppress(KeyError, ValueError):
                return _parse(text, part)
        return _parse(text, parts[-1])
    if origin is Literal:
        return {each.lower(): each for each in parts}[text.lower()]
    if origin is tuple:
        return tuple(_parse(item, parts[0]) for item in items(text))
    if kind in (bool, NoneType):
        if not isinstance(word := _WORDS[text.lower()], kind):
            raise ValueError(text)
        return word
    return text.lower() if kind is str else kind(text)


def _guess(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    with suppress(ValueError, SyntaxError, TypeError):
        return ast.literal_eval(text)
    return tuple(map(_guess, words)) if len(words := items(text)) > 1 else text


def _within_limit(key: str, value: Any) -> Any:
    for each in value if isinstance(value, list | tuple) else [value]:
        require(
            not isinstance(each, int) or abs(each) <= LARGEST_WHOLE_NUMBER,
            f"{key} is too large: the limit is {LARGEST_WHOLE_NUMBER:,}.",
        )
        require(not isinstance(each, float) or math.isfinite(each), f"{key} must be a number.")
    return value


def _expected(kind: Any) -> str:
    if get_origin(kind) is tuple:
        return f"a list with commas, each {describe(get_args(kind)[0])}"
    return "a number such as 0.01" if kind is float else describe(kind)
