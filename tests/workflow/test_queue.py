import subprocess
import sys
from dataclasses import replace
from functools import wraps

import pytest
from torch import nn

from mlharbour.config.datasets import DATASETS
from mlharbour.data.loading import load_splits
from mlharbour.models import plain_cnn
from mlharbour.results.run import WEIGHTS
from mlharbour.workflow import queue


@pytest.fixture
def published(course, cli):
    cli("experiments")
    return course / "docs" / "assets" / "runs"


def test_what_is_missing_is_published_and_then_all_is_up_to_date(course, cli, contents):
    output = cli("experiments").output
    assert output.index("in all") < output.index("Training tiny")
    runs = course / "docs" / "assets" / "runs"
    assert (runs / "tiny/full/seed-0" / WEIGHTS).exists()
    assert not (runs / "sized/laptop/seed-0" / WEIGHTS).exists()
    before = contents(course)
    assert "All is up to date" in cli("experiments").output
    assert contents(course) == before
    assert "2 records fresh" in cli("check").output


def test_a_script_trains_its_own_lesson_from_any_folder(course, monkeypatch):
    monkeypatch.chdir(course.parent)
    done = subprocess.run(
        [sys.executable, course / "experiments/small.py"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert (course / "docs/assets/runs/sized/laptop/seed-0/record.json").exists()


def test_the_main_tutorial_comes_first(real_course):
    assert queue.select(real_course, []).experiments[0].name == "baseline"
    (only,) = queue.select(real_course, ["foundations"]).experiments
    assert only.name == "first-cnn"


def test_both_scales_stand_side_by_side(published, cli):
    assert "1 run" in cli("experiments", "--scale", "full").output
    assert sorted(path.name for path in (published / "sized").iterdir()) == ["full", "laptop"]


def test_a_stale_record_stays_until_its_replacement_is_whole(
    course, published, cli, edit, contents
):
    before = contents(published)
    edit(course / "experiments" / "small.py", "epochs=3", "epochs=2")
    assert "its config has changed (epochs)" in cli("check", fails=True).error
    cli("experiments", "--max-minutes", "1e-9")
    assert contents(published) == before
    assert "sized" not in cli("experiments").output
    cli("check")


def test_an_interrupted_force_carries_on_with_what_it_had_left(published, cli):
    trained = [
        cli("experiments", "--force", "--max-minutes", "1e-9").output.count("train loss")
        for _ in range(3)
    ]
    assert trained == [1, 1, 1]
    output = cli("experiments", "--force").output
    assert "Training sized" in output
    assert "tiny" not in output


def test_a_rename_makes_nothing_stale(course, published, cli, edit):
    edit(course / "experiments" / "small.py", "sized = ", "renamed = ")
    edit(course / "experiments" / "small.py", "tiny, sized]", "tiny, renamed]")
    (course / "experiments" / "small.py").rename(course / "experiments" / "other.py")
    assert "All is up to date" in cli("experiments").output


def test_changed_model_code_makes_a_record_stale(published, cli, monkeypatch):
    original = plain_cnn.plain_cnn
    edited = wraps(original)(lambda **arguments: original(**arguments).append(nn.Tanh()))
    monkeypatch.setattr(plain_cnn, "plain_cnn", edited)
    assert "what the model computes has changed" in cli("check", fails=True).error
    assert "Training tiny" in cli("experiments").output
    cli("check")


def test_changed_data_makes_a_record_stale(published, cli, monkeypatch):
    splits = load_splits("sample", 321)
    monkeypatch.setattr(
        "mlharbour.data.loading.splits_of", lambda *_: replace(splits, test=splits.validation)
    )
    assert "the data has changed" in cli("check", fails=True).error


def test_a_new_numerics_version_makes_a_record_stale(published, cli, monkeypatch):
    monkeypatch.setattr("mlharbour.results.published.NUMERICS_VERSION", 1000)
    assert "numerics version" in cli("check", fails=True).error


def test_a_record_that_nothing_declares_is_reported(course, published, cli, edit):
    edit(course / "experiments" / "small.py", "[tiny, sized]", "[tiny]")
    assert "No experiment declares" in cli("check", fails=True).error


def test_an_interrupted_force_does_not_shorten_a_different_one(published, cli):
    cli("experiments", "tiny", "--force", "--max-minutes", "1e-9")
    assert "2 runs" in cli("experiments", "--force").output


def test_changed_normalisation_makes_a_record_stale(published, cli, monkeypatch):
    monkeypatch.setitem(DATASETS, "sample", replace(DATASETS["sample"], std=(1.0,)))
    assert "normalisation has changed" in cli("check", fails=True).error
