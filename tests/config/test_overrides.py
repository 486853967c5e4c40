import re
from dataclasses import replace
from operator import attrgetter

import pytest

from mlharbour.config import Augmentation
from mlharbour.config.overrides import KEYS, apply_overrides, parse_overrides


@pytest.fixture
def recipe(real_course):
    return real_course.experiment("baseline").recipe("full")


@pytest.mark.parametrize(
    ("settings", "place", "expected"),
    [
        (["epochs=3"], "epochs", 3),
        ([" lr = 1e-2 "], "optimizer.lr", 0.01),
        (["optimizer=Adam"], "optimizer.name", "adam"),
        (["layers=8, m,D 4"], "model.layers", (8, "M", "D", 4)),
        (["widths=5"], "model.layers", (5, "M", 5, "M")),
        (["widths=5,6,7", "layers=1,1,M,1"], "model.layers", (5, 6, "M", 7)),
        (["layers=8,D", "dropout=0"], "model.dropout", 0.0),
        (["batch_norm=True"], "model.batch_norm", True),
        (["augmentation=flip,crop"], "augmentation", Augmentation(crop_padding=4, flip=True)),
        (["flip=false", "augmentation=crop,flip"], "augmentation", Augmentation(crop_padding=4)),
    ],
)
def test_a_setting_lands_in_its_place(recipe, settings, place, expected):
    assert attrgetter(place)(apply_overrides(recipe, parse_overrides(settings))) == expected


def test_a_setting_changes_nothing_else(recipe):
    assert apply_overrides(recipe, {}) == recipe
    assert apply_overrides(recipe, {"batch_size": "7"}) == replace(recipe, batch_size=7)


def test_the_manual_names_every_key(real_course):
    manual = (real_course.docs / "manual" / "commands.md").read_text(encoding="utf-8")
    assert [key for key in KEYS if not re.search(f"`{key}[`=]", manual)] == []
