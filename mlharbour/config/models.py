"""Each family in `mlharbour/models/` as plain data: its name, and the arguments that build it."""

from dataclasses import dataclass
from typing import Literal

from mlharbour.config.checked import Checked, require

Layer = int | Literal["M", "D"]


@dataclass(frozen=True, kw_only=True)
class Family(Checked):
    @property
    def has_batch_norm(self) -> bool:
        return bool(getattr(self, "batch_norm", True))


@dataclass(frozen=True, kw_only=True)
class PlainCNN(Family):
    """In `layers` a number is a convolution to that many channels, M a max pool and D dropout."""

    family: Literal["plain_cnn"] = "plain_cnn"
    layers: tuple[Layer, ...]
    hidden: int
    dropout: float = 0.5
    batch_norm: bool = False

    @property
    def widths(self) -> tuple[int, ...]:
        return tuple(layer for layer in self.layers if isinstance(layer, int))

    def check(self) -> None:
        require(bool(self.widths), "layers must hold at least one convolution.")
        _check_widths(self.widths)
        require(self.hidden >= 1, f"hidden must be at least 1, not {self.hidden}.")
        _check_dropout(self.dropout)


@dataclass(frozen=True, kw_only=True)
class FiveConv(Family):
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
class TwoBlocks(Family):
    family: Literal["two_blocks"] = "two_blocks"
    shortcut: Literal["identity", "resize"]


@dataclass(frozen=True, kw_only=True)
class MnistCNN(Family):
    family: Literal["mnist_cnn"] = "mnist_cnn"
    dropout: float

    def check(self) -> None:
        _check_dropout(self.dropout)


@dataclass(frozen=True, kw_only=True)
class ResNet(Family):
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
class SpeedNet(Family):
    family: Literal["speed_net"] = "speed_net"
    widths: tuple[int, ...]
    whiten: bool = True  # False leaves the first, fixed filters random
    identity_start: bool = True
    activation: Literal["gelu", "relu"] = "gelu"

    def check(self) -> None:
        require(len(self.widths) == 3, f"widths must be three numbers, not {len(self.widths)}.")
        _check_widths(self.widths)


Model = PlainCNN | FiveConv | TwoBlocks | MnistCNN | ResNet | SpeedNet


def _check_widths(widths: tuple[int, ...]) -> None:
    require(min(widths) >= 1, f"Each width must be at least 1, not {min(widths)}.")


def _check_dropout(dropout: float) -> None:
    require(0 <= dropout < 1, f"dropout must be at least 0 and below 1, not {dropout}.")
