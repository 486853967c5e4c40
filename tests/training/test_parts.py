"""Optimisers, schedules, early stopping, clipping and augmentations."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.optim import lr_scheduler

from mlharbour.config import Optimizer
from mlharbour.config.optimizers import OPTIMIZERS, Algorithm
from mlharbour.config.overrides import apply_overrides
from mlharbour.config.schedules import SCHEDULES, with_warm_up
from mlharbour.data.loading import splits_of
from mlharbour.results.metrics import Predictions
from mlharbour.results.own import own_folders
from mlharbour.results.record import Epoch
from mlharbour.results.run import read_run
from mlharbour.training.build import build_trainer
from mlharbour.training.callbacks import KeepBest


@pytest.fixture
def trainer_with(real_course):
    def make(**settings):
        recipe = real_course.experiment("baseline").recipe("smoke")
        recipe = apply_overrides(recipe, {key: str(each) for key, each in settings.items()})
        return build_trainer(recipe, splits_of(recipe), 0, torch.device("cpu"))

    return make


@pytest.mark.parametrize(
    "settings",
    [
        "optimizer=adamw schedule=cosine warmup_epochs=0.5 clip_norm=0.5 cutout=8 cutmix=1 mixup=1",
        "optimizer=rmsprop momentum=0.5 schedule=step color_jitter=0.3 rand_augment=5 patience=1",
        "lighting=0.3 color_jitter=0.1",
    ],
)
def test_resume_is_exact_with_each(course, cli, settings):
    command = ["run", "tiny", *(word for each in settings.split() for word in ("--set", each))]
    cli(*command, "--out", "whole")
    for _ in range(3):
        cli(*command, "--out", "pieces", "--max-minutes", "1e-9")
    whole, pieces = (read_run(own_folders(course / name)[0]) for name in ("whole", "pieces"))
    assert whole.record.files == pieces.record.files


@pytest.mark.parametrize(
    ("schedule", "theirs"),
    [
        (SCHEDULES["cosine"], lambda each: lr_scheduler.CosineAnnealingLR(each, 40)),
        (SCHEDULES["step"], lambda each: lr_scheduler.MultiStepLR(each, [20, 30])),
        (SCHEDULES["linear"], lambda each: lr_scheduler.LinearLR(each, 1, 0, 40)),
        (
            with_warm_up(SCHEDULES["cosine"], 10),
            lambda each: lr_scheduler.SequentialLR(
                each,
                [lr_scheduler.LinearLR(each, 0.1, 1, 9), lr_scheduler.CosineAnnealingLR(each, 30)],
                [10],
            ),
        ),
    ],
)
def test_a_schedule_is_pytorchs(schedule, theirs):
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1)
    scheduler = theirs(optimizer)
    for step in range(40):
        assert schedule(step, 40) == pytest.approx(optimizer.param_groups[0]["lr"])
        optimizer.step()
        scheduler.step()


def test_a_new_optimiser_or_schedule_is_one_declaration(trainer_with, monkeypatch):
    monkeypatch.setitem(OPTIMIZERS, "nadam", Algorithm("torch.optim:NAdam"))
    monkeypatch.setitem(SCHEDULES, "half", lambda step, steps: 0.5)
    trainer = trainer_with(optimizer="nadam", schedule="half", lr=0.01)
    trainer.run_epoch(1)
    assert isinstance(trainer.optimizers[0], torch.optim.NAdam)
    assert trainer.optimizers[0].param_groups[0]["lr"] == 0.005


def test_adamw_decays_by_default_as_pytorchs_does(trainer_with):
    assert Optimizer(name="adamw", lr=1).weight_decay == 0.01
    assert replace(Optimizer(name="adamw", lr=1, weight_decay=0), lr=2).weight_decay == 0
    (optimizer,) = trainer_with(optimizer="adamw").optimizers
    assert (type(optimizer), optimizer.defaults["weight_decay"]) == (torch.optim.AdamW, 0.01)


def test_clipping_limits_the_step(trainer_with):
    trainer = trainer_with(clip_norm=0.01, lr=1)
    before = torch.nn.utils.parameters_to_vector(
        each.contiguous() for each in trainer.model.parameters()
    )
    trainer.step(*next(trainer.start_epoch(1)))
    after = torch.nn.utils.parameters_to_vector(
        each.contiguous() for each in trainer.model.parameters()
    )
    assert (after - before).norm().item() == pytest.approx(0.01, rel=1e-3)


@pytest.mark.parametrize("setting", [{"cutout": 8}, {"color_jitter": 0.5}, {"rand_augment": 9}])
def test_each_image_gets_its_own_draw_and_only_in_training(trainer_with, setting):
    plain, varied = trainer_with(), trainer_with(**setting)
    split = varied.data.train.split
    varied.data.train.split = split.select(torch.zeros(len(split), dtype=torch.int64))
    images, _ = next(varied.start_epoch(1))
    assert len(images.flatten(1).unique(dim=0)) > 20
    assert torch.equal(*(next(each.data.test.in_order())[0] for each in (plain, varied)))


def test_cutout_blanks_a_square_and_cutmix_weighs_labels_by_area(trainer_with):
    images, labels = next(trainer_with().start_epoch(1))
    cut, _ = next(trainer_with(cutout=8).start_epoch(1))
    assert (cut != images).any(dim=1).sum(dim=(1, 2)).max() == 64
    mixed, targets = next(trainer_with(cutmix=100).start_epoch(1))
    from_its_neighbour = (mixed != images).any(dim=(0, 1)).float().mean()
    own_share = targets[torch.arange(32), labels].min()
    assert 0 < from_its_neighbour <= 1 - own_share + 1e-6


def test_early_stopping_ends_the_run_and_keeps_the_best_epoch(course, cli):
    settings = ["--set", "epochs=30", "--set", "patience=1", "--set", "lr=0.1"]
    assert "Stopped early" in cli("run", "tiny", *settings).output
    record = read_run(own_folders(course / "runs")[0]).record
    *_, best, last = (epoch.val_accuracy for epoch in record.history)
    assert len(record.history) < 30
    assert record.val_accuracy == best >= last


def test_the_best_of_many_epochs_is_not_flattered():
    """A hundred epochs that all score 50% on average, judged on twenty images."""
    random, labels, best, fair = np.random.default_rng(0), np.ones(20, int), [], []
    for _ in range(100):
        keeper = KeepBest(torch.nn.Identity())
        for _ in range(100):
            answers = Predictions(labels, random.integers(2, size=20))
            scores = {"val_loss": 1.0, "val_accuracy": answers.accuracy}
            keeper.after_epoch(Epoch(epoch=1, train_loss=1, train_accuracy=1, **scores), answers)
        best.append(keeper.best_accuracy)
        fair.append(keeper.cross_fitted.float().mean())
    assert np.mean(best) > 0.75
    assert np.mean(fair) == pytest.approx(0.5, abs=0.03)


def test_lighting_gives_each_image_a_contrast_and_a_brightness_of_its_own(trainer_with):
    plain, lit = (next(trainer_with(lighting=most).start_epoch(1))[0] for most in (0, 0.3))
    contrast = lit.flatten(1).std(dim=1) / plain.flatten(1).std(dim=1)
    brightness = lit - plain * contrast[:, None, None, None]
    assert brightness.flatten(1).std(dim=1).max() < 1e-4
    for change in (contrast - 1, brightness[:, 0, 0, 0]):
        assert -0.3 <= change.min() < -0.15 < 0.15 < change.max() <= 0.3
