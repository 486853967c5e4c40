"""The grey models, whose datasets look like no picture that a person would take."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

import mlharbour
from mlharbour.common.errors import HarbourError
from mlharbour.data.download import is_present
from mlharbour.data.foreground.digits import fit_digit
from mlharbour.data.foreground.garments import fit_garment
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


def on_a_form(digit, *lines, ink="navy", turn=0):
    image = drawn(digit, "white", ink, (300, 360), (90, 80))
    for line in lines:
        ImageDraw.Draw(image).line(line, "black", 4)
    return image.rotate(turn, Image.Resampling.BILINEAR, fillcolor="white")


BOX = [(15, 15), (285, 15), (285, 345), (15, 345), (15, 15)]
WAYS = {
    "beside a line.png": lambda digit: on_a_form(digit, [(290, 0), (290, 360)]),
    "pencil in a box.png": lambda digit: on_a_form(digit, BOX, ink="grey"),
    "slanted box.jpg": lambda digit: on_a_form(digit, BOX, turn=1.5),
    "ruled paper.png": lambda digit: on_a_form(
        digit, *([(0, y), (300, y)] for y in (40, 240, 330))
    ),
    "thin and cropped.png": lambda digit: drawn(digit, "white", "black", (128, 200), (4, 4), pen=5),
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


def scenery(name):
    """What is behind the garment and how it is lit, each from 0 to 1."""
    y, x = np.mgrid[-1:1:300j, -1:1:400j]
    plain, grain = np.ones_like(x), np.random.default_rng(0).normal(0, 0.03, x.shape)
    crumb = plain.copy()
    crumb[20:30, 370:380] = 0.1
    return {
        "white": (plain, plain),
        "dark corners": (0.9 * plain, 1 - 0.35 * (x**2 + y**2) / 2),
        "lit from one side": (0.9 * plain, 0.8 + 0.2 * x),
        "carpet": (0.8 + grain + 0.03 * np.sin(40 * y), 0.9 + 0.1 * y),
        "crumb": (crumb, plain),
    }[name]


@pytest.mark.parametrize("scene", ["white", "dark corners", "lit from one side", "carpet", "crumb"])
def test_a_photographed_garment_is_read_like_the_datasets_own(scene):
    model, test = mlharbour.load("fashion-resnet14"), load_splits("sample").test
    (behind, light), photos = scenery(scene), []
    for pixels in test.images[:100, 0].numpy():
        cloth = np.zeros(behind.shape)
        cloth[60:260, 30:230] = np.array(Image.fromarray(pixels).resize((200, 200))) / 255
        photos.append((behind * (1 - 0.85 * cloth) * light).clip(0, 1))
    labels = [model.classes.index(each.label) for each in model.predict(photos)]
    assert (test.labels[:100].numpy() == labels).mean() > 0.8
