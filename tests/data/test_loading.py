import hashlib
import pickle
import shutil

import numpy as np
import pytest
import scipy.io
import torch
from torchvision import datasets

from mlharbour.common.errors import HarbourError
from mlharbour.config.datasets import DATASETS
from mlharbour.data import loading, sources
from mlharbour.data.download import is_present
from mlharbour.data.loading import load_splits, read_dataset


def md5_of(path):
    return hashlib.md5(path.read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("cifar10", (45_000, 5_000, 10_000)),
        ("mnist", (54_000, 6_000, 10_000)),
        ("fashion-mnist", (54_000, 6_000, 10_000)),
        ("sample", (5_400, 600, 1_000)),
    ],
)
def test_a_dataset_is_as_its_facts_say(need, name, sizes):
    need(is_present(name), f"{name}: run `mlharbour data {name}`")
    splits, facts = load_splits(name), DATASETS[name]
    assert (len(splits.train), len(splits.validation), len(splits.test)) == sizes
    assert splits.train.images.dtype == torch.uint8
    assert splits.train.images.shape[1:] == facts.shape
    assert len(splits.classes) == facts.class_count
    pixels = splits.train.images[::10] / 255
    assert pixels.mean(dim=(0, 2, 3)).tolist() == pytest.approx(facts.mean, abs=0.01)
    assert pixels.std(dim=(0, 2, 3)).tolist() == pytest.approx(facts.std, abs=0.01)


def test_the_sample_fits_a_colour_model():
    grey, colour = (load_splits(name).test.images for name in ("sample", "sample-rgb"))
    assert colour.shape == (1000, 3, 32, 32)
    assert torch.equal(colour[:, 2:, 2:-2, 2:-2], grey)


def test_svhn_reads_label_ten_as_the_digit_zero(data_folder, monkeypatch):
    data_folder.mkdir()
    pixels = np.random.default_rng(0).integers(256, size=(32, 32, 3, 4), dtype=np.uint8)
    for split in ("train", "test"):
        path = data_folder / f"{split}_32x32.mat"
        scipy.io.savemat(path, {"X": pixels, "y": np.array([[10], [1], [9], [10]], dtype=np.uint8)})
        monkeypatch.setitem(datasets.SVHN.split_list, split, ["", path.name, md5_of(path)])
    monkeypatch.setitem(sources.SOURCES, "svhn", sources._svhn())

    train, _, classes = read_dataset("svhn")
    assert [classes[label] for label in train.labels] == ["0", "1", "9", "0"]
    assert train.images[2, 1, 5, 7] == pixels[5, 7, 1, 2]


def test_cifar100_reads_the_fine_labels(data_folder, monkeypatch):
    folder = data_folder / "cifar-100-python"
    folder.mkdir(parents=True)
    pixels = np.random.default_rng(0).integers(256, size=(2, 3072), dtype=np.uint8)
    for split in ("train", "test"):
        batch = {"data": pixels, "fine_labels": [99, 3], "coarse_labels": [19, 0]}
        (folder / split).write_bytes(pickle.dumps(batch))
        monkeypatch.setattr(datasets.CIFAR100, f"{split}_list", [[split, md5_of(folder / split)]])
    (folder / "meta").write_bytes(pickle.dumps({"fine_label_names": [f"c{n}" for n in range(100)]}))
    monkeypatch.setitem(datasets.CIFAR100.meta, "md5", md5_of(folder / "meta"))
    monkeypatch.setitem(sources.SOURCES, "cifar100", sources._cifar(datasets.CIFAR100))

    _, test, classes = read_dataset("cifar100")
    assert [classes[label] for label in test.labels] == ["c99", "c3"]
    assert test.images[1, 2, 5, 7] == pixels[1, 2 * 1024 + 5 * 32 + 7]


@pytest.mark.parametrize("name", sources.SOURCES)
def test_a_truncated_file_is_named_and_kept_and_never_unpickled(data_folder, monkeypatch, name):
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("unpickled"))
    paths = [data_folder / path for path in sources.SOURCES[name].files]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"\x80\x02}")
    with pytest.raises(HarbourError, match=f"{paths[0].name} is damaged.*mlharbour data {name}"):
        load_splits(name)
    assert all(path.exists() for path in paths)


def test_a_truncated_sample_is_named(data_folder, monkeypatch, tmp_path):
    copy = shutil.copy(loading.SAMPLE_FILE, tmp_path / "sample.npz")
    copy.write_bytes(copy.read_bytes()[:100_000])
    monkeypatch.setattr(loading, "SAMPLE_FILE", copy)
    with pytest.raises(HarbourError, match=r"sample\.npz is damaged"):
        load_splits("sample")
