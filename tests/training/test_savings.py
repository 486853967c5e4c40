"""Small images first, and skipping easy ones."""

from dataclasses import replace

import pytest
import torch

from mlharbour.config import Optimizer, Recipe, SmallVGG
from mlharbour.data.loading import splits_of
from mlharbour.inspection.facts import ModelFacts
from mlharbour.inspection.flops import flop_counter
from mlharbour.results.own import own_folders
from mlharbour.results.record import Epoch
from mlharbour.results.run import read_run
from mlharbour.training.build import build_trainer
from mlharbour.training.skipping import without_easy

RECIPE = Recipe(
    dataset="sample-rgb",
    model=SmallVGG(width=4, batch_norm=True, global_pool=True),
    optimizer=Optimizer(name="adam", lr=0.01),
    schedule="linear",
    train_images=200,
    epochs=4,
    small_share=0.5,
    skip_easy=0.4,
    skip_after=1,
)
POOLED = """
from mlharbour.config import SmallVGG

pooled = replace(tiny, name="pooled", model=SmallVGG(width=4, global_pool=True))
lesson = Lesson(experiments=[tiny, pooled])
"""


def trainer_for(recipe):
    splits = splits_of(recipe)
    splits = replace(splits, validation=splits.validation.select(slice(20)))
    return build_trainer(recipe, splits, 0, torch.device("cpu"))


def test_the_count_is_that_of_the_steps_as_they_ran_and_the_rate_still_falls_to_zero():
    trainer, shapes, flops = trainer_for(RECIPE), [], []
    plain_step = trainer.step

    def counted_step(images, labels):
        shapes[-1].append(images.shape)
        with flop_counter() as counter:
            logits = plain_step(images, labels)
        flops.append(counter.get_total_flops())
        return logits

    trainer.step = counted_step
    for epoch in range(1, 5):
        shapes.append([])
        trainer.run_epoch(epoch)
    assert [sum(shape[0] for shape in epoch) for epoch in shapes] == [200, 120, 120, 120]
    assert [{shape[-1] for shape in epoch} for epoch in shapes] == [{24}, {24}, {32}, {32}]
    assert ModelFacts(RECIPE).train_flops(RECIPE, 200, 4) == sum(flops)
    assert trainer.optimizers[0].param_groups[0]["lr"] == pytest.approx(0.01 / len(flops))


def test_only_easy_images_are_left_out_and_each_sometimes_stays():
    losses, order, times_kept = torch.arange(100.0), torch.randperm(100), torch.zeros(100)
    torch.manual_seed(0)
    for _ in range(100):
        kept = without_easy(order, losses, 51)
        assert kept.tolist() == [each for each in order.tolist() if each in kept]
        times_kept[kept] += 1
    assert times_kept.sum() == 49 * 100
    assert (times_kept[60:] == 100).all()
    assert 0 < times_kept[:60].min() <= times_kept[:60].max() < 40


@pytest.mark.parametrize(("balance", "least", "most"), [(False, 0, 0.35), (True, 0.5, 0.7)])
def test_an_easy_class_is_skipped_most_unless_classes_must_count_alike(balance, least, most):
    trainer = trainer_for(replace(RECIPE, small_share=0.0, balance=balance))
    labels = trainer.data.train.split.labels
    # Confident of class 0 whatever it sees, so that class alone is easy.
    trainer.step = lambda images, labels: 5 * torch.eye(10)[[0] * len(images)]
    trainer.run_epoch(1)
    trained_on = torch.cat([truth for _, truth in trainer.start_epoch(2)])
    assert least <= (trained_on == 0).sum() / (labels == 0).sum() <= most


def test_early_stopping_waits_for_the_full_size():
    trainer = trainer_for(replace(RECIPE, epochs=10, keep="best", patience=2))
    flat = [
        Epoch(epoch=n, train_loss=1, train_accuracy=0.5, val_loss=1, val_accuracy=0.5)
        for n in range(1, 11)
    ]
    stops = [any(each.stops(flat[:n]) for each in trainer.callbacks) for n in range(11)]
    assert stops.index(True) == 5 + 2


@pytest.mark.parametrize("epochs", [1, 2, 3])
def test_the_last_epoch_is_always_at_full_size(epochs):
    assert replace(RECIPE, epochs=epochs, small_share=0.99).side_in(epochs) == 32


@pytest.mark.parametrize("extra", [[], ["--set", "mixup=1"]])
def test_resume_is_exact(course, cli, extra):
    with (course / "experiments" / "small.py").open("a") as script:
        script.write(POOLED)
    settings = ["small_share=0.5", "skip_easy=0.5", "skip_after=1", "schedule=one-cycle"]
    command = ["run", "pooled", *(word for each in settings for word in ("--set", each)), *extra]
    cli(*command, "--out", "whole")
    for _ in range(3):
        cli(*command, "--out", "pieces", "--max-minutes", "1e-9")
    whole, pieces = (read_run(own_folders(course / name)[0]) for name in ("whole", "pieces"))
    assert whole.record.files == pieces.record.files
    assert whole.record.train_flops == pieces.record.train_flops


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("small_share=0.5", "It needs a global pool"),
        ("small_share=1", "small_share must be at least 0 and below 1"),
        ("skip_easy=0.9", "skip_easy must be from 0 to 0.8"),
        ("small_scale=2", "small_scale must be"),
        ("skip_after=0", "skip_after must be at least 1"),
    ],
)
def test_what_cannot_work_is_refused_before_training(course, cli, setting, message):
    assert message in cli("run", "tiny", "--set", setting, fails=True).error
    assert not own_folders(course / "runs")
