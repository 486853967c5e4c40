"""Make whichever of the validation and test splits a folder does not bring."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from mlharbour.common.wording import count, listed, visible
from mlharbour.config.checked import require
from mlharbour.config.datasets import Fit
from mlharbour.data.folder.copies import copies_among
from mlharbour.data.folder.names import Entry, SplitName
from mlharbour.data.folder.scenes import Group, Pairs, groups_of, same_scene
from mlharbour.data.folder.tree import shown
from mlharbour.data.images import Pixels

HELD_OUT = 0.15  # of each class, for each split that we make
GROUPS_NAMED = 5


def split_up(
    entries: Sequence[Entry], thumbnails: Pixels, fit: Fit, notes: list[str]
) -> dict[SplitName, list[int]]:
    """The entries of each split, in an order that renaming files does not change."""
    digests = [hashlib.sha256(thumbnail.tobytes()).digest() for thumbnail in thumbnails]
    order = sorted(range(len(entries)), key=lambda index: (digests[index], entries[index].label))
    links = copies = copies_among(thumbnails)
    if fit == "whole":  # a run that saw the middle was split by copies alone, and must stay so
        links = np.concatenate([links, *_scenes(entries, thumbnails, notes)])
    groups = groups_of(links, order)
    notes += _report(entries, groups, "split", "in more than one of your splits")
    notes += _report(entries, groups_of(copies, order), "label", "in more than one class")

    places = [entry.split for entry in entries]
    names: list[SplitName] = ["test", "validation"]
    if missing := [name for name in names if name not in places]:
        for label, own in _free_to_move(entries, groups).items():
            require(
                len(own) > len(missing),
                f"The class {visible(label)} has {count(len(own), 'different picture')}, too few "
                f"to split. It needs at least {len(missing) + 1}, and copies count as one.",
            )
            for name, group in _held_out(own, missing, by_images=fit == "whole"):
                for index in group:
                    places[index] = name
        if together := [group for group in groups if len(group) > 1]:
            notes.append(
                f"Kept copies and shots of one scene in one split: "
                f"{sum(map(len, together)):,} images, in {count(len(together), 'group')}."
            )
    names.append("train")
    return {name: [index for index in order if places[index] == name] for name in names}


def _scenes(entries: Sequence[Entry], thumbnails: Pixels, notes: list[str]) -> list[Pairs]:
    """Within each class, because only a shot with the same label can give the answer away."""
    members: dict[str, list[int]] = defaultdict(list)
    for index in sorted(range(len(entries)), key=lambda index: entries[index].path.name):
        members[entries[index].label].append(index)
    links, all_alike = [], []
    for label, indices in sorted(members.items()):
        pairs = same_scene(thumbnails[indices])
        sizes = [len(group) for group in groups_of(pairs, range(len(indices)))]
        # A letter, or a part before a fixed camera, is all one scene. No split could respect that.
        if len(pairs) and (len(sizes) < 3 or max(sizes) > (1 - 2 * HELD_OUT) * len(indices)):
            all_alike.append(visible(label))
        else:
            links.append(np.array(indices)[pairs])
    if all_alike:
        notes.append(
            f"Warning: most pictures of {listed(all_alike)} look like one scene, so every split "
            "has some of it. If they show one object, the score says nothing of another."
        )
    return links


def _free_to_move(entries: Sequence[Entry], groups: list[Group]) -> dict[str, list[Group]]:
    """By class: the groups that lie wholly in the training split."""
    classes: dict[str, list[Group]] = {entry.label: [] for entry in entries}
    for group in groups:
        if all(entries[index].split == "train" for index in group):
            classes[entries[group[0]].label].append(group)
    return classes


def _held_out(
    groups: list[Group], names: list[SplitName], *, by_images: bool
) -> list[tuple[SplitName, Group]]:
    """Fill each split until it is nearest to its share, and leave a group for each that follows."""
    most = max(1, HELD_OUT * sum(map(len, groups)))
    # Larger groups would swamp a small split, so they wait until last.
    size_of: Callable[[Group], int] = len if by_images else lambda group: 1
    waiting = sorted(groups, key=lambda group: size_of(group) if len(group) > most else 0)
    sizes = [size_of(group) for group in waiting]
    wanted = round(HELD_OUT * sum(sizes))
    taken: list[tuple[SplitName, Group]] = []
    for number, name in enumerate(names):
        filled = 0
        while len(taken) < len(waiting) - len(names) + number:
            size = sizes[len(taken)]
            if filled and filled + size / 2 > wanted:
                break
            taken.append((name, waiting[len(taken)]))
            filled += size
    return taken


def _report(entries: Sequence[Entry], groups: list[Group], field: str, where: str) -> list[str]:
    spread = [{getattr(entries[i], field): entries[i].path for i in each} for each in groups]
    if not (found := [paths for paths in spread if len(paths) > 1]):
        return []
    lines = [f"Warning: there are copies or near copies of {count(len(found), 'picture')} {where}:"]
    lines += ["  " + " and ".join(map(shown, paths.values())) for paths in found[:GROUPS_NAMED]]
    return lines + [f"  and {len(found) - GROUPS_NAMED:,} more"] * (len(found) > GROUPS_NAMED)
