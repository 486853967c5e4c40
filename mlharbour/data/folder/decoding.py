"""Decode a folder's images once, and again only those that have changed."""

import hashlib
import os
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from mlharbour.common.console import say, showing_progress
from mlharbour.common.errors import HarbourError
from mlharbour.common.wording import count
from mlharbour.config.datasets import Fit
from mlharbour.data import cache
from mlharbour.data.images import Pixels, fit_photo, flattened, read_image, white_for

# For finding copies, and the same whatever size a model takes.
THUMBNAIL_SIDES: dict[Fit, int] = {"whole": 32, "middle": 16}
FAULTS_NAMED = 10
FILES_A_TASK = 50
_VERSION = 2  # rises when a file would be decoded differently


class Decoded(NamedTuple):
    images: Pixels  # in colour
    thumbnails: Pixels
    white: float | None  # for images of over 8 bits: the level that became white


def decode(root: Path, paths: Sequence[Path], side: int, fit: Fit) -> Decoded:
    arrays, white = _decode(root, paths, side, fit, None), None
    # A 16-bit file seldom uses all 16. One scale for the whole folder keeps dark images darker.
    if fit == "whole" and (peak := float(arrays["peaks"].max())):
        arrays = _decode(root, paths, side, fit, white := white_for(peak))
    return Decoded(arrays["images"], arrays["thumbnails"], white)


def _decode(
    root: Path, paths: Sequence[Path], side: int, fit: Fit, white: float | None
) -> dict[str, np.ndarray]:
    settings = ascii((fit, white, _VERSION)).encode()
    name = (
        f"folders/{hashlib.sha256(os.fsencode(root.resolve()) + settings).hexdigest()[:16]}-{side}"
    )
    stamps, small = np.array([_stamp(root, path) for path in paths]), THUMBNAIL_SIDES[fit]
    saved = cache.recall(name)
    if np.array_equal(saved.get("stamps", ()), stamps):
        return saved
    arrays: dict[str, np.ndarray] = {
        "images": np.zeros((len(paths), 3, side, side), dtype=np.uint8),
        "thumbnails": np.zeros((len(paths), 3, small, small), dtype=np.uint8),
        "peaks": np.zeros(len(paths)),
    }
    is_done, faults = _take_from(saved, stamps, arrays), {}
    del saved

    def decode_some(indices: np.ndarray) -> None:
        for index in indices:
            try:
                image = read_image(paths[index], white)
            except HarbourError as error:
                faults[index] = str(error)
                continue
            arrays["peaks"][index], image = image.info.get("peak", 0), flattened(image, fit)
            arrays["images"][index] = fit_photo(image, (3, side, side), fit)
            arrays["thumbnails"][index] = fit_photo(image, (3, small, small), fit)
            is_done[index] = True

    waiting = np.flatnonzero(~is_done)
    tasks = np.split(waiting, range(FILES_A_TASK, len(waiting), FILES_A_TASK))
    say(f"Decoding {count(len(waiting), 'image')}")
    # Pillow lets other threads run while it works. They share one list of warning filters.
    with warnings.catch_warnings(action="ignore"):
        threads = ThreadPoolExecutor(torch.get_num_threads())
        try:
            for _ in showing_progress(threads.map(decode_some, tasks), len(tasks)):
                pass
        finally:  # after a bad file or Ctrl-C, too, so that the work so far is not lost
            threads.shutdown(cancel_futures=True)
            cache.keep(name, arrays | {"stamps": np.where(is_done, stamps, "")})
    if faults:
        more = [f"and {len(faults) - FAULTS_NAMED:,} more"] if len(faults) > FAULTS_NAMED else []
        heading = f"{count(len(faults), 'image')} cannot be read. Replace or remove:"
        named = [faults[index] for index in sorted(faults)[:FAULTS_NAMED]]
        raise HarbourError("\n  ".join([heading, *named, *more]))
    return arrays


def _stamp(root: Path, path: Path) -> str:
    """A copying tool can put back a file's size and date, but not the time of that change."""
    facts = path.stat() if path.exists() else path.lstat()
    stamp = (str(path.relative_to(root)), facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
    return hashlib.sha256(ascii(stamp).encode()).hexdigest()[:20]


def _take_from(
    saved: dict[str, np.ndarray], stamps: np.ndarray, arrays: dict[str, np.ndarray]
) -> np.ndarray:
    """Fill in the files that have not changed, and give a mask of them."""
    is_done = np.zeros(len(stamps), dtype=bool)
    if saved:
        _, here, there = np.intersect1d(stamps, saved["stamps"], return_indices=True)
        for name, array in arrays.items():
            array[here] = saved[name][there]
        is_done[here] = True
    return is_done
