"""A stand-in for a CUDA graph, so that a CPU can test the code that records and replays one."""

from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves


def tensors(*values):
    return [each for each in tree_leaves(values) if isinstance(each, torch.Tensor)]


class Tape(TorchDispatchMode):
    """Like the real one, it replays calls on the same memory, with the same Python numbers."""

    def __init__(self):
        super().__init__()
        self.calls, self.before = [], []

    def __torch_dispatch__(self, call, types, args=(), kwargs=None):
        assert call != torch.ops.aten._local_scalar_dense.default, "a graph cannot read a number"
        self.before += [(each, each.clone()) for each in tensors(args)]
        result = call(*args, **(kwargs or {}))
        if call.namespace == "aten" and not call.is_view:
            self.calls.append((call, args, kwargs or {}, result))
        return result

    @torch.no_grad()
    def replay(self):
        for call, args, kwargs, result in self.calls:
            for old, new in zip(tensors(result), tensors(call(*args, **kwargs)), strict=True):
                old.data.copy_(new)


@contextmanager
def recording(tape, stream):
    """A real recording runs nothing, so undo what this one did."""
    with torch.random.fork_rng(devices=[]), tape:
        yield
    for tensor, value in reversed(tape.before):
        if tensor.is_contiguous() or tensor.is_contiguous(memory_format=torch.channels_last):
            tensor.data.copy_(value)


@pytest.fixture
def pretend_graphs(monkeypatch):
    stream = SimpleNamespace(wait_stream=lambda other: None)
    cuda = SimpleNamespace(
        CUDAGraph=Tape,
        graph=recording,
        Stream=lambda: stream,
        current_stream=lambda: stream,
        stream=nullcontext,
    )
    monkeypatch.setattr(
        "mlharbour.training.graph.torch",
        SimpleNamespace(cuda=cuda),
    )
