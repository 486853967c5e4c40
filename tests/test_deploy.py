"""The workflow's push of the notebooks, against a repository on disk."""

import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / ".github" / "push-notebooks.sh"


def git(*arguments):
    command = ["git", "-c", "user.name=A reader", "-c", "user.email=reader@example.org", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def push(text):
    Path("out/notebooks").mkdir(parents=True, exist_ok=True)
    Path("out/notebooks/one.ipynb").write_text(text)
    return subprocess.run(["bash", SCRIPT, "out", "notebooks"], capture_output=True, text=True)


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    git("init", "--bare", tmp_path / "remote")
    git("clone", (tmp_path / "remote").as_uri(), tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    git("commit", "--allow-empty", "-m", "Start")


def test_it_makes_its_branch_and_replaces_it():
    for text in ("first", "second"):
        assert push(text).returncode == 0
        assert git("-C", "../remote", "show", "notebooks:notebooks/one.ipynb") == text


@pytest.mark.parametrize("began_as_ours", [False, True])
def test_a_branch_with_someones_work_is_left_alone(began_as_ours):
    if began_as_ours:
        push("ours")
        git("fetch", "origin")
        git("checkout", "origin/notebooks")
    git("commit", "--allow-empty", "-m", "My work")
    git("push", "origin", "HEAD:refs/heads/notebooks")
    assert "left as it is" in push("new").stderr
    assert git("-C", "../remote", "rev-parse", "notebooks") == git("rev-parse", "HEAD")
