"""One step of training, and a way to replay it on a GPU with no Python in between."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.optim import Optimizer

Step = Callable[[Tensor, Tensor], Tensor]  # learns from images and labels, and gives the logits

STEPS_BEFORE_CAPTURE = 3


def eager_step(
    model: nn.Module,
    optimizers: Sequence[Optimizer],
    *,
    bf16: bool = False,
    label_smoothing: float = 0.0,
) -> Step:
    def step(images: Tensor, labels: Tensor) -> Tensor:
        with torch.autocast(images.device.type, torch.bfloat16, enabled=bf16):
            logits: Tensor = model(images).float()  # weights and the loss stay in 32 bits
        loss = cross_entropy(logits, labels, label_smoothing=label_smoothing)
        for optimizer in optimizers:
            optimizer.zero_grad()
        loss.backward()
        for optimizer in optimizers:
            optimizer.step()
        return logits.detach()

    return step


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    images: Tensor
    labels: Tensor
    logits: Tensor


class GraphedStep:
    """Records the GPU's work for one step as a CUDA graph, and from then on replays it.

    A replay reads and writes the very memory that was recorded. So each batch is copied there,
    each size of batch has its own graph, and a learning rate must be a tensor to be changed.
    """

    def __init__(self, step: Step) -> None:
        self._step = step
        self._stream = torch.cuda.Stream()  # the default stream cannot be recorded
        self._steps_taken: Counter[int] = Counter()
        self._recordings: dict[int, _Recording] = {}

    def __call__(self, images: Tensor, labels: Tensor) -> Tensor:
        size = len(images)
        self._steps_taken[size] += 1
        if self._steps_taken[size] <= STEPS_BEFORE_CAPTURE:
            return self._warm_up(images, labels)
        if size not in self._recordings:
            self._recordings[size] = self._record(images.clone(), labels.clone())
        recording = self._recordings[size]
        recording.images.copy_(images)
        recording.labels.copy_(labels)
        recording.graph.replay()
        return recording.logits.clone()  # or the next replay would overwrite them

    def _warm_up(self, images: Tensor, labels: Tensor) -> Tensor:
        """A real step. What happens only once, such as making the optimiser's state, is here."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            logits = self._step(images, labels)
        torch.cuda.current_stream().wait_stream(self._stream)
        return logits

    def _record(self, images: Tensor, labels: Tensor) -> _Recording:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=self._stream):  # notes the work, and does none of it
            logits = self._step(images, labels)
        return _Recording(graph, images, labels, logits)
