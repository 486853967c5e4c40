"""Turn uint8 images into the batches that a model takes, on the device where they already lie."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from mlharbour.config import Recipe
from mlharbour.data.augment import augment, draw, mix_up, relight, shrink
from mlharbour.data.splits import Split
from mlharbour.data.transforms import Transforms

Batch = tuple[Tensor, Tensor]

# For images under 128 pixels a side. A CPU takes larger ones fewer at a time.
EVALUATION_BATCH_SIZE = 100  # small enough that a CPU keeps a layer's output in its cache
IMAGES_PREPARED_AT_ONCE = 256  # a call costs nearly as much for a few images as for this many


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
        self._recipe, self._augmentation = recipe, recipe.augmentation
        self._class_count, self._side = recipe.facts.class_count, recipe.facts.shape[-1]
        self._layout = layout
        self._larger_by = max(1, recipe.facts.shape[-1] // 64) ** 2 if device.type == "cpu" else 1
        self.scoring_size = EVALUATION_BATCH_SIZE // self._larger_by
        self._transforms = Transforms(recipe.augmentation, recipe.facts)
        # (pixel / 255 - mean) / std is (pixel - 255 mean) / (255 std), which saves a pass.
        self._mean = 255 * torch.tensor(recipe.facts.mean, device=device)[:, None, None]
        self._std = 255 * torch.tensor(recipe.facts.std, device=device)[:, None, None]

    def steps_in(self, epoch: int) -> int:
        images = self._recipe.images_in(epoch, len(self.split))
        return len(batch_sizes(images, self._recipe.batch_size))

    def steps_after(self, epochs: float) -> int:
        phases = self._recipe.phases(epochs)
        return round(sum(length * self.steps_in(first) for first, length in phases))

    def order(self, seed: int) -> Tensor:
        return torch.randperm(len(self.split), generator=torch.Generator().manual_seed(seed))

    def shuffled(self, order_seed: int, augmentation_seed: int, epoch: int = 1) -> Iterator[Batch]:
        """Every image. With two seeds, turning augmentation on keeps the order."""
        return self.for_training(self.order(order_seed), augmentation_seed, epoch)

    def for_training(self, order: Tensor, augmentation_seed: int, epoch: int) -> Iterator[Batch]:
        """The images that `order` lists, augmented, and at the size that this epoch has."""
        device, alpha = self.split.labels.device, self._augmentation.mixup
        # All the epoch's luck is drawn on the CPU and sent over once, so a GPU never waits for it.
        draws = draw(order, self._augmentation, epoch, augmentation_seed).to(device)
        luck = np.random.default_rng([augmentation_seed, 1])  # for torchvision's transforms
        sizes = batch_sizes(len(order), self._recipe.batch_size)
        batches = self._prepared(order.to(device), sizes, draws, luck, self._recipe.side_in(epoch))
        if most := self._augmentation.lighting:
            changes = (
                torch.from_numpy(luck.uniform(-most, most, (len(order), 2))).float().to(device)
            )
            pairs = zip(batches, changes.split_with_sizes(sizes), strict=True)
            batches = ((relight(images, each), labels) for (images, labels), each in pairs)
        mixers = self._transforms.mixers(luck)
        if alpha:
            shares = np.random.default_rng(augmentation_seed).beta(alpha, alpha, len(order))
            by_batch = torch.from_numpy(shares).float().to(device).split_with_sizes(sizes)
            mixers.append(lambda n, batch: mix_up(*batch, by_batch[n], self._class_count))
        if not mixers:
            yield from batches
            return
        for number, batch in enumerate(batches):  # several ways of mixing take turns
            images, labels = mixers[(number + epoch) % len(mixers)](number, batch)
            yield images.contiguous(memory_format=self._layout), labels

    def _prepared(
        self,
        order: Tensor,
        all_sizes: list[int],
        draws: Tensor,
        luck: np.random.Generator,
        side: int,
    ) -> Iterator[Batch]:
        at_once, start = max(1, IMAGES_PREPARED_AT_ONCE // self._larger_by // all_sizes[0]), 0
        for first in range(0, len(all_sizes), at_once):
            sizes = all_sizes[first : first + at_once]
            part = slice(start, start + sum(sizes))
            start = part.stop
            images = self.split.images.index_select(0, order[part])
            images = augment(images, self._augmentation, draws[part])
            images = self._normalised(self._transforms.each_image(images, luck))
            if side < self._side:
                images = shrink(images, side).clone(memory_format=self._layout)
            labels = self.split.labels[order[part]]
            yield from zip(
                images.split_with_sizes(sizes), labels.split_with_sizes(sizes), strict=True
            )

    def in_order(self) -> Iterator[Batch]:
        """For scoring: never shuffled and never augmented."""
        for start in range(0, len(self.split), self.scoring_size):
            batch = slice(start, start + self.scoring_size)
            yield self._normalised(self.split.images[batch]), self.split.labels[batch]

    def sample(self, count: int) -> Tensor:
        """About this many images, evenly spread, since a split may be sorted by class."""
        return self._normalised(self.split.images[:: max(1, len(self.split) // count)])

    def _normalised(self, images: Tensor) -> Tensor:
        # Naming the format gives fresh strides. Without it, a one-channel image that was once
        # permuted can pass for channels_last: see `inspection.fast_paths`.
        floats = images.to(torch.float32, memory_format=torch.contiguous_format)
        return floats.sub_(self._mean).div_(self._std).contiguous(memory_format=self._layout)
