"""What the tutorial tells a reader to paste or type really works."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
import textwrap
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file
from torch import nn
from torchvision import datasets

from mlharbour.data.augment import crop
from mlharbour.data.location import data_folder
from mlharbour.inspection.building import build_model
from mlharbour.results.run import WEIGHTS
from mlharbour.site.code import building_code
from mlharbour.site.pictures import PHOTO, augmented
from mlharbour.site.render import render_page


@pytest.fixture(scope="module")
def blocks(real_course):
    """The page's code blocks, by their first line."""
    page = render_page(real_course, real_course.docs / "tutorial.md")
    assert page.problems == []
    lesson = page.markdown.partition("### Write the code")[0]
    found = re.findall(r"^( *)```([^\n]+)\n(.*?)^\1```", lesson, re.DOTALL | re.MULTILINE)
    return lambda wanted: [textwrap.dedent(code) for _, kind, code in found if kind == wanted]


@pytest.fixture
def small_cifar(real_course, monkeypatch, tmp_path):
    """A reader's folder, with a few random images in place of the download."""

    def construct(self, root, train, transform, download=False):
        self.data = np.random.default_rng(0).integers(256, size=(20, 32, 32, 3), dtype=np.uint8)
        self.targets, self.classes = [n % 10 for n in range(20)], list("abcdefghij")
        self.transform, self.target_transform = transform, None

    monkeypatch.setattr(datasets.CIFAR10, "__init__", construct)
    monkeypatch.setattr(datasets.CIFAR10, "base_folder", "/")  # so that it seems to be downloaded
    shutil.copy(real_course.docs / PHOTO, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("matplotlib.pyplot.show", lambda: None)


def test_the_pages_python_runs_when_pasted_in_order(blocks, small_cifar, capsys):
    program = re.sub(r"epochs=\d+\)", "epochs=1)", "\n".join(blocks("python")))
    assert "mlharbour" not in program
    exec(program, {})
    (fresh,) = blocks('python title="A fresh program"')
    own_file = 'torch.load("model-e.pt", map_location="cpu")'
    exec(fresh.replace('load_file("model-e.safetensors")', own_file), {})
    output = capsys.readouterr().out
    assert output.count("Total params") == output.count("epoch 1/1") == 7
    saved, loaded = re.findall(r"test accuracy (.+)", output)
    assert saved == loaded


def test_the_example_scripts_run_as_they_are(real_course, small_cifar, monkeypatch, capsys):
    examples = real_course.root / "examples"
    monkeypatch.syspath_prepend(examples)
    model = runpy.run_path(str(examples / "tutorial_steps.py"))["model"]
    save_file(model.state_dict(), "model-e.safetensors")
    runpy.run_path(str(examples / "fresh_program.py"))
    assert capsys.readouterr().out.count("test accuracy") == 2


def test_the_published_weights_give_the_recorded_accuracy_in_a_fresh_program(
    real_course, blocks, tmp_path, monkeypatch, cifar10
):
    run = real_course.shown_runs(real_course.experiment("model-e"))[0]
    shutil.copy(run.folder / WEIGHTS, tmp_path / "model-e.safetensors")
    monkeypatch.setenv("MLHARBOUR_DATA", str(data_folder()))
    # Never download=True here: a damaged copy would be fetched again from the real host.
    (program,) = blocks('python title="A fresh program"')
    command = [sys.executable, "-c", program.replace("download=True", "download=False")]
    output = subprocess.check_output(command, cwd=tmp_path, text=True)
    accuracy = float(re.search(r"test accuracy ([\d.]+)%", output)[1])
    assert accuracy == pytest.approx(100 * run.record.test_accuracy, abs=0.1)


def test_every_model_has_a_try_it_command_that_runs(blocks, course_copy, cli):
    commands = [shlex.split(code)[1:] for code in blocks("sh") if code.startswith("mlharbour")]
    assert len({command[1] for command in commands}) == 7
    for command in commands:
        assert command.count("--set") == 1
        small = ["--scale", "smoke", "--set", "epochs=1", "--set", "train_images=10"]
        cli(*[word for word in command if word != "--quick"], *small)


def test_a_model_written_out_is_the_model_that_was_trained(real_course):
    recipes = [
        each.recipe(scale)
        for each in real_course.experiments.values()
        for scale in each.published_scales
    ]
    recipes.append(replace(recipes[0], model=replace(recipes[0].model, batch_norm=True)))
    for recipe in recipes:
        names = {"nn": nn, recipe.model.family: recipe.model.builder}
        # On "meta" no weights are made, but a pretrained model runs as it is built.
        with torch.device("cpu" if recipe.model.family == "pretrained" else "meta"):
            exec(building_code(recipe), names)
            assert str(names["model"]) == str(build_model(recipe))


@pytest.mark.parametrize(
    ("right", "down", "flipped"), [(4, 0, False), (-2, 4, False), (3, -1, True)]
)
def test_the_augmentation_pictures_are_what_the_trainer_makes(right, down, flipped):
    pixels = np.random.default_rng(0).integers(256, size=(32, 32, 3), dtype=np.uint8)
    batch = torch.from_numpy(pixels).permute(2, 0, 1)[None]
    left = 4 + right if flipped else 4 - right
    expected = crop(batch, 4, torch.tensor([4 - down]), torch.tensor([left]))
    expected = expected.flip(3) if flipped else expected
    drawn = augmented(Image.fromarray(pixels), right, down, flipped)
    assert np.array_equal(np.asarray(drawn), expected[0].permute(1, 2, 0).numpy())
