"""Set a pretrained model up for training: its weights, its features and its new head."""

import time
from collections.abc import Callable

import torch
from torch import Tensor, nn

from mlharbour.config import Optimizer, Pretrained, Recipe
from mlharbour.config.augmentation import NO_AUGMENTATION
from mlharbour.data.batches import Batches
from mlharbour.inspection.blame import blaming_model
from mlharbour.inspection.flops import flop_counter
from mlharbour.training.backbones import weights_file
from mlharbour.training.features import Features, features_of, kept_features
from mlharbour.training.speedups import Speedups
from mlharbour.training.trainer import Data, Trainer, train_one_epoch

Assemble = Callable[[Recipe, nn.Module, Data, Speedups], Trainer]

MOST_FEATURE_BYTES = 1_500_000_000
# A probe is sure of every training image, which would leave the backbone nothing to learn from.
PROBE_SHRINKS_TO = 0.3


def transfer_trainer(
    recipe: Recipe, images: Data, device: torch.device, speedups: Speedups, assemble: Assemble
) -> Trainer:
    config, facts = recipe.model, recipe.facts
    assert isinstance(config, Pretrained)
    file = weights_file(config.backbone)
    with blaming_model(config, f"cannot be loaded from {file}"):
        model = config.builder(
            **config.settings, input_shape=facts.shape, class_count=facts.class_count, weights=file
        )
    started = time.perf_counter()
    model.to(device, memory_format=speedups.layout).eval()
    frozen_flops, frozen_output = _cost(model.frozen, images.train.sample(1)[:1])
    size = frozen_output.nbytes * sum(len(each.split) for each in images)
    is_kept = (
        recipe.augmentation == NO_AUGMENTATION
        and not (recipe.mirrors or recipe.small_epochs)
        and config.frozen != "none"
        and size <= MOST_FEATURE_BYTES
    )
    trained = model.trained
    if is_kept:
        data = Data(*kept_features(model.frozen, images, config.code_hash))
        features = features_of(trained.backbone, data.train)
    else:
        data = images
        features = features_of(nn.Sequential(model.frozen, trained.backbone), images.train)
    trained.standardise.fit(features)
    if config.frozen != "all":
        _start_from_a_probe(trained.head, trained.standardise(features), images, recipe, assemble)

    trainer = assemble(recipe, trained if is_kept else model, data, speedups)
    trainer.whole_model = model
    trainer.flops_before = frozen_flops + _cost(trained.backbone, frozen_output)[0]
    trainer.flops_skipped = frozen_flops if is_kept else 0
    trainer.seconds_before = time.perf_counter() - started
    return trainer


def _start_from_a_probe(
    head: nn.Linear, features: Tensor, images: Data, recipe: Recipe, assemble: Assemble
) -> None:
    """Gradients from an untrained head would undo what the backbone knows (Kumar et al., 2022)."""
    probe = Recipe(
        dataset=recipe.dataset,
        own_data=recipe.own_data,
        model=recipe.model,
        optimizer=Optimizer(name="adamw", lr=0.001),
        schedule="one-cycle",
        epochs=30,
        batch_size=64,
        balance=recipe.balance,
    )
    plain = Batches(images.train.split, probe, features.device, torch.contiguous_format)
    data = Data(*[Features(plain, features)] * 3)
    trainer = assemble(probe, head, data, Speedups())
    for epoch in range(1, probe.epochs + 1):
        train_one_epoch(trainer.step, trainer.start_epoch(epoch))
    with torch.no_grad():
        for weights in head.parameters():
            weights.mul_(PROBE_SHRINKS_TO)


@torch.no_grad()
def _cost(layers: nn.Module, image: Tensor) -> tuple[int, Tensor]:
    with flop_counter() as counter:
        output = layers(image)
    return int(counter.get_total_flops()), output
