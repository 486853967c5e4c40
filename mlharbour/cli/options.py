"""What the commands that train have in common."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer
from typer import Option

from mlharbour.config import Scale
from mlharbour.config.checked import require
from mlharbour.config.experiment import parse_scale
from mlharbour.config.overrides import KEYS
from mlharbour.console import say
from mlharbour.course import Course
from mlharbour.errors import HarbourError

if TYPE_CHECKING:
    from mlharbour.training.runner import Runner

ScaleOption = Annotated[
    str | None, Option(help="full, laptop or smoke. By default full on a CUDA GPU, else laptop.")
]
SetOption = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help=f"Change one of: {', '.join(KEYS)}."),
]
DeviceOption = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")]
PrecisionOption = Annotated[
    str, Option(help="fp32, bf16, or auto: bf16 where the hardware and the model gain by it.")
]
OutOption = Annotated[Path | None, Option(help="Where runs are kept. By default, runs/.")]
MinutesOption = Annotated[
    float | None, Option(help="Stop at the end of the epoch in which this time runs out.")
]
RayOption = Annotated[
    str | None, Option(metavar="ADDRESS", help="Train on this Ray cluster, a task for each run.")
]
PublishOption = Annotated[bool, Option("--publish", help="Copy the record into the docs.")]


def set_up(
    course: Course,
    out: Path | None,
    device_name: str,
    precision: str,
    scale: str | None,
    minutes: float | None,
    ray: str | None,
) -> tuple["Runner", Scale]:
    from mlharbour.training.device import choose_device
    from mlharbour.training.provenance import code_version
    from mlharbour.training.runner import Runner
    from mlharbour.training.speedups import parse_precision

    require(minutes is None or minutes > 0, f"--max-minutes must be above 0, not {minutes}.")
    out, chosen = course.runs_folder(out), parse_precision(precision)
    wanted = parse_scale(scale) if scale else None
    code = code_version(course.root)  # now: a long queue runs the code that it started with
    runner: Runner
    if ray:
        require(minutes is None, "--max-minutes cannot be used with --ray.")
        require(bool(find_spec("ray")), '--ray needs Ray. Run: pip install "ray[client]"')
        from mlharbour.training.cluster import ClusterRunner

        runner = ClusterRunner(
            address=ray, code=code, out=out, device=device_name, precision=chosen
        )
    else:
        device = choose_device(device_name)
        runner = Runner(
            code=code, out=out, device=device, precision=chosen, minutes=minutes or math.inf
        )
    return runner, wanted or runner.default_scale


def stop_for_time() -> NoReturn:
    say("Stopped at the end of an epoch: the time is up. The same command carries on.")
    raise typer.Exit()


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say("\nInterrupted. The same command carries on from the last whole epoch.")
        raise typer.Exit(130) from None
    except RuntimeError as error:
        # On the CPU and MPS, PyTorch has no exception of its own for this.
        if not re.search(r"out of memory|allocate memory|not enough memory", str(error)):
            raise
        raise HarbourError(
            "There is not enough memory for this run. Try a smaller batch_size, widths or hidden."
        ) from error
