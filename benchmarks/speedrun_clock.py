"""Does the clock fall with the count? Race speedruns against themselves with nothing left out.

Each trains on a part of the images, on the CPU, and they take turns. Leave the machine idle.
"""

from dataclasses import replace
from time import perf_counter
from typing import cast

import torch

from mlharbour.common.files import write_file
from mlharbour.common.wording import median_and_range
from mlharbour.config import Recipe, SpeedNet
from mlharbour.course import Course
from mlharbour.data.loading import splits_of
from mlharbour.inspection.facts import ModelFacts
from mlharbour.training.build import build_trainer
from mlharbour.training.speedups import choose_speedups
from mlharbour.workflow.provenance import cpu_name

IMAGES = {"speedrun-85": 10_000, "speedrun-92": 2_500}
ROUNDS = 3
CPU = torch.device("cpu")


def seconds(recipe: Recipe) -> float:
    speedups = choose_speedups(CPU, "auto", ModelFacts(recipe))
    trainer = build_trainer(recipe, splits_of(recipe), 0, CPU, speedups)
    started = perf_counter()
    for epoch in range(1, recipe.epochs + 1):
        trainer.run_epoch(epoch)
    return perf_counter() - started


def race(recipe: Recipe, images: int) -> str:
    saving = replace(recipe, train_images=images)
    padded = replace(cast(SpeedNet, recipe.model), pad_before_pool=True)
    both = (saving, replace(saving, model=padded, small_share=0.0, skip_easy=0.0))
    flops = [ModelFacts(each).train_flops(each, images, each.epochs) for each in both]
    shares = [seconds(both[0]) / seconds(both[1]) for _ in range(ROUNDS)]
    return f"{images:7,}{flops[0] / flops[1]:7.2f}  {median_and_range(shares)}"


def main() -> None:
    course = Course.find()
    lines = [
        f"{cpu_name()}, {torch.get_num_threads()} threads, {ROUNDS} rounds",
        "As a share of the same with nothing left out:",
        f"{'':11}{'images':>7}{'FLOP':>7}  time (range)",
    ]
    for name, images in IMAGES.items():
        lines.append(name + race(course.experiment(name).recipe("full"), images))
    text = "\n".join([*lines, ""])
    write_file(course.docs / "assets" / "benchmarks" / "speedrun-clock.txt", text.encode())
    print(text, end="")


if __name__ == "__main__":
    main()
