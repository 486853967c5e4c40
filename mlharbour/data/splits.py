"""Labelled images, and the fixed ways of dividing them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

VALIDATION_FRACTION = 0.1


@dataclass(frozen=True)
class Split:
    images: Tensor  # uint8: images, channels, height, width. A quarter of the size of floats.
    labels: Tensor  # int64

    def __len__(self) -> int:
        return len(self.labels)

    def select(self, which: Tensor | slice) -> "Split":
        return Split(self.images[which], self.labels[which])

    def to(self, device: torch.device) -> "Split":
        return Split(self.images.to(device), self.labels.to(device))


@dataclass(frozen=True, kw_only=True)
class Splits:
    train: Split
    validation: Split
    test: Split
    classes: tuple[str, ...]

    @cached_property
    def hash(self) -> str:
        """Changes with any pixel or label, and with which split an image is in."""
        digest = hashlib.sha256()
        for split in (self.train, self.validation, self.test):
            digest.update(split.images.contiguous().numpy().data)
            digest.update(split.labels.contiguous().numpy().data)
        return digest.hexdigest()


def stratified_pick(labels: Tensor, count: int) -> Tensor:
    """A mask that picks `count` images, each class in proportion. It is the same in every run."""
    # Spread each class evenly from 0 to 1. Any cut then takes the same share of every class.
    places = _places_in_class(labels)
    position = (places + 0.5) / labels.bincount()[labels].numpy()
    position[places == 0] -= 1  # but first comes one of each, however rare it is
    picked = np.zeros(len(labels), dtype=bool)
    picked[np.argsort(position, kind="stable")[:count]] = True
    return torch.from_numpy(picked)


def few_of_each(labels: Tensor, most: int) -> Tensor:
    """A mask that picks up to `most` images of each class. A larger pick holds each smaller one."""
    return torch.from_numpy(_places_in_class(labels) < most)


def _places_in_class(labels: Tensor) -> np.ndarray:
    """Each image's place in a fixed shuffle of its class."""
    # RandomState, unlike the newer generators, is promised to give the same numbers for ever.
    order = np.random.RandomState(0).permutation(len(labels))
    shuffled_labels, places = labels.numpy()[order], np.empty(len(labels))
    for label in np.unique(shuffled_labels):
        members = order[shuffled_labels == label]
        places[members] = np.arange(len(members))
    return places


def hold_out_validation(images: Split) -> tuple[Split, Split]:
    """The images to train on, and the ones kept back to judge the training."""
    held_out = stratified_pick(images.labels, round(VALIDATION_FRACTION * len(images)))
    return images.select(~held_out), images.select(held_out)
