"""A user's own model, through the commands and the API."""

import json
import random
import runpy
import shlex
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

import mlharbour
from mlharbour.config import Experiment, Optimizer
from mlharbour.course import Course
from mlharbour.results.own import own_folders
from mlharbour.results.run import read_run
from mlharbour.site.edited import mark_edited_models
from mlharbour.site.render import render_page

NET = """
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self, width=4, num_classes=2, in_channels=3, sizes=(8,), residual=True):
        super(Net, self).__init__()
        self.stem = nn.Conv2d(in_channels, width, 3, padding=1, padding_mode="zeros")
        self.body = nn.Conv2d(width, width, 3, padding=1)
        self.norm = nn.BatchNorm2d(width, momentum=0.1)
        self.fc = nn.Linear(width * 7 * 7, num_classes)
        nn.init.constant_(self.fc.bias, 0.0)

    def forward(self, x):
        x = F.max_pool2d(F.leaky_relu(self.stem(x), 0.01), 4)
        x = self.norm(self.body(x)) + x
        x = F.dropout(x.view(x.size(0), -1), 0.1, self.training)
        return self.fc(x)
"""
LESSON = """
from mlharbour.config import Experiment, Optimizer, own_model
from mlharbour.course import Lesson

mine = Experiment(
    name="mine",
    dataset="sample",
    model=own_model("my_net.py:Net", width=3),
    optimizer=Optimizer(name="adamw", lr=0.01),
    train_images=100,
    epochs=2,
    publish_weights=("full",),
)
lesson = Lesson(experiments=[mine])
"""
RUN = ("run", "tiny", "--model", "my_net.py:Net")
EDITS = {
    "a sign": ("+ x", "- x", True),
    "a slope": ("0.01)", "0.2)", True),
    "padding_mode": ('"zeros"', '"reflect"', True),
    "the initialisation": ("bias, 0.0)", "bias, 0.01)", False),
    "the dropout rate": ("0.1, self", "0.11, self", False),
    "batch norm's momentum": ("momentum=0.1", "momentum=0.2", False),
}


@pytest.fixture
def net(course, data_folder, real_course):
    shutil.copy(real_course.docs / "assets/photos/cat.jpg", course)
    (course / "my_net.py").write_text(NET)
    return course / "my_net.py"


@pytest.fixture
def lesson(course, net):
    (course / "experiments" / "mine.py").write_text(LESSON)
    (course / "docs" / "mine.md").write_text('{{ diagram("mine") }} {{ scores("mine") }}')

    def page():
        mark_edited_models(found := Course(course))
        return render_page(found, course / "docs" / "mine.md")

    return page


def newest(course):
    return read_run(own_folders(course / "runs")[0])


def test_it_takes_its_own_settings_and_is_told_of_the_data(course, net, cli, monkeypatch):
    settings = ["width=6", "optimizer=adamw", "sizes=4,2", "residual=false", "epochs=1"]
    cli(*RUN, *(word for each in settings for word in ("--set", each)))
    run = newest(course)
    assert run.record.config.model.arguments == {"width": 6, "sizes": (4, 2), "residual": False}
    assert run.record.config.optimizer.weight_decay == 0.01
    assert "Conv2d(1, 6" in run.text("model.txt")
    assert "out_features=10" in run.text("model.txt")
    assert str(course) not in (run.folder / "record.json").read_text()
    assert "already trained" in cli(*shlex.split(run.record.command)[1:]).output
    monkeypatch.chdir(course.parent)
    assert "cat.jpg: " in cli("predict", run.folder, course / "cat.jpg").output


def test_a_module_and_its_neighbours_work_in_a_sweep(course, net, cli):
    (course / "nets").mkdir()
    (course / "nets" / "small.py").write_text("from my_net import Net as Small")
    grid = ("--grid", "width=2,3", "--seeds", "0", "--set", "epochs=1")
    cli("sweep", "tiny", "--model", "nets.small:Small", *grid)
    assert (
        len({read_run(each).record.parameters for each in own_folders(course / "runs/sweeps")}) == 2
    )


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("widht=3", "Did you mean 'width'?"),
        ("width=wide", "width must be a whole number"),
        ("residual=no", "true or false"),
        ("hidden=3", "cannot be set on my_net.py:Net, which has width, sizes, residual"),
        ("momentum=0.5", "Write model.momentum or recipe.momentum"),
        ("width=999999999", "memory|limits are"),
    ],
)
def test_a_mistaken_setting_is_named(net, cli, edit, setting, message):
    edit(net, "residual=True", "residual=True, momentum=0.1")
    error = cli(*RUN, "--set", setting, fails=True).error
    assert any(each in error for each in message.split("|"))


@pytest.mark.parametrize(
    ("old", "new", "messages"),
    [
        (
            "7 * 7",
            "8 * 8",
            ["my_net.py, line 19", "return self.fc(x)", "x is [3, 196]", "layer fc"],
        ),
        ("self.body(x)", "self.bdy(x)", ["line 17", "no attribute 'bdy'"]),
        ("(in_channels, width", "(3, width", ["line 16", "was given [3, 1, 28, 28]"]),
        ("7, num_classes", "7, 100", ["gives [3, 100]", "must give [3, 10]"]),
        ("return self.fc(x)", "return self.fc(x), x", ["returns a tuple"]),
        ("return self.fc(x)", "return self.fc(x).detach()", ["no weights to train"]),
        ("super(Net, self).__init__()", "pass", ["cannot be built", "line 9"]),
        ("class Net(nn.Module):", "class Net(nn.Module)", ["my_net.py", "line 6"]),
    ],
)
def test_a_model_that_cannot_run_fails_before_training(course, net, cli, edit, old, new, messages):
    edit(net, old, new)
    outcome = cli(*RUN, fails=True)
    assert [each for each in messages if each not in outcome.error] == []
    assert "Training" not in outcome.output
    assert not (course / "runs").exists()


@pytest.mark.parametrize("change", EDITS)
def test_an_edited_model_is_a_new_model(course, net, lesson, cli, edit, change):
    old, new, misreads = EDITS[change]
    cli("experiments", "mine")
    cli(*RUN, "--max-minutes", "1e-9")
    edit(net, old, new)
    assert "The record of mine (full, seed 0) is stale" in cli("check", fails=True).error
    outcome = cli("predict", "mine", "cat.jpg", fails=misreads)
    assert ("would misread" in str(outcome.error)) == misreads
    assert "Training mine" in cli("run", "mine").output
    assert "resuming" not in cli(*RUN, "--max-minutes", "1e-9").output
    edit(net, new, old)
    assert "already trained" in cli("run", "mine").output


def test_the_site_never_shows_edited_code_beside_old_results(net, lesson, cli, edit):
    cli("experiments", "mine")
    assert lesson().problems == []
    assert "residual block (1 conv)" in lesson().markdown
    edit(net, "+ x", "- x")
    assert "what the model computes has changed" in lesson().problems[0]


def test_a_rename_or_a_comment_changes_nothing(course, net, lesson, cli, edit):
    cli("experiments", "mine")
    cli(*RUN, "--max-minutes", "1e-9")
    before = cli("predict", "mine", "cat.jpg", "--json").output
    for old, new in [("Net", "Mine"), ("self.stem", "self.zeroth"), ("+ x", "+ x  # a skip")]:
        edit(net, old, new)
    edit(course / "experiments" / "mine.py", ":Net", ":Mine")
    cli("check")
    assert lesson().problems == []
    assert cli("predict", "mine", "cat.jpg", "--json").output == before
    assert "resuming after epoch 1" in cli("run", "tiny", "--model", "my_net.py:Mine").output


def test_your_runs_tells_apart_the_runs_of_an_edited_model(course, net, cli, edit):
    cli(*RUN)
    edit(net, "+ x", "- x")
    cli(*RUN)
    (course / "docs" / "runs.md").write_text("{{ your_runs() }}")
    page = render_page(Course(course), course / "docs" / "runs.md").markdown
    for folder in own_folders(course / "runs"):
        assert page.count(f"Net) [{folder.parent.name[-15:]}]&#34;") == 2  # its two charts


def test_a_record_never_runs_the_code_that_it_names(course, net, cli):
    cli(*RUN)
    folder = newest(course).folder
    record = json.loads((folder / "record.json").read_text())
    record["config"]["model"] |= {"source": "came_along.py:Net"}
    (folder / "record.json").write_text(json.dumps(record))
    (course / "came_along.py").write_text("open('ran', 'w')")
    cli("list")
    cli("compare", folder, folder)
    assert "--model FILE:NAME" in cli("predict", folder, "cat.jpg", fails=True).error
    assert not (course / "ran").exists()
    cli("predict", folder, "cat.jpg", "--model", "my_net.py:Net")


def test_python_takes_a_class_a_function_or_an_instance_from_a_notebook(course, net):
    cell = {"__name__": "__main__"}
    exec(NET, cell)
    kind = cell["Net"]
    instance = kind(4, 10, 1)
    weights = instance.fc.weight.clone()
    for model in (kind, partial(kind, width=5), lambda width=2: kind(width, 10, 1), instance):
        trained = mlharbour.train("tiny", model=model, epochs=1)
        assert isinstance(trained.model, kind)
        assert mlharbour.load(trained.folder).predict("cat.jpg") == trained.predict("cat.jpg")
    assert torch.equal(instance.fc.weight, weights)
    assert len(mlharbour.runs()) == 4

    experiment = Experiment(
        name="mine",
        dataset="sample",
        model=kind,
        optimizer=Optimizer(name="rmsprop", lr=0.001),
        epochs=1,
        train_images=50,
    )
    first = mlharbour.train(experiment)
    kind.forward = lambda self, x, forward=kind.forward: -forward(self, x)
    assert mlharbour.train(experiment).folder != first.folder


def test_an_instance_in_a_lesson_stays_fresh(course, net, lesson, cli, edit):
    script = course / "experiments" / "mine.py"
    script.write_text(NET + LESSON)
    edit(script, 'own_model("my_net.py:Net", width=3)', "Net(3, 10, 1)")
    cli("experiments", "mine")
    assert "All is up to date" in cli("experiments", "mine").output
    cli("predict", "mine", "cat.jpg")


def test_python_objects_are_refused_as_settings(net):
    with pytest.raises(mlharbour.HarbourError, match="pass a function that builds it"):
        mlharbour.train("tiny", model=runpy.run_path(net)["Net"], width=nn.ReLU)


def test_a_model_that_is_far_too_large_is_refused_while_it_is_built(course_copy, cli):
    outcome = cli("run", "shallow-plain", "--set", "blocks=1000000", fails=True)
    assert "in 5,000 tensors" in outcome.error


def test_a_batch_or_a_folder_that_cannot_fit_is_refused(course, cli, monkeypatch):
    monkeypatch.setattr("mlharbour.common.memory.free_memory", lambda: 10_000)
    assert "a model of" in cli("run", "tiny", fails=True).error
    monkeypatch.setattr("mlharbour.common.memory.free_memory", lambda: 300_000)
    assert "a batch of 32" in cli("run", "tiny", fails=True).error
    monkeypatch.setattr("mlharbour.common.memory.free_memory", lambda: 10_000)
    for name in (f"photos/{label}/{n}.png" for label in "ab" for n in range(20)):
        (course / name).parent.mkdir(parents=True, exist_ok=True)
        (course / name).write_bytes(b"never read")
    assert "40 images at 28 pixels" in cli("run", "tiny", "--data", "photos", fails=True).error


def test_weights_that_a_function_borrows_are_left_as_they_are(net):
    backbone = nn.Conv2d(1, 2, 4, stride=4)
    before = backbone.weight.clone()
    trained = mlharbour.train(
        "tiny",
        model=lambda: nn.Sequential(backbone, nn.Flatten(), nn.Linear(98, 10)),
        lr=1e-9,
        epochs=1,
    )
    assert torch.equal(backbone.weight, before)
    torch.testing.assert_close(trained.model[0].weight, before)


class Quirky(nn.Module):
    """Each line is something that people really write."""

    def __init__(self, widths, norm="batch"):
        super().__init__()
        assert ([784] + widths, norm) == ([784, 4, 4], None)  # noqa: RUF005
        self.order, self.in_a_plain_list = torch.randperm(784), [nn.Linear(4, 4)]
        self.first, self.sometimes, self.last = nn.Linear(784, 4), nn.Linear(4, 4), nn.Linear(4, 10)

    def train(self, mode=True):
        super().train(mode)

    def forward(self, x):
        self.features = x = self.in_a_plain_list[0](self.first(x.view(len(x), -1)[:, self.order]))
        if not self.training or random.random() < 0.5:
            x = x + self.sometimes(x)
        return self.last(x)


def test_a_model_with_many_quirks_trains_and_loads(net):
    settings = {"optimizer": "sgd-momentum", "test_looks": "mirror", "epochs": 1, "norm": None}
    for seed in (0, np.int64(1)):
        trained = mlharbour.train("tiny", model=Quirky, widths=[4, 4], seed=seed, **settings)
        assert isinstance(trained.model, Quirky)
    (instance := Quirky([4, 4], None))(torch.zeros(1, 784))
    mlharbour.train("tiny", model=instance, epochs=1)


def test_a_name_follows_the_model_that_its_experiment_has_now(course, net, lesson, cli, edit):
    other = "\ntorch.manual_seed(42)\nclass Other(Net):\n    def forward(self, x):\n"
    net.write_text(f"import torch\n{NET}{other}        return -super().forward(x)\n")
    cli("experiments", "mine")
    cli("check")
    first = mlharbour.load("mine").predict("cat.jpg")
    edit(course / "experiments" / "mine.py", ":Net", ":Other")
    assert "what the model computes has changed" in lesson().problems[0]
    assert "would misread" in cli("predict", "mine", "cat.jpg", fails=True).error
    assert "has been edited" in cli("compare", "mine", "mine", fails=True).error
    cli("run", "mine")
    assert mlharbour.load("mine").predict("cat.jpg") != first
    edit(course / "experiments" / "mine.py", ":Other", ":Net")
    assert mlharbour.load("mine").predict("cat.jpg") == first


def test_a_name_is_refused_after_an_edit_that_no_file_shows_but_not_after_a_rename(
    course, cli, edit
):
    script = course / "experiments" / "small.py"
    model = "lambda: nn.Sequential(nn.Flatten(), nn.ReLU(), nn.Linear(784, 10))"
    edit(script, "lesson = ", f"mine = replace(tiny, name='mine', model={model})\nlesson = ")
    edit(script, "tiny = ", "from torch import nn\ntiny = ")
    edit(script, "[tiny, ", "[mine, ")
    cli("run", "mine")
    edit(script, "mine", "renamed")
    edit(script, "'renamed'", "'mine'")
    assert "Only A is right on 0" in cli("compare", "mine", "mine").output
    edit(script, "nn.ReLU()", "nn.Tanh()")
    assert "has been edited" in cli("compare", "mine", "mine", fails=True).error


def test_mistaken_calls_get_a_message(net):
    model = mlharbour.train("tiny", epochs=1)
    for call, message in [
        (lambda: mlharbour.train(nn.Linear(1, 1)), "model=Net"),
        (lambda: mlharbour.train("tiny", seeds=3), "a list of whole numbers"),
        (lambda: mlharbour.train("tiny", model=lambda width=1, **more: 0, widht=2), "'width'"),
        (lambda: mlharbour.compare([model] * 3, model), "different seeds of one recipe"),
        (lambda: mlharbour.sweep("tiny", {"lr": [1]}, seed=1), "and not seed"),
    ]:
        with pytest.raises(mlharbour.HarbourError, match=message):
            call()


@pytest.mark.parametrize(
    ("old", "new", "is_harmless"), [("+ x", "+ 1 * x", True), ("+ x", "- x", False)]
)
def test_only_a_harmless_edit_is_accepted_without_training(
    course, net, lesson, cli, old, new, is_harmless
):
    cli("experiments", "mine")
    folder = course / "docs/assets/runs/mine/full/seed-0"
    before = read_run(folder).record
    net.write_text(NET.replace(old, new))
    assert Course(course).with_edited_code()
    cli("experiments", "tiny")
    after = read_run(folder).record
    assert bool(Course(course).with_edited_code()) != is_harmless
    assert replace(after, code_hash=before.code_hash) == before


def test_a_harmless_edit_is_accepted_in_a_sweep_too(course, net, lesson, cli):
    sweep = 'Sweep(name="rates", experiment=mine, grid=("lr=0.01,0.02",), seeds=(0,))'
    script = LESSON.replace("own_model\n", "Sweep, own_model\n")
    script = script.replace("[mine])", f"[mine], sweeps=[{sweep}])")
    (course / "experiments/mine.py").write_text(script)
    cli("experiments", "rates")
    path = course / "docs/assets/sweeps/rates/record.json"
    before = path.read_text()
    net.write_text(NET.replace("+ x", "+ 1 * x"))
    assert "Stored its hash in 1 record." in cli("experiments", "rates").output
    old, new = (json.loads(each)["trials"][0]["code_hash"] for each in (before, path.read_text()))
    assert old != new
    assert path.read_text() == before.replace(old, new)
    assert not Course(course).with_edited_code()
