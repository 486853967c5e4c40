"""Folders that could give a wrong result with no word."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageEnhance, ImageFont

import mlharbour
from mlharbour.config import Optimizer
from mlharbour.data.folder import scenes
from mlharbour.data.folder.dataset import read_folder
from mlharbour.data.loading import load_splits
from mlharbour.data.splits import stratified_pick
from mlharbour.results.record import best_epoch
from mlharbour.training.losses import build_loss

pytestmark = pytest.mark.usefixtures("data_folder")
draws = np.random.default_rng(0)


def test_letters_are_not_mirrored_unless_that_is_asked_for(save, tmp_path, capsys):
    for letter in "bdpq":
        for number in range(100):
            image, font = (
                Image.new("L", (48, 48), 230),
                ImageFont.load_default(draws.uniform(26, 38)),
            )
            ImageDraw.Draw(image).text(tuple(draws.uniform(20, 28, 2)), letter, 20, font, "mm")
            root = save(
                image.rotate(draws.uniform(-10, 10), fillcolor=230), f"{letter}/{number}.png"
            )
    common = {"data": root, "out": tmp_path / "runs", "batch_size": 32, "epochs": 12}
    assert mlharbour.train("speedrun-85", **common).record.test_accuracy >= 0.95
    assert "Nothing is mirrored" in capsys.readouterr().out
    assert mlharbour.train("speedrun-85", flip=True, **common).record.test_accuracy < 0.75


def test_a_mark_near_the_edge_is_seen(course, scene, save):
    for colour in ("red", "blue"):
        for number in range(60):
            image = scene().resize((160, 90))
            ImageDraw.Draw(image).rectangle((2, 30, 30, 60), colour)
            root = save(image, f"{colour}/{number}.png")
    model = mlharbour.train("tiny", data=root, epochs=25)
    assert model.record.test_accuracy >= 0.95
    assert model.pixels(image)[:, 14, 2].tolist() == [0, 0, 255]


def shots_of(picture, count):
    for _ in range(count):
        (left, top), side = draws.uniform(0, 8, 2), draws.uniform(112, 120)
        shot = picture.rotate(draws.uniform(-2, 2), Image.Resampling.BILINEAR)
        shot = shot.crop((left, top, left + side, top + side))
        yield ImageEnhance.Brightness(shot).enhance(draws.uniform(0.9, 1.1))


def test_the_shots_of_a_scene_stay_in_one_split(scene, save):
    for label in "ab":
        for subject in range(20):
            for shot in shots_of(scene(128), 6):
                root = save(shot, f"{label}/{draws.integers(10**9)} {label}{subject}.jpg")
    folder = read_folder(root, 32)
    sides = [{path.stem.split()[1] for path in paths} for paths in folder.paths.values()]
    assert [len(side) for side in sides] == [6, 6, 28]
    assert len(set().union(*sides)) == 40
    assert "240 images, in 40 groups" in folder.notes[-1]


def test_a_large_class_is_searched_in_buckets_and_its_scenes_are_still_found(scene, monkeypatch):
    monkeypatch.setattr(scenes, "BUCKET", 100)
    shots = [
        np.array(shot.resize((32, 32))) for _ in range(400) for shot in shots_of(scene(128), 2)
    ]
    order = draws.permutation(len(shots))
    pairs = order[scenes.same_scene(np.array(shots).transpose(0, 3, 1, 2)[order])] // 2
    assert (pairs[:, 0] == pairs[:, 1]).all()
    assert len(pairs) > 0.9 * 400


def test_garments_that_only_look_alike_are_not_one_scene():
    """Or the usual ones would all be trained on, and the score would come from the odd ones."""
    sample = load_splits("sample-rgb").train
    for label in (0, 3, 4):
        pairs = scenes.same_scene(sample.images[sample.labels == label][:300].numpy())
        assert max(map(len, scenes.groups_of(pairs, range(300)))) < 0.15 * 300


def test_a_class_that_is_all_one_scene_is_split_with_a_warning(scene, save):
    for label in ("mug", "glass"):
        for number, shot in enumerate(shots_of(scene(128), 20)):
            root = save(shot, f"{label}/{number}.png")
    assert "most pictures of glass and mug look like one scene" in read_folder(root, 32).notes[0]


def test_a_score_that_a_guess_would_get_is_called_so(course, cli, fill):
    fill("defect/{}.jpg", count=20)
    output = cli("run", "tiny", "--data", fill("ok/{}.jpg", count=380)).output
    assert "always answering ok would score 95.0%" in output
    assert "no better than always answering ok" in output
    assert "Precision  Recall" in output


def test_a_rare_class_is_not_ignored(course, scene, save, capsys):
    """Its pictures are redder, but not always by enough to outweigh how rare they are."""
    for label, count in {"ok": 1500, "defect": 80}.items():
        for number in range(count):
            red = draws.normal(0 if label == "ok" else 30, 20)
            pixels = (np.array(scene(16)) / 4 + [90 + red, 90, 90]).clip(0, 255)
            root = save(Image.fromarray(pixels.astype("uint8")), f"{label}/{number}.png")
    common = {"data": root, "image_size": 16, "keep": "best", "label_smoothing": 0.1, "epochs": 5}
    plain, model = (mlharbour.train("tiny", **common, **each) for each in ({"balance": False}, {}))
    recalls = [
        np.mean([answer.label == "defect" for answer in each.predict(root / "defect")])
        for each in (plain, model)
    ]
    assert recalls[0] < 0.35 < 0.6 < recalls[1]
    history = model.record.history
    assert best_epoch(history).val_balanced_accuracy == max(
        e.val_balanced_accuracy for e in history
    )
    assert model.record.val_accuracy == best_epoch(history).val_accuracy
    assert "no better" not in capsys.readouterr().out.rpartition("Training tiny")[2]


def test_balanced_classes_get_the_plain_loss(real_course):
    recipe = replace(real_course.experiment("first-cnn"), optimizer=Optimizer(name="sgd", lr=1))
    logits, labels = torch.randn(20, 10), torch.arange(20) % 10
    for targets in (labels, torch.rand(20, 10).softmax(dim=1)):
        plain, balanced = (
            build_loss(replace(recipe, balance=each), labels)(logits, targets)
            for each in (False, True)
        )
        assert balanced.item() == pytest.approx(plain.item())


def test_a_subset_keeps_every_class():
    labels = torch.tensor([0] * 1000 + [1] * 3 + [2])
    assert labels[stratified_pick(labels, 20)].bincount().tolist() == [18, 1, 1]


def test_white_icons_are_not_lost_on_white(course, scene, save):
    for number in range(16):
        icon = Image.new("RGBA", (40, 40), "white")
        icon.putalpha(scene().convert("L"))
        root = save(icon, f"{number % 2}/{number}.png")
    seen = mlharbour.train("tiny", data=root, image_size=40).pixels(icon)
    assert np.array_equal(seen[0], icon.getchannel("A"))


def test_twelve_bits_keep_their_contrast_and_a_dark_picture_stays_dark(course, scene, save):
    for number in range(16):
        grey = np.array(scene().convert("L"))
        levels = grey.astype("uint16") * (16 if number else 1)
        root = save(Image.fromarray(levels), f"{number % 2}/{number}.png")
    model = mlharbour.train("tiny", data=root, image_size=40)
    assert model.record.config.facts.std[0] > 0.15
    assert np.abs(model.pixels(root / "1" / "15.png")[0] - grey.astype(int)).max() <= 1
    assert model.pixels(root / "0" / "0.png").max() <= 16
