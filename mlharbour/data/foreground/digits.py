"""Find a written digit, and draw it as MNIST would."""

from typing import Literal

import numpy as np
from PIL import Image
from scipy import ndimage

from mlharbour.config.checked import require
from mlharbour.data.foreground.grey import FAINTEST, SIDE, Grey, Mask, as_pixels, cropped, in_grey
from mlharbour.data.images import WORKING_SIDE, Pixels

Border = Literal["edge", "reflect"]  # how a picture is taken to go on beyond its edges

DIGIT_BOX = 20  # MNIST's digits were scaled to fit a square of this side
STROKE = 2.2  # and their strokes are seldom thinner than this, in pixels
LONG = 0.75  # a straight line across this share of a picture was printed there


def fit_digit(image: Image.Image) -> Pixels:
    grey = in_grey(image)
    if not _is_like_mnist(grey):
        grey = _centred_on_its_mass(_in_the_box(_ink(_the_sheet(grey))))
    return as_pixels(grey)


def _is_like_mnist(grey: Grey) -> bool:
    if grey.shape != (SIDE, SIDE) or np.median(grey) > 0 or grey.max() < 0.5:
        return False
    is_centred = np.abs(np.subtract(ndimage.center_of_mass(grey), SIDE / 2)).max() <= 1
    return bool(is_centred and abs(max(cropped(grey, grey > 0).shape) - DIGIT_BOX) <= 2)


def _the_sheet(grey: Grey) -> Grey:
    """If the picture shows a written-on rectangle with a table all round it, just the rectangle."""
    is_light = grey > np.quantile(grey, [0.01, 0.99]).mean()
    for tone in (is_light, ~is_light):
        parts, count = ndimage.label(tone)
        largest = parts == np.bincount(parts.ravel(), minlength=count + 2)[1:].argmax() + 1
        if largest.mean() < 0.02 or largest[[0, -1]].any() or largest[:, [0, -1]].any():
            continue
        whole = ndimage.binary_fill_holes(largest)
        if cropped(whole, whole).mean() > 0.88 and 0.7 < largest.sum() / whole.sum() < 0.998:
            inside = ndimage.binary_erosion(whole, iterations=2)
            if inside.any():
                return cropped(np.where(inside, grey, np.median(grey[largest])), inside)
    return grey


def _ink(grey: Grey) -> Grey:
    """How strongly each pixel stands out from the paper around it, cropped to the digit."""
    grey = ndimage.gaussian_filter(grey, max(grey.shape) / WORKING_SIDE)  # calms a camera's noise
    # Is the ink dark or light? Read the picture both ways, and take the one that finds more.
    grey = max(grey, 1 - grey, key=lambda each: (_clearly_darker(each) ** 4).sum())
    # Something dark along an edge may be a stroke, or a table. `sure` leaves it out.
    sure, ink = (_darkness(grey, border) for border in ("edge", "reflect"))
    require(float(sure.max()) > FAINTEST, "shows no digit.")
    is_ruled = _ruled_lines(sure, ink)
    sure, ink = sure * ~is_ruled, ink * ~is_ruled
    usual = np.median(sure[sure > sure.max() / 2])
    sure, ink = (((each / usual - 0.3) / 0.7).clip(0, 1) for each in (sure, ink))
    marks, _ = ndimage.label(ink > 0, np.ones((3, 3)))
    masses = np.bincount(marks.ravel(), sure.ravel())
    ink *= (masses > masses[1:].max() / 10)[marks]  # specks are no part of the digit either
    return cropped(ink, ink > 0)


def _ruled_lines(sure: Grey, ink: Grey) -> Mask:
    """A form's box, or the lines of a notebook, less the places where the digit crosses them."""
    faint = max(FAINTEST, float(sure.max()) / 4)
    marks, slant = ink > faint, 2 * round(max(ink.shape) / 80) + 1
    down, across = (_long_lines(marks, axis, slant) for axis in (0, 1))
    rest, none = sure * ~(down | across), np.zeros_like(marks)
    if rest.max() < faint:  # the line was a 1
        return none
    digit = rest > rest.max() / 2
    height, width = np.divide(cropped(rest, digit).shape, ink.shape)
    if height < 0.1:  # a speck beside a 1
        return none
    # In a close crop, the bars of a 4 or a 7 are long too. But they touch the rest, and span it.
    reach = ndimage.maximum_filter(digit, 3)
    for lines, size in ((down, height), (across, width)):
        if (lines & reach).any() and size > 0.45:
            parts, _ = ndimage.label(lines)
            lines &= ~np.isin(parts, parts[reach])
    is_ruled: Mask = down | across
    is_ruled &= ~ndimage.minimum_filter(ndimage.maximum_filter(digit, 3 * slant), 3 * slant)
    return is_ruled


def _long_lines(marks: Mask, axis: int, slant: int) -> Mask:
    near = ndimage.maximum_filter1d(marks, slant, axis=1 - axis)
    length = int(LONG * marks.shape[axis]) | 1
    middles = ndimage.minimum_filter1d(near, length, axis=axis, mode="constant")
    lines: Mask = ndimage.maximum_filter1d(middles, length, axis=axis)
    return lines


def _darkness(grey: Grey, border: Border) -> Grey:
    paper = _paper(grey, border)
    darkness: Grey = (paper - grey) / np.maximum(paper, 0.2)
    return darkness


def _paper(grey: Grey, border: Border) -> Grey:
    """The picture with every dark stroke painted over. Shadows are wider, so they stay."""
    reach = max(3, max(grey.shape) // 3)
    closed: Grey = ndimage.grey_closing(np.pad(grey, reach, border), reach)
    return closed[reach:-reach, reach:-reach]


def _clearly_darker(grey: Grey) -> Grey:
    """Than the paper, and than most of what is near: the hole in a light 0 is only the first."""
    small = np.array(Image.fromarray(grey).resize((32, 32), Image.Resampling.BOX))
    usual = Image.fromarray(ndimage.median_filter(small, 17)).resize(grey.shape[::-1])
    darker: Grey = (np.minimum(_paper(grey, "edge"), np.array(usual)) - grey).clip(0)
    return darker


def _in_the_box(ink: Grey) -> Grey:
    """A pen is far thinner than MNIST's strokes, and would all but vanish when shrunk."""
    strokes = np.pad(ink > 0.5, 1)
    # Across a stroke the distance to its edge averages a quarter of its width, and half a pixel.
    width = 4 * (ndimage.distance_transform_edt(strokes)[strokes].mean() - 0.5)
    if (more := round(STROKE * max(ink.shape) / DIGIT_BOX - width)) > 0:
        ink = ndimage.grey_dilation(np.pad(ink, more), more + 1)
        ink = cropped(ink, ink > 0)
    height, width = (max(1, round(DIGIT_BOX * side / max(ink.shape))) for side in ink.shape)
    small: Grey = np.array(Image.fromarray(ink).resize((width, height))).clip(0)
    small /= small.max()
    return small


def _centred_on_its_mass(digit: Grey) -> Grey:
    top, left = (
        int(np.clip(round(SIDE / 2 - centre), 0, SIDE - size))
        for centre, size in zip(ndimage.center_of_mass(digit), digit.shape, strict=True)
    )
    square = np.zeros((SIDE, SIDE), dtype=np.float32)
    square[top : top + digit.shape[0], left : left + digit.shape[1]] = digit
    return square
