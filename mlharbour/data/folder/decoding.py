"""Decode a folder's images once, and again only those that have changed."""

import hashlib
import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from rich.progress import track

from mlharbour.common.console import console, say
from mlharbour.common.errors import HarbourError
from mlharbour.common.files import exclusive, write_file
from mlharbour.common.wording import count
from mlharbour.data.images import Pixels, fit_photo, read_image
from mlharbour.data.sources import data_folder

THUMBNAIL = (3, 16, 16)  # for finding copies, and the same whatever size a model takes
FAULTS_NAMED = 10
_VERSION = 1  # rises when a file would be decoded differently


def decode(root: Path, paths: Sequence[Path], side: int) -> tuple[Pixels, Pixels]:
    """Each image in colour at this size, and its thumbnail."""
    name = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:16]
    cache = data_folder() / "folders" / f"{name}-{side}-v{_VERSION}.npz"
    stamps = np.array([_stamp(root, path) for path in paths])
    images = np.zeros((len(paths), 3, side, side), dtype=np.uint8)
    thumbnails = np.zeros((len(paths), *THUMBNAIL), dtype=np.uint8)
    is_done = _fill_from(cache, stamps, images, thumbnails)
    if is_done.all():
        return images, thumbnails

    waiting, faults = np.flatnonzero(~is_done).tolist(), []
    try:
        for index in _showing_progress(waiting):
            try:
                image = read_image(paths[index])
            except HarbourError as error:
                faults.append(str(error))
                continue
            images[index] = fit_photo(image, (3, side, side))
            thumbnails[index] = fit_photo(image, THUMBNAIL)
            is_done[index] = True
    finally:  # after a bad file or Ctrl-C, too, so that the work so far is not lost
        _save(cache, np.where(is_done, stamps, ""), images, thumbnails)
    if faults:
        more = [f"and {len(faults) - FAULTS_NAMED:,} more"] if len(faults) > FAULTS_NAMED else []
        heading = f"{count(len(faults), 'image')} cannot be read. Replace or remove:"
        raise HarbourError("\n  ".join([heading, *faults[:FAULTS_NAMED], *more]))
    return images, thumbnails


def _showing_progress(waiting: list[int]) -> Iterator[int]:
    say(f"Decoding {count(len(waiting), 'image')}")
    bar = track(waiting, "", console=console, transient=True, disable=not console.is_terminal)
    for done, index in enumerate(bar):
        if done and done % 2_000 == 0 and not console.is_terminal:  # a log file gets no bar
            say(f"  {done:,} done")
        yield index


def _stamp(root: Path, path: Path) -> str:
    """A copying tool can put back a file's size and date, but not the time of that change."""
    facts = path.stat() if path.exists() else path.lstat()
    stamp = (str(path.relative_to(root)), facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
    return hashlib.sha256(ascii(stamp).encode()).hexdigest()[:20]


def _fill_from(cache: Path, stamps: np.ndarray, images: Pixels, thumbnails: Pixels) -> np.ndarray:
    is_done = np.zeros(len(stamps), dtype=bool)
    try:
        with cache.open("rb") as file, np.load(file, allow_pickle=False) as saved:
            _, here, there = np.intersect1d(stamps, saved["stamps"], return_indices=True)
            images[here], thumbnails[here] = saved["images"][there], saved["thumbnails"][there]
    except (FileNotFoundError, BadZipFile, EOFError, ValueError, KeyError):
        return is_done  # it only saves time, so start again
    is_done[here] = True
    return is_done


def _save(cache: Path, stamps: np.ndarray, images: Pixels, thumbnails: Pixels) -> None:
    buffer = io.BytesIO()
    np.savez(buffer, stamps=stamps, images=images, thumbnails=thumbnails)
    with exclusive(cache):
        write_file(cache, buffer.getvalue())
