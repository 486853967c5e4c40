"""Crops, flips, shrinking and MixUp for many images at once, each with its own draw."""

import torch
from torch import Tensor

from mlharbour.config import Augmentation


def draw(order: Tensor, augmentation: Augmentation, epoch: int, seed: int) -> Tensor:
    """A row for each image of an epoch: its crop's top and left, and 1 if it is mirrored."""
    generator, count = torch.Generator().manual_seed(seed), len(order)
    top, left = torch.randint(2 * augmentation.crop_padding + 1, (2, count), generator=generator)
    if augmentation.alternate_flips:  # whatever was mirrored last epoch is not in this one
        mirrored = (order + epoch) % 2
    else:
        mirrored = torch.randint(2, (count,), generator=generator)
    return torch.stack([top, left, mirrored], dim=1)


def augment(images: Tensor, augmentation: Augmentation, draws: Tensor) -> Tensor:
    """Does what `RandomCrop(size, padding)` and `RandomHorizontalFlip()` do to single images."""
    top, left, mirrored = draws.T
    if augmentation.crop_padding:
        images = crop(images, augmentation.crop_padding, top, left, augmentation.border)
    if augmentation.flip:
        images = torch.where(mirrored[:, None, None, None] == 1, images.flip(3), images)
    return images


# %% crop
def crop(
    images: Tensor,
    padding: int,
    top: Tensor,
    left: Tensor,
    border: str = "black",
) -> Tensor:
    """Give each image a border, then cut out a window of its own size."""
    count, _, height, width = images.shape
    mode = "constant" if border == "black" else "reflect"
    padded = torch.nn.functional.pad(images, [padding] * 4, mode)
    # Every possible window, with nothing copied: image, channel, top, left, y, x.
    windows = padded.unfold(2, height, 1).unfold(3, width, 1)
    return windows[torch.arange(count, device=images.device), :, top, left]


# %% relight
def relight(images: Tensor, changes: Tensor) -> Tensor:
    """A row of `changes` for each normalised image: to its contrast and brightness."""
    contrast, brightness = changes.T[:, :, None, None, None]
    relit: Tensor = images * (1 + contrast) + brightness
    return relit


# %% shrink
def shrink(images: Tensor, side: int) -> Tensor:
    """Each new pixel is a blend of the four old ones nearest to it."""
    return torch.nn.functional.interpolate(images, side, mode="bilinear")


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
