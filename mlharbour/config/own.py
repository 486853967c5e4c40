"""A user's own model: any class, function or instance that gives an nn.Module."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from mlharbour.common.errors import HarbourError
from mlharbour.common.wording import visible
from mlharbour.config.checked import is_plain, require, to_dict
from mlharbour.config.model_code import ModelCode, is_instance
from mlharbour.config.models import Model
from mlharbour.config.values import parse_like

# What a model is told about the data if it has an argument of that name.
FROM_THE_DATA: dict[str, Callable[[tuple[int, int, int], int], object]] = {
    **dict.fromkeys(("class_count", "num_classes", "n_classes"), lambda shape, classes: classes),
    **dict.fromkeys(("in_channels", "in_chans"), lambda shape, classes: shape[0]),
    **dict.fromkeys(("image_size", "img_size"), lambda shape, classes: shape[-1]),
    "input_shape": lambda shape, classes: shape,
}


@dataclass(frozen=True, kw_only=True)
class OwnModel(Model):
    """A user's model, made by `own_model`. One that is read from a record has no `code`."""

    family: Literal["own"] = "own"
    source: str = field(compare=False)  # a new name does not make it another model
    arguments: dict[str, Any] = field(default_factory=dict, hash=False)
    code: Any = field(default=None, compare=False, repr=False, metadata={"stored": False})

    @property
    def keys(self) -> list[str]:
        return [name for name in named_arguments(self.builder) if name not in FROM_THE_DATA]

    @property
    def takes_any_key(self) -> bool:
        return takes_any_keyword(self.builder)

    @property
    def title(self) -> str:
        return visible(self.source)

    @property
    def settings(self) -> dict[str, Any]:
        """A record cannot tell a tuple from a list, so the model's signature decides."""
        tuples = {
            each.name
            for each in _parameters(self.builder)
            if isinstance(each.default, tuple) or "tuple" in str(each.annotation).lower()
        }
        return {k: v if k in tuples else to_dict(v) for k, v in self.arguments.items()}

    @property
    def required_keys(self) -> set[str]:
        return {each.name for each in _parameters(self.builder) if each.default is each.empty}

    @property
    def builder(self) -> Callable[..., Any]:
        assert isinstance(self.code, ModelCode), "a record never runs the code that it names"
        return self.code.builder

    @property
    def code_hash(self) -> str:
        return str(self.code.hash)

    def with_settings(self, texts: Mapping[str, str]) -> Self:
        defaults = named_arguments(self.builder) | self.arguments
        changes = {key: parse_like(key, text, defaults.get(key)) for key, text in texts.items()}
        return replace(self, arguments=self.arguments | changes)

    def check(self) -> None:
        for key, value in self.arguments.items():
            require(
                is_plain(value),
                f"{key}={value!r} cannot go into a record, which holds only numbers, text and "
                "lists. Pass it in a function that builds the model.",
            )
        # As a record gives them back, so that the two are equal.
        object.__setattr__(self, "arguments", {k: _frozen(v) for k, v in self.arguments.items()})

    def check_input(self, side: int, batch_size: int) -> None:
        """Only running it can tell."""


def own_model(model: Any, /, **arguments: Any) -> OwnModel:
    """From a class, a function or an instance, or from "FILE:NAME" or "MODULE:NAME"."""
    if isinstance(model, OwnModel):
        return replace(model, arguments=model.arguments | arguments)
    if not (isinstance(model, str) or callable(model)):
        raise HarbourError(
            f"model must be a class, a function, an nn.Module or FILE:NAME: {model!r}"
        )
    require(
        not (arguments and is_instance(model)),
        "A model that is already built takes no arguments. Pass its class instead.",
    )
    code = ModelCode(model)
    return OwnModel(source=code.source, arguments=arguments, code=code)


def named_arguments(builder: Callable[..., Any]) -> dict[str, Any]:
    """Each with its default, or None."""
    return {
        each.name: None if each.default is each.empty else each.default
        for each in _parameters(builder)
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    }


def told_of_the_data(
    builder: Callable[..., Any], shape: tuple[int, int, int], classes: int
) -> dict[str, Any]:
    asks_for = named_arguments(builder)
    return {name: read(shape, classes) for name, read in FROM_THE_DATA.items() if name in asks_for}


def takes_any_keyword(builder: Callable[..., Any]) -> bool:
    return any(each.kind == each.VAR_KEYWORD for each in _parameters(builder))


def _parameters(builder: Callable[..., Any]) -> list[inspect.Parameter]:
    return [] if is_instance(builder) else list(inspect.signature(builder).parameters.values())


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value
