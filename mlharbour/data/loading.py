"""Read a dataset into memory."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import torch
from torchvision import datasets

from mlharbour.common.errors import HarbourError
from mlharbour.config import Recipe
from mlharbour.config.checked import require
from mlharbour.config.datasets import SAMPLE_FILE, DatasetFacts, dataset_facts
from mlharbour.data.download import ensure_dataset
from mlharbour.data.folder.dataset import Folder, folder_at, folder_of
from mlharbour.data.location import data_folder
from mlharbour.data.sources import PHOTO_SOURCES
from mlharbour.data.splits import Split, Splits, few_of_each, hold_out_validation, stratified_pick

DIGITS = tuple("0123456789")

Dataset = tuple[Split, Split, tuple[str, ...]]  # training images, test images, class names


def splits_of(recipe: Recipe) -> Splits:
    if recipe.facts.is_folder:
        require(recipe.hold_out, f"{recipe.facts.title} always keeps its validation images apart.")
        splits = _subset(folder_for(recipe).splits, recipe.train_images, recipe.facts)
    else:
        splits = load_splits(recipe.dataset, recipe.train_images, recipe.hold_out)
    if recipe.per_class is None:
        return splits
    few = splits.train.select(few_of_each(splits.train.labels, recipe.per_class))
    return replace(splits, train=few)


def folder_for(recipe: Recipe) -> Folder:
    side = recipe.facts.shape[-1]
    if recipe.own_data:
        return folder_of(recipe.own_data, side)
    return folder_at(_checked_folder(recipe.dataset, data_folder()), side)


@lru_cache  # checking reads every file
def _checked_folder(name: str, root: Path) -> Path:
    ensure_dataset(name)
    return root / PHOTO_SOURCES[name].folder


@lru_cache(maxsize=2)  # a queue of runs, or a check of them, reads each dataset once
def load_splits(name: str, train_images: int | None = None, hold_out: bool = True) -> Splits:
    """The three splits, on the CPU. `train_images` keeps a subset of the training split."""
    train, test, classes = read_dataset(name)
    train, validation = hold_out_validation(train) if hold_out else (train, train.select(slice(0)))
    splits = Splits(train=train, validation=validation, test=test, classes=classes)
    return _subset(splits, train_images, dataset_facts(name))


def _subset(splits: Splits, train_images: int | None, facts: DatasetFacts) -> Splits:
    if train_images is None:
        return splits
    train = splits.train
    require(
        train_images <= len(train),
        f"train_images is {train_images:,}, but {facts.title} has only {len(train):,} to train on.",
    )
    return replace(splits, train=train.select(stratified_pick(train.labels, train_images)))


def read_dataset(name: str) -> Dataset:
    facts = dataset_facts(name)
    if facts.bundled:
        return _read_sample(facts)
    ensure_dataset(name)
    root = data_folder()
    if name == "svhn":  # torchvision has already turned the files' label 10 into the digit 0
        train, test = (datasets.SVHN(root, split=split) for split in ("train", "test"))
        return _split(train.data, train.labels), _split(test.data, test.labels), DIGITS
    if name in ("cifar10", "cifar100"):  # torchvision checks their hashes before it unpickles them
        cifar = datasets.CIFAR10 if name == "cifar10" else datasets.CIFAR100
        train, test = cifar(root, train=True), cifar(root, train=False)
        images = [part.data.transpose(0, 3, 1, 2) for part in (train, test)]
    else:
        mnist = datasets.MNIST if name == "mnist" else datasets.FashionMNIST
        train, test = mnist(root, train=True), mnist(root, train=False)
        images = [part.data[:, None] for part in (train, test)]
    classes = DIGITS if name == "mnist" else tuple(train.classes)
    return _split(images[0], train.targets), _split(images[1], test.targets), classes


def _split(images: Any, labels: Any) -> Split:
    return Split(torch.as_tensor(images).contiguous(), torch.as_tensor(labels, dtype=torch.int64))


def _read_sample(facts: DatasetFacts) -> Dataset:
    channels, side, _ = facts.shape
    try:
        with SAMPLE_FILE.open("rb") as file:
            arrays = dict(np.load(file, allow_pickle=False))
    except (BadZipFile, EOFError, ValueError) as error:
        raise HarbourError(f"{SAMPLE_FILE} is damaged or cut short. Restore it.") from error

    def fitted(part: str) -> Split:
        images = torch.from_numpy(arrays[f"{part}_images"])[:, None]
        border = (side - images.shape[-1]) // 2
        images = torch.nn.functional.pad(images, [border] * 4).repeat(1, channels, 1, 1)
        return _split(images, arrays[f"{part}_labels"])

    return fitted("train"), fitted("test"), tuple(datasets.FashionMNIST.classes)
