"""The class and split of each image: from a list of classes, a table, or the folders."""

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from mlharbour.common.errors import HarbourError
from mlharbour.common.wording import count, listed, visible
from mlharbour.config.checked import require
from mlharbour.data.folder import names, table
from mlharbour.data.folder.names import Entry
from mlharbour.data.folder.structure import (
    CLASS_LIST,
    OR_LIST_THEM,
    Layout,
    class_folders,
    from_structure,
    hold_splits,
    splits_inside_classes,
    unlabelled_note,
    wrapped_in,
)
from mlharbour.data.folder.tree import Tree, read_tree, shown

ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".xz", ".bz2", ".7z", ".rar")


def read_layout(source: Path, classes: Collection[str] = ()) -> Layout:
    """`source` is a folder, or a table of labels. Folders that match `classes` are just those."""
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
    if not layout.by_folders:
        names.require_one_spelling(layout.entries)
    _check_classes(layout.entries, shown(source))
    return layout


def _layout(tree: Tree, classes: Collection[str]) -> Layout:
    require(tree.has_images, f"{tree} holds no images.")
    if classes and {folder.name for folder in tree.folders} == set(classes):
        return Layout(class_folders(tree, "train"))
    if layout := _from_class_list(tree):
        return layout
    from_tables, no_labels = Layout([]), None
    try:
        from_tables = _from_tables(tree, table.tables_in(tree))
    except table.NoLabelsError as error:
        no_labels = error
    try:
        inner = wrapped_in(tree)
        by_structure = _layout(inner, classes) if inner else from_structure(tree)
    except HarbourError as error:
        if from_tables.entries:
            return _with_some_to_train_on(from_tables)
        raise no_labels or error from None
    if no_labels:
        if by_structure.by_folders and names.are_numbered_parts(
            [each.name for each in tree.folders if each.has_images]
        ):
            raise HarbourError(f"{no_labels} The folders in {tree} look like parts. {OR_LIST_THEM}")
        by_structure.notes.append(f"No labels were taken from a table: {no_labels}")
    if by_structure.by_folders:
        return _merged(by_structure, from_tables, tree)
    return (
        from_tables if 2 * len(from_tables.entries) >= len(by_structure.entries) else by_structure
    )


def _from_class_list(tree: Tree) -> Layout | None:
    if (path := tree.path / CLASS_LIST) not in tree.other_files:
        return None
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    wanted = {unicodedata.normalize("NFC", line.strip()).casefold() for line in lines} - {""}
    chosen = [folder for folder in tree.folders if folder.name.casefold() in wanted]
    if not chosen:  # it lists the classes that lie further down
        return None
    unknown = sorted(wanted - {folder.name.casefold() for folder in chosen})
    require(not unknown, f"{shown(path)} names {listed(map(visible, unknown))}, with no folder.")
    notes = [
        f"Left out {each}: it is not in {CLASS_LIST}" for each in tree.folders if each not in chosen
    ]
    if hold_splits(chosen):
        return Layout(splits_inside_classes({each: each for each in chosen}).entries, notes)
    return Layout(class_folders(replace(tree, folders=chosen), "train"), notes)


def _merged(by_folders: Layout, by_table: Layout, tree: Tree) -> Layout:
    """A table can add splits, or label a loose test folder. It cannot contradict the folders."""
    folders = {entry.path: entry for entry in by_folders.entries}
    pairs = {
        (each.label, folders[each.path].label) for each in by_table.entries if each.path in folders
    }
    require(
        len(pairs) == len(dict(pairs)) == len({folder for _, folder in pairs}),
        f"The folders in {tree} and the labels in its CSV file are not the same classes. To go by "
        f"the file, pass it as --data. To go by the folders, move it or add a {CLASS_LIST}.",
    )
    has_splits = any(entry.split != "train" for entry in by_folders.entries)
    news = {
        each.path: each._replace(label=dict(pairs).get(each.label, each.label))
        for each in by_table.entries
        if each.split != "train" and not (has_splits and each.path in folders)
    }
    if not news:
        return by_folders
    notes = [note for note in by_folders.notes if "unlabelled" not in note]
    notes.append(f"A table gives the split of {count(len(news), 'image')}.")
    return Layout(list((folders | news).values()), notes)


def _with_some_to_train_on(layout: Layout) -> Layout:
    """A lone table called blood_test.csv is not a test set."""
    if len({entry.split for entry in layout.entries}) > 1:
        return layout
    return replace(layout, entries=[entry._replace(split="train") for entry in layout.entries])


def _from_tables(tree: Tree, tables: Sequence[table.Table]) -> Layout:
    entries = table.entries_of(tables)
    notes = [f"The labels are from {each}" for each in tables]
    if entries and (rest := set(tree.all_images) - {entry.path for entry in entries}):
        notes.append(unlabelled_note(sorted(rest)))
    return Layout(entries, notes, by_folders=False)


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


def _is_for_labels(path: Path) -> bool:
    return path.name == CLASS_LIST or path.suffix.lower() in table.ENDINGS
