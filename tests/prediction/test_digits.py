"""The grey models, whose datasets look like no picture that a person would take."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

import mlharbour
from mlharbour.common.errors import HarbourError
from mlharbour.data.download import is_present
from mlharbour.data.foreground import fit_digit, fit_garment
from mlharbour.data.images import fit_photo
from mlharbour.data.loading import load_splits
from mlharbour.results.run import read_run

# Pen strokes on a grid of 10 by 16.
STROKES = {
    "0": [(5, 0), (1, 3), (0, 9), (2, 15), (6, 16), (9, 12), (10, 5), (8, 1), (5, 0)],
    "1": [(6, 0), (5, 16)],
    "2": [(1, 3), (4, 0), (8, 1), (9, 5), (0, 16), (10, 16)],
    "3": [(1, 1), (6, 0), (9, 3), (4, 7), (9, 10), (8, 15), (4, 16), (0, 14)],
    "4": [(7, 16), (7, 0), (0, 10), (10, 10)],
    "5": [(9, 0), (2, 0), (1, 7), (6, 6), (9, 10), (7, 15), (1, 16)],
    "7": [(0, 0), (10, 0), (4, 16)],
}


@pytest.fixture(scope="module")
def digits():
    return mlharbour.load("mnist-cnn")


def drawn(digit, paper, ink, size=(300, 300), corner=(90, 50), scale=12, pen=14, mode="RGB"):
    image = Image.new(mode, size, paper)
    points = [(corner[0] + scale * x, corner[1] + scale * y) for x, y in STROKES[digit]]
    ImageDraw.Draw(image).line(points, ink, pen, joint="curve")
    return image


def photographed(digit, shadow=False):
    """Thin blue pen, on paper that is dim at one side, with noise and a speck of dirt."""
    image = drawn(digit, (235, 228, 210), (40, 50, 120), (1600, 1200), (900, 250), 30, 9)
    ImageDraw.Draw(image).ellipse((200, 1000, 210, 1010), (60, 60, 60))
    light = np.linspace(0.4, 1, 1600)[None, :] * np.linspace(0.8, 1, 1200)[:, None]
    if shadow:
        light[550:] *= 0.6
        light[:, :80] = 0.1  # the table shows
    noise = np.random.default_rng(0).normal(0, 5, (1200, 1600, 1))
    return Image.fromarray(
        (np.array(image) * light[..., None] + noise).clip(0, 255).astype("uint8")
    )


WAYS = {
    "dark on light.png": lambda digit: drawn(digit, "white", "black"),
    "light on dark.png": lambda digit: drawn(digit, "black", "white"),
    "chalk.jpg": lambda digit: drawn(digit, (30, 80, 50), (220, 220, 200)),
    "red.gif": lambda digit: drawn(digit, "white", "red"),
    "two colours.tif": lambda digit: drawn(digit, 1, 0, mode="1"),
    "in a corner.png": lambda digit: drawn(digit, "white", "black", (900, 400), (8, 8), 3, 3),
    "cropped.png": lambda digit: drawn(digit, "white", "black", (140, 212), (10, 10), pen=20),
    "black on nothing.png": lambda digit: drawn(digit, (0, 0, 0, 0), "black", mode="RGBA"),
    "white on nothing.png": lambda digit: drawn(digit, (255, 255, 255, 0), "white", mode="RGBA"),
    "28 off-centre.png": lambda digit: drawn(digit, "black", "white", (28, 28), (1, 1), 1, 2),
    "28 on white.png": lambda digit: drawn(digit, "white", "black", (28, 28), (9, 6), 1, 2),
    "note on a table.jpg": lambda digit: ImageOps.expand(
        drawn(digit, "ivory", "navy"), (250, 150), "saddlebrown"
    ),
    "card.png": lambda digit: ImageOps.expand(drawn(digit, "white", "black", mode="RGBA"), 100, 0),
    "paper.jpg": photographed,
    "shadow.jpg": lambda digit: photographed(digit, shadow=True),
}


@pytest.mark.parametrize("name", WAYS)
def test_a_digit_is_read_however_it_was_written(digits, tmp_path, name):
    for digit in STROKES:
        WAYS[name](digit).save(tmp_path / f"{digit} {name}")
    assert [each.label for each in digits.predict(tmp_path)] == list(STROKES)


@pytest.mark.parametrize("colour", ["white", "black", (0, 0, 0, 0)])
def test_a_blank_page_is_not_given_a_digit(digits, tmp_path, colour):
    Image.new("RGBA", (100, 100), colour).save(tmp_path / "blank.png")
    with pytest.raises(HarbourError, match=r"blank\.png (shows no digit|is blank)"):
        digits.predict(tmp_path / "blank.png")


@pytest.mark.parametrize(
    ("name", "fit"),
    [
        ("mnist-cnn", fit_digit),
        ("fashion-resnet14", fit_garment),
        ("baseline", lambda image: fit_photo(image, (3, 32, 32))),
    ],
)
def test_a_test_set_passes_through_unchanged(need, tmp_path, name, fit):
    model = mlharbour.load(name)
    need(is_present(model.record.config.dataset), "the datasets: run `make data`")
    pixels = load_splits(model.record.config.dataset).test.images.numpy()
    images = [Image.fromarray(each.transpose(1, 2, 0).squeeze()) for each in pixels]
    assert np.array_equal([fit(image.convert("RGBA")) for image in images], pixels)

    for number, image in enumerate(images[:250]):
        image.save(tmp_path / f"{number:03}.png")
    recorded = read_run(model.folder).scored("test").predicted[:250]
    assert [each.label for each in model.predict(tmp_path)] == [model.classes[n] for n in recorded]


def test_a_garment_on_a_white_page_is_read_like_the_datasets_own(tmp_path):
    model, test = mlharbour.load("fashion-resnet14"), load_splits("sample").test
    for number, pixels in enumerate(test.images[:100, 0].numpy()):
        page = Image.new("RGB", (400, 300), "white")
        page.paste(ImageOps.invert(Image.fromarray(pixels)).resize((200, 200)), (30, 60))
        page.save(tmp_path / f"{number:03}.jpg")
    labels = [model.classes.index(each.label) for each in model.predict(tmp_path)]
    assert (test.labels[:100].numpy() == labels).mean() > 0.8
