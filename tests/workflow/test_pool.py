"""Runs side by side give what they give one after another, however they are stopped."""

import os
import signal
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

from mlharbour.config.job import Job
from mlharbour.results.run import read_run
from mlharbour.workflow.setup import Setup

NET = """
from torch import nn
def net():
    return nn.Sequential(nn.Flatten(), nn.Dropout(0.1), nn.Linear(784, 10))
"""
RUN = ["run", "tiny", "--seeds", "0,1,2", "--model", "net.py:net", "--set", "epochs=60"]


def results(folder):
    records = folder.rglob("seed-*/record.json")
    return {path.relative_to(folder): read_run(path.parent).record.files for path in records}


def test_a_stop_leaves_no_worker_and_resumes_exactly(course, cli, data_folder):
    (course / "net.py").write_text(NET)
    for stop, status in [(signal.SIGINT, 130), (signal.SIGKILL, -9)]:
        with subprocess.Popen(
            [sys.executable, "-m", "mlharbour", *RUN, "--jobs", "2"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            next(line for line in process.stdout if "] epoch" in line)
            children = psutil.Process(process.pid).children(recursive=True)
            # A terminal sends Ctrl-C to every process of the command, and kill -9 reaches one.
            (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
            assert "Traceback" not in process.stdout.read()
        assert process.returncode == status
        assert len(children) >= 2
        _, alive = psutil.wait_procs(children, timeout=2)
        assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
    cli(*RUN)
    cli(*RUN, "--out", "unbroken")
    assert len(results(course / "runs")) == 3
    assert results(course / "runs") == results(course / "unbroken")


def test_workers_can_use_threads_after_the_command_has(course):
    """A forked worker that wakes its parent's OpenMP threads waits for ever."""
    warm_up = "import torch; torch.set_num_threads(4); torch.rand(2000, 2000).exp().sum()"
    arguments = ["run", "tiny", "--seeds", "0,1", "--jobs", "2", "--device", "cpu"]
    program = f"{warm_up}; from mlharbour.cli import main; main({arguments})"
    subprocess.run([sys.executable, "-c", program], check=True, timeout=300)
    runs = [read_run(path.parent) for path in (course / "runs").rglob("seed-*/record.json")]
    assert [run.record.provenance.threads for run in runs] == [2, 2]


def test_a_sweep_side_by_side_ranks_alike_and_reports_a_divergence(course, cli):
    sweep = ["sweep", "tiny", "--grid", "lr=0.01,1e30", "--seeds", "0,1", "--set", "epochs=1"]
    output = cli(*sweep, "--jobs", "2").output
    assert "2 runs at once" in output
    assert "diverged in 2 of 2" in output
    cli(*sweep, "--out", "in turn")
    assert results(course / "runs") == results(course / "in turn") != {}


@pytest.mark.parametrize(
    ("cores", "runs", "epochs", "gigabytes", "expected"),
    [
        (2, 6, 10, 16, (2, 1)),
        (2, 3, 20, 16, (3, 1)),
        (8, 3, 20, 16, (3, 2)),
        (8, 30, 10, 3, (4, 2)),
        (8, 1, 100, 16, (1, 8)),
        (8, 3, 1, 16, (1, 8)),
        (1, 6, 10, 16, (1, 1)),
    ],
)
def test_the_default_is_as_many_as_gain_and_fit(
    real_course, monkeypatch, cores, runs, epochs, gigabytes, expected
):
    monkeypatch.setattr("mlharbour.workflow.pool.free_memory", lambda: gigabytes * 10**9)
    experiment = replace(real_course.experiment("first-cnn"), epochs=epochs)
    with Setup().runner(real_course) as runner:
        runner.cores = cores
        jobs = [Job(experiment=experiment, scale="full", seed=seed) for seed in range(runs)]
        assert runner.share(jobs) == expected
