"""Figures that other people have published, kept apart from our own."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from mlharbour.common.errors import HarbourError
from mlharbour.config.checked import Checked, from_dict, require


@dataclass(frozen=True, kw_only=True)
class Source(Checked):
    credit: str
    url: str


@dataclass(frozen=True, kw_only=True)
class Reference(Checked):
    source: str
    epochs: int
    parameters: int
    train_percent: float  # to as many digits as its source gives
    test_percent: float
    caveat: str = ""


@dataclass(frozen=True, kw_only=True)
class Quote(Checked):
    """One figure that a sentence cites."""

    source: str
    text: str


@dataclass(frozen=True, kw_only=True)
class SpeedRecord(Checked):
    source: str
    test_percent: float
    tflop: float


@dataclass(frozen=True, kw_only=True)
class References(Checked):
    sources: dict[str, Source] = field(default_factory=dict)
    figures: dict[str, Reference] = field(default_factory=dict)
    quotes: dict[str, Quote] = field(default_factory=dict)
    speed_records: dict[str, SpeedRecord] = field(default_factory=dict)

    def check(self) -> None:
        cited: dict[str, Reference | Quote | SpeedRecord]
        cited = {**self.figures, **self.quotes, **self.speed_records}
        for name, figure in cited.items():
            require(figure.source in self.sources, f"The source of {name} is not in [sources].")


def read_references(path: Path) -> References:
    if not path.exists():  # a course that cites nobody
        return References()
    try:
        return from_dict(References, tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (ValueError, HarbourError) as error:
        raise HarbourError(f"{path}: {error}") from error
