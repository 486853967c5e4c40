"""A job is one request to train: an experiment at a scale, with a seed and any changes."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from mlharbour.config.checked import require
from mlharbour.config.experiment import Experiment, Scale
from mlharbour.config.overrides import apply_overrides
from mlharbour.config.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class Job:
    experiment: Experiment
    scale: Scale
    seed: int
    quick: bool = False
    overrides: Mapping[str, str] = field(default_factory=dict)
    in_sweep: bool = False  # a sweep's many runs are kept apart from the user's others

    def __post_init__(self) -> None:
        require(self.seed >= 0, f"The seed cannot be negative: {self.seed}.")
        object.__setattr__(self, "scale", self.experiment.scale_for(self.scale))
        _ = self.recipe  # building it checks the overrides

    @property
    def recipe(self) -> Recipe:
        recipe = self.experiment.recipe(self.scale, quick=self.quick)
        if self.overrides or self.in_sweep:  # a trial is judged on validation, so it needs some
            recipe = replace(recipe, hold_out=True)
        return apply_overrides(recipe, self.overrides)

    @property
    def label(self) -> str:
        return run_label(self.experiment.name, self.scale, self.seed, self.quick, self.overrides)

    def require_publishable(self) -> None:
        require(self.scale != "smoke", "A smoke run cannot be published.")
        require(not self.quick, "A --quick run cannot be published.")
        require(
            not self.overrides,
            "A run with --set cannot be published. Make it an experiment of its own instead.",
        )
        require(
            self.seed in self.experiment.seeds,
            f"Seed {self.seed} cannot be published: it is not among the seeds that "
            f"{self.experiment.name} declares, {list(self.experiment.seeds)}.",
        )


def run_label(name: str, scale: Scale, seed: int, quick: bool, overrides: Mapping[str, str]) -> str:
    details = [scale, f"seed {seed}", *(["quick"] if quick else [])]
    details += [f"{key}={value}" for key, value in overrides.items()]
    return f"{name} ({', '.join(details)})"


def run_command(
    name: str, scale: Scale, seed: int, quick: bool, overrides: Mapping[str, str]
) -> str:
    words = ["mlharbour", "run", name, "--scale", scale, "--seed", str(seed)]
    words += ["--quick"] if quick else []
    for key, value in overrides.items():
        words += ["--set", f"{key}={value}"]
    return shlex.join(words)
