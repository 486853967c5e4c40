"""From a folder to the splits that the trainer takes, and the facts that a recipe needs."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from mlharbour.common.memory import require_memory
from mlharbour.common.wording import visible
from mlharbour.config.checked import require
from mlharbour.config.datasets import Fit, OwnData, check_image_size
from mlharbour.data.folder.decoding import decode
from mlharbour.data.folder.layout import read_layout
from mlharbour.data.folder.names import SplitName
from mlharbour.data.folder.splitting import split_up
from mlharbour.data.images import Pixels
from mlharbour.data.splits import Split, Splits


@dataclass(frozen=True)
class Folder:
    facts: OwnData
    splits: Splits
    paths: dict[SplitName, list[Path]]  # in the order of each split's images
    notes: list[str]  # what its user should be told


_last_read: list[Folder] = []  # a run asks for its data several times


def read_folder(
    source: Path, side: int, fit: Fit = "whole", classes: Collection[str] = ()
) -> Folder:
    """The folder as it is now. `source` may also be a table of labels that lies in it."""
    check_image_size(side)
    _last_read.clear()  # it may be large
    layout = read_layout(source, classes)
    entries, root = layout.entries, source if source.is_dir() else source.parent
    copies = 2  # as decoded, and as split
    require_memory(
        copies * len(entries) * 3 * side**2,
        f"{len(entries):,} images at {side} pixels",
        "Use fewer, or a smaller image size.",
    )
    images, thumbnails, white = decode(root, [entry.path for entry in entries], side, fit)
    if all((image == image[0]).all() for image in images):  # all grey
        images = images[:, :1]
    classes = sorted({entry.label for entry in entries})
    numbers = {label: number for number, label in enumerate(classes)}
    labels = np.array([numbers[entry.label] for entry in entries], dtype=np.int64)
    members, digest = split_up(entries, thumbnails, fit, layout.notes), hashlib.sha256()
    parts = {}
    for name, which in members.items():
        parts[name] = Split(torch.from_numpy(images[which]), torch.from_numpy(labels[which]))
        digest.update(name.encode() + thumbnails[which].tobytes() + labels[which].tobytes())
    mean, std = _mean_and_std(parts["train"].images.numpy())
    facts = OwnData(
        folder=str(source.resolve()),
        classes=tuple(classes),
        shape=images.shape[1:],
        mean=mean,
        std=std,
        train_images=len(parts["train"]),
        pictures_hash=digest.hexdigest(),
        fit=fit,
        white=white,
    )
    splits = Splits(
        train=parts["train"],
        validation=parts["validation"],
        test=parts["test"],
        classes=facts.classes,
    )
    paths = {name: [entries[index].path for index in which] for name, which in members.items()}
    _last_read[:] = [Folder(facts, splits, paths, layout.notes)]
    return _last_read[0]


def folder_at(source: Path, side: int) -> Folder:
    """For a folder that never changes."""
    return _already_read(str(source.resolve()), side, "whole") or read_folder(source, side)


def folder_of(facts: OwnData, side: int) -> Folder:
    """The folder that a recipe was made for, unless it has changed since."""
    folder = _already_read(facts.folder, side, facts.fit)
    if folder is None or folder.facts.pictures_hash != facts.pictures_hash:
        # 0.2.0 took for classes some folders that are now refused.
        classes = facts.classes if facts.fit == "middle" else ()
        folder = read_folder(Path(facts.folder), side, facts.fit, classes)
    require(
        (folder.facts.pictures_hash, folder.facts.classes) == (facts.pictures_hash, facts.classes),
        f"{visible(facts.folder)} has changed since this run began.",
    )
    return folder


def _already_read(source: str, side: int, fit: Fit) -> Folder | None:
    wanted = (source, side, fit)
    found = (e for e in _last_read if (e.facts.folder, e.facts.shape[-1], e.facts.fit) == wanted)
    return next(found, None)


def _mean_and_std(images: Pixels) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """From a count of each level, because a copy of the images in floats could fill the memory."""
    levels, means, stds = np.arange(256) / 255, [], []
    for channel in torch.from_numpy(images).unbind(1):
        counts = sum(part.flatten().bincount(minlength=256).numpy() for part in channel.split(64))
        mean = np.average(levels, weights=counts)
        std = np.average((levels - mean) ** 2, weights=counts) ** 0.5
        means.append(round(float(mean), 4))
        stds.append(max(round(float(std), 4), 0.01))  # a channel may never vary
    return tuple(means), tuple(stds)
