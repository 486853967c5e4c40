"""A job is one request to train: an experiment at a scale, with a seed and any changes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from mlharbour.common.wording import command_line, visible
from mlharbour.config.checked import require
from mlharbour.config.datasets import OwnData
from mlharbour.config.experiment import Experiment, Scale
from mlharbour.config.overrides import apply_overrides
from mlharbour.config.own import OwnModel
from mlharbour.config.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class Job:
    experiment: Experiment
    scale: Scale
    seed: int
    quick: bool = False
    overrides: Mapping[str, str] = field(default_factory=dict)
    in_sweep: bool = False  # a sweep's many runs are kept apart from the user's others
    own_data: OwnData | None = None
    model: OwnModel | None = None  # from --model: it takes the place of the experiment's

    def __post_init__(self) -> None:
        require(type(self.seed) is int, f"The seed must be a whole number, not {self.seed!r}.")
        require(self.seed >= 0, f"The seed cannot be negative: {self.seed}.")
        object.__setattr__(self, "scale", self.experiment.scale_for(self.scale))
        _ = self.recipe  # building it checks the overrides

    @cached_property
    def recipe(self) -> Recipe:
        recipe = self.experiment.recipe(self.scale, quick=self.quick)
        recipe = replace(recipe, model=self.model or recipe.model)
        if self.changes or self.in_sweep:  # a trial is judged on validation, so it needs some
            recipe = replace(recipe, hold_out=True)
        if own := self.own_data:
            wanted = recipe.train_images
            subset = wanted if wanted and len(own.classes) <= wanted < own.train_images else None
            recipe = replace(recipe, own_data=own, train_images=subset, hold_out=True)
            recipe = replace(recipe, image_size=None)  # it was read at the size that was asked for
            if own.fit == "whole":
                recipe = _safe_for_any_pictures(recipe)
        return apply_overrides(recipe, self.overrides)

    @property
    def changes(self) -> dict[str, str]:
        """All that differs from the experiment, as a record's `overrides` lists it."""
        model = {"model": self.model.source} if self.model else {}
        return model | dict(self.overrides)

    @property
    def label(self) -> str:
        name, seeds = self.experiment.name, (self.seed,)
        return Request(name, self.scale, seeds, self.quick, self.changes, self.own_data).label

    def require_publishable(self) -> None:
        require(self.scale != "smoke", "A smoke run cannot be published.")
        require(not self.quick, "A --quick run cannot be published.")
        require(self.own_data is None, "A run with --data cannot be published.")
        require(
            not self.changes,
            "A run with --set or --model cannot be published. Make it an experiment instead.",
        )
        require(
            self.seed in self.experiment.seeds,
            f"Seed {self.seed} cannot be published: it is not among the seeds that "
            f"{self.experiment.name} declares, {list(self.experiment.seeds)}.",
        )


def _safe_for_any_pictures(recipe: Recipe) -> Recipe:
    """A mirror turns a b into a d, and a plain loss lets a model ignore a rare class."""
    augmentation = replace(recipe.augmentation, flip=False)
    return replace(recipe, augmentation=augmentation, test_looks="one", balance=True)


class Request(NamedTuple):
    """What was asked for, which is all that it takes to name a run or to repeat it."""

    name: str
    scale: Scale
    seeds: tuple[int, ...]
    quick: bool
    overrides: Mapping[str, str]
    own_data: OwnData | None

    @property
    def label(self) -> str:
        details = [self.scale, " ".join(self._seeds), *(["quick"] if self.quick else [])]
        details += [f"{key}={value}" for key, value in self.overrides.items()]
        if own := self.own_data:
            side = self.overrides.get("image_size", own.shape[-1])
            details.append(f"on {own.facts.title} at {side} pixels")
        return f"{self.name} ({', '.join(details)})"

    @property
    def command(self) -> str:
        words = ["mlharbour", "run", self.name, "--scale", self.scale]
        words += [f"--{self._seeds[0]}", self._seeds[1]]
        words += ["--quick"] if self.quick else []
        for key, value in self.overrides.items():
            words += ["--model", value] if key == "model" else ["--set", f"{key}={value}"]
        if own := self.own_data:
            words += ["--data", visible(own.folder)]
            words += [] if "image_size" in self.overrides else ["--image-size", str(own.shape[-1])]
        return command_line(words)

    @property
    def _seeds(self) -> tuple[str, str]:
        return "seed" if len(self.seeds) == 1 else "seeds", ",".join(map(str, self.seeds))
