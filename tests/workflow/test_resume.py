"""However a run is stopped, the same command ends with the same history and weights."""

import errno
import hashlib
import io
import itertools
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from mlharbour.config import Recipe
from mlharbour.results.own import own_folders
from mlharbour.results.run import WEIGHTS, read_run
from mlharbour.workflow.checkpoint import HEADER

COMMAND = ["run", "tiny", "--device", "cpu"]


def result(out):
    (folder,) = own_folders(out)
    assert list(out.rglob("*.checkpoint")) == []
    return read_run(folder).record.history, (folder / WEIGHTS).read_bytes()


@pytest.fixture
def unbroken(course, cli):
    def train(*settings):
        cli(*COMMAND, *settings, "--out", course / "unbroken")
        return result(course / "unbroken")

    return train


@pytest.mark.parametrize("settings", [[], ["--set", "optimizer=sgd", "--set", "momentum=0.9"]])
def test_max_minutes_stops_at_an_epochs_end(course, cli, unbroken, settings):
    for done in (1, 2):
        output = cli(*COMMAND, *settings, "--max-minutes", "1e-9").output
        assert f"epoch {done}/3" in output
        assert "the time is up" in output
        assert own_folders(course / "runs") == []
    assert "resuming after epoch 2" in cli(*COMMAND, *settings).output
    assert result(course / "runs") == unbroken(*settings)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_signal_loses_no_epoch_and_a_second_process_is_turned_away(
    course, cli, unbroken, stop, status
):
    settings = ["--set", "epochs=50"]
    with subprocess.Popen(
        [sys.executable, "-m", "mlharbour", *COMMAND, *settings],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stdout if line.startswith("epoch  2/"))
        process.send_signal(signal.SIGSTOP)  # hold it still, so that it cannot finish first
        try:
            assert "Another process is writing" in cli(*COMMAND, *settings, fails=True).error
        finally:
            process.send_signal(stop)
            process.send_signal(signal.SIGCONT)
        assert "Traceback" not in process.stdout.read()
    assert process.returncode == status
    assert "resuming after epoch" in cli(*COMMAND, *settings).output
    assert result(course / "runs") == unbroken(*settings)


def test_a_kill_between_any_two_writes_is_recovered(course, cli, unbroken, monkeypatch, tmp_path):
    """A copy of the disk before each change is what `kill -9` would have left at that moment."""
    expected = unbroken()
    shutil.rmtree(course / "unbroken")
    cli("experiments", "tiny")
    snapshots = []

    def snapshot_before(operation):
        def call(*arguments, **keywords):
            snapshots.append(shutil.copytree(course, tmp_path / f"killed-{len(snapshots)}"))
            return operation(*arguments, **keywords)

        return call

    with monkeypatch.context() as patch:
        for name in ("replace", "rename", "unlink"):
            patch.setattr(Path, name, snapshot_before(getattr(Path, name)))
        patch.setattr(os, "rmdir", snapshot_before(os.rmdir))
        cli("experiments", "tiny", "--force")

    assert len(snapshots) >= 12
    for snapshot in snapshots:
        monkeypatch.chdir(snapshot)
        cli("experiments", "tiny", "--force")
        published = snapshot / "docs/assets/runs/tiny/full/seed-0"
        assert result(snapshot / "runs") == expected
        assert (published / WEIGHTS).read_bytes() == expected[1]


@pytest.mark.parametrize("writes_that_fit", [0, 3, 7], ids=["first", "checkpoint", "record"])
def test_a_full_disk_loses_no_epoch(course, cli, unbroken, monkeypatch, writes_that_fit):
    writes = itertools.count()

    def fsync(descriptor):
        if next(writes) >= writes_that_fit:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        assert "No space left on device" in cli(*COMMAND, fails=True).error
    assert own_folders(course / "runs") == []
    checkpoints = min(max(writes_that_fit - 1, 0), 3)  # the model's probe is written first
    assert cli(*COMMAND).output.count("train loss") == 3 - checkpoints
    assert result(course / "runs") == unbroken()


@pytest.fixture
def checkpoint(course, cli):
    cli(*COMMAND, "--max-minutes", "1e-9")
    (path,) = (course / "runs").rglob("*.checkpoint")
    return path


@pytest.mark.parametrize("length", [0, 10, 1000, -1])
def test_a_truncated_checkpoint_is_named_and_kept(cli, checkpoint, length):
    cut = checkpoint.read_bytes()[:length]
    checkpoint.write_bytes(cut)
    assert f"{checkpoint} is damaged or cut short" in cli(*COMMAND, fails=True).error
    assert checkpoint.read_bytes() == cut


def test_a_checkpoint_cannot_run_code(cli, checkpoint, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    buffer = io.BytesIO()
    torch.save({"model": MakesAFolder()}, buffer)
    checkpoint.write_bytes(HEADER + hashlib.sha256(buffer.getvalue()).digest() + buffer.getvalue())
    assert "damaged" in cli(*COMMAND, fails=True).error
    assert not (tmp_path / "made").exists()


def test_a_changed_experiment_never_resumes_the_old_one(course, cli, checkpoint, edit):
    before = checkpoint.read_bytes()
    assert "resuming" not in cli(*COMMAND, "--set", "lr=0.02").output
    edit(course / "experiments" / "small.py", "lr=0.01", "lr=0.02")
    assert "resuming" not in cli(*COMMAND).output
    assert checkpoint.read_bytes() == before


def test_a_run_resumed_on_other_threads_says_so(course, cli, checkpoint, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 7)
    monkeypatch.setattr(torch, "set_num_threads", lambda threads: None)  # or later tests get 7
    cli(*COMMAND)
    record = read_run(own_folders(course / "runs")[0]).record
    assert [setup.threads for setup in (*record.resumed_from, record.provenance)] == [1, 7]


@pytest.mark.parametrize("finish", [False, True])
def test_a_changed_default_never_reuses_the_old_run(
    course, cli, checkpoint, edit, monkeypatch, finish
):
    if finish:
        cli(*COMMAND)
    monkeypatch.setattr(Recipe.__dataclass_fields__["batch_size"], "default", 64)
    edit(course / "experiments" / "small.py", "epochs=3,", "epochs=3, batch_size=64,")
    assert "a default in config/ was changed" in cli(*COMMAND, fails=True).error
