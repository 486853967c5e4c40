"""Replay a step of training on a GPU, with no Python in between."""

from collections import Counter
from typing import NamedTuple

import torch
from torch import Tensor

from mlharbour.training.trainer import Step

STEPS_BEFORE_CAPTURE = 3


# %% graph
class Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    images: Tensor
    labels: Tensor
    logits: Tensor


class GraphedStep:
    """Records the GPU's work for one step, and from then on replays it.

    A replay reads and writes the very memory that was recorded. So each batch is
    copied there, and each shape of batch has a graph of its own.
    """

    def __init__(self, step: Step) -> None:
        self.step = step
        self.stream = torch.cuda.Stream()  # the default one cannot be recorded
        self.steps_taken: Counter[torch.Size] = Counter()
        self.recordings: dict[torch.Size, Recording] = {}

    def __call__(self, images: Tensor, labels: Tensor) -> Tensor:
        shape = images.shape
        self.steps_taken[shape] += 1
        if self.steps_taken[shape] <= STEPS_BEFORE_CAPTURE:
            return self.warm_up(images, labels)
        if shape not in self.recordings:
            self.recordings[shape] = self.record(images.clone(), labels.clone())
        recording = self.recordings[shape]
        recording.images.copy_(images)
        recording.labels.copy_(labels)
        recording.graph.replay()
        return recording.logits.clone()  # or the next replay overwrites them

    def warm_up(self, images: Tensor, labels: Tensor) -> Tensor:
        """A real step, so that what happens only once is never recorded."""
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            logits = self.step(images, labels)
        torch.cuda.current_stream().wait_stream(self.stream)
        return logits

    def record(self, images: Tensor, labels: Tensor) -> Recording:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=self.stream):  # nothing is run yet
            logits = self.step(images, labels)
        return Recording(graph, images, labels, logits)
