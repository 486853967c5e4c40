"""The class and split of each image. A folder that can be read in two ways is refused."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mlharbour.common.errors import HarbourError
from mlharbour.common.wording import count, listed, visible
from mlharbour.config.checked import require
from mlharbour.data.folder import names, table
from mlharbour.data.folder.names import Entry, SplitName, labels_in_names, split_named
from mlharbour.data.folder.tree import Tree, as_text, read_tree, shown

CLASS_LIST = "classes.txt"  # it settles that the folders which it names are the classes
ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".xz", ".bz2", ".7z", ".rar")
_OR_LIST_THEM = f"If they are the classes, name them in a file {CLASS_LIST} there, one a line."


@dataclass
class Layout:
    entries: list[Entry]
    notes: list[str] = field(default_factory=list)  # what its user should be told
    by_folders: bool = True  # False where a table or the files' names give the labels


def read_layout(source: Path, classes: Collection[str] = ()) -> Layout:
    """`source` is a folder, or a table of labels. `classes` stands in for a list of them."""
    if source.suffix.lower() in table.ENDINGS and source.is_file():
        tree = read_tree(source.parent)
        layout = _from_tables(tree, [table.read_table(source, tree, is_chosen=True)])
    else:
        if source.suffix.lower() in ARCHIVES and source.is_file():
            raise HarbourError(f"{shown(source)} is an archive. Unzip it, and pass its folder.")
        require(source.is_dir(), f"{shown(source)} is not a folder, or a CSV file of labels.")
        tree = read_tree(source)
        layout = _layout(tree, classes)
    used = tuple(path for path in tree.other_files if _is_for_labels(path))
    layout.notes += tree.left_out(used)
    _check_classes(layout.entries, shown(source))
    return layout


def _layout(tree: Tree, classes: Collection[str]) -> Layout:
    require(tree.has_images, f"{tree} holds no images.")
    folders = {folder.name for folder in tree.folders}
    if folders and folders == set(classes or _listed_classes(tree)):
        return Layout(_class_folders(tree, "train"))
    failure = None
    try:
        from_tables = _from_tables(tree, table.tables_in(tree))
    except HarbourError as error:
        from_tables, failure = Layout([]), error
    try:
        by_structure = _by_structure(tree, classes)
    except HarbourError as error:
        if from_tables.entries:
            return from_tables
        raise failure or error from None
    if not by_structure.by_folders:
        if failure:
            raise failure
        return from_tables if from_tables.entries else by_structure
    if failure:
        by_structure.notes.append(f"The folders give the classes. A table was no use: {failure}")
    require(
        _agree(by_structure.entries, from_tables.entries),
        f"The folders in {tree} and the labels in its CSV file are not the same classes. To go by "
        f"the file, pass it as --data. To go by the folders, move it or add a {CLASS_LIST}.",
    )
    return by_structure


def _by_structure(tree: Tree, classes: Collection[str]) -> Layout:
    filled = [folder for folder in tree.folders if folder.has_images]
    if not filled:
        return _from_names({"train": tree})
    if tree.images:
        raise _no_class(tree.images[0])
    if len(filled) == 1 and (filled[0].folders or labels_in_names(filled[0].images)):
        return _layout(filled[0], classes)  # as unzipping often leaves it

    inside = {folder: _unwrapped(folder) for folder in filled}
    held = Counter(each.name for folder in inside.values() for each in folder.folders)
    shared = [name for name, holders in held.items() if holders > 1]
    splits = [folder for folder in filled if split_named(folder.name)]
    is_split_like = [
        split_named(each.name) or names.says_unlabelled(each.name) for each in tree.folders
    ]
    is_mostly_splits = 2 * sum(map(bool, is_split_like)) > len(is_split_like)
    # "train" could also be a class. Then it would hold images, and have other classes beside it.
    if is_mostly_splits or any(_is_plain_split(each) and inside[each].folders for each in splits):
        return _split_folders(tree, inside)
    if len(shared) > 1 and all(map(split_named, held)):
        return _splits_inside_classes(inside)

    both = listed([visible(each.name) for each in filled])
    require(
        len(shared) < 2,
        f"In {tree}, {both} hold folders with the same names ({listed(map(visible, shared))}), so "
        f"either level could be the classes. Pass one of them, as in --data {filled[0]}, or name "
        f"them train, val and test. {_OR_LIST_THEM}",
    )
    for folder in filled:
        require(
            not (names.says_only_images(folder.name) or _has_labelled_names(folder, filled)),
            f"In {tree}, {both} do not look like classes. Pass the one to train on, as in "
            f"--data {folder}, or add a CSV file of labels. {_OR_LIST_THEM}",
        )
    return Layout(_class_folders(tree, "train"))


def _split_folders(tree: Tree, inside: dict[Tree, Tree]) -> Layout:
    splits: dict[SplitName, Tree] = {}
    notes = []
    for folder, images in inside.items():
        split = split_named(folder.name)
        has_labels = images.folders or labels_in_names(images.images) or split == "train"
        if not has_labels and (split or names.says_unlabelled(folder.name)):
            notes.append(_unlabelled(images.images))
            continue
        if split is None:
            raise HarbourError(
                f"{folder} lies beside {visible(min(inside, key=_is_no_split).name)}, but is not "
                f"train, val or test. Rename it, or move it out. {_OR_LIST_THEM}"
            )
        require(split not in splits, f"{tree} has two folders for one split. {_OR_LIST_THEM}")
        splits[split] = images
    first = visible(next(iter(inside)).name)
    require("train" in splits, f"{tree} has {first}, but no train folder. {_OR_LIST_THEM}")
    if not splits["train"].folders:
        layout = _from_names(splits)
        return Layout(layout.entries, notes + layout.notes, by_folders=False)
    return Layout([each for item in splits.items() for each in _class_folders(*item[::-1])], notes)


def _splits_inside_classes(inside: dict[Tree, Tree]) -> Layout:
    """cat/train and cat/test, beside dog/train and dog/test."""
    entries = []
    for label, tree in inside.items():
        require(not tree.images, f"{tree} has images that are in none of its splits.")
        for folder in tree.folders:
            split = split_named(folder.name) or "train"
            entries += [Entry(path, label.name, split) for path in folder.all_images]
    return Layout(entries)


def _class_folders(tree: Tree, split: SplitName) -> list[Entry]:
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


def _from_tables(tree: Tree, tables: Sequence[table.Table]) -> Layout:
    entries = table.entries_of(tables)
    notes = [f"The labels are from {each}" for each in tables]
    if entries and (rest := set(tree.all_images) - {entry.path for entry in entries}):
        notes.append(_unlabelled(sorted(rest)))
    return Layout(entries, notes, by_folders=False)


def _unwrapped(tree: Tree) -> Tree:
    """From seg_train to seg_train/seg_train, or from test to test/images."""
    while len(tree.folders) == 1 and not tree.images:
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


def _agree(by_folders: list[Entry], by_table: list[Entry]) -> bool:
    """Whether each label goes with one folder, as where a table gives the classes numbers."""
    folders = {entry.path: entry.label for entry in by_folders}
    pairs = {(entry.label, folders.get(entry.path)) for entry in by_table}
    return len(pairs) == len(dict(pairs)) == len({folder for _, folder in pairs})


def _check_classes(entries: list[Entry], source: str) -> None:
    classes = {entry.label for entry in entries if entry.split == "train"}
    require(bool(classes), f"{source} has no labelled images to train on.")
    require(
        len(classes) > 1,
        f"{source} has a single class to train on, {visible(min(classes))}. "
        "A classifier needs two or more.",
    )
    for entry in entries:
        if entry.label not in classes:
            raise HarbourError(
                f"The class {visible(entry.label)} is not among those in train, "
                f"but {shown(entry.path)} has it."
            )


def _listed_classes(tree: Tree) -> list[str]:
    if (path := tree.path / CLASS_LIST) not in tree.other_files:
        return []
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return [as_text(line.strip()) for line in lines if line.strip()]


def _is_plain_split(folder: Tree) -> bool:
    return folder.name.lower() in ("train", "training", "val", "valid", "validation", "test")


def _is_no_split(folder: Tree) -> bool:
    return not split_named(folder.name)


def _is_for_labels(path: Path) -> bool:
    return path.name == CLASS_LIST or path.suffix.lower() in table.ENDINGS


def _unlabelled(images: Sequence[Path]) -> str:
    return f"Left out {count(len(images), 'unlabelled image')}, such as {shown(images[0])}"


def _no_class(path: Path) -> HarbourError:
    return HarbourError(
        f"{shown(path)} is in no class. Move it into a class's folder, or out of the dataset."
    )
