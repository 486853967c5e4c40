"""Find copies of one picture, even if they were renamed, resized or saved again as a JPEG."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from mlharbour.data.images import Pixels

SIDE = 16  # at which they are compared
ALIKE = 0.1  # copies differ by less than this share of the contrast within the picture
UNNOTICED = 8  # a difference in one pixel, in levels of 255
NEIGHBOURS = 6
SKETCH_DISTANCE = 4.0  # in levels of 255: compression hardly moves the mean of a large patch


def copies_among(thumbnails: Pixels) -> NDArray[np.intp]:
    """A row for each pair of copies. It goes by the pixels, and not by names."""
    if (shrink := thumbnails.shape[-1] // SIDE) > 1:
        blocks = thumbnails.reshape(-1, 3, SIDE, shrink, SIDE, shrink)
        thumbnails = (blocks.sum(axis=(3, 5), dtype=np.uint16) // shrink**2).astype(np.uint8)
    rows = np.ascontiguousarray(thumbnails).reshape(len(thumbnails), -1)
    _, firsts, places = np.unique(
        rows.view(f"V{rows.shape[1]}")[:, 0], return_index=True, return_inverse=True
    )
    distinct, total = thumbnails[firsts], len(firsts)
    # Comparing every pair would take hours. A tree of 4x4 sketches gives each a few suspects.
    sketches = distinct.reshape(total, 3, 4, 4, 4, 4).mean(axis=(1, 3, 5)).reshape(total, 16)
    _, suspects = KDTree(sketches).query(
        sketches, NEIGHBOURS, p=np.inf, distance_upper_bound=SKETCH_DISTANCE
    )
    pairs = [
        (one, other)
        for one, others in enumerate(suspects.tolist())
        for other in others
        if other not in (one, total) and _are_alike(distinct[one], distinct[other])
    ]
    identical = np.stack([np.arange(len(rows)), firsts[places]], axis=1)
    return np.concatenate([identical, firsts[np.array(pairs, dtype=np.intp).reshape(-1, 2)]])


def _are_alike(one: Pixels, other: Pixels) -> bool:
    differences = np.abs(one.astype(np.float32) - other)
    usual, contrast = np.mean(differences**2) ** 0.5, one.var(axis=(1, 2)).mean() ** 0.5
    # Compression changes every part a little. Another object on one background changes one a lot.
    return bool(usual <= ALIKE * contrast and differences.max() <= max(UNNOTICED, 6 * usual))
