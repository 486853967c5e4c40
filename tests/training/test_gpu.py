"""The CUDA graph must take the very steps that the plain path takes."""

from dataclasses import replace

import pytest
import torch

from mlharbour.config import PlainCNN, ResNet
from mlharbour.data.loading import splits_of
from mlharbour.errors import HarbourError
from mlharbour.training.checkpoint import SoFar, restore_checkpoint, save_checkpoint
from mlharbour.training.device import choose_device
from mlharbour.training.speedups import Speedups, choose_speedups
from mlharbour.training.trainer import Trainer

pytestmark = pytest.mark.gpu

CPU = torch.device("cpu")
EPOCHS = 5  # enough for the short last batch to get a graph of its own
CASES = {
    "sgd": ("baseline", {}),
    "adam, crops and flips": ("model-e", {}),
    "dropout": ("model-c", {"model": PlainCNN(layers=(8, "M", "D", 8, "M", "D"), hidden=32)}),
    "batch norm, MixUp and a schedule": ("cifar-resnet26", {"model": ResNet(blocks=1)}),
    "muon": ("speedrun-85", {}),
}


@pytest.fixture
def cuda():
    if not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    return choose_device("cuda")


@pytest.fixture(params=CASES)
def recipe(request, real_course):
    name, changes = CASES[request.param]
    recipe = real_course.experiment(name).recipe("smoke")
    return replace(recipe, batch_size=32, epochs=EPOCHS, **changes)


def trainer_for(recipe, device, precision="fp32", *, graph=True):
    trainer = Trainer(recipe, splits_of(recipe), 0, device, choose_speedups(device, precision))
    if device.type == "cuda" and not graph:
        trainer.step = trainer.step.step
    return trainer


def losses(trainer, epochs):
    return [(each.train_loss, each.val_loss) for each in map(trainer.run_epoch, epochs)]


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_replaying_a_step_is_the_same_as_taking_it(cuda, recipe, precision):
    eager, graphed = (trainer_for(recipe, cuda, precision, graph=each) for each in (False, True))
    assert losses(eager, range(1, EPOCHS + 1)) == losses(graphed, range(1, EPOCHS + 1))
    assert set(graphed.step.recordings) == {32, 8}
    torch.testing.assert_close(eager.model.state_dict(), graphed.model.state_dict(), rtol=0, atol=0)


def test_the_fast_path_follows_the_plain_one(cuda, recipe):
    recipe = replace(recipe, optimizer=replace(recipe.optimizer, lr=recipe.optimizer.lr / 10))
    expected = losses(Trainer(recipe, splits_of(recipe), 0, cuda, Speedups()), (1, 2))
    for precision, tolerance in [("fp32", 5e-3), ("bf16", 3e-2)]:
        found = losses(trainer_for(recipe, cuda, precision), (1, 2))
        assert sum(found, ()) == pytest.approx(sum(expected, ()), rel=tolerance)


def test_a_run_resumes_exactly_under_capture(cuda, recipe, tmp_path):
    whole, second = (trainer_for(recipe, cuda, "bf16") for _ in range(2))
    losses(whole, (1, 2))
    save_checkpoint(tmp_path / "checkpoint", whole, SoFar())
    restore_checkpoint(tmp_path / "checkpoint", second)
    assert losses(second, (3, 4, 5)) == losses(whole, (3, 4, 5))


@pytest.mark.parametrize("name", ["model-a-adam", "cifar-resnet26"])
@pytest.mark.parametrize("starts_on_gpu", [True, False])
def test_a_run_moves_between_a_cpu_and_a_gpu(cuda, real_course, tmp_path, name, starts_on_gpu):
    recipe = replace(real_course.experiment(name).recipe("smoke"), batch_size=32)
    recipe = replace(recipe, optimizer=replace(recipe.optimizer, lr=0.001))
    first, second = (
        trainer_for(recipe, each) for each in (cuda, CPU)[:: 1 if starts_on_gpu else -1]
    )
    first.run_epoch(1)
    save_checkpoint(tmp_path / "checkpoint", first, SoFar())
    restore_checkpoint(tmp_path / "checkpoint", second)
    assert losses(second, [2])[0] == pytest.approx(losses(first, [2])[0], rel=1e-2)


def test_python_never_waits_for_the_gpu_within_an_epoch(cuda, recipe):
    trainer = trainer_for(replace(recipe, train_images=640), cuda, "bf16")
    trainer.run_epoch(1)
    batches = trainer.start_epoch(2)
    trainer.step(*next(batches))
    torch.cuda.set_sync_debug_mode("error")
    try:
        steps = [trainer.step(*batch) for batch in batches]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert len(steps) == 19


def test_a_run_that_diverges_under_capture_says_so(cuda, real_course):
    recipe = real_course.experiment("baseline").recipe("smoke")
    recipe = replace(recipe, optimizer=replace(recipe.optimizer, lr=1e20))
    with pytest.raises(HarbourError, match="NaN or infinite"):
        trainer_for(recipe, cuda).run_epoch(1)
