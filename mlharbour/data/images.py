"""Open a picture however it was saved, and make of it what a model was trained on."""

import io
import math
import struct
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from mlharbour.common.errors import HarbourError
from mlharbour.common.wording import visible
from mlharbour.config.checked import require
from mlharbour.config.datasets import Fit

Pixels = NDArray[np.uint8]  # channels, height, width

PIXEL_LIMIT = 250_000_000  # the largest phone cameras take 200 million
WORKING_SIDE = 512  # a larger picture is first shrunk to about this, since the rest is then quick
# Pillow knows these too, but would hand them to another program, or cannot really read them.
NOT_PICTURES = {"EPS", "WMF", "BUFR", "GRIB", "HDF5", "IPTC", "MPEG"}
VISIBLE = 32  # levels of 255. With less contrast than this, a picture is as good as blank.

Image.MAX_IMAGE_PIXELS = PIXEL_LIMIT  # Pillow's own limit would refuse those phones


def read_image(path: Path, white: float | None = None) -> Image.Image:
    """Upright, in 8-bit RGBA, and no larger than it need be.

    In a picture of over 8 bits, `white` is the level that becomes 255, and its `info` gets a peak.
    """
    name, too_large = visible(str(path)), f"has more than {PIXEL_LIMIT:,} pixels, the limit."
    require(path.is_file(), f"{name} is not a file." if path.exists() else f"{name} is missing.")
    try:
        # Given a path, Pillow maps some TIFFs into memory, and then scrambles one that is turned.
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            image = Image.open(file, formats=_formats())
            require(image.width * image.height <= PIXEL_LIMIT, f"{name} {too_large}")
            image.draft(None, (WORKING_SIDE, WORKING_SIDE))  # a JPEG can be decoded small
            image.load()
            return _prepared(image, white)
    except Image.DecompressionBombError:
        raise HarbourError(f"{name} {too_large}") from None
    except UnidentifiedImageError:
        raise HarbourError(f"{name} is not an image, or is damaged.") from None
    except PermissionError:
        raise HarbourError(f"{name} cannot be read: permission is denied.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise HarbourError(f"{name} is damaged or cut short: {str(error).strip()}") from None


def image_from(picture: Any, white: float | None = None) -> Image.Image:
    """As `read_image`, from a PIL image, or from an array or a tensor of one picture."""
    if isinstance(picture, Image.Image):
        return _prepared(picture, white)
    array = np.asarray(picture.detach().cpu() if hasattr(picture, "detach") else picture)
    if array.ndim == 3 and array.shape[-1] not in (1, 3, 4):
        array = array.transpose(1, 2, 0)  # channels came first, as they do in PyTorch
    array = array[..., 0] if array.ndim == 3 and array.shape[-1] == 1 else array
    require(
        array.size > 0 and (array.ndim == 2 or (array.ndim == 3 and array.shape[-1] in (3, 4))),
        f"An array of shape {np.shape(picture)} is not one picture with 1, 3 or 4 channels.",
    )
    top = 1 if array.dtype.kind in "fb" else 255
    require(
        array.dtype.kind in "fbiu" and 0 <= array.min() <= array.max() <= top,
        "An array must hold whole numbers from 0 to 255, or fractions from 0 to 1. "
        "Do not normalise it: the model does that itself.",
    )
    return _in_rgba(Image.fromarray((array * (255 / top)).round().astype(np.uint8)), None)


def fit_photo(image: Image.Image, shape: tuple[int, int, int], fit: Fit = "middle") -> Pixels:
    """The whole picture squeezed to this shape, or its middle square shrunk."""
    channels, height, width = shape
    image, size = flattened(image, fit), (width, height)
    small = image.resize(size) if fit == "whole" else ImageOps.fit(image, size)
    return (
        np.array(small.convert("L"))[None] if channels == 1 else np.array(small).transpose(2, 0, 1)
    )


def flattened(image: Image.Image, fit: Fit) -> Image.Image:
    """In RGB. What is transparent becomes white, or black where white would hide the picture."""
    if image.mode == "RGB":
        return image
    if image.getchannel("A").getextrema()[0] == 255:
        return image.convert("RGB")
    on_white = on_background(image, 255)
    is_hidden = fit == "whole" and np.asarray(on_white).min() > 255 - VISIBLE
    return on_background(image, 0) if is_hidden else on_white


def on_background(image: Image.Image, grey: int) -> Image.Image:
    background = Image.new("RGBA", image.size, (grey, grey, grey, 255))
    return Image.alpha_composite(background, image).convert("RGB")


def white_for(peak: float) -> float:
    """The top of the range that pictures with this peak use, such as 4,095 for 12 bits."""
    return 1.0 if peak <= 1 else float(2 ** math.ceil(peak).bit_length() - 1)


def is_image(path: Path) -> bool:
    """By its ending or, since downloads often have none or an odd one, by its first bytes."""
    formats = _formats()  # registers HEIC's endings
    if Image.registered_extensions().get(path.suffix.lower()) in (*formats, "MPO"):
        return True
    with_a_signature = [name for name in formats if Image.OPEN[name][1]]
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        if path.is_file():
            Image.open(path, formats=with_a_signature).close()
            return True
    return False


@cache
def _formats() -> list[str]:
    from pillow_heif import register_heif_opener  # here, so that training does not need it

    register_heif_opener()
    Image.init()
    # Those with no signature come last, or one could claim a file that is plainly another's.
    names = sorted(Image.OPEN, key=lambda name: (not Image.OPEN[name][1], name != "JPEG"))
    return [name for name in names if name not in NOT_PICTURES]


def _prepared(image: Image.Image, white: float | None) -> Image.Image:
    prepared = _upright(_in_rgba(image, white), image)
    if _is_deep(image):
        prepared.info["peak"] = float(_levels(image).max())
    return prepared


def _is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _levels(image: Image.Image) -> NDArray[np.float32]:
    return np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0)


def _upright(image: Image.Image, original: Image.Image) -> Image.Image:
    """Go by the one tag alone, because cameras and editors often leave others broken."""
    image.info = {}
    with suppress(SyntaxError, ValueError, TypeError, struct.error):
        image.getexif()[ExifTags.Base.Orientation] = original.getexif().get(
            ExifTags.Base.Orientation, 1
        )
        return ImageOps.exif_transpose(image)
    return image


def _in_rgba(image: Image.Image, white: float | None) -> Image.Image:
    profile = image.info.get("icc_profile")
    if _is_deep(image):  # Pillow would clip these to white, and not scale them
        values = _levels(image)
        whites = (1, 255, 65535) if image.mode == "F" else (255, 65535)
        brightest = float(values.max())
        white = white or next((each for each in whites if brightest <= each), brightest)
        image = Image.fromarray((values * (255 / white)).clip(0, 255).round().astype(np.uint8))
    if image.mode not in ("L", "RGB", "CMYK") or image.has_transparency_data:
        image = image.convert("RGBA")
    image = image.reduce(max(1, min(image.size) // WORKING_SIDE))
    if profile and image.mode != "L":
        with suppress(ImageCms.PyCMSError):  # as viewers do, pass over a profile that does not fit
            srgb, mode = ImageCms.createProfile("sRGB"), "RGBA" if image.mode == "RGBA" else "RGB"
            image = (
                ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode=mode)
                or image
            )
    return image.convert("RGBA")
