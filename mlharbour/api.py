"""`mlharbour.train` and `mlharbour.load`. docs/manual/python.md describes them."""

from pathlib import Path

from mlharbour.config import Experiment
from mlharbour.config.experiment import parse_scale
from mlharbour.config.job import Job
from mlharbour.config.overrides import parse_overrides
from mlharbour.course import Course
from mlharbour.data.folder.dataset import read_folder
from mlharbour.finding import run_with_weights
from mlharbour.prediction import Classifier, PathLike
from mlharbour.training.device import choose_device
from mlharbour.training.provenance import code_version
from mlharbour.training.runner import Runner
from mlharbour.training.speedups import parse_precision


def train(
    experiment: str | Experiment,
    *,
    data: PathLike | None = None,
    image_size: int | None = None,
    seed: int | None = None,
    scale: str | None = None,
    device: str = "auto",
    precision: str = "auto",
    out: PathLike | None = None,
    **settings: object,
) -> Classifier:
    """Train or resume, as `mlharbour run` does. `settings` are the keys of its `--set`."""
    course = Course.find()
    if isinstance(experiment, str):
        experiment = course.experiment(experiment)
    overrides = parse_overrides(f"{key}={_written(value)}" for key, value in settings.items())
    side = experiment.image_side(image_size, has_own_data=data is not None)
    runner = Runner(
        code=code_version(course.root),
        out=course.runs_folder(None if out is None else Path(out).expanduser()),
        device=choose_device(device),
        precision=parse_precision(precision),
    )
    job = Job(
        experiment=experiment,
        scale=parse_scale(scale) if scale else runner.default_scale,
        seed=experiment.seeds[0] if seed is None else seed,
        overrides=overrides,
        own_data=None if data is None else read_folder(Path(data).expanduser(), side).facts,
    )
    run = runner.run(job)
    assert run is not None  # only a time limit leaves a run unfinished
    return Classifier(run)


def load(run: PathLike, *, scale: str | None = None) -> Classifier:
    """`run` is an experiment's name, or the folder of a run."""
    return Classifier(
        run_with_weights(str(Path(run).expanduser()), parse_scale(scale) if scale else None)
    )


def _written(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
