"""Macros that draw a network, or one of its blocks, from the layers that its record lists."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from markupsafe import Markup

from mlharbour.config.checked import require
from mlharbour.results.layers import Layer, read_layers
from mlharbour.site import markup
from mlharbour.site.page import Page
from mlharbour.site.svg import BOX_HEIGHT, FAINT, SHORTCUT, Drawing

ROW = BOX_HEIGHT + 14
PLAIN = "#f1f2f6"
FILLS = {"Conv2d": "#e4daf9", "Linear": "#d3eefc", "Head": "#d3eefc", "block": "#fde6cf"}
NAMES = {
    "BatchNorm2d": "batch norm",
    "MaxPool2d": "max pool",
    "AdaptiveAvgPool2d": "average each channel",
    "Flatten": "flatten",
    "Linear": "linear",
    "Head": "linear",
    "Whitening": "whitening",
    "Sigmoid": "sigmoid",
}
JOINS_THE_ROW_ABOVE = {"BatchNorm2d", "ReLU", "Sigmoid", "GELU"}


@dataclass
class Row:
    label: str
    shape: tuple[int, ...]
    fill: str
    has_shortcut: bool = False
    repeats: int = 1

    @property
    def text(self) -> str:
        return (
            f"{self.repeats} \N{MULTIPLICATION SIGN} {self.label}"
            if self.repeats > 1
            else self.label
        )


def diagram(page: Page, name: str) -> Markup:
    """The whole network from top to bottom, with the shape that leaves each step."""
    run = page.runs(name)[0]
    rows = [Row("image", run.record.config.facts.shape, "white")]
    rows += rows_of(read_layers(run).parts.values())
    drawing, middle, width = Drawing(390), 156, 256
    drawing.text(384, 10, "output", "end", FAINT)
    for number, row in enumerate(rows):
        top = 20 + number * ROW
        if number:
            drawing.arrow((middle, top - ROW + BOX_HEIGHT), (middle, top))
        if row.has_shortcut:
            around = [(middle, top - 10), (14, top - 10), (14, top + 13), (28, top + 13)]
            drawing.arrow(*around, colour=SHORTCUT)
        drawing.box(middle, top, width, row.text, row.fill)
        drawing.text(384, top + BOX_HEIGHT / 2, _shape(row.shape), "end", FAINT)
    steps = "; ".join(f"{row.text}, giving {_shape(row.shape)}" for row in rows[1:])
    description = f"The layers of {name}. An image of {_shape(rows[0].shape)} meets: {steps}."
    return _figure(page, f"{name}.svg", drawing, len(rows) * ROW + 12, description)


def block_diagram(page: Page, name: str) -> Markup:
    """The network's first residual block, with its main path and its shortcut side by side."""
    run = page.runs(name)[0]
    layers = list(read_layers(run).parts.values())
    places = [place for place, layer in enumerate(layers) if has_shortcut(layer)]
    require(bool(places), f"{name} has no residual block.")
    block = layers[places[0]]
    entering = layers[places[0] - 1].shape if places[0] else run.record.config.facts.shape
    main = list(block.parts["main_path"].parts.values())
    side = list(block.parts["shortcut"].parts.values()) if "shortcut" in block.parts else []

    drawing, left, right, width = Drawing(400), 110, 308, 170
    sum_y = 70 + len(main) * ROW + 11
    drawing.box(left, 6, width, f"x: {_shape(entering)}", "white")
    drawing.text(left - 8, 54, "main path", "end", FAINT)
    drawing.text(right - 8, 54, "shortcut", "end", SHORTCUT)
    ends: dict[int, list[tuple[float, float]]]  # where the next arrow of each path comes from
    ends = {left: [(left, 6 + BOX_HEIGHT)], right: [(left + width / 2, 19), (right, 19)]}
    for x, path, colour in ((left, main, FAINT), (right, side, SHORTCUT)):
        for number, layer in enumerate(path):
            top = 70 + number * ROW
            drawing.arrow(*ends[x], (x, top), colour=colour)
            label = _label(layer) + (f" → {layer.shape[0]}" if layer.kind == "Conv2d" else "")
            drawing.box(x, top, width, label, FILLS.get(layer.kind, PLAIN))
            ends[x] = [(x, top + BOX_HEIGHT)]
    drawing.arrow(*ends[left], (left, sum_y - 11))
    drawing.arrow(*ends[right], (right, sum_y), (left + 11, sum_y), colour=SHORTCUT)
    drawing.plus(left, sum_y)
    after = [(_label(block.parts["relu"]), PLAIN), (f"out: {_shape(block.shape)}", "white")]
    for number, (label, fill) in enumerate(after):
        top = sum_y + 25 + number * ROW
        drawing.arrow((left, top - 14), (left, top))
        drawing.box(left, top, width, label, fill)
    description = (
        f"A block of {name}. Its input takes two ways. The main path is: "
        f"{', '.join(map(_label, main))}. The shortcut is: "
        f"{', '.join(map(_label, side)) or 'the input itself'}. The two are added, then a ReLU."
    )
    return _figure(page, f"{name}-block.svg", drawing, sum_y + 2 * ROW + 18, description)


def has_shortcut(layer: Layer) -> bool:
    return "main_path" in layer.parts and layer.arguments != "shortcut=False"


def rows_of(layers: Iterable[Layer]) -> list[Row]:
    """A convolution shares its row with its batch norm and ReLU, and equal blocks share one."""
    rows: list[Row] = []
    for layer in layers:
        if layer.kind in JOINS_THE_ROW_ABOVE and rows:
            rows[-1].label += f", {_label(layer)}"
        elif layer.parts:
            label = "residual block" if has_shortcut(layer) else "block with no shortcut"
            if rows and (rows[-1].label, rows[-1].shape) == (label, layer.shape):
                rows[-1].repeats += 1
            else:
                rows.append(Row(label, layer.shape, FILLS["block"], has_shortcut(layer)))
        else:
            rows.append(Row(_label(layer), layer.shape, FILLS.get(layer.kind, PLAIN)))
    return rows


def _label(layer: Layer) -> str:
    if layer.kind == "Conv2d":
        size, stride = re.findall(r"(?:kernel_size|stride)=\((\d+)", layer.arguments)
        return f"{_shape((int(size),) * 2, '')} conv" + (
            f", stride {stride}" if stride != "1" else ""
        )
    if layer.kind == "Dropout":
        return f"dropout {layer.arguments.split(',')[0].removeprefix('p=')}"
    return NAMES.get(layer.kind, layer.kind)


def _shape(shape: tuple[int, ...], space: str = " ") -> str:
    return f"{space}\N{MULTIPLICATION SIGN}{space}".join(map(str, shape))


def _figure(page: Page, name: str, drawing: Drawing, height: int, description: str) -> Markup:
    url = page.add_file(name, drawing.to_svg(height))
    return markup.division("diagram", markup.plot(url, description, (drawing.width, height)))
