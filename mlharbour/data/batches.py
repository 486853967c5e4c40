"""Turn uint8 images into the batches that a model takes, on the device where they already lie."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from mlharbour.config import Recipe
from mlharbour.data.augment import augment, mix_up
from mlharbour.data.splits import Split

Batch = tuple[Tensor, Tensor]

EVALUATION_BATCH_SIZE = 100  # small enough that a CPU keeps a layer's output in its cache


def batch_sizes(image_count: int, batch_size: int) -> list[int]:
    """Every image once. A lone last image joins the batch before it: batch norm needs two."""
    whole, left_over = divmod(image_count, batch_size)
    if left_over == 1 and whole:
        return [batch_size] * (whole - 1) + [batch_size + 1]
    return [batch_size] * whole + ([left_over] if left_over else [])


class Batches:
    """Does the work of a `DataLoader` and its transforms, a batch at a time."""

    def __init__(
        self, split: Split, recipe: Recipe, device: torch.device, layout: torch.memory_format
    ) -> None:
        self.split = split.to(device)
        self.sizes = batch_sizes(len(split), recipe.batch_size)
        self._augmentation = recipe.augmentation
        self._class_count = recipe.facts.class_count
        self._layout = layout
        # (pixel / 255 - mean) / std is (pixel - 255 mean) / (255 std), which saves a pass.
        self._mean = 255 * torch.tensor(recipe.facts.mean, device=device)[:, None, None]
        self._std = 255 * torch.tensor(recipe.facts.std, device=device)[:, None, None]

    def shuffled(self, order_seed: int, augmentation_seed: int) -> Iterator[Batch]:
        """One epoch for training. With two seeds, turning augmentation on keeps the order."""
        order = torch.randperm(len(self.split), generator=torch.Generator().manual_seed(order_seed))
        order = order.to(self.split.labels.device)
        generator = torch.Generator().manual_seed(augmentation_seed)
        mixer, alpha = np.random.default_rng(augmentation_seed), self._augmentation.mixup
        for indices, labels in zip(
            order.split_with_sizes(self.sizes),
            self.split.labels[order].split_with_sizes(self.sizes),
            strict=True,
        ):
            images = self.split.images.index_select(0, indices)
            images = self._normalised(augment(images, self._augmentation, generator))
            if alpha:
                shares = torch.from_numpy(mixer.beta(alpha, alpha, len(labels))).float()
                images, labels = mix_up(images, labels, shares.to(images.device), self._class_count)
            yield images.contiguous(memory_format=self._layout), labels

    def in_order(self) -> Iterator[Batch]:
        """For scoring: never shuffled and never augmented."""
        for start in range(0, len(self.split), EVALUATION_BATCH_SIZE):
            batch = slice(start, start + EVALUATION_BATCH_SIZE)
            yield self._normalised(self.split.images[batch]), self.split.labels[batch]

    def _normalised(self, images: Tensor) -> Tensor:
        # Naming the format gives fresh strides. Without it, a one-channel image that was once
        # permuted can pass for channels_last: see `training.device.memory_layout`.
        floats = images.to(torch.float32, memory_format=torch.contiguous_format)
        return floats.sub_(self._mean).div_(self._std).contiguous(memory_format=self._layout)
