"""The steps of a format 1 record, which holds only what its model printed about itself.

Each of those models is one of our own families as they then were, so its layers run in order.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from mlharbour.results.layers import Step, convolution_detail
from mlharbour.results.run import MODEL, SUMMARY, Run

KINDS = {
    "BatchNorm2d": "batch norm",
    "MaxPool2d": "max pool",
    "AdaptiveAvgPool2d": "global average pool",
    "Flatten": "flatten",
    "Linear": "linear",
    "Sigmoid": "sigmoid",
}


@dataclass
class _Layer:
    kind: str  # its class, such as Conv2d
    arguments: str  # as print(model) shows them
    shape: tuple[int, ...] = ()
    parts: dict[str, "_Layer"] = field(default_factory=dict)


def steps_of(run: Run) -> tuple[Step, ...]:
    if run.record.format > 1:
        return run.record.steps
    # print(model) gives the tree, and the torchsummary table gives each layer's output shape.
    model = _parse_tree(run.text(MODEL))
    shapes = re.findall(r"\[-1, ([\d, ]+)\]", run.text(SUMMARY))
    for layer, shape in zip(_as_they_finish(model), shapes, strict=True):
        layer.shape = tuple(int(size) for size in shape.split(","))
    return tuple(_steps(model))


def _steps(layer: _Layer) -> Iterator[Step]:
    shape, arguments = layer.shape, layer.arguments
    if "main_path" in layer.parts and arguments != "shortcut=False":
        side = _steps(layer.parts["shortcut"]) if "shortcut" in layer.parts else ()
        yield Step(
            kind="add", shape=shape, paths=(tuple(_steps(layer.parts["main_path"])), tuple(side))
        )
        yield from _steps(layer.parts["relu"])
    elif layer.parts:
        for part in layer.parts.values():
            yield from _steps(part)
    elif layer.kind in ("Conv2d", "Whitening"):
        size, stride = map(int, re.findall(r"(?:kernel_size|stride)=\((\d+)", arguments))
        yield Step(kind="conv", shape=shape, detail=convolution_detail((size, size), stride))
    elif layer.kind == "Head":
        yield from (Step(kind=kind, shape=shape) for kind in ("linear", "divide"))
    elif layer.kind == "Dropout":
        if rate := float(arguments.split(",")[0].removeprefix("p=")):
            yield Step(kind="dropout", shape=shape, detail=f"{rate:g}")
    else:
        yield Step(kind=KINDS.get(layer.kind, layer.kind), shape=shape)


def _parse_tree(printed: str) -> _Layer:
    first, *lines = printed.splitlines()
    model = _Layer(first.removesuffix("("), "")
    open_layers = [model]
    for line in map(str.strip, lines):
        if line == ")":
            open_layers.pop()
        elif match := re.fullmatch(r"\((\w+)\): (\w+)\((?:(.*)\))?", line):
            name, kind, arguments = match.groups()
            layer = open_layers[-1].parts[name] = _Layer(kind, arguments or "")
            if arguments is None:  # its parts follow, a line each
                open_layers.append(layer)
        else:
            open_layers[-1].arguments = line
    return model


def _as_they_finish(layer: _Layer) -> Iterator[_Layer]:
    """The order of torchsummary's rows, which leave out every Sequential."""
    for part in layer.parts.values():
        yield from _as_they_finish(part)
    if layer.kind != "Sequential":
        yield layer
