"""How often the rule for verdicts errs, and how often it finds a real gap.

`python benchmarks/false_wins.py` writes the table that the manual shows.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from mlharbour.common.files import write_file
from mlharbour.course import Course
from mlharbour.results.statistics import Estimate, Sample, best_of, crossed, estimate, half_winners

REPEATS = 2_000


class World(NamedTuple):
    """Two recipes that score about 70%. An answer is right if a hidden normal number is above 0.

    `seed_luck`, `taste` and `lead` move that number, and 0.1 is worth about three points.
    """

    images: int
    seed_luck: float  # how much one seed's model differs from another's
    taste: float  # how much the recipes differ in which images they find hard
    paired: bool = True
    seeds: int = 3
    lead: float = 0.0  # of the first recipe
    settings: int = 1  # equally good ones, of which the first side takes the best
    is_rerun: bool = False  # the first three seeds only pick that setting, and the rest judge it
    looks_twice: bool = False  # the first three seeds decide, unless they are too close to call


WORLDS = [
    World(images, seed_luck, taste, paired)
    for images, seed_luck, taste, paired in product(
        (20, 88, 1_000), (0.0, 0.03, 0.3), (0.0, 1.0), (True, False)
    )
]
WORLDS += [World(1_000, luck, 1.0, seeds=10) for luck in (0.0, 0.03, 0.3)]
GRIDS = [
    World(300, luck, taste, settings=settings)
    for settings, (luck, taste) in product((2, 8), [(0.0, 0.3), (0.1, 0.3), (0.3, 0.0)])
]
RERUNS = [world._replace(seeds=9, is_rerun=True) for world in GRIDS]
SECOND_LOOKS = [
    World(1_000, luck, taste, seeds=5, looks_twice=True)
    for luck, taste in product((0.0, 0.03, 0.3), (0.0, 1.0))
]
FIRST_SEEDS, LATER_SEEDS = slice(3), slice(3, None)


def part(sample: Sample, rows: slice) -> Sample:
    return replace(sample, seeds=sample.seeds[rows], table=sample.table[rows])


def simulated(world: World, repeats: int) -> Iterator[Estimate]:
    random = np.random.default_rng(0)

    def recipe(shared: np.ndarray, first_seed: int, lead: float) -> Sample:
        hidden = shared + lead + world.taste * random.normal(size=world.images)
        hidden = hidden + world.seed_luck * random.normal(size=(world.seeds, 1))
        hidden = hidden + 0.5 * random.normal(size=(world.seeds, world.images))
        return Sample(tuple(range(first_seed, first_seed + world.seeds)), 1.0 * (hidden > 0))

    for _ in range(repeats):
        shared = 0.6 + random.normal(size=world.images)  # some images are hard for any model
        settings = [recipe(shared, 0, world.lead) for _ in range(world.settings)]
        theirs = recipe(shared, 0 if world.paired else world.seeds, 0.0)
        if world.is_rerun:
            winners = half_winners([part(each, FIRST_SEEDS) for each in settings])
            again = [part(each, LATER_SEEDS) for each in settings]
            ours, theirs = crossed(*(again[each] for each in winners)), part(theirs, LATER_SEEDS)
        else:
            ours = best_of(settings)
        if world.looks_twice:
            early = estimate([part(ours, FIRST_SEEDS)], [part(theirs, FIRST_SEEDS)])
            if early.verdict() != "too close to call":
                yield early
                continue
        yield estimate([ours], [theirs])


def real_splits(course: Course, repeats: int) -> Iterator[Estimate]:
    """Three seeds of one real recipe against three others, numbered as if they were shared."""
    table = course.studies.sweep(course.sweep("many-seeds")).cells[0].accuracy.table
    random = np.random.default_rng(0)
    for _ in range(repeats):
        ours, theirs = (
            Sample((0, 1, 2), table[rows])
            for rows in random.permutation(len(table))[:6].reshape(2, 3)
        )
        yield estimate([ours], [theirs])


def share_of_wins(estimates: Iterator[Estimate]) -> float:
    """For either side."""
    return float(np.mean([each.verdict() != "too close to call" for each in estimates]))


def main() -> None:
    course, lines = Course.find(), ["Equal recipes: how often either is called better"]
    for title, worlds in [
        ("simulated worlds", WORLDS),
        ("where one side is the best of a grid", GRIDS),
        ("where that best is rerun from new seeds", RERUNS),
        ("where a close call gets two more seeds", SECOND_LOOKS),
    ]:
        rates = [share_of_wins(simulated(world, REPEATS)) for world in worlds]
        lines.append(f"  {len(rates)} {title}: {np.mean(rates):.1%}, and {max(rates):.1%} at worst")
    real = share_of_wins(real_splits(course, REPEATS))
    lines += [f"  three real seeds of many-seeds against three others: {real:.1%}"]
    lines += [
        "A real lead, with 5,000 images and seeds that differ by a point: how often it is found"
    ]
    for lead, seeds in product((0.07, 0.14, 0.21), (3, 5)):
        found = list(simulated(World(5_000, 0.03, 0.3, seeds=seeds, lead=lead), REPEATS))
        size, share = np.mean([each.value for each in found]), share_of_wins(iter(found))
        lines.append(f"  {100 * size:.0f} points, {seeds} seeds: {share:.0%}")
    text = "\n".join([*lines, f"Each is of {REPEATS:,} comparisons.\n"])
    write_file(course.docs / "assets" / "benchmarks" / "false-wins.txt", text.encode())
    print(text, end="")


if __name__ == "__main__":
    main()
