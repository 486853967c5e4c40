"""Pictures as arrays of grey levels, for finding digits and garments."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mlharbour.config.checked import require
from mlharbour.data.images import WORKING_SIDE, Pixels, on_background

Grey = NDArray[np.float32]  # height by width, from 0 for black to 1 for white
Mask = NDArray[np.bool_]

SIDE = 28
FAINTEST = 0.08  # the least difference from the background that counts as something


def in_grey(image: Image.Image) -> Grey:
    image = image.copy()
    image.thumbnail((WORKING_SIDE, WORKING_SIDE))
    brightness, alpha = np.array(image.convert("LA"), dtype=np.float32).transpose(2, 0, 1)
    require(alpha.any(), "is blank.")
    background = round(float(np.median(brightness[alpha >= alpha.max() / 2])))
    if (alpha < 255).mean() > 0.5 or np.ptp(brightness[alpha > 0]) < 64:
        # What is opaque is the thing itself, so put it on whichever of black and white shows it.
        background = 0 if background > 127 else 255
    grey: Grey = np.array(on_background(image, background).convert("L"), dtype=np.float32)
    grey /= 255
    return grey


def cropped(grey: Grey, wanted: Mask) -> Grey:
    rows, columns = np.nonzero(wanted)
    return grey[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1].astype(np.float32)


def as_pixels(grey: Grey) -> Pixels:
    return np.array([(255 * grey.clip(0, 1)).round()], dtype=np.uint8)
