"""What a folder holds, less what systems leave behind."""

import os
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mlharbour.common.console import note
from mlharbour.common.wording import count, visible
from mlharbour.data.images import is_image

# Besides names that start with ".".
_CLUTTER = {
    *("__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "@eadir", "__pycache__"),
    *("$recycle.bin", "system volume information", "lost+found"),
}


@dataclass(frozen=True, eq=False)
class Tree:
    path: Path
    images: list[Path]  # these three lie directly in it
    other_files: list[Path]
    folders: list["Tree"]

    def __str__(self) -> str:
        return visible(str(self.path))

    @property
    def name(self) -> str:
        return as_text(self.path.name)

    def walk(self) -> Iterator["Tree"]:
        yield self
        for folder in self.folders:
            yield from folder.walk()

    @property
    def all_images(self) -> list[Path]:
        return [path for tree in self.walk() for path in tree.images]

    @property
    def has_images(self) -> bool:
        return any(tree.images for tree in self.walk())

    def left_out(self, used: tuple[Path, ...] = ()) -> list[str]:
        """A note on the files that are not images, if there are any."""
        files = [path for tree in self.walk() for path in tree.other_files if path not in used]
        if not files:
            return []
        return [f"Left out {count(len(files), 'file')} with no image, such as {shown(files[0])}"]


def read_tree(folder: Path, above: tuple[Path, ...] = ()) -> Tree:
    tree, above = Tree(folder, [], [], []), (*above, folder.resolve())
    for child in sorted(os.scandir(folder), key=lambda child: child.name):
        path = folder / child.name
        if child.name[0] == "." or child.name.lower() in _CLUTTER:
            continue
        if not child.is_dir():
            (tree.images if is_image(path) else tree.other_files).append(path)
        elif path.resolve() not in above:  # or it is a link back to a folder that holds it
            tree.folders.append(read_tree(path, above))
    return tree


def images_in(folder: Path) -> list[Path]:
    """Every image in a folder or below it."""
    tree = read_tree(folder)
    for line in tree.left_out():
        note(line)
    return sorted(tree.all_images)


def as_text(name: str) -> str:
    """macOS writes an accent as a character of its own, and other systems do not."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))


def shown(path: Path) -> str:
    return visible(str(path))
