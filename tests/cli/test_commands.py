import shlex
import subprocess
import sys

import pytest

from mlharbour.results.own import own_folders
from mlharbour.results.run import read_run


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run tinny", "Unknown experiment 'tinny'. Did you mean 'tiny'?"),
        ("run tiny [bold]zzzzzz", "'[bold]zzzzzz'. Choose from: tiny, sized"),
        ("run tiny --set epoch=3", "Did you mean 'epochs'?"),
        ("run tiny --set optimiser=sgd", "Did you mean 'optimizer'?"),
        ("run tiny --set learning_rate=0.1", "Did you mean 'lr'?"),
        ("run tiny --set epochs", "KEY=VALUE"),
        ("run tiny --set epochs=many", "epochs must be a whole number, not 'many'"),
        ("run tiny --set epochs=2.5", "epochs must be a whole number"),
        ("run tiny --set epochs=0", "epochs must be at least 1"),
        ("run tiny --set epochs=-2", "epochs must be at least 1"),
        ("run tiny --set lr=0,01", "lr must be a number such as 0.01"),
        ("run tiny --set lr=nan", "lr must be a number"),
        ("run tiny --set lr=1e300", "lr must be"),
        ("run tiny --set lr=1 --set lr=2", "set twice"),
        ("run tiny --set flip=maybe", "true or false"),
        ("run tiny --set batch_size=1", "at least 2 with batch norm"),
        ("run tiny --set momentum=0.9", "momentum is for sgd"),
        ("run tiny --set widths=4,4", "has 1 convolution"),
        ("run tiny --set layers=4,M,M,M,M,M", "leave nothing"),
        ("run tiny --set train_images=99999", "has only 5,400"),
        ("run tiny --set hidden=99999999999999999999", "the limit is 1,000,000,000"),
        ("run tiny --set hidden=9999999", "the limits are 500,000,000 parameters"),
        ("run tiny --set optimizer=adamax", "Did you mean 'adam"),
        ("run tiny --set schedule=cosin", "Did you mean 'cosine'?"),
        ("run tiny --set patience=2 --set keep=last", "needs keep=best"),
        ("run tiny --set warmup_epochs=3", "below epochs"),
        ("run tiny --set cutout=28", "cutout must be below 28"),
        ("run tiny --seed 1 --seeds 1,2", "not both"),
        ("run tiny --seeds 1,1", "different numbers"),
        ("run tiny --jobs 0", "at least 1"),
        ("run tiny --model Net", "FILE:NAME"),
        ("run tiny --model gone.py:Net", "There is no file gone.py"),
        ("run tiny --model torch.nn:Lineer", "Did you mean 'Linear'?"),
        ("compare tiny", "from 2 to 26"),
        ("compare tiny sized --table out.xlsx", "must end in .csv or .md"),
        ("run tiny --set layers=4,M --set dropout=0.3", "no dropout layer"),
        ("run tiny --device cuda", "finds no CUDA GPU"),
        ("run tiny --device mps", "finds no Apple GPU"),
        ("run tiny --device tpu", "Unknown device"),
        ("run tiny --scale labtop", "Did you mean 'laptop'?"),
        ("run tiny --seed -1", "cannot be negative"),
        ("run tiny --max-minutes 0", "above 0"),
        ("run tiny --out docs/mine", "inside docs/"),
        ("run tiny --out experiments/small.py", "small.py"),
        ("run tiny --publish --quick", "cannot be published"),
        ("run tiny --publish --set lr=0.1", "cannot be published"),
        ("run tiny --publish --scale smoke", "cannot be published"),
        ("run tiny --publish --seed 5", "cannot be published"),
        ("experiments --scale smoke", "cannot be published"),
        ("experiments smal", "Did you mean 'small'?"),
        ("compare tiny sized", "no fresh run of tiny"),
        ("compare docs tiny", "not a run's folder"),
        ("data cifar", "Did you mean 'cifar10'?"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_nothing(course, cli, contents, command, message):
    before = contents(course)
    error = cli(*shlex.split(command), fails=True).error
    assert message in error
    assert "\n" not in error
    assert contents(course) == before


def test_a_loss_that_turns_nan_stops_the_run_and_publishes_nothing(course, cli, edit, contents):
    edit(course / "experiments" / "small.py", 'name="adam", lr=0.01', 'name="sgd", lr=1e30')
    error = cli("run", "tiny", "--publish", fails=True).error
    assert "NaN or infinite at step 2 of epoch 1" in error
    assert "NaN or infinite at step 2 of epoch 1" in cli("experiments", fails=True).error
    assert contents(course / "docs") == contents(course / "runs") == {}


def test_a_mistake_in_a_script_names_its_line(course, cli, edit):
    edit(course / "experiments" / "small.py", "epochs=3", "epochs=0")
    assert "small.py, line 7: epochs must be at least 1" in cli("list", fails=True).error


def test_a_script_as_windows_saves_it_reads_the_same(course, cli):
    script, before = course / "experiments" / "small.py", cli("list").output
    script.write_text(script.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert cli("list").output == before


def test_a_finished_run_is_not_trained_again(course, cli, contents):
    cli("run", "tiny")
    before = contents(course)
    assert "already trained" in cli("run", "tiny").output
    assert contents(course) == before
    assert "Training tiny" in cli("run", "tiny", "--force").output


def test_a_quick_trial_is_compared_with_its_parent_on_validation_only(course, cli):
    output = cli("run", "tiny", "--quick", "--set", "lr=1e-7").output
    assert "On 600 validation images" in output
    assert "B is better" in output
    assert "test" not in output
    records = [read_run(folder).record for folder in own_folders(course / "runs")]
    assert sorted(record.config.optimizer.lr for record in records) == [1e-7] * 3 + [0.01] * 3


def test_a_records_command_repeats_it(course, cli):
    cli("run", "sized", "--seed", "4", "--set", "layers=3, M, M")
    (first,) = map(read_run, own_folders(course / "runs"))
    cli(*shlex.split(first.record.command)[1:], "--out", "again")
    (second,) = map(read_run, own_folders(course / "again"))
    assert second.record.files == first.record.files


def test_list_shows_states_and_own_runs(course, cli):
    cli("run", "tiny", "--publish")
    rows = [line.split() for line in cli("list").output.splitlines()]
    assert rows[1][:5] == ["tiny", "full", "3", "published", "1"]
    assert rows[3] == ["sized", "laptop", "1", "not", "trained"]
    assert rows[-1][-1].startswith("runs/tiny/")


def test_compare_takes_names_or_folders_and_never_mixes_scales(course, cli):
    cli("run", "tiny", "sized")
    assert "On 1,000 test images" in cli("compare", "tiny", "sized").output
    assert "validation images" in cli("compare", "tiny", "sized", "--validation").output
    cli("run", "sized", "--scale", "full")
    full, laptop = own_folders(course / "runs", "sized")
    assert "No verdict" in cli("compare", full, "sized").output
    assert "different scales" in cli("compare", full, laptop, fails=True).error


def test_every_experiment_runs_at_smoke_scale(real_course, course_copy, cli):
    cli("run", *real_course.experiments, "--scale", "smoke", "--set", "epochs=1")
    assert len(own_folders(course_copy / "runs")) == len(real_course.experiments)


def test_another_projects_scripts_are_never_run(tmp_path, monkeypatch, cli):
    (tmp_path / "docs").mkdir()
    (tmp_path / "experiments").mkdir()
    (tmp_path / "experiments" / "cleanup.py").write_text("open('ran', 'w')")
    monkeypatch.chdir(tmp_path)
    assert "model-e" in cli("list").output
    assert not (tmp_path / "ran").exists()


def test_a_run_that_goes_well_ends_without_a_warning(course):
    """Some appear only as Python exits, so this takes a process of its own."""
    command = [sys.executable, "-m", "mlharbour", "run", "tiny"]
    done = subprocess.run(command, cwd=course, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
