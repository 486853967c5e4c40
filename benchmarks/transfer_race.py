"""Race `fine-tune` against fastai's `fine_tune`, on one split of TrashNet.

fastai is no dependency of ours. Install it apart, and name its Python:

    python -m venv fastai-env && fastai-env/bin/pip install fastai timm
    python benchmarks/transfer_race.py fastai-env/bin/python mobilenetv3_large_100.ra_in1k

Each entry is a new process with empty caches, timed from its start to its test score. Only the
backbone's weights are downloaded beforehand.
"""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import torch

from mlharbour.course import Course
from mlharbour.data.loading import folder_for
from mlharbour.results.own import own_runs
from mlharbour.training.backbones import weights_file
from mlharbour.workflow.provenance import cpu_name

Row = tuple[str, ...]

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
    """The seconds, and the most gigabytes that its main process held.

    Nothing watches it meanwhile, because that would take time from its threads.
    """
    shutil.rmtree(scratch / "cache", ignore_errors=True)
    environment = os.environ | {"MLHARBOUR_DATA": str(scratch / "cache")}
    started = perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, environment), 0)
    if status:
        sys.exit(f"{command[0]} failed.")
    return perf_counter() - started, usage.ru_maxrss * 1024 / 1e9  # Linux counts in KiB


def entries(fastai_python: str, backbone: str, photos: Path, scratch: Path) -> Iterator[Row]:
    def row(name: str, scores: list[float], cost: tuple[float, float]) -> Row:
        return name, *(f"{each:.1%}" for each in scores), f"{cost[0]:.0f} s", f"{cost[1]:.1f} GB"

    for name in ("linear-probe", "fine-tune"):
        command = [sys.executable, "-m", "mlharbour", "run", name, "--data", str(photos)]
        command += ["--set", f"backbone={backbone}", "--out", str(scratch / "runs")]
        ours = timed(command, scratch)
        record = next(own_runs(scratch / "runs", print)).record
        yield row(name, [record.val_accuracy or 0.0, record.test_accuracy], ours)
    result = scratch / "fastai.json"
    theirs = timed([fastai_python, "-c", FASTAI, str(photos), backbone, str(result)], scratch)
    version, *scores = json.loads(result.read_bytes())
    yield row(f"fastai {version}", scores, theirs)
    yield (f"fine-tune took {ours[0] / theirs[0]:.2f} of fastai's time.",)


def main() -> None:
    fastai_python, backbone = sys.argv[1:]
    course = Course.find()
    weights_file(backbone)
    with tempfile.TemporaryDirectory() as scratch:
        photos = Path(scratch, "photos")
        # The same split as fine-tune's, with images that leave this process small.
        for split, paths in folder_for(course.experiment("from-scratch")).paths.items():
            for path in paths:
                (photos / split / path.parent.name).mkdir(parents=True, exist_ok=True)
                shutil.copy(path, photos / split / path.parent.name)
        rows: list[Row] = [("", "validation", "test", "time", "memory")]
        rows += entries(fastai_python, backbone, photos, Path(scratch))
    lines = [
        f"{backbone} at 224 pixels, one seed",
        f"{cpu_name()}, {torch.get_num_threads()} threads",
    ]
    lines += [f"{name:15}" + "".join(f"{cell:>11}" for cell in cells) for name, *cells in rows]
    report = course.docs / "assets" / "benchmarks" / f"race-{backbone.partition('.')[0]}.txt"
    report.write_text("\n".join(lines) + "\n", encoding="utf-8")
    print("\n".join(lines))


if __name__ == "__main__":
    main()
