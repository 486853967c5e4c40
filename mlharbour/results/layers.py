"""The way that an image takes through a model. `inspection.tracing` finds it by running one."""

from dataclasses import dataclass

from mlharbour.config.checked import Checked

TIMES = "\N{MULTIPLICATION SIGN}"


@dataclass(frozen=True, kw_only=True)
class Step(Checked):
    """One operation or, where the way forks, all that happens until it joins again."""

    kind: str  # such as "conv" or "ReLU". For a fork, the operation that joins it, such as "add".
    shape: tuple[int, ...]  # of its output, for one image
    detail: str = ""  # such as "3x3, stride 2"
    paths: tuple[tuple["Step", ...], ...] = ()  # of a fork. An empty one passes its input on.
    tangled: tuple[str, ...] = ()  # the kinds inside a fork whose paths cross one another


def convolution_detail(kernel: tuple[int, ...], stride: int) -> str:
    return TIMES.join(map(str, kernel)) + (f", stride {stride}" if stride > 1 else "")
