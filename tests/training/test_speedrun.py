"""The speedruns' ingredients, their records, and the lesson's own version of them."""

import json
from dataclasses import replace

import pytest
import torch
from torch import nn

from mlharbour.config import Augmentation
from mlharbour.data.augment import draw
from mlharbour.data.loading import load_splits, splits_of
from mlharbour.models.speed_net import Whitening, convolution, speed_net
from mlharbour.results.own import own_folders
from mlharbour.results.run import read_run
from mlharbour.site.code import speedrun_code
from mlharbour.site.excerpts import source
from mlharbour.site.page import Page
from mlharbour.training.build import build_trainer
from mlharbour.training.muon import newton_schulz
from mlharbour.training.skipping import without_easy
from mlharbour.training.speedups import Speedups
from mlharbour.training.trainer import seeds_for
from mlharbour.training.tta import TTA

CPU = torch.device("cpu")

QUICK_SPEEDRUN = """
from mlharbour.config import NonFilters, SpeedNet

quick = replace(
    tiny,
    name="quick",
    model=SpeedNet(widths=(4, 8, 8)),
    optimizer=Optimizer(name="muon", lr=0.1, momentum=0.6),
    non_filters=NonFilters(bias_lr=1, head_lr=10),
    schedule="linear",
    hold_out=False,
    test_looks="mirror",
)
lesson = Lesson(experiments=[tiny, quick])
"""


@pytest.mark.parametrize(("name", "budget"), [("85", 5), ("92", 40), ("94", 290), ("cifar100", 40)])
def test_a_speedrun_kept_to_its_budget_on_every_image(real_course, name, budget):
    for run in real_course.shown_runs(real_course.experiment(f"speedrun-{name}")):
        assert run.record.train_flops <= budget * 1e12
        assert run.record.images == {"train": 50_000, "validation": 0, "test": 10_000}


def test_whitening_makes_patches_uncorrelated_and_equally_loud():
    images = load_splits("sample").train.images[:200].float() / 64
    layer = Whitening(1)
    layer.init_from_data(images)
    maps = layer(images).transpose(0, 1).flatten(1)
    assert torch.equal(maps[:4], -maps[4:])
    torch.testing.assert_close(
        maps[:4] @ maps[:4].T / maps.shape[1], torch.eye(4), atol=0.02, rtol=0
    )


def test_a_whitening_bias_learns_while_its_filters_stay_as_they_are(real_course):
    recipe = real_course.experiment("speedrun-85").recipe("smoke")
    recipe = replace(recipe, model=replace(recipe.model, whitening_bias=True))
    trainer = build_trainer(recipe, splits_of(recipe), 0, CPU, Speedups())
    layer = trainer.model[0]
    filters = layer.weight.clone()
    assert not layer.bias.any()
    trainer.run_epoch(1)
    assert layer.bias.any()
    assert torch.equal(layer.weight, filters)


def test_an_identity_start_passes_the_input_on():
    x = torch.rand(2, 3, 5, 5)
    torch.testing.assert_close(convolution(3, 8, identity_start=True)(x)[:, :3], x)


@pytest.mark.parametrize(("side", "small"), [(32, 24), (28, 21), (64, 48), (33, 25)])
def test_without_padding_every_pixel_still_reaches_the_answer(side, small):
    torch.manual_seed(0)
    shape = (3, side, side)
    model = speed_net((64, 16, 16), identity_start=False, pad_before_pool=False, input_shape=shape)
    for each in (side, small):
        images = torch.randn(16, 3, each, each, requires_grad=True)
        logits = model(images)
        logits.square().sum().backward()
        assert logits.shape == (16, 10)
        assert images.grad.abs().sum(dim=(0, 1)).min() > 0


@pytest.mark.parametrize("shape", [(16, 72), (72, 16)])
def test_evening_out_keeps_the_directions_and_levels_their_strengths(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    evened = left.T @ newton_schulz(left @ torch.logspace(0, -1, 16).diag() @ right) @ right.T
    torch.testing.assert_close(evened, evened.diag().diag(), atol=1e-4, rtol=0)
    assert 0.6 < evened.diag().min() <= evened.diag().max() < 1.3


def test_alternating_flips_show_each_image_both_ways_in_two_epochs():
    augmentation, shown = Augmentation(flip=True, alternate_flips=True), torch.zeros(100)
    for epoch in (1, 2):
        order = torch.randperm(100)
        shown[order] += draw(order, augmentation, epoch, seed=epoch)[:, 2]
        assert shown.sum() == 50 * epoch
    assert (shown == 1).all()


def test_several_looks_average_the_mirrored_and_moved_images():
    image = torch.zeros(1, 1, 7, 7)
    image[..., 3, 2] = 10
    assert TTA(nn.Identity(), shift=False)(image)[0, 0, 3].tolist() == [
        0,
        0,
        5,
        0,
        5,
        0,
        0,
    ]
    assert TTA(nn.Identity(), shift=True)(image)[0, 0, 2].tolist() == [0, 1, 0, 2, 0, 1, 0]


def test_a_run_on_every_image_has_no_validation_but_its_trials_do(course, cli):
    with (course / "experiments" / "small.py").open("a") as script:
        script.write(QUICK_SPEEDRUN)
    for _ in range(3):
        output = cli("run", "quick", "--max-minutes", "1e-9").output
    cli("run", "quick", "--out", "whole")
    assert "without test-time augmentation" in output
    (folder,) = own_folders(course / "runs")
    record = json.loads((folder / "record.json").read_bytes())
    assert record["files"] == read_run(own_folders(course / "whole")[0]).record.files
    assert record["val_accuracy"] is record["history"][0]["val_loss"] is None
    assert 0 < record["optimizer_flops"] < record["train_flops"]

    assert "validation" in cli("run", "quick", "--set", "lr=0.05").output
    trial = own_folders(course / "runs")[0]
    assert "trained on every image" in cli("compare", trial, folder, fails=True).error
    assert "none" in cli("list").output


def test_an_ablation_changes_one_thing_at_a_time_from_the_real_recipe(real_course):
    sweep = real_course.sweep("speedrun-ingredients")
    whole, *others = sweep.cells
    assert [len(cell.items() - whole.items()) for cell in others] == [1] * len(sweep.axes)
    recipe = replace(sweep.experiment.recipe("full"), hold_out=True, test_looks="one")
    assert sweep.job(whole, 0).recipe == recipe


def test_the_lessons_speedrun_gives_the_trainers_weights(real_course):
    """The page's code, handed the trainer's batches, must take the very same steps."""
    savings = {"epochs": 3, "skip_easy": 0.3, "skip_after": 1}
    recipe = replace(real_course.experiment("speedrun-85").recipe("smoke"), **savings)
    ours, theirs = (build_trainer(recipe, splits_of(recipe), 0, CPU, Speedups()) for _ in range(2))
    page, names = Page(real_course, "page"), {"device": "cpu", "InMemory": object}
    for path, cells in {
        "examples/helpers.py": ["imports"],
        "examples/textbook_loop.py": ["loader", "evaluate", "train"],
        "mlharbour/training/muon.py": ["newton-schulz", "muon"],
        "examples/speedrun_steps.py": ["config", "speedrun"],
    }.items():
        for cell in cells:
            exec(source(page, path, cell), names)
    exec(speedrun_code(page, "speedrun-85"), names)
    train, epochs = theirs.data.train, {"number": 0}

    def the_trainers_choice(order, losses, count):
        epochs["number"] += 1
        dropout_seed, order_seed, augmentation_seed = seeds_for(0, epochs["number"])
        torch.manual_seed(dropout_seed)
        order = without_easy(train.order(order_seed), losses, count)
        epochs["batches"] = train.for_training(order, augmentation_seed, epochs["number"])
        return order

    names["without_easy"] = the_trainers_choice
    names["prepared"] = lambda *_: next(epochs["batches"])[0]
    data = type("Data", (), {"train": (None, theirs.data.train.split.labels), "val": ()})()
    data.in_order = theirs.data.validation.in_order

    history = names["speedrun"](theirs.model, data, replace(names["config"], **savings))
    for number, shown in enumerate(history, start=1):
        assert shown["loss"] == pytest.approx(ours.run_epoch(number).train_loss, rel=1e-5)
    torch.testing.assert_close(ours.model.state_dict(), theirs.model.state_dict())
