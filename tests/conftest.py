import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# One thread suits these tiny models, and makes runs in this process and its children identical.
os.environ["OMP_NUM_THREADS"] = "1"

import pytest

from mlharbour.cli import main
from mlharbour.course import Course
from mlharbour.data.download import is_present
from mlharbour.data.loading import load_splits

ROOT = Path(__file__).parents[1]

TINY_LESSON = """
from dataclasses import replace

from mlharbour.config import Augmentation, Experiment, Laptop, Optimizer, PlainCNN
from mlharbour.course import Lesson

tiny = Experiment(
    name="tiny",
    dataset="sample",
    model=PlainCNN(layers=(4, "M", "D", "M"), hidden=16, dropout=0.1, batch_norm=True),
    optimizer=Optimizer(name="adam", lr=0.01),
    augmentation=Augmentation(crop_padding=1, flip=True),
    train_images=321,
    epochs=3,
    publish_weights=("full",),
)
sized = replace(
    tiny, name="sized", laptop=Laptop(layers=(2, "M", "D", "M"), epochs=1), publish_weights=()
)
lesson = Lesson(experiments=[tiny, sized])

if __name__ == "__main__":
    from mlharbour.cli import run_script

    run_script(__file__)
"""


@pytest.fixture(autouse=True)
def no_real_downloads(monkeypatch, tmp_path):
    monkeypatch.setenv("MLHARBOUR_MIRROR", (tmp_path / "no-mirror").as_uri())


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch, request):
    """The default device and scale are then the same on every machine."""
    if not request.node.get_closest_marker("gpu"):
        monkeypatch.setattr("torch.cuda.is_available", lambda: False)
        monkeypatch.setattr("torch.backends.mps.is_available", lambda: False)
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture(scope="session")
def need():
    def skip_without(present, what):
        if not present:
            stop = pytest.fail if os.environ.get("MLHARBOUR_NO_SKIPS") else pytest.skip
            stop(f"needs {what}")

    return skip_without


@pytest.fixture
def cifar10(need):
    need(is_present("cifar10"), "CIFAR-10: run `make data`")


@pytest.fixture
def data_folder(monkeypatch, tmp_path):
    """An empty folder in place of the real datasets."""
    monkeypatch.setenv("MLHARBOUR_DATA", str(tmp_path / "data"))
    load_splits.cache_clear()
    yield tmp_path / "data"
    load_splits.cache_clear()


@pytest.fixture(scope="session")
def real_course():
    return Course(ROOT)


@pytest.fixture
def course(tmp_path, monkeypatch):
    """The current folder, holding a course of two tiny experiments and no runs."""
    root = tmp_path / "my course é"
    (root / "docs").mkdir(parents=True)
    (root / "experiments").mkdir()
    (root / "experiments" / "small.py").write_text(TINY_LESSON)
    monkeypatch.chdir(root)
    return root


@pytest.fixture(scope="session")
def copy_course():
    """Copies the real course, as a fresh clone has it."""

    def copy(root):
        for folder in ("docs", "examples", "experiments", "scripts", "site_assets"):
            shutil.copytree(
                ROOT / folder, root / folder, ignore=shutil.ignore_patterns("generated")
            )
        shutil.copy(ROOT / "mkdocs.yml", root)
        return root

    return copy


@pytest.fixture
def course_copy(copy_course, tmp_path, monkeypatch):
    root = copy_course(tmp_path / "copy")
    monkeypatch.chdir(root)
    return root


@pytest.fixture(scope="session")
def build_site():
    def build(root, *arguments, **environment):
        command = [Path(sys.executable).with_name("mkdocs"), "build", *arguments]
        return subprocess.run(
            command, cwd=root, env=os.environ | environment, capture_output=True, text=True
        )

    return build


@dataclass
class Outcome:
    output: str
    error: str | int | None  # the message or the status that the command failed with


@pytest.fixture
def cli(capsys):
    """Runs `mlharbour` in this process. An exception that would be a traceback fails the test."""

    def call(*arguments, fails=False):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        outcome = Outcome(captured.out + captured.err, stopped.value.code or None)
        assert bool(outcome.error) == fails, outcome
        return outcome

    return call


@pytest.fixture
def edit():
    def replace_in(path, old, new):
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")

    return replace_in


@pytest.fixture
def contents():
    """Every file below a folder, to show that a command changed nothing."""
    return lambda folder: {
        path: path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.suffix != ".lock"
    }
