"""Frozen layers give the same for an image in every epoch, so that is worked out once."""

import hashlib
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from mlharbour.common.console import say, showing_progress
from mlharbour.data import cache
from mlharbour.data.batches import Batches
from mlharbour.data.splits import Split

_recent: dict[str, Tensor] = {}  # for the next seed, or the next run of a sweep


class Features(Batches):
    """The same batches, with what some layers make of each image in its place."""

    def __init__(self, images: Batches, features: Tensor) -> None:
        vars(self).update(vars(images))
        self.split = Split(features.to(images.split.labels.device), images.split.labels)

    def _normalised(self, images: Tensor) -> Tensor:
        return images.contiguous(memory_format=self._layout) if images.ndim == 4 else images


@torch.no_grad()
def features_of(layers: nn.Module, images: Batches) -> Tensor:
    """With no augmentation, and in the split's order."""
    layers.eval()
    example = layers(images.sample(1)[:1])
    features: Tensor = example.new_empty(len(images.split), *example.shape[1:])
    done = 0
    for batch, _ in showing_progress(images.in_order(), len(features) // images.scoring_size + 1):
        features[done : done + len(batch)] = layers(batch)
        done += len(batch)
    return features


def kept_features(layers: nn.Module, splits: Iterable[Batches], code_hash: str) -> list[Features]:
    """Small ones are also kept on disk, for the next command."""
    of_layers = hashlib.sha256(f"{code_hash} {layers}".encode())
    for tensor in layers.state_dict().values():
        of_layers.update(tensor.cpu().numpy().tobytes())
    named = []
    for images in splits:
        digest, pixels = of_layers.copy(), images.split.images.cpu().contiguous()
        digest.update(str(pixels.shape).encode())
        digest.update(pixels.numpy().data)
        named.append((f"features/{digest.hexdigest()[:32]}", images))
    for name in _recent.keys() - dict(named).keys():
        del _recent[name]
    for name, images in named:
        if name not in _recent and (saved := cache.recall(name)):
            _recent[name] = torch.from_numpy(saved["features"])
        elif name not in _recent:
            say(f"Passing {len(images.split):,} images through the frozen layers")
            _recent[name] = features_of(layers, images).cpu()
            if _recent[name].ndim == 2:
                cache.keep(name, {"features": _recent[name].numpy()})
    return [Features(images, _recent[name]) for name, images in named]
