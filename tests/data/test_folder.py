"""`--data FOLDER`, and the same from Python."""

import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import mlharbour
from mlharbour.common.errors import HarbourError
from mlharbour.course import Course
from mlharbour.data.folder import decoding
from mlharbour.data.folder.dataset import read_folder
from mlharbour.results.own import own_folders
from mlharbour.site.listings import your_runs
from mlharbour.site.page import Page

pytestmark = pytest.mark.usefixtures("data_folder")

COLOURS = {"red": (200, 40, 40), "green": (40, 200, 40), "blue": (40, 40, 200)}
draws = np.random.default_rng(0)


def add_photos(folder, colour="red", count=12):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        blotches = (draws.normal(0, 30, (6, 8, 1)) + COLOURS[colour]).clip(0, 255).astype("uint8")
        Image.fromarray(blotches).resize((80, 60)).save(folder / f"{number}.png")


@pytest.fixture
def photos(tmp_path):
    for colour in COLOURS:
        add_photos(tmp_path / "photos" / colour, colour)
    return tmp_path / "photos"


def sizes(root):
    return {split: len(paths) for split, paths in read_folder(root, 32).paths.items()}


def test_a_folder_trains_predicts_and_compares(course, cli, photos):
    command = ("run", "tiny", "--data", photos, "--set", "epochs=25")
    output = cli(*command).output
    assert "3 classes, with these images: 24 train, 6 validation, 6 test" in output
    cli(*command, "--image-size", "40")
    large, small = own_folders(course / "runs")
    assert f"mlharbour predict {small.relative_to(course)} IMAGE" in output
    model = mlharbour.load(small)
    assert model.record.config.facts.shape == (3, 28, 28)
    assert [each.label for each in model.predict(photos / "blue")] == ["blue"] * 12
    assert "On 6 validation images" in cli("compare", small, large).output
    assert "already trained" in cli(*model.record.command.split()[1:]).output
    assert (
        "cannot be published" in cli("run", "tiny", "--data", photos, "--publish", fails=True).error
    )

    add_photos(photos / "red")  # as many images with the same labels, but other ones
    cli(*command)
    newest = own_folders(course / "runs")[0]
    assert "different images" in cli("compare", small, newest, fails=True).error


@pytest.mark.parametrize(
    "name",
    ["model-e", "five-conv", "residual-resize", "mnist-cnn", "cifar-resnet26", "speedrun-85"],
)
def test_every_family_adapts(photos, tmp_path, name):
    model = mlharbour.train(name, data=photos, image_size=19, epochs=1, out=tmp_path / "runs")
    assert set(model.predict(photos / "red" / "0.png")[0].probabilities) == set(COLOURS)
    assert len(model.mistakes()) == round(6 * (1 - model.record.val_accuracy))


def test_normalisation_and_channels_come_from_the_training_images(photos):
    folder = read_folder(photos, 32)
    pixels = folder.splits.train.images / 255
    assert folder.facts.mean == pytest.approx(pixels.mean(dim=(0, 2, 3)).tolist(), abs=1e-4)
    assert folder.facts.std == pytest.approx(pixels.std(dim=(0, 2, 3)).tolist(), abs=1e-4)
    for path in photos.rglob("*.png"):
        Image.open(path).convert("L").save(path)
    assert read_folder(photos, 32).facts.shape == (1, 32, 32)


def test_clutter_and_names_change_nothing(photos):
    clean = read_folder(photos, 32).splits.hash
    for name in ("__MACOSX/red", ".git", "red/.ipynb_checkpoints", "red/@eaDir"):
        add_photos(photos / name, count=1)
    for name in (".DS_Store", "labels.csv", "red/Thumbs.db", "red/._0.png", "red/notes.txt"):
        (photos / name).write_bytes(b"clutter")
    (photos / "red" / "summer").mkdir()
    (photos / "red" / "0.png").rename(photos / "red" / "summer" / "Été 1.PNG")
    (photos / "red" / "loop").symlink_to(photos / "red")
    assert read_folder(photos, 32).splits.hash == clean


@pytest.mark.parametrize(
    ("splits", "expected"),
    [
        (["train", "val", "test"], (24, 24, 24)),
        (["Train", "Test"], (20, 4, 24)),
        (["training", "valid"], (20, 24, 4)),
        (["train"], (16, 4, 4)),
    ],
)
def test_the_users_own_splits_are_kept(tmp_path, splits, expected):
    for split in splits:
        for colour in ("red", "blue"):
            add_photos(tmp_path / "set" / split / colour, colour)
    found = sizes(tmp_path / "set")
    assert (found["train"], found["validation"], found["test"]) == expected


def test_train_can_be_a_class(photos):
    (photos / "red").rename(photos / "train")
    assert read_folder(photos, 32).facts.classes == ("blue", "green", "train")


def nested(root, split="train"):
    inside = root.with_name("inside")
    root.rename(inside)
    root.mkdir()
    inside.rename(root / split)


FAULTS = {
    r"red.3\.png is not an image": lambda root: (root / "red" / "3.png").write_bytes(b"no"),
    r"red.gone\.png is missing": lambda root: (root / "red" / "gone.png").symlink_to("nowhere"),
    r"class .*empty has no images": lambda root: (root / "empty").mkdir(),
    r"single class to train on, red": lambda root: [
        shutil.rmtree(root / name) for name in ("green", "blue")
    ],
    r"class rare has 2 different pictures": lambda root: add_photos(root / "rare", count=2),
    r"0\.png is in no class": lambda root: add_photos(root, count=1),
    r"photos is not a folder": shutil.rmtree,
    r"no train folder": lambda root: (nested(root, "test"), add_photos(root / "val" / "red")),
    r"extra lies beside train": lambda root: (nested(root), add_photos(root / "extra")),
    r"pink is not among those": lambda root: (nested(root), add_photos(root / "test" / "pink")),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(photos, message):
    FAULTS[message](photos)
    with pytest.raises(HarbourError, match=message):
        read_folder(photos, 32)


def test_copies_stay_on_one_side_of_a_split(photos):
    for path in list(photos.rglob("*.png")):
        shutil.copy(path, path.with_name(f"{path.stem} copy.png"))
        with Image.open(path) as image:
            image.save(path.with_name(f"{path.stem} sent.jpg"), quality=70)
            image.resize((200, 150)).save(path.with_name(f"{path.stem} large.webp"), quality=90)
    sides = [
        {(path.parent.name, path.stem.split()[0]) for path in paths}
        for paths in read_folder(photos, 32).paths.values()
    ]
    assert [len(side) for side in sides] == [6, 6, 24]
    assert len(set().union(*sides)) == 36


def test_other_things_before_one_background_are_not_copies(tmp_path):
    scene = Image.fromarray(draws.integers(256, size=(4, 4, 3), dtype="uint8")).resize((256, 256))
    for number in range(40):
        photo, path = scene.copy(), tmp_path / "set" / str(number % 2) / f"{number}.png"
        left, top = 10 + 30 * (number % 7), 10 + 30 * (number // 7)
        photo.paste("white" if number % 2 else "black", (left, top, left + 20, top + 20))
        path.parent.mkdir(parents=True, exist_ok=True)
        photo.save(path)
    assert sizes(tmp_path / "set") == {"test": 6, "validation": 6, "train": 28}


def test_runs_are_not_kept_among_the_classes(course, cli, photos):
    command = ("run", "tiny", "--data", photos, "--out", photos / "runs")
    assert "inside your data" in cli(*command, fails=True).error
    assert not (photos / "runs").exists()


def test_copies_across_the_users_splits_are_reported(photos):
    nested(photos)
    add_photos(photos / "test" / "red")
    Image.open(photos / "train" / "red" / "5.png").save(photos / "test" / "red" / "leak.jpg")
    assert sizes(photos)["test"] == 13
    warning = "".join(read_folder(photos, 32).notes).partition("copies of 1 picture")[2]
    assert str(Path("train/red/5.png")) in warning
    assert str(Path("test/red/leak.jpg")) in warning


@pytest.mark.parametrize("fault", ["read-only", "full"])
def test_a_cache_that_cannot_be_written_stops_nothing(
    course, cli, photos, data_folder, monkeypatch, fault
):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    if fault == "full":
        monkeypatch.setattr(np, "savez", fill_the_disk)
    else:
        data_folder.write_text("Nothing can be made below a file, even by root.")
    output = cli("run", "tiny", "--data", photos, "--model", "torchvision.models:resnet18").output
    assert "The next run will be slower" in output
    assert "Saved in" in output
    assert not list(data_folder.glob("folders/*"))


def test_a_sweep_takes_a_folder_and_its_image_size(course, cli, photos):
    command = ("sweep", "tiny", "--data", photos, "--grid", "image_size=16,24", "--seeds", "0")
    output = cli(*command).output
    assert "Balanced" in output
    assert cli(*command).output.count("already trained") == 2
    result = mlharbour.sweep("tiny", {"image_size": [16, 24]}, data=photos, seeds=[0])
    assert [trial.config.facts.shape for trial in result.record.trials] == [
        (3, 16, 16),
        (3, 24, 24),
    ]


def test_only_a_changed_file_is_decoded_again(photos, monkeypatch, data_folder):
    before, path = read_folder(photos, 32), photos / "red" / "0.bmp"
    opened, read = [], decoding.read_image
    monkeypatch.setattr(decoding, "read_image", lambda path, _: opened.append(path) or read(path))
    assert read_folder(photos, 32).facts == before.facts
    hashes = set()
    for colour in ("white", "black"):  # the same name, size and date, with other pixels
        Image.new("RGB", (9, 9), colour).save(path)
        os.utime(path, (0, 0))
        hashes.add(read_folder(photos, 32).splits.hash)
    assert (opened, len(hashes)) == ([path, path], 2)

    (cache,) = (data_folder / "folders").glob("*.npz")
    cache.write_bytes(cache.read_bytes()[:1000])
    assert read_folder(photos, 32).splits.hash in hashes


@pytest.mark.parametrize(
    "change",
    [
        lambda root: add_photos(root / "red", count=1),
        lambda root: (root / "red" / "0.png").unlink(),
        lambda root: (root / "red" / "0.png").rename(root / "blue" / "moved.png"),
        lambda root: (root / "red").rename(root / "ruby"),
    ],
)
def test_a_changed_folder_starts_a_new_run(course, cli, photos, change):
    command = ("run", "tiny", "--data", photos, "--max-minutes", "1e-9")
    cli(*command)
    assert "resuming after epoch 1" in cli(*command).output
    change(photos)
    assert "epoch 1/3" in cli(*command).output


def test_names_stay_text(course, cli, photos):
    names = ["<script>alert(1)<", "[bold]$x^{$ {{ 7*7 }}", "\x1b[31mred\n猫"]
    for colour, name in zip(COLOURS, names, strict=True):
        (photos / colour).rename(photos / name)
    root = photos.rename(photos.with_name("<b>$(ls) \x1b[2J"))
    output = cli("run", "tiny", "--data", root).output
    (folder,) = own_folders(course / "runs")
    output += cli("predict", folder, root).output + cli("list").output
    assert mlharbour.load(folder).classes == tuple(sorted(names))
    assert "\x1b" not in output
    assert all(name in output for name in [*names[:2], r"\x1b[31mred\n猫"])
    html = str(your_runs(Page(Course(course), "your-runs")))
    assert "&lt;script&gt;alert(1)" in html
    assert "<script>" not in html
    assert "<b>$(ls)" not in html
