"""What only some runs need. The trainer calls these, and knows nothing of any one of them."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from mlharbour.config.schedules import Schedule
from mlharbour.results.metrics import Predictions
from mlharbour.results.record import Epoch, best_epoch


class Callback:
    def choose_images(self, epoch: int, order: Tensor) -> Tensor:
        """Which of the shuffled training images this epoch takes."""
        return order

    def before_step(self, step: int) -> None:
        """`step` counts from the start of the run."""

    def after_backward(self) -> None:
        """This is part of the step, so under a CUDA graph only its work on the device repeats."""

    def after_steps(self, losses: Tensor) -> None:
        """Each image's loss as it was trained on, in the epoch's order."""

    def after_epoch(self, epoch: Epoch, validation: Predictions) -> None:
        pass

    def stops(self, history: Sequence[Epoch]) -> bool:
        return False

    def after_training(self) -> None:
        pass

    def state_dict(self) -> dict[str, Any]:
        """What a checkpoint must hold for a resumed run to be exact."""
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        pass


class RateSchedule(Callback):
    def __init__(self, optimizers: Sequence[Optimizer], schedule: Schedule, steps: int) -> None:
        self.optimizers, self.schedule, self.steps = optimizers, schedule, steps

    def before_step(self, step: int) -> None:
        set_rates(self.optimizers, self.schedule(step, self.steps))


def set_rates(optimizers: Sequence[Optimizer], share: float) -> None:
    for group in (group for optimizer in optimizers for group in optimizer.param_groups):
        if isinstance(group["lr"], Tensor):
            group["lr"].fill_(group["initial_lr"] * share)
        else:
            group["lr"] = group["initial_lr"] * share


class ClipGradients(Callback):
    def __init__(self, model: nn.Module, norm: float) -> None:
        self.weights, self.norm = list(model.parameters()), norm

    def after_backward(self) -> None:
        nn.utils.clip_grad_norm_(self.weights, self.norm)


class EarlyStopping(Callback):
    def __init__(self, patience: int, not_before: int = 0) -> None:
        """Epochs on shrunk images can look like a plateau, so the count starts after them."""
        self.patience, self.not_before = patience, not_before

    def stops(self, history: Sequence[Epoch]) -> bool:
        since = max(best_epoch(history).epoch, self.not_before) if history else 0
        return len(history) - since >= self.patience


class KeepBest(Callback):
    """End with the weights of the first epoch that was best on validation.

    The best of many scores is partly luck, so it must not judge the run. For that, each half of
    the images picks an epoch, whose answers on the other half are kept. This is cross-fitting.
    """

    def __init__(self, model: nn.Module, rescore: Callable[[], Predictions] | None = None) -> None:
        self.model = model
        self.rescore = rescore  # with test-time augmentation, if the finished model will use it
        self.weights: dict[str, Tensor] = {}
        self.best_accuracy = -1.0
        self.most_right = [-1.0, -1.0]  # on the even images, and on the odd
        self.cross_fitted: Tensor | None = None

    def after_epoch(self, epoch: Epoch, validation: Predictions) -> None:
        if epoch.merit > self.best_accuracy:
            self.best_accuracy = epoch.merit
            self.weights = copy.deepcopy(self.model.state_dict())  # or training would overwrite it
        worth = validation.correct.astype(float)
        if epoch.val_balanced_accuracy is not None:
            worth /= np.bincount(validation.labels)[validation.labels]
        right = [float(worth[half::2].sum()) for half in (0, 1)]
        if improved := [half for half in (0, 1) if right[half] > self.most_right[half]]:
            answers = torch.tensor((self.rescore() if self.rescore else validation).predicted)
            self.cross_fitted = answers if self.cross_fitted is None else self.cross_fitted
            for half in improved:
                self.most_right[half] = right[half]
                self.cross_fitted[1 - half :: 2] = answers[1 - half :: 2]

    def after_training(self) -> None:
        self.model.load_state_dict(self.weights)

    def state_dict(self) -> dict[str, Any]:
        names = ("weights", "best_accuracy", "most_right", "cross_fitted")
        return {name: getattr(self, name) for name in names}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update({name: state[name] for name in self.state_dict() if name in state})
