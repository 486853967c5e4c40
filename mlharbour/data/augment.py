"""Crops, flips and MixUp for a whole batch at once, each image with its own draw."""

import torch
from torch import Tensor

from mlharbour.config import Augmentation


def augment(images: Tensor, augmentation: Augmentation, generator: torch.Generator) -> Tensor:
    """Does what `RandomCrop(size, padding)` and `RandomHorizontalFlip()` do to single images."""
    count, padding = len(images), augmentation.crop_padding
    if padding:
        corners = torch.randint(2 * padding + 1, (2, count), generator=generator)
        top, left = corners.to(images.device)
        images = crop(images, padding, top, left)
    if augmentation.flip:
        heads = torch.rand(count, generator=generator) < 0.5
        images = torch.where(heads.to(images.device)[:, None, None, None], images.flip(3), images)
    return images


# %% crop
def crop(images: Tensor, padding: int, top: Tensor, left: Tensor) -> Tensor:
    """Give each image a black border, then cut out a window of its own size."""
    count, _, height, width = images.shape
    padded = torch.nn.functional.pad(images, [padding] * 4)
    # Every possible window, with nothing copied: image, channel, top, left, y, x.
    windows = padded.unfold(2, height, 1).unfold(3, width, 1)
    return windows[torch.arange(count, device=images.device), :, top, left]


# %% mix up
def mix_up(
    images: Tensor,
    labels: Tensor,
    shares: Tensor,
    classes: int,
) -> tuple[Tensor, Tensor]:
    """Blend each image with the one before it, and their labels likewise."""
    # The batch is already shuffled, so a neighbour is as random a partner as any.
    targets = torch.nn.functional.one_hot(labels, classes).float()
    return (
        images.roll(1, 0).lerp(images, shares[:, None, None, None]),
        targets.roll(1, 0).lerp(targets, shares[:, None]),
    )
