"""Keep the epoch that is best on validation, and still score it fairly there."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mlharbour.results.metrics import Predictions


class BestEpoch:
    """The best of many validation scores is partly luck, so it must not judge the run.

    Instead each half of the images picks an epoch, whose answers on the other half are kept. This
    is called cross-fitting.
    """

    def __init__(self) -> None:
        self.weights: dict[str, Tensor] = {}
        self._most_right = [-1, -1]  # on the even images, and on the odd
        self._answers: Tensor | None = None

    def keep(self, model: nn.Module) -> None:
        self.weights = copy.deepcopy(model.state_dict())  # or training would overwrite them

    def cross_fit(self, plain: Predictions, as_scored: Callable[[], Predictions]) -> None:
        """`plain` picks, as it does for the weights. `as_scored` may use more views of an image."""
        right = [int(plain.correct[half::2].sum()) for half in (0, 1)]
        improved = [half for half in (0, 1) if right[half] > self._most_right[half]]
        if improved:
            answers = torch.tensor(as_scored().predicted)
            self._answers = answers if self._answers is None else self._answers
            for half in improved:
                self._most_right[half] = right[half]
                self._answers[1 - half :: 2] = answers[1 - half :: 2]

    @property
    def cross_fitted(self) -> np.ndarray | None:
        return None if self._answers is None else self._answers.numpy()

    def state_dict(self) -> dict[str, Any]:
        return {"best": self.weights, "most_right": self._most_right, "answers": self._answers}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.weights = state["best"]
        # A checkpoint from 0.2.0 has only the weights, so the halves pick among the later epochs.
        self._most_right = state.get("most_right", self._most_right)
        self._answers = state.get("answers")
