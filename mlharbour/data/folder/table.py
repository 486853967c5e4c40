"""A CSV file that gives each image its label, as Kaggle or a spreadsheet writes one."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mlharbour.common.errors import HarbourError
from mlharbour.common.wording import count, listed, visible
from mlharbour.config.checked import require
from mlharbour.data.folder.names import Entry, SplitName, split_named
from mlharbour.data.folder.tree import Tree, as_text, shown

ENDINGS = (".csv", ".tsv")
SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")
LABEL_HEADINGS = (
    "label",
    "labels",
    "class",
    "class_name",
    "classname",
    "classid",
    "category",
    "target",
)
SPLIT_HEADINGS = ("split", "set", "subset", "data set", "usage")
NO_VALUE = ("", "NA", "N/A", "#N/A", "NaN", "nan")
ROWS_TO_JUDGE_BY = 500
_SUBMISSION = re.compile(r"submission|^sample([\W_]?sub)?$", re.IGNORECASE)
_SAVE_AGAIN = 'Save it as "CSV UTF-8".'

Row = tuple[int, list[str]]  # its line in the file, and its cells


class NoLabelsError(HarbourError):
    """It is some other table, such as a list of test images."""


@dataclass(frozen=True)
class Table:
    path: Path
    heading: str  # of the column of labels
    entries: list[Entry]

    def __str__(self) -> str:
        column = f"the column {visible(self.heading)} of " if self.heading else ""
        return f"{column}{shown(self.path)}"


def tables_in(tree: Tree) -> list[Table]:
    """The tables of labels in a folder, or one folder down."""
    files = [path for each in (tree, *tree.folders) for path in each.other_files if path.is_file()]
    tables, reasons = [], []
    for path in files:
        if path.suffix.lower() in SPREADSHEETS:
            reasons.append(NoLabelsError(f"{shown(path)} is not a CSV file. {_SAVE_AGAIN}"))
        # A sample submission has the form of labels, and made-up values.
        elif path.suffix.lower() in ENDINGS and not _SUBMISSION.search(path.stem):
            try:
                tables.append(read_table(path, tree))
            except NoLabelsError as error:
                reasons.append(error)
    if not tables:
        if reasons:
            raise reasons[0]
        return []
    # A table of test images may have some other column, such as an age, or one value throughout.
    main = max(tables, key=lambda each: sum(entry.split == "train" for entry in each.entries))
    return [
        each
        for each in tables
        if each is main
        or (
            each.heading.lower() == main.heading.lower()
            and len({e.label for e in each.entries}) > 1
        )
    ]


def entries_of(tables: Sequence[Table]) -> list[Entry]:
    found: dict[Path, Entry] = {}
    for entry in (entry for table in tables for entry in table.entries):
        if (other := found.setdefault(entry.path, entry)) != entry:
            raise HarbourError(
                f"{shown(entry.path)} is listed twice, as {visible(other.label)} in {other.split} "
                f"and as {visible(entry.label)} in {entry.split}. Each image takes one label. "
                "If there are several tables, pass the right one as --data."
            )
    return list(found.values())


def read_table(path: Path, tree: Tree, *, is_chosen: bool = False) -> Table:
    beside = next(each for each in tree.walk() if each.path == path.parent)
    require(
        tree.has_images, f"{shown(path)} must lie beside its images, or in a folder above them."
    )
    images = _Images(beside if beside.has_images else tree)
    rows = _rows(path)
    naming = _column_of_names(rows, images, path)
    headings = [""] * len(rows[0][1])
    if _starts_with_headings(rows, naming, images):
        (_, headings), *rows = rows
    lowered = [heading.lower() for heading in headings]
    splitting = next((lowered.index(each) for each in SPLIT_HEADINGS if each in lowered), None)
    labelling = _column_of_labels(rows, headings, {naming, splitting}, path)
    # A file that is passed by name is all of the data, whatever it is called.
    place = None if is_chosen else split_named(path.stem)
    if not (is_chosen or place) and 2 * len({cells[labelling] for _, cells in rows}) > len(rows):
        raise NoLabelsError(f"{shown(path)} has a different value for most images, and no classes.")

    entries, missing = [], []
    for line, cells in rows:
        name, label, where = cells[naming], cells[labelling], f"Line {line} of {shown(path)}"
        require("\ufffd" not in name + label, f"{where} is not in UTF-8. {_SAVE_AGAIN}")
        if label in NO_VALUE:
            continue
        label = re.sub(r"^(\d+)[.,]0+$", r"\1", label)  # pandas writes 1.0 in a column with gaps
        split = place if splitting is None else split_named(cells[splitting])
        require(splitting is None or bool(split), f"{where} has no split: train, val or test.")
        if image := _the_one(images.named(name), split or "train", tree, where):
            entries.append(Entry(image, label, split or _split_of(image, tree) or "train"))
        else:
            missing.append((where, name))
    if missing:
        raise _not_found(*missing[0], len(missing) - 1)
    return Table(path, headings[labelling], entries)


def _starts_with_headings(rows: list[Row], naming: int, images: "_Images") -> bool:
    """Not if it names an image, or shares a value with the rows below: its image is missing."""
    (_, first), *others = rows
    is_repeated = any(
        a == b != "" for _, cells in others for a, b in zip(first, cells, strict=True)
    )
    return not (images.named(first[naming]) or is_repeated)


class _Images:
    """Finds an image by its name, with or without its folders and its ending."""

    def __init__(self, tree: Tree) -> None:
        self._has_splits = any(split_named(folder.name) for folder in tree.folders)
        self._by_key: dict[str, list[Path]] = defaultdict(list)
        for path in tree.all_images:
            *folders, name = as_text(path.relative_to(tree.path).as_posix()).split("/")
            for end in {name, as_text(path.stem)}:
                for first in range(len(folders) + 1):
                    key = "/".join([*folders[first:], end])
                    for each in {key, key.casefold()}:
                        self._by_key[each].append(path)
            if path.stem.isdecimal():
                self._by_key[f"/{int(path.stem)}"].append(path)

    def named(self, cell: str) -> list[Path]:
        parts = [part for part in re.split(r"[\\/]", cell) if part]
        # It may be a path on another machine, so try its shorter ends, but never leave out a split
        # that is here.
        splits = [n for n, part in enumerate(parts[:-1]) if split_named(part) and self._has_splits]
        keys = [
            "/".join(parts[first:]) for first in range(splits[-1] + 1 if splits else len(parts))
        ]
        keys = [each for key in keys for each in (key, key.casefold())]
        if number := re.fullmatch(r"(\d{1,30})([.,]0+)?", cell):  # a spreadsheet turns 007 into 7
            keys.append(f"/{int(number[1])}")
        return next((self._by_key[key] for key in keys if key in self._by_key), [])


def _rows(path: Path) -> list[Row]:
    """Those with two cells or more, which leaves out blank lines and a title."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise NoLabelsError(f"{shown(path)} is not in UTF-8. {_SAVE_AGAIN}")
    sample = re.sub(r'"[^"]*"', "", text[:10_000]).splitlines()
    delimiter = max("\t;,|", key=lambda mark: sum(mark in line for line in sample))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = [(reader.line_num, list(map(_tidied, cells))) for cells in reader]
    except csv.Error as error:
        raise HarbourError(f"{shown(path)} is damaged at line {reader.line_num}: {error}") from None
    if not (rows := [row for row in rows if sum(map(bool, row[1])) > 1]):
        raise NoLabelsError(f"{shown(path)} needs two columns: file names and labels.")
    width = max(len(cells) for _, cells in rows)
    for line, cells in rows:
        require(
            not any(cells[len(rows[0][1]) :]),
            f"Line {line} of {shown(path)} has more cells than the first. "
            f"Put a label that holds a {delimiter!r} in quotes.",
        )
    return [(line, cells + [""] * (width - len(cells))) for line, cells in rows]


def _tidied(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).replace("\N{NO-BREAK SPACE}", " ").strip()


def _column_of_names(rows: list[Row], images: _Images, path: Path) -> int:
    """A column of row numbers can match 0.jpg, 1.jpg and so on, so the surest signs count first."""

    def signs(column: int) -> tuple[bool, bool, bool, int]:
        cells, heading = {cells[column] for _, cells in rows[:ROWS_TO_JUDGE_BY]}, rows[0][1][column]
        found = [cell for cell in cells if images.named(cell)]
        if 2 * len(found) < min(len(rows), ROWS_TO_JUDGE_BY):
            return False, False, False, len(found)
        has_words = any(not cell.isdecimal() for cell in found)
        is_named_so = re.search(r"image|img|file|path|photo", heading, re.IGNORECASE) is not None
        return has_words, is_named_so, _is_a_heading(heading), len(found)

    best, second = sorted(range(len(rows[0][1])), key=signs, reverse=True)[:2]
    require(
        signs(best) != signs(second)
        or not any(signs(best)[:3])
        or all(images.named(cells[best]) == images.named(cells[second]) for _, cells in rows),
        f"Two columns of {shown(path)} could name the images. Call the right one file.",
    )
    if not signs(best)[-1]:
        where, name = f"Line {rows[-1][0]} of {shown(path)}", rows[-1][1][0]
        raise NoLabelsError(
            str(_not_found(where, name, len(rows) - 2))
            if len(rows) > 1
            else f"{shown(path)} has no row with both a file name and a label."
        )
    return best


def _column_of_labels(
    rows: list[Row], headings: list[str], taken: set[int | None], path: Path
) -> int:
    others = [
        column
        for column, heading in enumerate(headings)
        if column not in taken
        and (_is_a_heading(heading) or not any(headings))
        and any(cells[column] for _, cells in rows)
    ]
    named = [each for name in LABEL_HEADINGS for each in others if headings[each].lower() == name]
    if named or len(others) == 1:
        return (named or others)[0]
    choices = f" Among {listed(visible(headings[each]) for each in others)}," * bool(others)
    raise NoLabelsError(
        f"{shown(path)} does not say which column holds the classes.{choices} "
        f"{'call' if others else 'Call'} that column label."
    )


def _is_a_heading(cell: str) -> bool:
    """pandas writes its row numbers under no heading, and reads them back as Unnamed."""
    return bool(cell) and not cell.startswith("Unnamed:")


def _the_one(images: list[Path], split: SplitName, tree: Tree, where: str) -> Path | None:
    """train/0.jpg and test/0.jpg often lie side by side."""
    if len(images) > 1:
        images = [each for each in images if _split_of(each, tree) == split] or images
    if len(images) > 1:
        raise HarbourError(
            f"{where} could mean {shown(images[0])} or {shown(images[1])}. "
            "Give each file's folder and ending."
        )
    return images[0] if images else None


def _split_of(image: Path, tree: Tree) -> SplitName | None:
    return next(filter(None, map(split_named, image.relative_to(tree.path).parts[:-1])), None)


def _not_found(where: str, name: str, more: int) -> HarbourError:
    message = f"{where} names {visible(name)!r}, and there is no such image."
    message += f" The same goes for {count(more, 'other line')}." if more > 0 else ""
    if re.fullmatch(r"\d[.,]?\d*E\+\d+", name):
        message += " A spreadsheet has rounded that number: import the column as text."
    return HarbourError(message)
