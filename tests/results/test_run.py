import getpass
import json
import socket

import pytest
from safetensors import safe_open

from mlharbour.common.errors import HarbourError
from mlharbour.results.own import own_folders
from mlharbour.results.run import WEIGHTS, read_run


@pytest.fixture
def folder(course, cli):
    cli("run", "tiny")
    return own_folders(course / "runs")[0]


def test_a_record_describes_its_run_and_not_its_machine(folder, course):
    text = (folder / "record.json").read_text()
    record = json.loads(text)
    assert [record[key] for key in ("format", "experiment", "scale", "seed")] == [
        2,
        "tiny",
        "full",
        0,
    ]
    assert [epoch["epoch"] for epoch in record["history"]] == [1, 2, 3]
    assert record["val_accuracy"] == record["history"][-1]["val_accuracy"]
    assert 0.4 < record["test_accuracy"] < 1
    assert sum(map(sum, record["confusion_matrix"])) == 1000
    assert f"Total params: {record['parameters']:,}" in (folder / "summary.txt").read_text()
    for private in (course.name, f'"{socket.gethostname()}"', f'"{getpass.getuser()}"', '"/'):
        assert private not in text


def test_weights_carry_all_that_prediction_needs(folder):
    with safe_open(folder / WEIGHTS, "pt") as weights:
        described = json.loads(weights.metadata()["mlharbour"])
    assert described["classes"][1] == "Trouser"
    assert described["input_shape"] == [1, 28, 28]
    assert (described["mean"], described["std"]) == ([0.286], [0.353])
    assert described["model"]["layers"] == [4, "M", "D", "M"]


def test_any_truncated_file_is_named_and_nothing_is_lost(folder, course, cli, contents):
    paths = list(folder.iterdir())
    assert len(paths) == 8
    for path in paths:
        whole = path.read_bytes()
        path.write_bytes(whole[: len(whole) // 2])
        before = contents(course)
        for command in (["run", "tiny"], ["compare", folder, folder]):
            assert f"{path} is damaged" in cli(*command, fails=True).error
        assert f"Skipped a run. {path} is damaged" in cli("list").output
        assert contents(course) == before
        path.write_bytes(whole)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"test_accuracy": 0.99}, "test_accuracy does not agree"),
        ({"confusion_matrix": [[1]]}, "confusion_matrix does not agree"),
        ({"train_accuracy": "high"}, "train_accuracy must be a number"),
        ({"history": []}, "history does not hold"),
        ({"classes": ["one"]}, "classes do not agree"),
        ({"files": {"../other": ""}}, "list of files"),
        ({"format": 3, "something_new": 1}, "has format 3.*Upgrade"),
    ],
)
def test_a_record_that_does_not_add_up_is_refused(folder, change, message):
    path = folder / "record.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(HarbourError, match=message):
        read_run(folder)


def test_a_record_as_windows_saves_it_reads_the_same(folder):
    path, before = folder / "record.json", read_run(folder).record
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert read_run(folder).record == before
