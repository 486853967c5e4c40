"""The wheel, in an environment and a folder that have never seen the checkout."""

import os
import runpy
import shutil
import site
import subprocess
import sys
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# As on Windows, the locale's encoding is not UTF-8. Relying on it anywhere in our code is an error.
NOT_UTF8 = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
NOT_UTF8 |= {"PYTHONWARNDEFAULTENCODING": "1"}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(command, cwd=ROOT, check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def programs(wheel, tmp_path_factory):
    """It borrows our dependencies, but a .pth file's folder is not searched for the checkout's."""
    folder = tmp_path_factory.mktemp("an environment")
    venv.create(folder)
    (packages,) = folder.glob("lib/*/site-packages")
    install = [
        "pip",
        "--python",
        folder / "bin/python",
        "install",
        "--no-deps",
        "--no-index",
        wheel,
    ]
    subprocess.run([sys.executable, "-m", *install], check=True)
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    (folder / "share").symlink_to(Path(sys.prefix, "share"))  # Jupyter keeps templates there
    return folder / "bin"


def run(*command, cwd, fails=False):
    kept = {
        key: value for key, value in os.environ.items() if not key.startswith(("MAKE", "PYTHON"))
    }
    done = subprocess.run(command, cwd=cwd, env=kept | NOT_UTF8, capture_output=True, text=True)
    output = done.stdout + done.stderr
    assert bool(done.returncode) == fails, output
    assert [
        line for line in output.splitlines() if "mlharbour" in line and "EncodingW" in line
    ] == []
    return output


def test_the_wheel_holds_nothing_that_is_made_from_a_dataset(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert "mlharbour/bundled/docs/tutorial.md" in names
    assert [name for name in names if "generated" in name or not name.startswith("mlharbour")] == []


def test_a_file_that_git_does_not_track_is_never_shipped(tmp_path):
    clone = tmp_path / "clone"
    for name in ("pyproject.toml", "hatch_build.py", "README.md", "LICENSE"):
        clone.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, clone)
    shutil.copytree(ROOT / "mlharbour", clone / "mlharbour")
    (clone / "docs").mkdir()
    (clone / "docs" / "index.md").touch()
    run("git", "init", cwd=clone)
    run("git", "add", ".", cwd=clone)
    for name in ("docs/.private", "docs/private.jpg", "mlharbour/private.txt", "private.txt"):
        (clone / name).touch()
    run(sys.executable, "-m", "hatchling", "build", "-d", tmp_path, cwd=clone)
    run(sys.executable, "-m", "mlharbour", "init", tmp_path / "copy", cwd=clone)
    with (
        zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel,
        tarfile.open(*tmp_path.glob("*.gz")) as sdist,
    ):
        for names in (wheel.namelist(), sdist.getnames(), (tmp_path / "copy").rglob("*")):
            names = [Path(name).name for name in names]
            assert "index.md" in names
            assert [name for name in names if "private" in name] == []


def test_it_trains_and_predicts_in_an_empty_folder(programs, tmp_path):
    mlharbour = programs / "mlharbour"
    assert "Saved in runs" in run(mlharbour, "run", "first-cnn", "--set", "epochs=1", cwd=tmp_path)
    shutil.copy(ROOT / "docs/assets/photos/cat.jpg", tmp_path / "chat é 猫.jpg")
    assert ".jpg: cat " in run(mlharbour, "predict", "model-d", ".", "--top", "1", cwd=tmp_path)
    assert "mlharbour init" in run(mlharbour, "experiments", cwd=tmp_path, fails=True)
    assert list(programs.parent.glob("lib/*/site-packages/mlharbour/bundled/runs")) == []


def test_a_copy_of_the_course_builds_and_retrains(programs, tmp_path, data_folder):
    run(programs / "mlharbour", "init", "my course", cwd=tmp_path)
    course = tmp_path / "my course"
    shutil.rmtree(course / "docs/assets/runs/first-cnn/full/seed-2")
    (course / "node_modules").mkdir()
    (course / "node_modules/.package-lock.json").touch()  # so that npm is asked for nothing
    assert "To train on cpu: 1 run" in run("make", "experiments", "ONLY=foundations", cwd=course)
    assert (course / "docs/assets/runs/first-cnn/full/seed-2/record.json").exists()
    run(programs / "python", "-m", "mkdocs", "build", "--strict", cwd=course)
    assert "install npm" in (course / "site/playground/index.html").read_text(encoding="utf-8")


def test_init_never_overwrites(cli, tmp_path, contents):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "index.md").write_text("mine")
    (tmp_path / "Makefile").symlink_to(tmp_path / "elsewhere")
    assert "2 files" in cli("init", tmp_path).output
    assert (tmp_path / "docs" / "index.md").read_text() == "mine"
    assert not (tmp_path / "elsewhere").exists()
    assert not (tmp_path / "docs" / "assets" / "generated").exists()
    before = contents(tmp_path)
    cli("init", tmp_path)
    assert "is not a folder" in cli("init", tmp_path / "mkdocs.yml", fails=True).error
    assert contents(tmp_path) == before


def test_the_readmes_results_are_the_records(real_course, tmp_path):
    readme = Path(shutil.copy(ROOT / "README.md", tmp_path))
    runpy.run_path(str(ROOT / "scripts/update_readme.py"))["update"](readme, real_course)
    assert "| `mnist-cnn` |" in readme.read_text(encoding="utf-8")
    assert readme.read_bytes() == (ROOT / "README.md").read_bytes()
