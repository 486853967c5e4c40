import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def scene():
    """Gives a new smooth, random picture each time."""
    draws = np.random.default_rng(1)

    def make(side=40):
        patches = draws.integers(256, size=(6, 6, 3), dtype="uint8")
        return Image.fromarray(patches).resize((side, side))

    return make


@pytest.fixture
def save(tmp_path):
    """Saves a picture below the folder `set`, and gives that folder."""

    def save_as(image, name, **options):
        (path := tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        image.save(path, **options)
        return tmp_path / "set"

    return save_as


@pytest.fixture
def fill(scene, save):
    """Each pattern gets eight pictures, with a number in place of its {}."""

    def fill_in(*patterns, count=8):
        names = [pattern.format(number) for pattern in patterns for number in range(count)]
        return [save(scene(), name) for name in names][-1]

    return fill_in
