import copy
import json
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader
from torchvision import datasets, transforms

from mlharbour.common.errors import HarbourError
from mlharbour.config import Optimizer
from mlharbour.config.recipe import NUMERICS_VERSION
from mlharbour.data.augment import mix_up
from mlharbour.data.loading import load_splits
from mlharbour.data.location import data_folder
from mlharbour.data.splits import Split, Splits
from mlharbour.inspection.building import build_model
from mlharbour.inspection.facts import ModelFacts
from mlharbour.inspection.fast_paths import suits_channels_last
from mlharbour.training.build import build_trainer
from mlharbour.training.device import choose_device
from mlharbour.training.speedups import Speedups
from mlharbour.training.trainer import eager_step, evaluate, train_one_epoch

CPU = torch.device("cpu")
OPTIMIZERS = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam}


@pytest.fixture(scope="module")
def textbook(real_course):
    return runpy.run_path(str(real_course.root / "examples" / "textbook_loop.py"))


def trainer_for(recipe, seed=0, device=CPU):
    return build_trainer(recipe, load_splits(recipe.dataset, recipe.train_images), seed, device)


def recorded_losses(monkeypatch):
    """The loss of every step of either loop, caught as it is sent backwards."""
    losses, backward = [], torch.Tensor.backward
    monkeypatch.setattr(
        torch.Tensor, "backward", lambda loss: (losses.append(loss.item()), backward(loss))
    )
    return losses


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("name", ["baseline", "model-a-adam", "model-c", "model-e"])
def test_the_trainer_and_the_textbook_loop_give_the_same_losses(
    real_course, textbook, monkeypatch, name, fused
):
    recipe = replace(real_course.experiment(name).recipe("smoke"), train_images=104)
    splits, losses = load_splits(recipe.dataset, recipe.train_images), recorded_losses(monkeypatch)
    trainer = build_trainer(recipe, splits, 0, CPU, Speedups(channels_last=True, fused=fused))
    model = copy.deepcopy(trainer.model)
    optimizer = OPTIMIZERS[recipe.optimizer.name](
        model.parameters(), lr=recipe.optimizer.lr, fused=fused
    )
    for number in (1, 2):
        ours = trainer.run_epoch(number)
        our_losses, losses[:] = losses[:], []
        train = textbook["train_one_epoch"](model, trainer.start_epoch(number), optimizer, "cpu")
        their_losses, losses[:] = losses[:], []
        validation = textbook["evaluate"](model, trainer.data.validation.in_order(), "cpu")
        assert len(our_losses) == 4
        assert our_losses == their_losses
        assert (ours.train_loss, ours.train_accuracy) == pytest.approx(train)
        assert (ours.val_loss, ours.val_accuracy) == pytest.approx(validation)


def test_a_real_data_loader_gives_the_same_losses(real_course, textbook, monkeypatch, cifar10):
    """From the files up: torchvision's transforms, the plain layout, and a short last batch."""
    recipe = real_course.experiment("model-a-adam").recipe("laptop")
    transform = transforms.Compose(
        [transforms.ToTensor(), transforms.Normalize(recipe.facts.mean, recipe.facts.std)]
    )
    images = datasets.CIFAR10(data_folder(), train=False, transform=transform)
    split = load_splits("cifar10").test.select(torch.arange(200))
    splits = Splits(train=split, validation=split, test=split, classes=())
    trainer = build_trainer(recipe, splits, 0, CPU)
    numbered = replace(splits, train=Split(split.images, torch.arange(200)))
    batches = [
        labels.tolist() for _, labels in build_trainer(recipe, numbered, 0, CPU).start_epoch(1)
    ]
    model = build_model(recipe)
    model.load_state_dict(trainer.model.state_dict())

    losses = recorded_losses(monkeypatch)
    trainer.run_epoch(1)
    loader = DataLoader(images, batch_sampler=batches)
    textbook["train_one_epoch"](model, loader, torch.optim.Adam(model.parameters(), 0.001), "cpu")
    assert losses[:7] == pytest.approx(losses[7:], rel=1e-4)


def reference_curves(course):
    recipe = replace(course.experiment("first-cnn").recipe("full"), train_images=500)
    curves = {}
    for optimizer in (
        Optimizer(name="adam", lr=0.001),
        Optimizer(name="sgd", lr=0.01, momentum=0.9, weight_decay=0.01),
    ):
        trainer = trainer_for(replace(recipe, optimizer=optimizer))
        # Batches in a fixed order, because the order of random draws is free to change.
        curves[optimizer.name] = [
            train_one_epoch(trainer.step, trainer.data.train.in_order()).loss for _ in range(4)
        ] + [evaluate(trainer.model, trainer.data.validation.in_order()).loss]
    return curves | later_curves(course)


def later_curves(course):
    """Batch norm, a schedule, MixUp and Muon. The stored curves come from the code of 0.2.0."""
    first_cnn = replace(course.experiment("first-cnn").recipe("full"), train_images=300, epochs=3)
    first_cnn = replace(first_cnn, optimizer=Optimizer(name="sgd", lr=0.01, momentum=0.9))
    muon = replace(course.experiment("speedrun-85").recipe("smoke"), batch_size=100, epochs=3)
    muon = replace(muon, small_share=0.0, skip_easy=0.0, optimizer=replace(muon.optimizer, lr=0.06))
    recipes = {
        "batch norm": replace(first_cnn, model=replace(first_cnn.model, batch_norm=True)),
        "one-cycle": replace(first_cnn, schedule="one-cycle", batch_size=100),
        "mixup": first_cnn,
        "muon": replace(muon, model=replace(muon.model, whiten=False, skip_connections=False)),
    }
    curves = {}
    for name, recipe in recipes.items():
        trainer = trainer_for(recipe)
        batches = list(trainer.data.train.in_order())
        if name == "mixup":
            batches = [mix_up(*batch, torch.linspace(0, 1, 100), 10) for batch in batches]
        trainer.data.train.for_training = lambda *_, batches=batches: iter(batches)
        epochs = [trainer.run_epoch(number) for number in (1, 2, 3)]
        curves[name] = [each.train_loss for each in epochs] + [epochs[-1].val_loss]
    return curves


def test_the_mathematics_still_gives_the_reference_curves(real_course):
    """If this fails, undo the change. Only if the old result was wrong, raise NUMERICS_VERSION."""
    reference = json.loads(Path(__file__).with_name("reference_curves.json").read_text())
    assert reference["numerics_version"] == NUMERICS_VERSION
    for name, curve in reference_curves(real_course).items():
        assert curve == pytest.approx(reference[name], rel=2e-3)


def test_seeds_and_epochs_each_get_their_own_randomness(real_course):
    recipe = real_course.experiment("first-cnn").recipe("smoke")
    first, again, other = (trainer_for(recipe, seed) for seed in (0, 0, 1))
    assert torch.equal(first.model[0].weight, again.model[0].weight)
    assert not torch.equal(first.model[0].weight, other.model[0].weight)
    orders = [
        next(trainer.start_epoch(n))[1].tolist() for trainer in (first, other) for n in (1, 2)
    ]
    assert len(set(map(tuple, orders))) == 4


def test_a_last_batch_of_one_does_not_crash_batch_norm(real_course):
    recipe = real_course.experiment("first-cnn").recipe("smoke")
    # The last convolution sees 1x1 maps, so one image would give batch norm a single value.
    model = replace(recipe.model, layers=(4, "M", "M", "M", "M", 4), batch_norm=True)
    trainer = trainer_for(replace(recipe, model=model, train_images=65))
    assert trainer.run_epoch(1).train_loss < 3
    assert trainer.data.train.sizes == [32, 33]


@pytest.mark.parametrize("bad_step", [1, 50, 51, 70])
def test_a_nan_is_reported_at_its_own_step(bad_step):
    model = nn.Linear(1, 2)
    batches = [
        (torch.full((1, 1), torch.nan if step == bad_step else 1.0), torch.tensor([0]))
        for step in range(1, 71)
    ]
    with pytest.raises(HarbourError, match=f"at step {bad_step}$"):
        train_one_epoch(eager_step(model, [torch.optim.SGD(model.parameters(), 0.1)]), batches)


STRIDED_SHORTCUT = """
from dataclasses import replace
import torch
from torch import nn
from mlharbour.course import Course
from mlharbour.data.loading import load_splits
from mlharbour.training.build import build_trainer

class Functional(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(8, channels, 1, 1))

    def forward(self, x):
        return nn.functional.conv2d(x, self.weight, None, 2)

for name, functional in [("first-cnn", False), ("model-e", False), ("model-e", True)]:
    recipe = Course.find().experiment(name).recipe("smoke")
    channels, side, _ = recipe.facts.shape
    first = Functional(channels) if functional else nn.Conv2d(channels, 8, 1, stride=2)
    model = nn.Sequential(first, nn.Flatten(), nn.Linear(2 * side * side, 10))
    recipe = replace(recipe, model=model)
    splits = load_splits(recipe.dataset, recipe.train_images)
    permuted = splits.train.images.permute(0, 2, 3, 1).clone().permute(0, 3, 1, 2)
    splits = replace(splits, train=replace(splits.train, images=permuted))
    build_trainer(recipe, splits, 0, torch.device("cpu")).run_epoch(1)
"""


def test_a_strided_1x1_convolution_does_not_crash():
    assert subprocess.run([sys.executable, "-c", STRIDED_SHORTCUT]).returncode == 0


@pytest.mark.parametrize(
    ("channels", "size", "is_fast"), [(4, 1, False), (16, 1, True), (3, 3, True)]
)
def test_only_models_that_could_crash_lose_the_fast_layout(channels, size, is_fast):
    model, images = nn.Conv2d(channels, 8, size, stride=2), torch.randn(4, channels, 8, 8)
    assert suits_channels_last(model, copy.deepcopy(model), images) == is_fast


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_the_best_device_is_chosen(monkeypatch, cuda, mps, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: int(cuda))
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(torch, "ones", lambda *size, device: torch.zeros(size))
    assert choose_device().type == expected


def test_a_card_that_torch_has_no_kernels_for_gives_way_to_the_cpu(monkeypatch, capsys):
    def no_kernel(*size, device):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "GTX 1060")
    monkeypatch.setattr(torch, "ones", no_kernel)
    assert choose_device().type == "cpu"
    assert "cannot run on your GTX 1060" in "".join(capsys.readouterr())
    with pytest.raises(HarbourError, match="cannot run on your GTX 1060"):
        choose_device("cuda")


@pytest.mark.gpu
def test_a_gpu_follows_the_cpu(real_course):
    device = choose_device()
    if device == CPU:
        pytest.skip("needs a CUDA or Apple GPU")
    recipe = real_course.experiment("model-e").recipe("smoke")
    on_gpu, on_cpu = (trainer_for(recipe, device=each).run_epoch(1) for each in (device, CPU))
    assert on_gpu.train_loss == pytest.approx(on_cpu.train_loss, rel=1e-3)
    assert on_gpu.val_loss == pytest.approx(on_cpu.val_loss, rel=1e-2)


def test_full_size_models_have_the_originals_parameter_counts(real_course):
    assert len(real_course.references.figures) == 9
    for name, figure in real_course.references.figures.items():
        model = build_model(real_course.experiment(name).recipe("full"))
        assert sum(parameter.numel() for parameter in model.parameters()) == figure.parameters


def test_describing_a_model_draws_no_random_numbers(real_course):
    recipe, state = real_course.experiment("baseline").recipe("full"), torch.get_rng_state()
    assert "Total params: 18,354" in ModelFacts(recipe).summary
    first, second, head = 27 * 16 * 32 * 32, 144 * 8 * 16 * 16, 512 * 32 + 32 * 10
    # Two operations a weight, for the output and both gradients. The image needs no gradient.
    assert ModelFacts(recipe).flops_per_image == 2 * (2 * first + 3 * second + 3 * head)
    assert torch.equal(torch.get_rng_state(), state)
