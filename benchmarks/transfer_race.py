"""Race `fine-tune` against fastai's `fine_tune`, on one split of TrashNet.

fastai is no dependency of ours. Install it apart, and name its Python:

    python -m venv fastai-env && fastai-env/bin/pip install fastai timm
    python benchmarks/transfer_race.py fastai-env/bin/python

Each entry is a new process with empty caches, timed from its start to its test score. Only the
backbones' weights are downloaded beforehand.
"""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from time import perf_counter, sleep

import psutil
import torch

from mlharbour.course import Course
from mlharbour.data.loading import folder_for
from mlharbour.results.own import own_runs
from mlharbour.training.backbones import weights_file
from mlharbour.workflow.provenance import cpu_name

BACKBONES = {"MobileNetV3": "mobilenetv3_large_100.ra_in1k", "ResNet-18": "resnet18.a1_in1k"}

# Its defaults, with one epoch for the head and four for the whole network: as many as ours.
FASTAI = """
import json, sys
from fastai.vision.all import *
import fastai

photos, backbone, result = sys.argv[1:]
set_seed(0)
loaders = ImageDataLoaders.from_folder(photos, valid="validation", item_tfms=Resize(224))
learner = vision_learner(loaders, backbone, metrics=accuracy)
with learner.no_bar():
    learner.fine_tune(4)
    validation = learner.recorder.values[-1][-1]
    test = loaders.test_dl(get_image_files(Path(photos, "test")), with_labels=True)
    scores = [validation, learner.validate(dl=test)[-1]]
Path(result).write_text(json.dumps([fastai.__version__, *scores]))
"""


def timed(command: list[str], scratch: Path) -> tuple[float, float]:
    """The seconds, and the most gigabytes that it held with its children."""
    shutil.rmtree(scratch / "cache", ignore_errors=True)
    environment = os.environ | {"MLHARBOUR_DATA": str(scratch / "cache")}
    started, peak = perf_counter(), 0
    with psutil.Popen(command, env=environment) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
            sleep(0.5)
    if process.returncode:
        sys.exit(f"{command[0]} failed.")
    return perf_counter() - started, peak / 1e9


def entries(fastai_python: str, photos: Path, scratch: Path) -> Iterator[tuple[str, ...]]:
    def row(name: str, scores: list[float], cost: tuple[float, float]) -> tuple[str, ...]:
        return name, *(f"{each:.1%}" for each in scores), f"{cost[0]:.0f} s", f"{cost[1]:.1f} GB"

    def ours(name: str, backbone: str) -> tuple[list[float], tuple[float, float]]:
        command = [sys.executable, "-m", "mlharbour", "run", name, "--data", str(photos)]
        command += ["--set", f"backbone={backbone}", "--out", str(scratch / "runs")]
        cost = timed(command, scratch)
        record = next(own_runs(scratch / "runs", print)).record
        return [record.val_accuracy or 0.0, record.test_accuracy], cost

    yield row("linear-probe, MobileNetV3", *ours("linear-probe", BACKBONES["MobileNetV3"]))
    for title, backbone in BACKBONES.items():
        scores, cost = ours("fine-tune", backbone)
        yield row(f"fine-tune, {title}", scores, cost)
        result = scratch / "fastai.json"
        theirs = timed([fastai_python, "-c", FASTAI, str(photos), backbone, str(result)], scratch)
        version, *scores = json.loads(result.read_bytes())
        yield *row(f"fastai {version}, {title}", scores, theirs), f"{theirs[0] / cost[0]:.1f}x ours"


def main() -> None:
    (fastai_python,) = sys.argv[1:]
    course = Course.find()
    for backbone in BACKBONES.values():
        weights_file(backbone)
    with tempfile.TemporaryDirectory() as scratch:
        photos = Path(scratch, "photos")
        for split, paths in folder_for(course.experiment("fine-tune")).paths.items():
            for path in paths:
                (photos / split / path.parent.name).mkdir(parents=True, exist_ok=True)
                shutil.copy(path, photos / split / path.parent.name)
        rows: list[tuple[str, ...]] = [("", "validation", "test", "time", "memory")]
        rows += entries(fastai_python, photos, Path(scratch))
    lines = [f"{cpu_name()}, {torch.get_num_threads()} threads, 224 pixels, one seed"]
    lines += [f"{name:27}" + "".join(f"{cell:>11}" for cell in cells) for name, *cells in rows]
    report = course.docs / "assets" / "benchmarks" / "transfer-race.txt"
    report.write_text("\n".join(lines) + "\n", encoding="utf-8")
    print("\n".join(lines))


if __name__ == "__main__":
    main()
