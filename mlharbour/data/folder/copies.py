"""Find copies of one picture, even if they were renamed, resized or saved again as a JPEG."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from mlharbour.data.images import Pixels

ALIKE = 0.1  # copies differ by less than this share of the contrast within the picture
UNNOTICED = 8  # a difference in one pixel, in levels of 255
NEIGHBOURS = 6
SKETCH_DISTANCE = 4.0  # in levels of 255: compression hardly moves the mean of a large patch


def picture_numbers(thumbnails: Pixels) -> NDArray[np.intp]:
    """One number for each image, which its copies share. It depends on the pixels, not on names."""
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
    ones, others = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
    links = coo_array((np.ones(len(pairs)), (ones, others)), shape=(total, total))
    numbers: NDArray[np.intp] = connected_components(links, directed=False)[1]
    return numbers[places]


def _are_alike(one: Pixels, other: Pixels) -> bool:
    differences = np.abs(one.astype(np.float32) - other)
    usual, contrast = np.mean(differences**2) ** 0.5, one.var(axis=(1, 2)).mean() ** 0.5
    # Compression changes every part a little. Another object on one background changes one a lot.
    return bool(usual <= ALIKE * contrast and differences.max() <= max(UNNOTICED, 6 * usual))
