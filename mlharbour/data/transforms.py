"""The augmentations that come from torchvision, with draws that a resumed run repeats."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torchvision.transforms import v2

from mlharbour.config import Augmentation
from mlharbour.config.datasets import DatasetFacts

Mixer = Callable[[int, tuple[Tensor, Tensor]], tuple[Tensor, Tensor]]  # takes a batch's number too


class Transforms:
    def __init__(self, augmentation: Augmentation, facts: DatasetFacts) -> None:
        self._of_images, self._of_batches = (
            [build(v2, value, facts) for build, value in augmentation.transforms(mixing=mixing)]
            for mixing in (False, True)
        )

    def each_image(self, images: Tensor, luck: np.random.Generator) -> Tensor:
        """Given a batch, torchvision would make one draw for all of its images."""
        if not self._of_images:
            return images
        transform = v2.Compose(self._of_images)
        with _drawing_from(luck):
            return torch.stack([transform(image) for image in images.cpu()]).to(images.device)

    def mixers(self, luck: np.random.Generator) -> list[Mixer]:
        def mix(transform: Any, number: int, batch: tuple[Tensor, Tensor]) -> Any:
            with _drawing_from(luck):
                return transform(*batch)

        return [partial(mix, transform) for transform in self._of_batches]


@contextmanager
def _drawing_from(luck: np.random.Generator) -> Iterator[None]:
    """torchvision draws from PyTorch's own generator, and must not use up dropout's numbers."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(luck.integers(2**63)))
        yield
