"""The loss that a recipe asks for."""

from functools import partial

from torch import Tensor
from torch.nn.functional import cross_entropy

from mlharbour.config import Recipe
from mlharbour.training.trainer import Loss


def build_loss(recipe: Recipe, train_labels: Tensor) -> Loss:
    plain = partial(cross_entropy, label_smoothing=recipe.label_smoothing)
    if not recipe.balance:
        return plain
    images = train_labels.bincount(minlength=recipe.facts.class_count)
    weights = len(train_labels) / len(images) / images.clamp(min=1)

    # cross_entropy's own `weight` would also magnify the share that smoothing gives a rare class,
    # until every image was taught to look like one.
    def balanced(logits: Tensor, labels: Tensor) -> Tensor:
        each = labels @ weights if labels.ndim == 2 else weights[labels]  # MixUp blends labels
        return (each * plain(logits, labels, reduction="none")).mean()

    return balanced
