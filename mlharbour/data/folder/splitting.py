"""Make whichever of the validation and test splits a folder does not bring."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

from mlharbour.common.console import note
from mlharbour.common.wording import count, visible
from mlharbour.config.checked import require
from mlharbour.data.folder.copies import picture_numbers
from mlharbour.data.folder.layout import Entry, SplitName
from mlharbour.data.images import Pixels

HELD_OUT = 0.15  # of each class, for each split that we make
COPIES_NAMED = 5


def split_up(entries: Sequence[Entry], thumbnails: Pixels) -> dict[SplitName, list[int]]:
    """The entries of each split, in an order that renaming files does not change."""
    digests = [hashlib.sha256(thumbnail.tobytes()).digest() for thumbnail in thumbnails]
    order = sorted(range(len(entries)), key=lambda index: (digests[index], entries[index].label))
    pictures: dict[int, list[int]] = defaultdict(list)
    numbers = picture_numbers(thumbnails)
    for index in order:
        pictures[numbers[index]].append(index)
    _report(entries, list(pictures.values()), "split", "in more than one of your splits")
    _report(entries, list(pictures.values()), "label", "in more than one class")

    places = [entry.split for entry in entries]
    names: list[SplitName] = ["test", "validation"]
    if missing := [name for name in names if name not in places]:
        for label, own in _training_pictures(entries, list(pictures.values())).items():
            require(
                len(own) > len(missing),
                f"The class {visible(label)} has {count(len(own), 'different picture')}, too few "
                f"to split. It needs at least {len(missing) + 1}, and copies count as one.",
            )
            most = max(1, HELD_OUT * sum(map(len, own)))
            own.sort(key=lambda copies: len(copies) > most)  # these would swamp a small split
            size = max(1, round(HELD_OUT * len(own)))
            for number, name in enumerate(missing):
                for copies in own[number * size : (number + 1) * size]:
                    for index in copies:
                        places[index] = name
    names.append("train")
    return {name: [index for index in order if places[index] == name] for name in names}


def _training_pictures(
    entries: Sequence[Entry], pictures: list[list[int]]
) -> dict[str, list[list[int]]]:
    """For each class, the pictures that are free to move, each with all of its copies."""
    classes: dict[str, list[list[int]]] = {entry.label: [] for entry in entries}
    for copies in pictures:
        if all(entries[index].split == "train" for index in copies):
            classes[entries[copies[0]].label].append(copies)
    return classes


def _report(entries: Sequence[Entry], pictures: list[list[int]], field: str, where: str) -> None:
    spread = [{getattr(entries[i], field): entries[i].path for i in each} for each in pictures]
    if found := [paths for paths in spread if len(paths) > 1]:
        note(f"Warning: there are copies of {count(len(found), 'picture')} {where}:")
        for paths in found[:COPIES_NAMED]:
            note("  " + " and ".join(visible(str(path)) for path in paths.values()))
        if len(found) > COPIES_NAMED:
            note(f"  and {len(found) - COPIES_NAMED:,} more")
