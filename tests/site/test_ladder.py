"""The programs that the ladder and the lab show, and the rules that the ladder states."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from mlharbour.common.errors import HarbourError
from mlharbour.course import Course
from mlharbour.data.augment import crop, draw
from mlharbour.data.loading import load_splits
from mlharbour.results.scores import accuracy
from mlharbour.site.excerpts import source
from mlharbour.site.page import Page
from mlharbour.site.program import program_of
from mlharbour.site.render import render_page
from mlharbour.training.build import build_trainer
from mlharbour.training.muon import Muon
from mlharbour.training.skipping import without_easy
from mlharbour.training.speedups import Speedups
from mlharbour.training.trainer import evaluate, seeds_for
from mlharbour.training.tta import TTA, as_scored

COURSE = Course(Path(__file__).parents[2])
RUNGS = COURSE.lessons["ladder"].experiments
LAB = COURSE.sweep("lab")
RECIPES = {each.name: each.recipe("full") for each in RUNGS}
RECIPES |= {f"lab-{n}": LAB.job(LAB.cells[n], 0).recipe for n in (2, 93, 98, 189)}
IMAGES = 20


@pytest.mark.parametrize("name", RECIPES)
def test_a_program_takes_the_trainers_steps_on_the_same_images(name):
    """One batch holds every image, and the trainer's own luck stands in for the program's."""
    recipe = replace(RECIPES[name], epochs=4, train_images=IMAGES)
    splits = load_splits("sample-rgb", IMAGES)
    splits = replace(splits, validation=splits.validation.select(slice(50)))
    trainer = build_trainer(recipe, splits, 0, torch.device("cpu"), Speedups())
    train, validation = trainer.data.train, trainer.data.validation
    luck = iter(seeds_for(0, epoch) for epoch in range(1, 5))
    draws = {}

    def randperm(count):
        dropout_seed, order_seed, draws["seed"] = next(luck)
        torch.manual_seed(dropout_seed)
        return train.order(order_seed)

    def drawn(batch):
        return draw(batch, recipe.augmentation, 1, draws["seed"]).T

    code = program_of(recipe).replace("torch.randperm(", "randperm(")
    code = re.sub(r"torch.randint\(.*", "drawn(batch)[:2]", code)
    code = re.sub(r"torch.rand\(.*", "drawn(batch)[2, :, None, None, None] == 1", code)
    names = {"torch": torch, "nn": torch.nn, "Tensor": torch.Tensor, "device": "cpu"}
    names |= {"randperm": randperm, "drawn": drawn}
    names |= {"crop": crop, "Muon": Muon, "TTA": TTA, "without_easy": without_easy}
    names |= {"train_images": train.sample(IMAGES), "train_labels": train.split.labels}
    names |= {"val_images": validation.sample(50), "val_labels": validation.split.labels}
    helpers = source(Page(COURSE, "page"), "examples/ladder_steps.py", "data")
    exec(helpers[helpers.index("@torch.no_grad") :], names)
    torch.manual_seed(seeds_for(0, 0)[0])
    exec(code, names)

    for epoch in range(1, 5):
        trainer.run_epoch(epoch)
    theirs, ours = (list(each.parameters()) for each in (names["model"], trainer.model))
    torch.testing.assert_close(theirs, ours, rtol=0, atol=1e-5)
    score = evaluate(as_scored(trainer.model, recipe), validation.in_order()).predictions.accuracy
    assert names["curve"][-1] == pytest.approx(score)


def test_a_recipe_that_the_program_cannot_follow_is_refused():
    with pytest.raises(HarbourError, match="lacks a part"):
        program_of(replace(RECIPES["ladder-plain"], clip_norm=1))


def test_every_rung_keeps_to_the_budget_and_the_top_is_the_best(real_course):
    runs = [real_course.shown_runs(each) for each in RUNGS]
    assert all(len(seeds) >= 3 and seeds[0].record.train_flops <= 15e12 for seeds in runs)
    assert max(runs, key=lambda seeds: accuracy(seeds).mean) is runs[-1]


def test_a_rung_whose_rate_is_not_the_best_of_its_sweep_spoils_the_page(course_copy, edit):
    lr = COURSE.experiment("ladder-dropout").optimizer.lr
    edit(
        course_copy / "experiments" / "ladder.py",
        f"one_cycle, {lr}, dropout",
        "one_cycle, 1, dropout",
    )
    page = render_page(Course(course_copy), course_copy / "docs" / "ladder.md", is_shown=False)
    assert any("was the best in ladder-dropout-rates" in each for each in page.problems)
