"""Follow an image through a model, and reduce what it meets to steps that can be drawn.

This goes by the tensors, so it is true whatever the layers are called or however they are kept.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import Tensor, nn

from mlharbour.inspection.building import in_mode
from mlharbour.inspection.watching import Call, Watching, tensors_in
from mlharbour.results.layers import Step, convolution_detail

KINDS = {
    "conv2d": "conv",
    "max_pool2d": "max pool",
    "avg_pool2d": "average pool",
    "adaptive_avg_pool2d": "average pool",
    "adaptive_max_pool2d": "max pool",
    "multi_head_attention_forward": "attention",
    "scaled_dot_product_attention": "attention",
    "leaky_relu": "LeakyReLU",
    "silu": "SiLU",
    "relu": "ReLU",
    "getitem": "slice",
    **{name: name.upper() for name in ("gelu", "elu")},
    **dict.fromkeys(("add", "radd", "iadd"), "add"),
    **dict.fromkeys(("mul", "rmul", "imul"), "multiply"),
    **dict.fromkeys(("sub", "rsub", "isub"), "subtract"),
    **dict.fromkeys(("div", "truediv", "itruediv"), "divide"),
    **dict.fromkeys(("cat", "concat"), "concatenate"),
    **dict.fromkeys(("view", "flatten", "squeeze", "unsqueeze"), "reshape"),
}
_CHANGE_NOTHING = {"contiguous", "clone", "to", "float", "detach"}


@dataclass(eq=False)
class _Node:
    step: Step | None  # None for the image
    parents: list["_Node"] = field(default_factory=list)
    dominator: "_Node | None" = None  # the last node that every way to this one passes
    depth: int = 0  # how many such nodes come before it


def trace(model: nn.Module, images: Tensor) -> tuple[Step, ...]:
    """In eval mode. Empty if the image leaves PyTorch on its way, so that its trail is lost."""
    start = _Node(None)
    made_by: dict[int, tuple[Tensor, _Node]] = {id(images): (images, start)}

    def note(call: Call, result: Any) -> None:
        inputs = tensors_in([call.arguments, call.keywords])
        parents = [made_by[id(each)][1] for each in inputs if id(each) in made_by]
        outputs = list(tensors_in(call.arguments[0] if call.name == "__setitem__" else result))
        # zeros_like and its kin take only a shape from the image.
        if not (parents and outputs) or call.name.endswith("_like") or call.name.startswith("new_"):
            return
        parents, step = list(dict.fromkeys(parents)), _step(call, outputs[0], len(images))
        node = parents[0]
        if step or len(parents) > 1:
            dominator = _common_dominator(parents)
            step = step or Step(kind=call.name, shape=())
            node = _Node(step, parents, dominator, dominator.depth + 1)
        for output in outputs:
            made_by[id(output)] = output, node  # kept, or another tensor could take its id

    with torch.no_grad(), Watching(after=note):
        output = in_mode(model, training=False)(images)
    return _steps(start, made_by[id(output)][1]) if id(output) in made_by else ()


def _step(call: Call, output: Tensor, images: int) -> Step | None:
    name = call.name.strip("_")
    kind, detail = KINDS.get(name, name.replace("_", " ")), ""
    shape = tuple(output.shape[1:] if output.shape[:1] == (images,) else output.shape)
    given = next(tensors_in([call.arguments, call.keywords]))
    if name in _CHANGE_NOTHING or (kind == "reshape" and given.shape == output.shape):
        return None
    if kind == "conv":
        detail = convolution_detail(tuple(call.argument(1, "weight").shape[2:]), call.stride)
        groups = call.argument(6, "groups", 1)
        detail += f", {groups} groups" if groups > 1 else ""
    elif kind.startswith("dropout"):
        if not (share := call.argument(1, "p", 0.5)):
            return None
        detail = f"{share:g}"
    elif kind == "reshape" and output.ndim == 2:
        kind = "flatten"
    elif name.startswith("adaptive") and shape[1:] == (1, 1):
        kind = f"global {kind}"
    return Step(kind=kind, shape=shape, detail=detail)


def _common_dominator(nodes: list[_Node]) -> _Node:
    while len(nodes := list(dict.fromkeys(nodes))) > 1:
        deepest = max(nodes, key=lambda node: node.depth)
        nodes = [each.dominator or each if each is deepest else each for each in nodes]
    return nodes[0]


def _steps(start: _Node, end: _Node) -> tuple[Step, ...]:
    """All that lies after `start`, up to and with `end`. Every way to `end` passes `start`."""
    steps, node = [], end
    while node is not start:
        assert node.step
        assert node.dominator
        step, fork = node.step, node.dominator
        if len(node.parents) > 1:
            branches = [_between(fork, parent) for parent in node.parents]
            inside = {each: None for branch in branches for each in branch}
            if len(inside) == sum(map(len, branches)):  # no two share a node
                step = replace(step, paths=tuple(_steps(fork, each) for each in node.parents))
            else:
                step = replace(step, tangled=tuple(each.step.kind for each in inside if each.step))
        steps.append(step)
        node = fork
    return tuple(reversed(steps))


def _between(start: _Node, end: _Node) -> list[_Node]:
    found: dict[_Node, None] = {}
    waiting = [end]
    while waiting:
        if (node := waiting.pop()) is not start and node not in found:
            found[node] = None
            waiting += node.parents
    return list(found)
