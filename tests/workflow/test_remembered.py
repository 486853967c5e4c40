"""`check` remembers what took torch to work out, but never past a change."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import mlharbour

CHECK = """
import sys, mlharbour.cli
try:
    mlharbour.cli.main(["check"])
finally:
    print("torch" in sys.modules)
"""


def test_a_second_check_needs_no_torch_and_still_sees_each_change(course, cli, data_folder, edit):
    cli("experiments", "tiny")
    package = shutil.copytree(Path(mlharbour.__file__).parent, course / "copy" / "mlharbour")

    (package / "models" / ".#resnet.py").symlink_to("an editor's lock")

    def check(**variables):
        environment = os.environ | {"PYTHONPATH": str(package.parent)} | variables
        done = subprocess.run(
            [sys.executable, "-c", CHECK], env=environment, capture_output=True, text=True
        )
        return done.stdout.split()[-1] == "True", done.stderr

    assert [check(), check()] == [(True, ""), (False, "")]
    assert check(MLHARBOUR_DATA=shutil.copytree(data_folder, course / "moved")) == (True, "")

    sample = package / "data" / "sample" / "fashion-mnist.npz"
    arrays = dict(np.load(sample))
    arrays["test_images"][0, 0, 0] += 1
    np.savez(sample, **arrays)
    assert "the data has changed" in check()[1]

    edit(package / "models" / "plain_cnn.py", "nn.MaxPool2d(2)", "nn.AvgPool2d(2)")
    assert "what the model computes has changed" in check()[1]
