"""What users have stored must always open. Never make the files in stored/ again."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

import mlharbour
from mlharbour.data.loading import load_splits
from mlharbour.results.own import own_folders
from mlharbour.results.run import read_run

STORED = Path(__file__).parent / "stored" / "format-1"
(FINISHED,) = STORED.glob("finished/tiny/*/seed-0")


def test_a_record_opens_and_is_still_taken_as_trained(course, cli):
    shutil.copytree(STORED / "finished", course / "runs")
    assert "already trained" in cli("run", "tiny").output
    assert "Too close to call" in cli("compare", FINISHED, "tiny").output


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
    record.write_text(json.dumps({"format": 2, "something": "new"}))
    (checkpoint,) = course.glob("runs/stopped/**/*.checkpoint")
    checkpoint.write_bytes(checkpoint.read_bytes().replace(b"format 1\n", b"format 12\n", 1))
    before = contents(course)
    for out in ("finished", "stopped"):
        assert "Upgrade ML harbour" in cli("run", "tiny", "--out", f"runs/{out}", fails=True).error
    assert "Upgrade ML harbour" in cli("predict", record.parent, "a.png", fails=True).error
    assert contents(course) == before
