"""Read classes and splits from the shape of a folder, or refuse one that has two readings."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mlharbour.common.errors import HarbourError
from mlharbour.common.wording import count, listed, visible
from mlharbour.config.checked import require
from mlharbour.data.folder import names
from mlharbour.data.folder.names import Entry, SplitName, labels_in_names, split_named
from mlharbour.data.folder.tree import Tree, shown

CLASS_LIST = "classes.txt"  # it settles that the folders which it names are the classes
OR_LIST_THEM = f"If they are the classes, name them in a file {CLASS_LIST} there, one a line."


@dataclass
class Layout:
    entries: list[Entry]
    notes: list[str] = field(default_factory=list)  # what its user should be told
    by_folders: bool = True  # False where a table or the files' names give the labels


def wrapped_in(tree: Tree) -> Tree | None:
    """The one folder that holds the whole dataset, as unzipping often leaves it."""
    filled = [folder for folder in tree.folders if folder.has_images]
    if tree.images or len(filled) != 1:
        return None
    (inner,) = filled
    is_no_class = (
        len(tree.folders) == 1 or names.says_only_images(inner.name) or split_named(inner.name)
    )
    return inner if is_no_class and (inner.folders or labels_in_names(inner.images)) else None


def from_structure(tree: Tree) -> Layout:
    filled = [folder for folder in tree.folders if folder.has_images]
    if not filled:
        return _from_names({"train": tree})
    if tree.images:
        raise _no_class(tree.images[0])

    top_names = {
        each.name for folder in filled for each in folder.folders if len(folder.folders) > 1
    }
    inside = {folder: _unwrapped(folder, top_names) for folder in filled}
    if _are_splits(tree, inside):
        return _split_folders(tree, inside)
    if hold_splits(list(inside.values())):
        return splits_inside_classes(inside)
    if suspect := _no_class_among(inside):
        raise HarbourError(
            f"In {tree}, {listed(visible(each.name) for each in filled)} may not be classes: "
            f"{suspect[1]}. Pass the folder that holds the classes, as in --data {suspect[0]}, or "
            f"name your splits train, val and test. {OR_LIST_THEM}"
        )
    return Layout(class_folders(tree, "train"))


def _are_splits(tree: Tree, inside: dict[Tree, Tree]) -> bool:
    """A train can also be a class. Then it holds images, and has other classes beside it."""
    if any(_is_plain_split(folder) and within.folders for folder, within in inside.items()):
        return True
    splits = [split_named(each.name) for each in tree.folders]
    unlabelled = sum(names.says_unlabelled(each.name) for each in tree.folders)
    named = sum(map(bool, splits)) + unlabelled
    if len(set(splits) - {None}) > 1:
        return 2 * named > len(splits)
    return any(splits) and unlabelled > 0 and named >= len(splits)


def hold_splits(folders: list[Tree]) -> bool:
    held = {each.name for folder in folders for each in folder.folders}
    return (
        all(folder.folders for folder in folders) and len(held) > 1 and all(map(split_named, held))
    )


def _no_class_among(inside: dict[Tree, Tree]) -> tuple[Tree, str] | None:
    """A folder whose shape says that it holds classes, and why."""
    siblings = list(inside)
    held = Counter(each.name for within in inside.values() for each in within.folders)
    held.update(each.name for each in siblings)
    for folder, within in inside.items():
        name, parts = visible(folder.name), [each.name for each in within.folders]
        if len(shared := [visible(each) for each in parts if held[each] > 1]) > 1:
            return folder, f"{listed(shared)} are folders both in {name} and elsewhere"
        is_the_only_one = len(siblings) <= 3 and sum(bool(e.folders) for e in inside.values()) == 1
        if (
            len(parts) > 1
            and not within.images
            and (is_the_only_one or all(map(split_named, parts)))
        ):
            return folder, f"{name} holds only folders, unlike the others"
        if names.says_only_images(folder.name) and (len(siblings) == 2 or name.endswith("s")):
            return folder, f"one is just called {name}"
        if _has_labelled_names(folder, siblings):
            return folder, f"the files in {name} seem to be named after classes"
    return None


def _split_folders(tree: Tree, inside: dict[Tree, Tree]) -> Layout:
    splits: dict[SplitName, Tree] = {}
    notes = []
    for folder, images in inside.items():
        split = split_named(folder.name)
        has_labels = images.folders or labels_in_names(images.images) or split == "train"
        if not has_labels and (split or names.says_unlabelled(folder.name)):
            notes.append(unlabelled_note(images.images))
            continue
        if split is None:
            raise HarbourError(
                f"{folder} lies beside {visible(min(inside, key=_is_no_split).name)}, but is not "
                f"train, val or test. Rename it, or move it out. {OR_LIST_THEM}"
            )
        require(split not in splits, f"{tree} has two folders for one split. {OR_LIST_THEM}")
        splits[split] = images
    first = visible(next(iter(inside)).name)
    require("train" in splits, f"{tree} has {first}, but no train folder. {OR_LIST_THEM}")
    if not splits["train"].folders:
        layout = _from_names(splits)
        return Layout(layout.entries, notes + layout.notes, by_folders=False)
    return Layout([each for item in splits.items() for each in class_folders(*item[::-1])], notes)


def splits_inside_classes(inside: dict[Tree, Tree]) -> Layout:
    """cat/train and cat/test, beside dog/train and dog/test."""
    entries = []
    for label, tree in inside.items():
        require(not tree.images, f"{tree} has images that are in none of its splits.")
        for folder in tree.folders:
            split = split_named(folder.name) or "train"
            entries += [Entry(path, label.name, split) for path in folder.all_images]
    return Layout(entries)


def class_folders(tree: Tree, split: SplitName) -> list[Entry]:
    if tree.images:
        raise _no_class(tree.images[0])
    for name, folders in Counter(folder.name for folder in tree.folders).items():
        require(folders == 1, f"{tree} has two classes called {visible(name)}.")
    for folder in tree.folders if split == "train" else ():
        require(folder.has_images, f"The class {folder} has no images.")
    return [Entry(path, each.name, split) for each in tree.folders for path in each.all_images]


def _from_names(splits: dict[SplitName, Tree]) -> Layout:
    entries = []
    for split, tree in splits.items():
        if not (labels := labels_in_names(tree.images)):
            raise HarbourError(
                f"Nothing gives the classes of the images in {tree}. Put them in a folder for each "
                "class, or add a CSV file with a column of file names and a column of labels."
            )
        entries += [Entry(*pair, split) for pair in zip(tree.images, labels, strict=True)]
    note = f"The classes are from the files' names, such as {visible(entries[0].path.name)}"
    return Layout(entries, [note], by_folders=False)


def _unwrapped(tree: Tree, classes: Collection[str]) -> Tree:
    """From seg_train to seg_train/seg_train, or from test to test/images."""
    while len(tree.folders) == 1 and not tree.images and tree.folders[0].name not in classes:
        only = tree.folders[0]
        is_a_wrapper = names.says_only_images(only.name) or names.says_unlabelled(only.name)
        if not (is_a_wrapper or only.name == tree.name or (only.folders and not only.images)):
            break
        tree = only
    return tree


def _has_labelled_names(folder: Tree, siblings: list[Tree]) -> bool:
    """Its files are named after classes, and its neighbours' after the same ones or after none."""
    if not (labels := labels_in_names(folder.images)):
        return False
    return all(
        set(labels_in_names(each.images) or ()) == set(labels)
        or all(path.stem.isdigit() for path in each.all_images)
        for each in siblings
    )


def _is_plain_split(folder: Tree) -> bool:
    return folder.name.lower() in ("train", "training", "val", "valid", "validation", "test")


def _is_no_split(folder: Tree) -> bool:
    return not split_named(folder.name)


def unlabelled_note(images: Sequence[Path]) -> str:
    return f"Left out {count(len(images), 'unlabelled image')}, such as {shown(images[0])}"


def _no_class(path: Path) -> HarbourError:
    return HarbourError(
        f"{shown(path)} is in no class. Move it into a class's folder, or out of the dataset."
    )
