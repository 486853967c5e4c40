"""Schedules, MixUp, the best epoch, precision, and the later lessons' models."""

from dataclasses import replace

import pytest
import torch
from torch import nn

from mlharbour.config import Augmentation, FiveConv, ResNet
from mlharbour.data.augment import mix_up
from mlharbour.data.loading import load_splits
from mlharbour.inspection.building import build_model
from mlharbour.models.resnet import Block
from mlharbour.results.own import own_folders
from mlharbour.results.run import read_run
from mlharbour.site.excerpts import source
from mlharbour.site.page import Page
from mlharbour.training import trainer as trainer_module
from mlharbour.training.build import build_trainer
from mlharbour.training.speedups import Speedups
from mlharbour.training.trainer import evaluate, seeds_for
from mlharbour.workflow.weights import load_model

CPU = torch.device("cpu")


@pytest.fixture
def recipe(real_course):
    return real_course.experiment("first-cnn").recipe("smoke")


def trainer_for(recipe):
    return build_trainer(recipe, load_splits(recipe.dataset, recipe.train_images), 0, CPU)


@pytest.mark.parametrize(
    ("name", "parameters", "named_layers"),
    [("mnist-cnn", 153_690, 9), ("fashion-resnet14", None, 14), ("cifar-resnet26", None, 26)],
)
def test_a_model_is_as_its_lesson_describes(real_course, name, parameters, named_layers):
    model = build_model(real_course.experiment(name))
    weighted = [each for each in model.modules() if isinstance(each, nn.Conv2d | nn.Linear)]
    assert sum(getattr(each, "kernel_size", 0) != (1, 1) for each in weighted) == named_layers
    assert parameters in (None, sum(each.numel() for each in model.parameters()))


@pytest.mark.parametrize("shortcut", [True, False])
def test_a_block_that_has_learned_nothing_passes_its_input_only_by_a_shortcut(shortcut):
    block, x = Block(4, 0.0, shortcut), torch.rand(2, 4, 5, 5)
    nn.init.zeros_(block.main_path[-1].weight)
    assert torch.equal(block(x), x if shortcut else torch.zeros_like(x))


def test_shortcuts_and_dropout_do_not_change_the_starting_weights(recipe):
    five = FiveConv(widths=(4,) * 5)
    pairs = [
        (ResNet(blocks=1), ResNet(blocks=1, shortcuts=False)),
        (five, replace(five, dropout=0)),
    ]
    for models in pairs:
        first, second = (trainer_for(replace(recipe, model=each)).model for each in models)
        assert all(map(torch.equal, first.parameters(), second.parameters()))


def test_init_scale_multiplies_every_convolution(recipe):
    usual, scaled = (
        trainer_for(replace(recipe, model=FiveConv(widths=(4,) * 5, init_scale=scale))).model
        for scale in (1, 10)
    )
    pairs = [(a, b) for a, b in zip(usual, scaled, strict=True) if isinstance(a, nn.Conv2d)]
    assert len(pairs) == 5
    assert all(torch.equal(10 * a.weight, b.weight) for a, b in pairs)


def test_without_normalising_the_pixels_run_from_zero_to_one(recipe):
    images, _ = next(trainer_for(replace(recipe, normalise=False)).data.train.in_order())
    assert (images.min(), images.max()) == (0, 1)


def test_one_cycle_climbs_for_a_fifth_and_then_falls(recipe):
    trainer = trainer_for(replace(recipe, schedule="one-cycle", batch_size=4))
    rates = [
        trainer.optimizers[0].param_groups[0]["lr"] for n in (1, 2) for _ in trainer.start_epoch(n)
    ]
    peak = rates.index(max(rates))
    assert (len(rates), peak) == (100, 20)
    assert rates[peak] == pytest.approx(recipe.optimizer.lr, rel=0.01)
    assert rates[:peak] == sorted(rates[:peak])
    assert rates[peak:] == sorted(rates[peak:], reverse=True)
    assert 0 < rates[-1] < rates[peak] / 100


def test_mixup_blends_images_and_labels_alike():
    labels, shares = torch.tensor([0, 1, 2]), torch.tensor([1.0, 0.7, 0.25])
    images, targets = mix_up(labels.float().reshape(3, 1, 1, 1), labels, shares, 3)
    assert torch.allclose(targets, torch.tensor([[1, 0, 0], [0.3, 0.7, 0], [0, 0.75, 0.25]]))
    assert torch.allclose(images.flatten(), targets @ labels.float())


def test_mixup_touches_only_the_training_batches(recipe):
    plain, mixed = (
        trainer_for(replace(recipe, augmentation=Augmentation(mixup=alpha))) for alpha in (0, 1)
    )
    (_, labels), (_, targets) = (next(each.start_epoch(1)) for each in (plain, mixed))
    assert (targets[torch.arange(32), labels] > 0).all()
    assert 0.6 < targets.amax(dim=1).mean() < 0.9
    for split in ("train", "validation", "test"):
        batches = (next(getattr(each.data, split).in_order()) for each in (plain, mixed))
        assert all(map(torch.equal, *batches))


def test_bf16_follows_fp32_and_is_recorded(course, cli):
    for precision in ("fp32", "bf16"):
        cli("run", "tiny", "--precision", precision, "--out", precision, "--set", "lr=0.001")
    exact, rough = (read_run(own_folders(course / name)[0]) for name in ("fp32", "bf16"))
    losses = [[epoch.train_loss for epoch in run.record.history] for run in (exact, rough)]
    assert losses[0] != losses[1] == pytest.approx(losses[0], rel=0.02)
    assert rough.record.command.endswith("--precision bf16")
    assert {each.dtype for each in load_model(rough).parameters()} == {torch.float32}


def test_the_best_epoch_is_kept_across_a_resume(course, cli, monkeypatch):
    """Epoch 3 wrecks the model, after a stop that leaves epoch 2's weights only on disk."""
    command = ("run", "tiny", "--set", "keep=best")
    for _ in range(2):
        cli(*command, "--max-minutes", "1e-9")

    def wreck(model, batches):
        nn.init.zeros_(model[-1].weight)
        return evaluate(model, batches)

    monkeypatch.setattr(trainer_module, "evaluate", wreck)
    cli(*command)
    run = read_run(own_folders(course / "runs")[0])
    scores = [epoch.val_accuracy for epoch in run.record.history]
    assert scores[-1] == 0.1 < max(scores) == run.record.val_accuracy
    batches = trainer_for(run.record.config).data.test.in_order()
    assert evaluate(load_model(run), batches).predictions.accuracy == run.record.test_accuracy


def test_a_schedule_and_mixup_resume_exactly(course, cli):
    command = ("run", "tiny", "--set", "schedule=one-cycle", "--set", "mixup=0.5")
    cli(*command, "--out", "whole")
    for _ in range(3):
        cli(*command, "--out", "pieces", "--max-minutes", "1e-9")
    whole, pieces = (read_run(own_folders(course / name)[0]) for name in ("whole", "pieces"))
    assert whole.record.files == pieces.record.files


def test_the_last_lessons_loop_gives_the_trainers_weights(real_course, tmp_path):
    """The page's `fit`, handed the trainer's batches, must take the very same steps."""
    recipe = replace(real_course.experiment("fashion-resnet14").recipe("smoke"), batch_size=64)
    recipe = replace(recipe, model=FiveConv(widths=(4,) * 5, dropout=0))
    splits = load_splits(recipe.dataset, recipe.train_images)
    ours, theirs = (build_trainer(recipe, splits, 0, CPU, Speedups()) for _ in range(2))
    epochs = iter((1, 2))
    page, names = Page(real_course, "page"), {}
    for path, cell in [
        ("examples/helpers.py", "imports"),
        ("examples/textbook_loop.py", "loader"),
        ("examples/textbook_loop.py", "evaluate"),
        ("examples/textbook_loop.py", "train"),
        ("mlharbour/config/schedules.py", "one cycle"),
        *(("examples/deeper_steps.py", cell) for cell in ("config", "in memory", "fit")),
    ]:
        exec(source(page, path, cell), names)
    names["device"] = "cpu"
    names["training_batches"] = lambda *_: theirs.data.train.shuffled(
        *seeds_for(0, next(epochs))[1:]
    )
    data = object.__new__(names["InMemory"])
    data.train, data.val = (None, theirs.data.train.split.labels), ()
    data.in_order = theirs.data.validation.in_order
    optimizer = recipe.optimizer
    config = names["Config"](
        2, 64, optimizer.lr, optimizer.momentum, optimizer.weight_decay, 0, 0, 0
    )

    history = names["fit"](theirs.model, data, config, tmp_path / "best.pt")
    for number, shown in enumerate(history, start=1):
        epoch = ours.run_epoch(number)
        assert shown["loss"] == pytest.approx(epoch.train_loss, rel=1e-5)
        assert shown["accuracy"] == pytest.approx(epoch.train_accuracy)
    assert all(map(torch.equal, ours.model.parameters(), theirs.model.parameters()))
