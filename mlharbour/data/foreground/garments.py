"""Cut a garment out of its background, and show it as Fashion-MNIST would."""

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage

from mlharbour.config.checked import require
from mlharbour.data.foreground.grey import FAINTEST, SIDE, Grey, as_pixels, cropped, in_grey
from mlharbour.data.images import Pixels

RIM = 0.04  # the share of each side that is taken to show the background
CORNERS = [0, 0, -1, -1], [0, -1, 0, -1]


def fit_garment(image: Image.Image) -> Pixels:
    grey = in_grey(image)
    if grey.shape == (SIDE, SIDE) and grey[CORNERS].min() < 0.1:
        return as_pixels(grey)
    background, grain = _background(grey)
    # Where less light falls, cloth and background are both darker.
    garment = np.abs(grey - background) / np.maximum(background, 0.5)
    require(garment.max() > FAINTEST, "is blank.")
    smooth = ndimage.gaussian_filter(garment, max(grey.shape) / 200)
    stands_out = smooth > np.clip(3 * grain, 0.1 * smooth.max(), 0.5 * smooth.max())
    regions, _ = ndimage.label(stands_out)
    sizes = np.bincount(regions.ravel(), (smooth * stands_out).ravel())
    # Two legs, or a sole and its strap, can be apart. A crumb or a shadow is far smaller.
    is_cloth = ndimage.binary_fill_holes((sizes > sizes.max() / 5)[regions])
    garment = cropped(garment * is_cloth, is_cloth)
    garment /= np.quantile(garment, 0.995) or garment.max()
    return as_pixels(np.array(ImageOps.pad(Image.fromarray(garment), (SIDE, SIDE))))


def _background(grey: Grey) -> tuple[Grey, float]:
    """A smooth surface through the picture's rim, and how far the rim strays from it."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in grey.shape), indexing="ij")
    terms = np.stack([np.ones_like(x), x, y, x * y, x * x, y * y], axis=-1)
    is_rim = np.maximum(np.abs(x), np.abs(y)) >= 1 - 2 * RIM
    levels, rim = grey[is_rim], terms[is_rim]
    # The garment may reach the rim, so start from the corners and keep what is close to the fit.
    errors = np.abs(levels - np.median(grey[CORNERS]))
    is_background = errors <= max(0.2, float(errors.min()))
    for _ in range(4):
        weights = np.linalg.lstsq(rim[is_background], levels[is_background])[0]
        errors = np.abs(levels - rim @ weights)
        usual = float(np.median(errors[is_background]))
        is_background = errors <= max(0.02, 4 * usual)
    return (terms @ weights).clip(0, 1).astype(np.float32), usual
