"""What the names of folders and files say of their images."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from mlharbour.common.wording import visible
from mlharbour.config.checked import require
from mlharbour.data.folder.tree import as_text

SplitName = Literal["train", "validation", "test"]


class Entry(NamedTuple):
    path: Path
    label: str
    split: SplitName


_SPLIT_WORDS: dict[SplitName, str] = {
    "train": "train|training",
    "validation": "val|valid|validation|validate|dev|eval",
    "test": "test|testing|holdout",
}
_UNLABELLED = "pred|predict|predictions?|inference|unlabell?ed|unknown"
# What cameras, phones and browsers call a file, whatever it shows.
_NO_LABEL = re.compile(
    r"(?i:im|img|images?|dsc.?|pic|picture|photo|scan|screen ?shot|frame|download|untitled|file)|"
    r".*(IMG|DSC|PXL|GOPR|DJI|Snapchat|WhatsApp).*"
)


def split_named(name: str) -> SplitName | None:
    """As in train, seg_train, TrainSet or test1."""
    found = [split for split, words in _SPLIT_WORDS.items() if _has_word(name, words)]
    return found[0] if len(found) == 1 else None


def says_unlabelled(name: str) -> bool:
    return _has_word(name, _UNLABELLED)


def says_only_images(name: str) -> bool:
    """Such a folder is no class: it lies beside masks or annotations, or just wraps the files."""
    return name.lower() in ("images", "image", "imgs", "img", "jpegimages")


def are_numbered_parts(folders: Sequence[str]) -> bool:
    """As part_1 and part_2 are, which could just be batches of files."""
    words = {re.sub(r"[\d\W_]", "", name).lower() for name in folders}
    return len(folders) > len(words) == 1 and words.isdisjoint(["", "class", "label"])


def require_one_spelling(entries: Sequence[Entry]) -> None:
    spellings: dict[str, str] = {}
    for label in sorted({entry.label for entry in entries}):
        other = spellings.setdefault(label.casefold(), label)
        require(
            other == label or len(label) == 1,  # a and A can be two classes
            f"The labels {visible(other)} and {visible(label)} differ only in their capitals. "
            "Spell them alike, or give them different names.",
        )


def labels_in_names(images: Sequence[Path]) -> list[str] | None:
    """The word before each file's number, as in cat.12.jpg, if those could be classes."""
    labels = []
    for path in images:
        named = re.fullmatch(r"([^\W\d_]\D*?[^\W\d_])[\W_]*\d+\W?", as_text(path.stem))
        if not named or _NO_LABEL.fullmatch(named[1]) or split_named(named[1]):
            return None
        labels.append(named[1])
    counts = Counter(labels)
    return labels if len(counts) > 1 and len(labels) >= 3 * len(counts) else None


def _has_word(name: str, choices: str) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    pattern = rf"({choices})(set|data|images|imgs)?"
    return any(re.fullmatch(pattern, word, re.IGNORECASE) for word in words)
