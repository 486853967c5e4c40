"""Which files a folder holds, and the class and split of each."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from mlharbour.common.console import note
from mlharbour.common.errors import HarbourError
from mlharbour.common.wording import count, visible
from mlharbour.config.checked import require
from mlharbour.data.images import is_image_name

SplitName = Literal["train", "validation", "test"]

SPLIT_NAMES: dict[str, SplitName] = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
# What operating systems, archives and file servers leave behind, besides names that start with ".".
_CLUTTER = {
    *("__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "@eadir", "__pycache__"),
    *("$recycle.bin", "system volume information", "lost+found"),
}


class Entry(NamedTuple):
    path: Path
    label: str
    split: SplitName


def images_in(folder: Path) -> list[Path]:
    """Every image in a folder or below it."""
    return _only_images(list(_files(folder)))


def read_layout(root: Path) -> list[Entry]:
    require(root.is_dir(), f"{_shown(root)} is not a folder.")
    entries, skipped = [], []
    for split, folder in _split_folders(root):
        labels: set[str] = set()
        for child in _children(folder):
            if not child.is_dir():
                require(not is_image_name(child.name), _no_class(child))
                skipped.append(child)
                continue
            files, label = list(_files(child)), _label(child)
            found = [Entry(path, label, split) for path in files if is_image_name(path.name)]
            require(bool(found), f"The class {_shown(child)} has no images.")
            require(
                label not in labels, f"{_shown(folder)} has two classes called {visible(label)}."
            )
            labels.add(label)
            entries += found
            skipped += [path for path in files if not is_image_name(path.name)]
        require(
            bool(labels), f"{_shown(folder)} has no class folders. It needs one for each class."
        )
    _only_images(skipped)
    classes = {entry.label for entry in entries if entry.split == "train"}
    require(
        len(classes) > 1,
        f"{_shown(root)} has a single class to train on, {visible(min(classes))}. "
        "A classifier needs two or more, each in a folder of its own.",
    )
    for entry in entries:
        if entry.label not in classes:
            raise HarbourError(
                f"The class {_shown(entry.path.parent)} is not among those in train."
            )
    return entries


def _split_folders(root: Path) -> list[tuple[SplitName, Path]]:
    folders = [child for child in _children(root) if child.is_dir()]
    named = [folder for folder in folders if folder.name.lower() in SPLIT_NAMES]
    # "train" could also be a class. Then it would hold images, and no folders.
    if not any(child.is_dir() for folder in named for child in _children(folder)):
        require(
            len(named) < 2 or len(named) < len(folders),
            f"The folders in {_shown(root)} are splits, so each needs a folder for each class.",
        )
        return [("train", root)]
    for child in _children(root):
        require(child.is_dir() or not is_image_name(child.name), _no_class(child))
        require(
            child in named or not child.is_dir(),
            f"{_shown(child)} lies beside {named[0].name}, but is not train, val or test.",
        )
    splits = [(SPLIT_NAMES[folder.name.lower()], folder) for folder in named]
    require("train" in dict(splits), f"{_shown(root)} has {named[0].name}, but no train folder.")
    require(len(dict(splits)) == len(splits), f"{_shown(root)} has two folders for one split.")
    return splits


def _children(folder: Path) -> list[Path]:
    names = sorted(child.name for child in folder.iterdir())
    return [folder / name for name in names if name[0] != "." and name.lower() not in _CLUTTER]


def _files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if folder.resolve() in above:  # a link back to a folder that holds it
        return
    for child in _children(folder):
        if child.is_dir():
            yield from _files(child, (*above, folder.resolve()))
        else:
            yield child


def _only_images(files: list[Path]) -> list[Path]:
    if others := [path for path in files if not is_image_name(path.name)]:
        files_left = count(len(others), "file")
        note(f"Left out {files_left} with no image's ending, such as {_shown(others[0])}")
    return [path for path in files if is_image_name(path.name)]


def _label(folder: Path) -> str:
    """macOS writes an accent as a character of its own, and other systems do not."""
    return unicodedata.normalize("NFC", os.fsencode(folder.name).decode(errors="replace"))


def _no_class(path: Path) -> str:
    return f"{_shown(path)} is in no class. Move it into a class's folder, or out of the dataset."


def _shown(path: Path) -> str:
    return visible(str(path))
