"""A graph must take the very steps that the plain path takes. A CPU tests it with a stand-in."""

from dataclasses import replace

import pytest
import torch

from mlharbour.common.errors import HarbourError
from mlharbour.config import Optimizer, PlainCNN, ResNet
from mlharbour.data.batches import Batches
from mlharbour.data.loading import splits_of
from mlharbour.inspection.building import build_model
from mlharbour.inspection.facts import ModelFacts
from mlharbour.training.build import build_trainer
from mlharbour.training.device import choose_device
from mlharbour.training.optimizers import build_optimizers
from mlharbour.training.speedups import Speedups, choose_speedups
from mlharbour.training.trainer import eager_step
from mlharbour.workflow.checkpoint import RunState, restore_checkpoint, save_checkpoint

CPU = torch.device("cpu")
FAST = Speedups(channels_last=True, fused=True, graph=True)
EPOCHS = 5  # enough for the short last batch to get a graph of its own
CASES = {
    "sgd": ("baseline", {}),
    "adam, crops and flips": ("model-e", {}),
    "dropout": ("model-c", {"model": PlainCNN(layers=(8, "M", "D", 8, "M", "D"), hidden=32)}),
    "batch norm, MixUp and a schedule": ("cifar-resnet26", {"model": ResNet(blocks=1)}),
    "adamw and clipping": (
        "baseline",
        {"optimizer": Optimizer(name="adamw", lr=0.001), "clip_norm": 0.1, "schedule": "cosine"},
    ),
    "muon, small images first and easy ones skipped": (
        "speedrun-85",
        {"small_share": 0.5, "skip_easy": 0.28, "skip_after": 2},
    ),
}


@pytest.fixture(params=["pretend", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    if request.param == "pretend":
        request.getfixturevalue("pretend_graphs")
        return CPU
    if not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    return choose_device("cuda")


@pytest.fixture(params=CASES)
def recipe(request, real_course):
    name, changes = CASES[request.param]
    recipe = real_course.experiment(name).recipe("smoke")
    return replace(recipe, batch_size=16, train_images=88, epochs=EPOCHS, **changes)


def trainer_for(recipe, device, speedups=FAST):
    splits = splits_of(recipe)
    splits = replace(splits, validation=splits.validation.select(slice(50)))
    return build_trainer(recipe, splits, 0, device, speedups)


def losses(trainer, epochs):
    scores = map(trainer.run_epoch, epochs)
    return [loss for each in scores for loss in (each.train_loss, each.val_loss)]


def test_replaying_a_step_is_the_same_as_taking_it_and_resumes(device, recipe, tmp_path):
    speedups = replace(FAST, bf16=device != CPU)
    eager, graphed, resumed = (trainer_for(recipe, device, speedups) for _ in range(3))
    eager.step = eager.step.step
    assert losses(eager, (1, 2, 3)) == losses(graphed, (1, 2, 3))
    save_checkpoint(tmp_path / "checkpoint", graphed, recipe, RunState())
    restore_checkpoint(tmp_path / "checkpoint", resumed, recipe)
    assert losses(eager, (4, 5)) == losses(graphed, (4, 5)) == losses(resumed, (4, 5))
    assert len(graphed.step.recordings) == 2  # for a short last batch too, or for small images
    for trainer in (graphed, resumed):
        torch.testing.assert_close(
            trainer.model.state_dict(), eager.model.state_dict(), rtol=0, atol=0
        )


def test_the_fast_path_follows_the_plain_one(device, recipe):
    recipe = replace(recipe, optimizer=replace(recipe.optimizer, lr=recipe.optimizer.lr / 10))
    expected = losses(trainer_for(recipe, device, Speedups()), [1])
    assert losses(trainer_for(recipe, device), [1]) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("name", ["model-a-adam", "speedrun-85"])
@pytest.mark.parametrize("starts_fast", [True, False])
def test_a_run_moves_between_a_plain_cpu_and_the_fast_path(
    device, real_course, tmp_path, name, starts_fast
):
    recipe = replace(real_course.experiment(name).recipe("smoke"), batch_size=32, train_images=64)
    trainers = [trainer_for(recipe, device), trainer_for(recipe, CPU, Speedups())]
    first, second = trainers if starts_fast else trainers[::-1]
    first.run_epoch(1)
    save_checkpoint(tmp_path / "checkpoint", first, recipe, RunState())
    restore_checkpoint(tmp_path / "checkpoint", second, recipe)
    assert losses(second, [2]) == pytest.approx(losses(first, [2]), rel=1e-2)
    # State that is laid out differently from its weight would scramble these, not the loss.
    last_filters = [
        [w for w in each.model.parameters() if w.ndim == 4][-1].cpu() for each in trainers
    ]
    assert (last_filters[0] - last_filters[1]).abs().mean() < 2e-4


def test_a_run_that_diverges_under_capture_says_so(device, real_course):
    recipe = real_course.experiment("baseline").recipe("smoke")
    recipe = replace(recipe, optimizer=replace(recipe.optimizer, lr=1e20))
    with pytest.raises(HarbourError, match="NaN or infinite"):
        trainer_for(recipe, device).run_epoch(1)


def test_nothing_is_read_back_within_an_epoch(recipe):
    """A tensor on the meta device has a shape and no numbers, so reading one is an error."""
    meta = torch.device("meta")
    model = build_model(recipe).to(meta)
    step = eager_step(model, build_optimizers(recipe, model, Speedups()), bf16=False)
    batches = Batches(splits_of(recipe).train, recipe, meta, torch.channels_last)
    assert [len(step(*batch)) for batch in batches.shuffled(0, 0)] == batches.sizes


@pytest.mark.parametrize("has_bf16", [True, False])
def test_bf16_is_the_default_only_where_it_gains(real_course, monkeypatch, has_bf16):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: has_bf16)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_bf16)
    small, large = (ModelFacts(real_course.experiment(n)) for n in ("baseline", "deep-residual"))
    assert choose_speedups(torch.device("cuda"), "auto", small) == replace(FAST, bf16=has_bf16)
    assert choose_speedups(torch.device("cuda"), "fp32", small) == FAST
    assert choose_speedups(CPU, "auto", large).bf16 == has_bf16
    assert not choose_speedups(CPU, "auto", small).bf16


def test_every_model_of_our_own_gets_the_graph(real_course):
    recipes = [each.recipe("smoke") for each in real_course.experiments.values()]
    for recipe in {recipe.model: recipe for recipe in recipes}.values():
        assert recipe.model.family == "pretrained" or ModelFacts(recipe).suits_a_graph, recipe.model
