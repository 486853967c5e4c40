"""What users have stored must always open. Never make the files in stored/ again."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from torch import nn

import mlharbour
from mlharbour.data.folder.dataset import folder_of
from mlharbour.data.loading import load_splits
from mlharbour.results.own import own_folders
from mlharbour.results.run import read_run
from mlharbour.results.stored import read_stored
from mlharbour.results.sweeps import SweepRecord

STORED = Path(__file__).parent / "stored" / "format-1"
(FINISHED,) = STORED.glob("finished/tiny/*/seed-0")


@pytest.fixture
def shoes(tmp_path):
    sample = load_splits("sample").test
    for name, label in {"bag": 8, "boot": 9}.items():
        (tmp_path / "shoes" / name).mkdir(parents=True)
        for number, pixels in enumerate(sample.images[sample.labels == label][:40, 0].numpy()):
            Image.fromarray(pixels).save(tmp_path / "shoes" / name / f"{number}.png")
    return tmp_path / "shoes"


def test_a_record_opens_and_is_still_taken_as_trained(course, cli):
    shutil.copytree(STORED / "finished", course / "runs")
    assert "already trained" in cli("run", "tiny").output
    assert "Only A is right on 0, and only B on 0" in cli("compare", FINISHED, "tiny").output


def test_its_weights_give_its_recorded_answers(tmp_path):
    for number, pixels in enumerate(load_splits("sample").test.images[:100, 0].numpy()):
        Image.fromarray(pixels).save(tmp_path / f"{number:02}.png")
    model, recorded = mlharbour.load(FINISHED), read_run(FINISHED).scored("test").predicted
    answers = [model.classes.index(each.label) for each in model.predict(tmp_path)]
    assert answers == recorded[:100].tolist()


def test_a_checkpoint_resumes(course, cli):
    shutil.copytree(STORED / "stopped", course / "runs")
    assert "resuming after epoch 2" in cli("run", "tiny").output
    resumed, whole = read_run(own_folders(course / "runs")[0]).record, read_run(FINISHED).record
    assert resumed.history[:2] == whole.history[:2]
    # The order of random draws is free to change, so the last epoch is only alike.
    assert resumed.history[2].val_loss == pytest.approx(whole.history[2].val_loss, rel=0.1)
    assert resumed.history[2].val_loss < whole.history[1].val_loss


def test_a_newer_format_gets_a_clear_message_and_is_left_alone(course, cli, contents):
    shutil.copytree(STORED, course / "runs")
    (record,) = course.glob("runs/finished/**/record.json")
    record.write_text(json.dumps({"format": 99, "something": "new"}))
    (checkpoint,) = course.glob("runs/stopped/**/*.checkpoint")
    checkpoint.write_bytes(checkpoint.read_bytes().replace(b"format 1\n", b"format 12\n", 1))
    before = contents(course)
    for out in ("finished", "stopped"):
        assert "Upgrade ML harbour" in cli("run", "tiny", "--out", f"runs/{out}", fails=True).error
    assert "Upgrade ML harbour" in cli("predict", record.parent, "a.png", fails=True).error
    assert contents(course) == before


def test_a_sweep_opens_and_its_runs_are_reused(course, cli):
    shutil.copytree(STORED / "sweep", course / "runs")
    (summary,) = (course / "runs").glob("sweeps/tiny/summary-*/record.json")
    stored = read_stored(SweepRecord, summary)
    output = cli("sweep", "tiny", "--grid", "lr=0.01", "--seeds", "0,1", "--set", "epochs=1").output
    assert output.count("already trained") == 2
    assert stored.cells[0].text in output


def test_a_run_on_a_folder_opens_and_keeps_its_preparation(course, cli, shoes):
    shutil.copytree(STORED / "own-data", course / "runs")
    (folder,) = own_folders(course / "runs")
    model = mlharbour.load(folder)
    right = [answer.label == answer.path.parent.name for answer in model.predict(shoes)]
    record = model.record
    scores = [record.train_accuracy, record.val_accuracy, record.test_accuracy]
    assert sum(right) == round(np.dot(scores, list(record.images.values())))
    wide = np.pad(np.full((28, 28), 9, "uint8"), [(0, 0), (20, 20)], constant_values=255)
    assert model.pixels(wide).max() < 40  # the middle square
    moved = replace(record.config.own_data, folder=str(shoes))
    assert folder_of(moved, 28).splits.hash == record.data_hash  # which `mistakes` needs


def test_an_unfinished_run_on_a_folder_carries_on_as_it_began(course, cli, shoes):
    shutil.copytree(STORED / "own-data-stopped", course / "runs")
    assert "resuming after epoch 1" in cli("run", "tiny", "--data", shoes).output
    assert "epoch 1/3" in cli("run", "tiny", "--data", shoes).output
    new, old = (read_run(each).record.config for each in own_folders(course / "runs"))
    assert (old.own_data.fit, old.mirrors) == ("middle", True)
    assert (new.own_data.fit, new.mirrors) == ("whole", False)


def test_a_checkpoint_keeps_its_best_epoch(course, cli, monkeypatch):
    shutil.copytree(STORED / "stopped-best", course / "runs")
    monkeypatch.setattr(
        nn.Linear, "forward", lambda self, x, real=nn.Linear.forward: wrecked(real(self, x))
    )
    assert "resuming after epoch 2" in cli("run", "tiny", "--set", "keep=best").output
    record = read_run(own_folders(course / "runs")[0]).record
    scores = [epoch.val_accuracy for epoch in record.history]
    assert record.val_accuracy == max(scores[:2]) > scores[2]


def wrecked(output):
    """Only the real batches of 32 or 33 images: training goes wrong, and the probe sees nothing."""
    return -output if len(output) in (32, 33) else output


def test_an_edited_family_is_not_taken_for_the_one_that_was_stored(course, cli, monkeypatch):
    shutil.copytree(STORED / "finished", course / "runs")
    monkeypatch.setattr(nn, "ReLU", nn.LeakyReLU)
    assert "would misread its weights" in cli("predict", FINISHED, "a.png", fails=True).error
    assert "Training tiny (full, seed 0) on cpu\n" in cli("run", "tiny").output
    assert len(own_folders(course / "runs")) == 2
