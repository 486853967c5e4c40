"""Pretrained backbones, with real weights from the hub."""

import os
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
import timm
import torch
from PIL import Image

import mlharbour
from mlharbour.common.errors import HarbourError
from mlharbour.data.download import is_present
from mlharbour.data.loading import load_splits, splits_of
from mlharbour.models.pretrained import pretrained
from mlharbour.results.run import WEIGHTS
from mlharbour.training import features, transfer
from mlharbour.training.backbones import weights_file

SMALL = "test_resnet.r160_in1k"  # 2 MB, and its normalisation is not ImageNet's usual one


@pytest.fixture(scope="module", autouse=True)
def backbone_file(need):
    try:
        return weights_file(SMALL)
    except HarbourError:
        need(False, "the Hugging Face hub")


@pytest.fixture
def options(tmp_path, data_folder):
    sample = load_splits("sample").test
    for name, label in {"trousers": 1, "bag": 8, "boot": 9}.items():
        (tmp_path / "set" / name).mkdir(parents=True)
        for number, pixels in enumerate(sample.images[sample.labels == label][:30, 0].numpy()):
            Image.fromarray(pixels).save(tmp_path / "set" / name / f"{number}.png")
    features._recent.clear()
    return {"data": tmp_path / "set", "out": tmp_path / "runs", "backbone": SMALL, "image_size": 64}


@pytest.mark.parametrize("frozen", ["all", "early", "none"])
def test_a_backbone_gives_timms_own_features_of_a_photo(backbone_file, frozen):
    theirs = timm.create_model(SMALL, pretrained=True, num_classes=0).eval()
    config, pixels = timm.data.resolve_model_data_config(theirs), torch.rand(2, 3, 64, 64)
    mean, std = (torch.tensor(config[each])[:, None, None] for each in ("mean", "std"))
    ours = pretrained(SMALL, frozen, "backbone", (3, 64, 64), 5, backbone_file).train()
    assert torch.equal(ours.trained.backbone(ours.frozen(pixels)), theirs((pixels - mean) / std))


@pytest.mark.parametrize(
    ("backbone", "is_split"),
    [
        ("mobilenetv3_large_100", True),
        ("resnet18", True),
        ("convnext_atto", True),
        ("efficientnet_b0", True),
        ("vit_tiny_patch16_224", False),
    ],
)
def test_the_early_layers_of_any_chain_are_frozen(backbone, is_split):
    model = pretrained(backbone, "early", "backbone", (1, 64, 64), 5)
    early = model.frozen(torch.rand(2, 1, 64, 64))
    assert early.shape[-1] == (8 if is_split else 64)
    assert model.trained(early).shape == (2, 5)


@pytest.mark.parametrize("name", ["linear-probe", "fine-tune"])
def test_a_run_predicts_and_exports_with_no_network(options, tmp_path, name):
    del options["backbone"]
    model = mlharbour.train(name, **options)
    assert model.record.val_accuracy > 0.9
    answers = model.predict(options["data"])
    scores = [getattr(model.record, f"{each}_accuracy") for each in ("train", "val", "test")]
    right = sum(answer.label == answer.path.parent.name for answer in answers)
    assert right == round(np.dot(scores, list(model.record.images.values())))

    done = subprocess.run(
        [sys.executable, "-m", "mlharbour", "export", model.folder, tmp_path / "model.onnx"],
        env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    pixels = model.pixels(answers[0].path)[None].astype("float32")
    (row,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, {"pixels": pixels})[0]
    assert row == pytest.approx(
        [answers[0].probabilities[each] for each in model.classes], abs=1e-3
    )


def test_a_second_probe_reuses_the_features_and_a_changed_photo_does_not(options, capsys):
    def passes(**changes):
        features._recent.clear()
        mlharbour.train("linear-probe", **options | changes)
        return capsys.readouterr().out.count("through the frozen layers")

    assert [passes(), passes(lr=0.01), passes(normalisation="0-1")] == [3, 0, 3]
    Image.new("L", (28, 28), 99).save(options["data"] / "bag" / "0.png")
    assert passes() > 0


def test_only_the_late_layers_learn_and_keeping_features_changes_nothing(
    options, monkeypatch, backbone_file
):
    kept = mlharbour.train("fine-tune", **options)
    monkeypatch.setattr(transfer, "MOST_FEATURE_BYTES", 0)
    plain = mlharbour.train("fine-tune", force=True, **options)
    for ours, theirs in zip(kept.record.history, plain.record.history, strict=True):
        assert ours.val_loss == pytest.approx(theirs.val_loss, rel=1e-3)
    assert kept.record.train_flops < plain.record.train_flops

    before = pretrained(SMALL, "early", "backbone", (1, 64, 64), 3, backbone_file).state_dict()
    for name, after in plain.model.state_dict().items():
        is_fixed = name.startswith("frozen") or "running_" in name or "num_batches" in name
        assert torch.equal(after, before[name]) == is_fixed, name


@pytest.mark.parametrize("changes", [{}, {"flip": True}])
def test_a_stopped_run_ends_as_an_unbroken_one(options, tmp_path, changes):
    whole = mlharbour.train("fine-tune", **options | changes | {"out": tmp_path / "whole"})
    with pytest.raises(HarbourError, match="time is up"):
        mlharbour.train("fine-tune", max_minutes=1e-9, **options | changes)
    features._recent.clear()
    resumed = mlharbour.train("fine-tune", **options | changes)
    assert resumed.record.files[WEIGHTS] == whole.record.files[WEIGHTS]


def test_a_sweep_and_a_comparison_take_them(options):
    result = mlharbour.sweep("linear-probe", {"per_class": [2, 20]}, **options)
    assert [cell.diverged for cell in result.record.cells] == [0, 0]
    models = [mlharbour.train(name, **options) for name in ("linear-probe", "fine-tune")]
    assert "Balanced accuracy" in str(mlharbour.compare(*models))


@pytest.mark.parametrize(
    ("backbone", "message"),
    [
        ("resnet18.a1_in1", "Did you mean resnet18.a1_in1k"),
        ("no_such_net", "timm has no pretrained model"),
        ("hf-hub:someone/something", "must be a name from timm"),
    ],
)
def test_a_wrong_name_is_refused(options, backbone, message):
    with pytest.raises(HarbourError, match=message):
        mlharbour.train("fine-tune", **options | {"backbone": backbone})


def test_a_failed_download_says_what_to_do(options, tmp_path):
    with socket.socket() as closed:  # bound and not listening, so it refuses
        closed.bind(("127.0.0.1", 0))
        hub = {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "no_proxy": "127.0.0.1",
        }
        command = ["run", "linear-probe", "--data", options["data"], "--out", options["out"]]
        done = subprocess.run(
            [sys.executable, "-m", "mlharbour", *command, "--set", f"backbone={SMALL}"],
            env=os.environ | hub | {"HF_HOME": str(tmp_path / "empty")},
            capture_output=True,
            text=True,
        )
    assert f"Could not download the weights of {SMALL}" in done.stderr
    assert "Traceback" not in done.stderr


def test_trashnet_is_still_split_as_its_records_were(real_course, need):
    """`check` does not decode the photos, so it would not see a change to the splitting."""
    need(is_present("trashnet"), "TrashNet: run `make data`")
    experiment = real_course.experiment("from-scratch")
    assert splits_of(experiment).hash == real_course.shown_runs(experiment)[0].record.data_hash
    few = splits_of(replace(experiment, per_class=5)).train
    assert few.labels.bincount().tolist() == [5] * 6
