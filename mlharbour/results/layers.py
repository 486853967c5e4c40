"""The layers of the model that a run trained, read back from what it printed about itself."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from mlharbour.config.checked import require
from mlharbour.results.run import MODEL, SUMMARY, Run


@dataclass
class Layer:
    kind: str  # its class, such as Conv2d
    arguments: str  # as print(model) shows them
    shape: tuple[int, ...] = ()  # of its output, for one image
    parts: dict[str, "Layer"] = field(default_factory=dict)


def read_layers(run: Run) -> Layer:
    """print(model) gives the tree, and the torchsummary table gives each layer's output shape."""
    model = _parse_tree(run.text(MODEL))
    shapes = re.findall(r"\[-1, ([\d, ]+)\]", run.text(SUMMARY))
    layers = [layer for part in model.parts.values() for layer in _as_they_finish(part)]
    require(
        len(layers) == len(shapes),
        f"{run.record.experiment} cannot be drawn: its model must use each layer once, in order.",
    )
    for layer, shape in zip(layers, shapes, strict=True):
        layer.shape = tuple(int(size) for size in shape.split(","))
    return model


def _parse_tree(printed: str) -> Layer:
    first, *lines = printed.splitlines()
    model = Layer(first.removesuffix("("), "")
    open_layers = [model]
    for line in map(str.strip, lines):
        if line == ")":
            open_layers.pop()
        elif match := re.fullmatch(r"\((\w+)\): (\w+)\((?:(.*)\))?", line):
            name, kind, arguments = match.groups()
            layer = open_layers[-1].parts[name] = Layer(kind, arguments or "")
            if arguments is None:  # its parts follow, a line each
                open_layers.append(layer)
        else:
            open_layers[-1].arguments = line
    return model


def _as_they_finish(layer: Layer) -> Iterator[Layer]:
    """The order of torchsummary's rows, which leave out every Sequential."""
    for part in layer.parts.values():
        yield from _as_they_finish(part)
    if layer.kind != "Sequential":
        yield layer
