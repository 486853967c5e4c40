"""From a folder to the splits that the trainer takes, and the facts that a recipe needs."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from mlharbour.common.memory import require_memory
from mlharbour.common.wording import visible
from mlharbour.config.checked import require
from mlharbour.config.datasets import OwnData
from mlharbour.data.folder.decoding import decode
from mlharbour.data.folder.layout import SplitName, read_layout
from mlharbour.data.folder.splitting import split_up
from mlharbour.data.images import Pixels
from mlharbour.data.splits import Split, Splits

SMALLEST, LARGEST = 16, 256


@dataclass(frozen=True)
class Folder:
    facts: OwnData
    splits: Splits
    paths: dict[SplitName, list[Path]]  # in the order of each split's images


_last_read: list[Folder] = []  # a run asks for its data several times


def read_folder(root: Path, side: int) -> Folder:
    """The folder as it is now."""
    require(SMALLEST <= side <= LARGEST, f"The image size must be from {SMALLEST} to {LARGEST}.")
    entries = read_layout(root)
    copies = 3  # as decoded, as saved in the cache, and as split
    require_memory(
        copies * len(entries) * 3 * side**2,
        f"{len(entries):,} images at {side} pixels",
        "Use fewer, or a smaller image size.",
    )
    images, thumbnails = decode(root, [entry.path for entry in entries], side)
    if all((image == image[0]).all() for image in images):  # all grey
        images = images[:, :1]
    classes = sorted({entry.label for entry in entries})
    numbers = {label: number for number, label in enumerate(classes)}
    labels = np.array([numbers[entry.label] for entry in entries], dtype=np.int64)
    members, digest = split_up(entries, thumbnails), hashlib.sha256()
    parts = {}
    for name, which in members.items():
        parts[name] = Split(torch.from_numpy(images[which]), torch.from_numpy(labels[which]))
        digest.update(name.encode() + thumbnails[which].tobytes() + labels[which].tobytes())
    mean, std = _mean_and_std(parts["train"].images.numpy())
    facts = OwnData(
        folder=str(root.resolve()),
        classes=tuple(classes),
        shape=images.shape[1:],
        mean=mean,
        std=std,
        train_images=len(parts["train"]),
        pictures_hash=digest.hexdigest(),
    )
    splits = Splits(
        train=parts["train"],
        validation=parts["validation"],
        test=parts["test"],
        classes=facts.classes,
    )
    paths = {name: [entries[index].path for index in which] for name, which in members.items()}
    _last_read[:] = [Folder(facts, splits, paths)]
    return _last_read[0]


def folder_of(facts: OwnData) -> Folder:
    """The folder that a recipe was made for, unless it has changed since."""
    if _last_read and (_last_read[0].facts, _last_read[0].facts.folder) == (facts, facts.folder):
        return _last_read[0]
    folder = read_folder(Path(facts.folder), facts.shape[-1])
    require(folder.facts == facts, f"{visible(facts.folder)} has changed since this run began.")
    return folder


def _mean_and_std(images: Pixels) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """From a count of each level, because a copy of the images in floats could fill the memory."""
    levels, means, stds = np.arange(256) / 255, [], []
    for channel in range(images.shape[1]):
        counts = sum(np.bincount(image[channel].ravel(), minlength=256) for image in images)
        mean = np.average(levels, weights=counts)
        std = np.average((levels - mean) ** 2, weights=counts) ** 0.5
        means.append(round(float(mean), 4))
        stds.append(max(round(float(std), 4), 0.01))  # a channel may never vary
    return tuple(means), tuple(stds)
