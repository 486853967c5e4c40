"""A model as plain data: which code builds it, and with what arguments.

Each of our families is a function in `mlharbour/models/`, in a file of the same name. Its fields
here are that function's arguments, and so its `--set` keys.
"""

import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, Self

from mlharbour.common.code_hash import code_hash
from mlharbour.common.errors import HarbourError, named
from mlharbour.common.wording import count
from mlharbour.config.checked import Checked, annotations, require
from mlharbour.config.values import parse_value

Layer = int | Literal["M", "D"]


@dataclass(frozen=True, kw_only=True)
class Model(Checked):
    family: str

    @classmethod
    def families(cls) -> list[type["Model"]]:
        """Ours. Each gives its name as the default of `family`."""
        return [each for name, each in _kinds().items() if name != "own"]

    @classmethod
    def kind_for(cls, values: dict[str, Any]) -> type["Model"]:
        return named("family", str(values.get("family")), _kinds())

    @classmethod
    def field_keys(cls) -> list[str]:
        return [each.name for each in fields(cls) if each.name != "family"]

    @property
    def keys(self) -> list[str]:
        return self.field_keys()

    @property
    def normalises(self) -> bool:
        """Whether it takes pixels from 0 to 1, and does the rest itself."""
        return False

    @property
    def title(self) -> str:
        return f"a {self.family} model"

    @property
    def settings(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in self.field_keys()}

    @property
    def builder(self) -> Callable[..., Any]:
        module = import_module(f"mlharbour.models.{self.family}")
        builder: Callable[..., Any] = getattr(module, self.family)
        return builder

    @property
    def code_hash(self) -> str:
        return code_hash(Path(__file__).parents[1] / "models" / f"{self.family}.py")

    def with_settings(self, texts: Mapping[str, str]) -> Self:
        changes = {}
        for key, text in texts.items():
            changes[key] = parse_value(key, text, annotations(type(self))[key])
            if key == "widths":
                changes[key] = _one_for_each(changes[key], len(self.settings[key]))
        return replace(self, **changes)

    def check_input(self, side: int, batch_size: int) -> None:
        """What can be refused without building the model."""
        require(
            batch_size > 1 or not getattr(self, "batch_norm", True),
            "batch_size must be at least 2 with batch norm, which compares a batch's images.",
        )


@dataclass(frozen=True, kw_only=True)
class PlainCNN(Model):
    """In `layers` a number is a convolution to that many channels, M a max pool and D dropout."""

    family: Literal["plain_cnn"] = "plain_cnn"
    layers: tuple[Layer, ...]
    hidden: int
    dropout: float = 0.5
    batch_norm: bool = False

    @property
    def widths(self) -> tuple[int, ...]:
        return tuple(layer for layer in self.layers if isinstance(layer, int))

    @classmethod
    def field_keys(cls) -> list[str]:
        return [*super().field_keys(), "widths"]

    @property
    def settings(self) -> dict[str, Any]:
        return {key: value for key, value in super().settings.items() if key != "widths"}

    def with_settings(self, texts: Mapping[str, str]) -> Self:
        model = super().with_settings({k: text for k, text in texts.items() if k != "widths"})
        require(
            "dropout" not in texts or "D" in model.layers,
            "dropout would change nothing, because this model has no dropout layer. "
            "Add one with a D in layers, such as --set layers=32,M,D,32,M,D.",
        )
        if "widths" not in texts:
            return model
        given = parse_value("widths", texts["widths"], tuple[int, ...])
        widths = iter(_one_for_each(given, len(model.widths)))
        layers = tuple(next(widths) if isinstance(each, int) else each for each in model.layers)
        return replace(model, layers=layers)

    def check_input(self, side: int, batch_size: int) -> None:
        super().check_input(side, batch_size)
        pools = self.layers.count("M")
        require(
            side >= 2**pools,
            f"layers has {pools} max pools, which leave nothing of a {side}-pixel image.",
        )

    def check(self) -> None:
        require(bool(self.widths), "layers must hold at least one convolution.")
        _check_widths(self.widths)
        require(self.hidden >= 1, f"hidden must be at least 1, not {self.hidden}.")
        _check_dropout(self.dropout)


@dataclass(frozen=True, kw_only=True)
class FiveConv(Model):
    family: Literal["five_conv"] = "five_conv"
    widths: tuple[int, ...]
    batch_norm: bool = True
    dropout: float = 0.2
    activation: Literal["relu", "sigmoid"] = "relu"
    init_scale: float = 1.0  # multiplies the weights that each convolution starts with

    def check(self) -> None:
        require(len(self.widths) == 5, f"widths must be five numbers, not {len(self.widths)}.")
        _check_widths(self.widths)
        _check_dropout(self.dropout)
        require(0 < self.init_scale <= 1e6, "init_scale must be above 0 and at most a million.")


@dataclass(frozen=True, kw_only=True)
class SmallVGG(Model):
    family: Literal["small_vgg"] = "small_vgg"
    width: int  # of the first of three stages
    growth: int = 1  # each later stage is this many times as wide as the one before
    he_init: bool = False
    batch_norm: bool = False
    dropout: float = 0.0
    global_pool: bool = False

    def check(self) -> None:
        _check_widths((self.width,))
        require(self.growth >= 1, f"growth must be at least 1, not {self.growth}.")
        _check_dropout(self.dropout)


@dataclass(frozen=True, kw_only=True)
class TwoBlocks(Model):
    family: Literal["two_blocks"] = "two_blocks"
    shortcut: Literal["identity", "resize"]


@dataclass(frozen=True, kw_only=True)
class MnistCNN(Model):
    family: Literal["mnist_cnn"] = "mnist_cnn"
    dropout: float

    def check(self) -> None:
        _check_dropout(self.dropout)


@dataclass(frozen=True, kw_only=True)
class ResNet(Model):
    family: Literal["resnet"] = "resnet"
    blocks: int  # in each of the three stages
    widen: int = 1
    dropout: float = 0.0
    shortcuts: bool = True

    def check(self) -> None:
        require(self.blocks >= 1, f"blocks must be at least 1, not {self.blocks}.")
        require(self.widen >= 1, f"widen must be at least 1, not {self.widen}.")
        _check_dropout(self.dropout)


@dataclass(frozen=True, kw_only=True)
class SpeedNet(Model):
    family: Literal["speed_net"] = "speed_net"
    widths: tuple[int, ...]
    whiten: bool = True  # False leaves the first, fixed filters random
    identity_start: bool = True
    activation: Literal["gelu", "relu"] = "gelu"
    skip_connections: bool = False  # round the second convolution of the last two stages
    pad_before_pool: bool = True  # False saves working out the border of each map
    whitening_bias: bool = False  # True trains a bias for each whitening filter

    def check(self) -> None:
        require(len(self.widths) == 3, f"widths must be three numbers, not {len(self.widths)}.")
        _check_widths(self.widths)
        require(self.whiten or not self.whitening_bias, "whitening_bias needs whiten=true.")


@dataclass(frozen=True, kw_only=True)
class Pretrained(Model):
    family: Literal["pretrained"] = "pretrained"
    backbone: str  # as timm names it
    frozen: Literal["all", "early", "none"]  # which of its layers keep their weights
    normalisation: Literal["backbone", "0-1", "0-255"] = "backbone"  # the other two are mistakes

    @property
    def normalises(self) -> bool:
        return True

    @property
    def title(self) -> str:
        return self.backbone

    @property
    def builder(self) -> Callable[..., Any]:
        with warnings.catch_warnings():  # in a notebook, its progress bars ask for widgets
            warnings.filterwarnings("ignore", "IProgress not found")
            import timm

        config = None
        with suppress(RuntimeError):  # a model that it knows, with a tag that it does not
            config = timm.models.get_pretrained_cfg(self.backbone)
        if config and config.url and not config.hf_hub_id:
            raise HarbourError(f"The weights of {self.backbone} are not on the Hugging Face hub.")
        if not (config and config.hf_hub_id):
            close = get_close_matches(self.backbone, timm.list_pretrained())
            advice = f"Did you mean {' or '.join(close)}? " if close else ""
            raise HarbourError(
                f"timm has no pretrained model called {self.backbone}. {advice}"
                "timm.list_pretrained() names them all."
            )
        return super().builder

    def check(self) -> None:
        # Not an address or a path: a record must never be able to say where code or weights lie.
        require(
            re.fullmatch(r"\w[\w.-]*", self.backbone) is not None,
            f"backbone must be a name from timm, such as resnet18.a1_in1k, not {self.backbone!r}.",
        )

    def check_input(self, side: int, batch_size: int) -> None:
        """Its batch norm never looks at a batch, and only running it can tell the rest."""


def _kinds() -> dict[str, type[Model]]:
    return {vars(each)["family"]: each for each in Model.__subclasses__()}


def _one_for_each(widths: tuple[int, ...], needed: int) -> tuple[int, ...]:
    require(
        len(widths) in (1, needed),
        f"widths has {count(len(widths), 'number')}, "
        f"but this model has {count(needed, 'convolution')}.",
    )
    return widths * needed if len(widths) == 1 else widths


def _check_widths(widths: tuple[int, ...]) -> None:
    require(min(widths) >= 1, f"Each width must be at least 1, not {min(widths)}.")


def _check_dropout(dropout: float) -> None:
    require(0 <= dropout < 1, f"dropout must be at least 0 and below 1, not {dropout}.")
