"""Seeds, comparisons, exported files, and the API that does what the commands do."""

import csv
import json
import shlex

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image

import mlharbour
from mlharbour.results.own import own_folders
from mlharbour.results.run import pack_predictions, read_run, write_run

SHORT = ("--set", "epochs=1")


def test_one_seed_gets_figures_and_the_command_that_gives_a_verdict(course, cli):
    for lr in ("0.01", "1e-7"):
        cli("run", "tiny", "--set", f"lr={lr}")
    folders = own_folders(course / "runs")[::-1]
    output = cli("compare", *folders).output
    assert "No verdict" in output
    assert "the luck of training is unmeasured" in output
    for command in output.splitlines()[-2:]:
        assert "Over 3 seeds" in cli(*shlex.split(command)[1:]).output
    assert "A is better" in cli("compare", *(each.parent for each in folders)).output


def test_a_name_means_your_seeds_if_too_few_are_published(course, cli):
    cli("experiments", "tiny")
    cli("run", "tiny", "--seeds", "0,1,2")
    assert "Too close to call" in cli("compare", "tiny", "tiny").output


def test_validation_does_not_judge_the_epoch_that_it_chose(course, cli):
    cli(
        "run",
        "tiny",
        "--set",
        "keep=best",
        "--set",
        "lr=0.1",
        "--set",
        "epochs=8",
        "--seeds",
        "0,1,2",
    )
    runs = [read_run(each) for each in own_folders(course / "runs")]
    fair = np.mean([run.predictions["cross_fitted"].accuracy for run in runs])
    seeds = runs[0].folder.parent
    cli("compare", seeds, seeds, "--table", "t.csv")
    row = next(csv.DictReader((course / "t.csv").read_text("utf-8-sig").splitlines()))
    assert float(row["validation_accuracy"]) == pytest.approx(fair, abs=1e-4)

    for run in runs:  # as 0.2.0 wrote them
        files = {name: (run.folder / name).read_bytes() for name in run.record.files}
        kept = {split: run.scored(split) for split in ("validation", "test")}
        write_run(run.folder, run.record, files | {"predictions.npz": pack_predictions(kept)})
    output = cli("compare", seeds, seeds).output
    assert "No verdict" in output
    assert "cannot also judge it" in output


def test_many_runs_make_a_table_and_a_plot(course, cli):
    models = [
        mlharbour.train("tiny", seeds=[0, 1, 2], lr=lr, epochs=2) for lr in (0.01, 1e-7, 0.011)
    ]
    result = mlharbour.compare(*models, table="out/t.md", plot="out/p.png")
    assert result.verdicts == ["holds", "too close to call"]
    assert str(result) + "\n" in cli("compare", *(each[0].folder.parent for each in models)).output
    lines = (course / "out/t.md").read_text(encoding="utf-8").splitlines()
    assert [line.count("|") for line in lines] == [8] * 5
    assert Image.open(course / "out/p.png").width > 1000
    with pytest.raises(mlharbour.HarbourError, match="is a run's folder"):
        mlharbour.compare(*models, plot=models[0][0].folder / "loss.png")


def test_the_api_sweeps_publishes_and_checks(course):
    found = mlharbour.sweep("tiny", {"lr": [1e-7, 0.01], "layers": [[4, "M"]]}, seeds=[0], epochs=1)
    assert found.best == {"lr": "0.01", "layers": "4 M"}
    assert (found.folder / "table.csv").exists()
    assert mlharbour.train("tiny", **found.best).record.config.model.layers == (4, "M")
    mlharbour.experiments("tiny")
    assert mlharbour.check() == {}
    assert [run.record.is_trial for run in mlharbour.runs()] == [False, True]


def test_a_damaged_run_is_skipped_with_a_note(course, cli, real_course):
    cli("run", "tiny")
    cli("run", "tiny", *SHORT)
    damaged, whole = own_folders(course / "runs")
    (damaged / "record.json").write_text("{")
    for command in (["list"], ["predict", "tiny", real_course.docs / "assets/photos/cat.jpg"]):
        assert "Skipped a run" in cli(*command).output
    assert str(whole.relative_to(course)) in cli("list").output


@pytest.mark.parametrize(
    "options", [["--set", "test_looks=mirror-and-shift"], ["--model", "net.py:Net"]]
)
def test_an_exported_file_agrees_with_predict(course, cli, real_course, data_folder, options):
    (course / "net.py").write_text(
        "from torch import nn\n"
        "class Net(nn.Sequential):\n"
        "    def __init__(self):\n"
        "        super().__init__(nn.Linear(784, 10))\n"
        "    def forward(self, x):\n"
        "        return self[0](x.view(x.size(0), -1))\n"
    )
    cli("run", "tiny", *SHORT, *options)
    (folder,) = own_folders(course / "runs")
    cli("export", folder, "model.onnx")
    model, photo = mlharbour.load(folder), real_course.docs / "assets/photos/cat.jpg"
    session = onnxruntime.InferenceSession(course / "model.onnx")
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    for images in (1, 3):
        pixels = np.stack([model.pixels(photo)] * images).astype(np.float32)
        (answers,) = session.run(None, {"pixels": pixels})
        expected = model.predict(photo)[0].probabilities
        assert dict(zip(classes, answers[-1], strict=True)) == pytest.approx(expected, abs=1e-4)
    assert str(real_course.root).encode() not in (course / "model.onnx").read_bytes()


def test_pictures_in_memory_get_the_answer_of_their_file(real_course):
    model, photo = mlharbour.load("baseline"), real_course.docs / "assets/photos/cat.jpg"
    image = Image.open(photo)
    array = np.asarray(image)
    tensor = torch.tensor(array).permute(2, 0, 1) / 255
    answers = model.predict(image, array, array / 255, tensor, np.stack([array] * 2), [image])
    assert len(answers) == 7
    for answer in answers:
        assert answer.path is None
        assert answer.probabilities == pytest.approx(
            model.predict(photo)[0].probabilities, abs=0.02
        )
    for bad, message in [(tensor - 0.5, "Do not normalise"), (np.zeros(5), "shape"), (7, "not 7")]:
        with pytest.raises(mlharbour.HarbourError, match=message):
            model.predict(bad)
