import csv
import json
import shlex
import subprocess
import sys
from unittest.mock import Mock

import pytest
from PIL import Image

from mlharbour.common.wording import percent
from mlharbour.course import Course
from mlharbour.results.own import own_folders
from mlharbour.results.run import read_run
from mlharbour.site.render import render_page
from mlharbour.training.trainer import DivergedError, Trainer

GRID = ("sweep", "tiny", "--grid", "lr=1e-7,0.01", "--seeds", "0,1", "--set", "epochs=2")
HUNDRED = ",".join(map(str, range(1, 101)))

DECLARED = """
from small import tiny

from mlharbour.config import Sweep
from mlharbour.course import Lesson
from mlharbour.results.measurements import Exceeds, Measurement
from mlharbour.results.sweep_claims import SettingBeats

rates = Sweep(
    name="rates", experiment=tiny, grid=["lr=1e-7,0.01"], settings=["epochs=1"], seeds=[0, 1]
)
sizes = Measurement(name="sizes", script="sizes.py", inputs=(tiny,))
lesson = Lesson(
    experiments=[tiny],
    sweeps=[rates],
    measurements=[sizes],
    claims=[
        SettingBeats("rate", "It matters", rates, these={"lr": "0.01"}),
        Exceeds("size", "It is larger", sizes, higher="score", lower="nothing"),
    ],
)
"""
MEASURE = """
def measure(runs):
    return {"score": [runs["tiny"].record.test_accuracy], "nothing": [0]}
"""
PAGE = """
{{ sweep("rates") }} {{ claim("rate", written_for="any") }}
{{ claim("size", written_for="unmeasured") }}
Best: {{ sweep_value("rates", "lr") }}. Score: {{ measured("sizes", "score") }}.
{{ sweep_command("rates") }}
"""


@pytest.fixture
def declared(course):
    (course / "experiments" / "tuning.py").write_text(DECLARED)
    (course / "sizes.py").write_text(MEASURE)
    (course / "docs" / "tuning.md").write_text(PAGE)
    return course


def summary(out):
    (folder,) = out.glob("sweeps/tiny/summary-*")
    return folder


def test_a_sweep_ranks_on_validation_and_shows_no_test_score(course, cli):
    output = cli(*GRID).output
    assert output.count("Training tiny") == 4
    assert "test" not in output.lower()
    folder = summary(course / "runs")
    assert "test_accuracy" not in (folder / "record.json").read_text()
    assert Image.open(folder / "plot.png").width > 500

    best, worst = csv.DictReader((folder / "table.csv").read_text().splitlines())
    assert (best["lr"], worst["lr"]) == ("0.01", "1e-7")
    runs = [read_run(each).record for each in own_folders(course / "runs" / "sweeps")]
    scores = [run.val_accuracy for run in runs if run.overrides["lr"] == "0.01"]
    assert float(best["val_accuracy"]) == pytest.approx(sum(scores) / 2, abs=1e-4)
    assert own_folders(course / "runs") == []


def test_a_killed_sweep_resumes_to_the_same_result(course, cli):
    command = [sys.executable, "-u", "-m", "mlharbour", *GRID]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        epochs = (line for line in process.stdout if line.startswith("epoch"))
        for _ in range(3):
            next(epochs)
        process.kill()
    resumed = cli(*GRID).output
    assert "is already trained" in resumed
    assert resumed.count("train loss") <= 5
    cli(*GRID, "--out", "unbroken")
    tables = [(summary(course / out) / "table.csv").read_text() for out in ("runs", "unbroken")]
    assert tables[0] == tables[1]


def test_a_run_that_diverges_is_reported_and_the_rest_go_on(course, cli):
    grid = ("--grid", "optimizer=sgd,sgd-momentum", "--grid", "lr=1e30,0.01")
    output = cli("sweep", "tiny", *grid, "--seeds", "0", "--set", "epochs=1").output
    assert output.count("diverged in 1 of 1") == 2
    rows = list(csv.DictReader((summary(course / "runs") / "table.csv").read_text().splitlines()))
    assert [(row["lr"], bool(row["val_accuracy"])) for row in rows] == [
        *[("0.01", True)] * 2,
        *[("1e30", False)] * 2,
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tiny", "Say what to try"),
        ("rats", "Did you mean 'rates'?"),
        ("tiny --grid lr", "--grid takes KEY=VALUE"),
        ("tiny --grid rl=1,2", "Unknown --grid key"),
        ("tiny --grid lr=0.1,fast", "lr must be a number"),
        ("tiny --grid lr=0.1,", "lr must be a number"),
        ("tiny --grid lr=0.1,0.10", "are the same run"),
        ("tiny --grid lr=0.1 --grid lr=0.2", "set twice"),
        ("tiny --grid lr=0.1,0.2 --set lr=0.3", "both --grid and --set"),
        ("tiny --grid blocks=1,2", "cannot be set on a plain_cnn"),
        ("tiny --grid train_images=100,99999", "has only 5,400"),
        (f"tiny --grid epochs={HUNDRED} --grid hidden={HUNDRED}", "limit is 1,000"),
        ("tiny --seeds 1,1", "different numbers"),
        ("tiny --seeds 1-3", "whole numbers"),
        ("tiny --seeds 0 --precision fp8", "Unknown precision"),
        ("tiny --seeds 0 --publish", "Only a sweep that a lesson declares"),
        ("rates --grid lr=1,2", "fixed by its lesson"),
    ],
)
def test_a_mistake_is_found_before_anything_is_trained(declared, cli, contents, arguments, message):
    before = contents(declared)
    assert message in cli("sweep", *shlex.split(arguments), fails=True).error
    assert contents(declared) == before


def test_a_lessons_sweeps_and_measurements_are_published_shown_and_kept_fresh(declared, cli, edit):
    error = cli("check", fails=True).error
    assert "The record of rates is missing" in error
    cli("experiments")
    assert "4 records fresh and whole, 2 claims" in cli("check").output
    assert "All is up to date" in cli("experiments").output
    course = Course(declared)
    page = render_page(course, course.docs / "tuning.md").markdown
    accuracy = course.shown_runs(course.experiment("tiny"))[0].record.test_accuracy
    assert f"Best: 0.01. Score: {percent(accuracy)}." in page
    written_out = shlex.split(page.split("```sh")[1].strip("`\n").replace("\\\n", ""))
    assert "Training" not in cli(*written_out[1:]).output.split("for each row")[0]

    edit(declared / "experiments" / "tuning.py", "1e-7,0.01", "1e-7,0.01,0.1")
    assert "rates is stale: its grid" in cli("check", fails=True).error
    assert cli("sweep", "rates", "--publish").output.count("Training tiny") == 2
    edit(declared / "experiments" / "small.py", "epochs=3", "epochs=2")
    cli("run", "tiny", "--publish")
    assert "sizes is stale: the runs that it measured" in cli("check", fails=True).error
    assert "Measuring sizes" in cli("experiments").output
    edit(declared / "sizes.py", "runs", "by_name")
    edit(declared / "sizes.py", "    return", "    # a comment\n    return")
    cli("check")
    edit(declared / "sizes.py", "test_accuracy", "train_accuracy")
    assert "sizes is stale: its script has changed" in cli("check", fails=True).error
    assert "Measuring sizes" in cli("experiments").output
    cli("check")


def test_an_interrupted_force_of_a_sweep_carries_on(declared, cli):
    cli("experiments", "rates")
    command = ("experiments", "rates", "--force")
    assert cli(*command, "--max-minutes", "1e-9").output.count("train loss") == 1
    assert cli(*command).output.count("train loss") == 3


def test_a_forced_sweep_that_now_diverges_does_not_republish_its_old_scores(
    declared, cli, monkeypatch
):
    cli("experiments", "rates")
    monkeypatch.setattr(Trainer, "run_epoch", Mock(side_effect=DivergedError))
    assert cli("experiments", "rates", "--force").output.count("diverged in 2 of 2") == 2


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("experiments/tuning.py", "seeds=[0, 1]", "quick=True", "a lesson cannot publish"),
        ("experiments/tuning.py", "seeds=[0, 1]", "scale='laptp'", "Did you mean 'laptop'?"),
        ("experiments/tuning.py", '["epochs=1"]', '("epochs=1")', "settings must be a list"),
        ("sizes.py", "[0]}", "0}", "figures.nothing must be a list"),
        ("sizes.py", '"tiny"', '"tinny"', "sizes.py, line 3: 'tinny'"),
    ],
)
def test_a_mistake_in_a_lessons_studies_is_named(declared, cli, edit, file, old, new, message):
    edit(declared / file, old, new)
    assert message in cli("experiments", "tiny", "sizes", fails=True).error


def test_a_sweep_edited_by_hand_is_refused(declared, cli):
    cli("sweep", "rates", "--publish")
    path = declared / "docs/assets/sweeps/rates/record.json"
    record = json.loads(path.read_text())
    record["trials"][0]["val_accuracy"] = 0.99
    path.write_text(json.dumps(record))
    assert "rates/record.json is damaged" in cli("check", fails=True).error
