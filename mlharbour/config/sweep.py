"""A sweep is one experiment, trained at every combination of some settings and seeds."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any

from mlharbour.config.checked import require
from mlharbour.config.datasets import OwnData
from mlharbour.config.experiment import Experiment, Scale, check_name, check_seeds, parse_scale
from mlharbour.config.job import Job
from mlharbour.config.overrides import parse_overrides, place_of
from mlharbour.config.own import own_model
from mlharbour.config.recipe import Recipe

Cell = dict[str, str]  # one value for each key of a grid

MOST_RUNS = 1_000


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """`grid` and `settings` are written as on the command line: "lr=0.01,0.1" and "epochs=5"."""

    name: str
    experiment: Experiment
    grid: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()  # the same for every run
    seeds: Sequence[int] = (0, 1, 2)
    scale: Scale = "laptop"
    quick: bool = False
    one_at_a_time: bool = False  # an ablation: each key's first value, and each other one alone
    only: tuple[str, ...] = ()  # the cells to train, if not all: a value for each key, "adam,0.01"
    model: Any = None  # takes the place of the experiment's: anything that `own_model` takes
    own_data: OwnData | None = None
    axes: Mapping[str, tuple[str, ...]] = field(init=False, compare=False)

    def __post_init__(self) -> None:
        for name in ("grid", "settings", "seeds", "only"):  # a list could not be hashed
            values = getattr(self, name)
            require(isinstance(values, list | tuple), f"{name} must be a list, not {values!r}.")
            object.__setattr__(self, name, tuple(values))
        check_name(self.name)
        check_seeds(self.seeds)
        object.__setattr__(self, "scale", self.experiment.scale_for(parse_scale(self.scale)))
        object.__setattr__(self, "axes", _parse_grid(self.grid))
        for key in parse_overrides(self.settings):
            require(key not in self.axes, f"{key} is in both --grid and --set. Keep one.")
        if self.model is not None:
            object.__setattr__(self, "model", own_model(self.model))
        for key in self.axes:
            place_of(key, self.model or self.experiment.model, "--grid")
        for row in self.only:
            require(
                tuple(row.split(",")) in product(*self.axes.values()),
                f"{row!r} is not a cell of {self.name}. Give a value of the grid for each of: "
                f"{', '.join(self.axes)}.",
            )
        sizes = [len(values) for values in self.axes.values()]
        cells = 1 + sum(sizes) - len(sizes) if self.one_at_a_time else math.prod(sizes)
        cells = len(self.only) or cells
        require(
            cells * len(self.seeds) <= MOST_RUNS,
            f"That is {cells * len(self.seeds):,} runs, and a sweep's limit is {MOST_RUNS:,}.",
        )
        # Building every job finds a bad value now, and not an hour into the sweep.
        seen: dict[Recipe, Cell] = {}
        for cell in self.cells:
            recipe = self.job(cell, self.seeds[0]).recipe
            twin = seen.setdefault(recipe, cell)
            require(twin is cell, f"{cell_label(twin)} and {cell_label(cell)} are the same run.")

    @property
    def label(self) -> str:
        return f"{self.name} (sweep)"

    @property
    def is_shortened(self) -> bool:
        return self.quick or bool(
            {"epochs", "train_images", "per_class"} & self.runs[0][1].overrides.keys()
        )

    @property
    def cells(self) -> list[Cell]:
        if self.only:
            return [dict(zip(self.axes, row.split(","), strict=True)) for row in self.only]
        if not self.one_at_a_time:
            return [dict(zip(self.axes, row, strict=True)) for row in product(*self.axes.values())]
        whole = {key: values[0] for key, values in self.axes.items()}
        changes = [{key: value} for key, values in self.axes.items() for value in values[1:]]
        return [whole, *(whole | change for change in changes)]

    def rerun(self, *winners: str, seeds: Iterable[int]) -> "Sweep":
        """A few cells again, from new seeds. That costs far less than more seeds of them all."""
        again = replace(self, name=f"{self.name}-rerun", only=winners, seeds=tuple(seeds))
        require(
            not set(again.seeds) & set(self.seeds),
            f"The seeds of {self.name} picked its winners, so {again.name} needs others.",
        )
        return again

    def job(self, cell: Cell, seed: int) -> Job:
        return Job(
            experiment=self.experiment,
            scale=self.scale,
            seed=seed,
            quick=self.quick,
            overrides=parse_overrides(self.settings) | cell,
            in_sweep=True,
            model=self.model,
            own_data=self.own_data,
        )

    @cached_property
    def runs(self) -> list[tuple[Cell, Job]]:
        return [(cell, self.job(cell, seed)) for cell in self.cells for seed in self.seeds]


def cell_label(cell: Mapping[str, str]) -> str:
    return ", ".join(f"{key}={value}" for key, value in cell.items()) or "unchanged"


def _parse_grid(grid: Iterable[str]) -> dict[str, tuple[str, ...]]:
    return {
        key: tuple(value.strip() for value in values.split(","))
        for key, values in parse_overrides(grid, "--grid").items()
    }
