"""However a picture was saved, it gets the answer of a clean copy."""

import csv
import json
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms
from pillow_heif import register_heif_opener

import mlharbour
from mlharbour.data.images import PIXEL_LIMIT

register_heif_opener()

RUN = "docs/assets/runs/model-d/laptop/seed-0"  # the cat is a clear case for this one


@pytest.fixture(scope="module")
def model(real_course):
    return mlharbour.load(real_course.root / RUN)


@pytest.fixture(scope="module")
def cat(real_course):
    with Image.open(real_course.docs / "assets" / "photos" / "cat.jpg") as photo:
        return photo.convert("RGB")


def turned(image, path, tag, turn):
    exif = Image.Exif()
    exif[0x0112] = tag
    image.transpose(turn).save(path, exif=exif.tobytes())


def sixteen_bit(image):
    return Image.fromarray(np.array(image.convert("L")).astype(np.uint16) * 257)


def with_profile(image, path):
    image.save(path, icc_profile=ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())


RESOLUTION_AS_TEXT = b"Exif\0\0II*\0" + struct.pack(
    "<IHHHIIHHI4sI", 8, 2, 0x0112, 3, 1, 6, 0x011A, 2, 3, b"72", 0
)
COLOUR = {
    **{
        f"cat.{ending}": lambda image, path: image.save(path)
        for ending in ("jpg", "JPEG", "png", "webp", "tif", "TIFF", "bmp", "gif", "HEIC", "avif")
    },
    **{f"cat.{ending}": lambda image, path: image.save(path) for ending in ("ppm", "tga", "jp2")},
    "mon chat à l'été [1].PNG": lambda image, path: image.save(path),
    "a png really.jpg": lambda image, path: image.save(path, "png"),
    "no ending": lambda image, path: image.save(path, "jpeg"),
    "progressive.jpg": lambda image, path: image.save(path, progressive=True),
    "huge.jpg": lambda image, path: image.resize((10 * image.width, 10 * image.height)).save(path),
    "turned.jpg": lambda image, path: turned(image, path, 6, Image.Transpose.ROTATE_90),
    "turned.png": lambda image, path: turned(image, path, 3, Image.Transpose.ROTATE_180),
    "turned.webp": lambda image, path: turned(image, path, 8, Image.Transpose.ROTATE_270),
    "turned.tif": lambda image, path: turned(image, path, 6, Image.Transpose.ROTATE_90),
    "turned.heic": lambda image, path: turned(image, path, 6, Image.Transpose.ROTATE_90),
    "turned alpha.tif": lambda image, path: turned(
        image.convert("RGBA"), path, 6, Image.Transpose.ROTATE_90
    ),
    "broken exif.png": lambda image, path: image.save(path, exif=b"Exif\0\0nonsense"),
    "mistyped exif.jpg": lambda image, path: image.transpose(Image.Transpose.ROTATE_90).save(
        path, exif=RESOLUTION_AS_TEXT
    ),
    "alpha.png": lambda image, path: image.convert("RGBA").save(path),
    "palette.png": lambda image, path: image.quantize().save(path),
    "cmyk.jpg": lambda image, path: image.convert("CMYK").save(path),
    "cmyk.tif": lambda image, path: image.convert("CMYK").save(path),
    "profile.jpg": with_profile,
    "bad profile.jpg": lambda image, path: image.save(path, icc_profile=b"nonsense"),
    "animated.gif": lambda image, path: image.save(path, append_images=[image.rotate(90)]),
}
GREY = {
    "grey.jpg": lambda image, path: image.convert("L").save(path),
    "grey alpha.png": lambda image, path: image.convert("LA").save(path),
    "16.png": lambda image, path: sixteen_bit(image).save(path),
    "16.tif": lambda image, path: sixteen_bit(image).save(path),
    "32.tif": lambda image, path: image.convert("L").convert("I").save(path),
    "float.tif": lambda image, path: image.convert("F").point(lambda value: value / 255).save(path),
}


@pytest.mark.parametrize("name", COLOUR | GREY)
def test_a_picture_gives_the_answer_of_a_clean_copy(model, cat, tmp_path, name):
    (cat.convert("L").convert("RGB") if name in GREY else cat).save(tmp_path / "clean.png")
    (COLOUR | GREY)[name](cat, tmp_path / name)
    clean, saved = (model.pixels(tmp_path / each) for each in ("clean.png", name))
    assert np.abs(clean.astype(int) - saved).mean() < 2
    assert [each.label for each in model.predict(tmp_path / "clean.png", tmp_path / name)] == [
        "cat"
    ] * 2


@pytest.mark.parametrize("mode", ["RGBA", "P"])
def test_what_is_transparent_becomes_white(model, tmp_path, mode):
    image = Image.new(mode, (64, 64), 0)
    image.save(tmp_path / "clear.png", **({"transparency": 0} if mode == "P" else {}))
    assert (model.pixels(tmp_path / "clear.png") == 255).all()


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 3000)])
def test_any_shape_is_answered(model, tmp_path, size):
    Image.new("RGB", size, (10, 20, 30)).save(tmp_path / "thin.png")
    assert (model.pixels(tmp_path / "thin.png").T == (10, 20, 30)).all()


def png_of_size(side):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(b"0"))


def test_bad_files_are_named_and_the_rest_are_answered(real_course, cat, cli, tmp_path):
    causes = {}
    for ending in ("jpg", "png", "webp", "tif", "bmp", "gif", "heic"):
        cat.save(path := tmp_path / f"cut.{ending}")
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        causes[path.name] = "damaged"
    for name, content, cause in [
        ("text.jpg", b"hello", "not an image"),
        ("empty.png", b"", "not an image"),
        ("program.jpg", b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not an image"),
        ("big.png", png_of_size(16_000), f"{PIXEL_LIMIT:,} pixels"),
        ("bigger.png", png_of_size(100_000), f"{PIXEL_LIMIT:,} pixels"),
    ]:
        (tmp_path / name).write_bytes(content)
        causes[name] = cause
    for name in ("good.jpg", "._good.jpg", "Thumbs.db"):
        cat.save(tmp_path / name, "jpeg")
    (tmp_path / "notes.txt").write_text("BMW and P1 are words, and not signatures")

    outcome = cli("predict", real_course.root / RUN, tmp_path, tmp_path / "gone.png", fails=True)
    errors = [line for line in outcome.output.splitlines() if line.startswith("Error")]
    assert len(errors) == len(causes) + 1
    for name, cause in (causes | {"gone.png": "missing"}).items():
        assert any(f"{tmp_path / name} " in line and cause in line for line in errors), name
    assert outcome.output.count("good.jpg: cat ") == 1


def test_json_is_all_that_goes_down_the_pipe(cat, capsys, tmp_path):
    from mlharbour.cli import main

    cat.save(path := tmp_path / "é\x1b[31m.png")
    with pytest.raises(SystemExit, match="1"):
        main(["predict", "model-d", str(path), "gone.png", "--json"])
    (answer,) = json.loads(capsys.readouterr().out)
    assert list(answer) == ["path", "label", "probabilities"]
    assert (answer["path"], answer["label"]) == (str(path), "cat")
    assert len(answer["probabilities"]) == 10
    assert sum(answer["probabilities"].values()) == pytest.approx(1)


def test_a_table_of_answers_keeps_names_as_text(course, cli, cat):
    names = ["=1+1", "007", 'é, "quoted"\nand long']
    for number, name in enumerate(names):
        (course / "set" / name).mkdir(parents=True)
        for turn in range(4):
            cat.rotate(30 * number + 90 * turn).save(course / "set" / name / f"{turn}.png")
    model = mlharbour.train("tiny", data="set", out="runs")
    for name in ("@a.png", "b.png"):
        cat.save(name)
    for _ in ("new", "over its own table"):
        cli("predict", model.folder, "@a.png", "b.png", "--csv", "answers.csv")
    with (course / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    (answer,) = model.predict("b.png")
    assert (first["path"], second["path"]) == ("'@a.png", "b.png")
    assert second["prediction"] == ("'" if answer.label in names[:2] else "") + answer.label
    for name in names:
        assert float(second[f"P({name})"]) == pytest.approx(answer.probabilities[name], abs=1e-5)

    (course / "labels.csv").write_text("file,label")
    for table, cause in [("labels.csv", "other than predictions"), ("@a.png", "must end in .csv")]:
        assert cause in cli("predict", model.folder, "b.png", "--csv", table, fails=True).error
    assert (course / "labels.csv").read_text() == "file,label"


def test_a_name_means_published_weights_or_else_ones_own_run(course, cli, cat):
    cat.save("cat.png")
    assert "mlharbour run tiny" in cli("predict", "tiny", "cat.png", fails=True).error
    cli("run", "tiny", "--set", "epochs=1")
    assert "goes by its folder" in cli("predict", "tiny", "cat.png", fails=True).error
    cli("run", "tiny")
    assert "Using tiny (full, seed 0)" in cli("predict", "tiny", "cat.png").output
