"""Train copies of the model for a few steps, and see what they can learn."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from statistics import fmean

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from mlharbour.diagnosis.report import Finding
from mlharbour.diagnosis.subject import Subject, logits_of, training_copy
from mlharbour.inspection.building import copied_with, in_mode

IMAGES_TO_OVERFIT, STEPS_TO_OVERFIT = 10, 300
RATES: list[float] = np.geomspace(1e-6, 10, 43).tolist()  # six steps to each factor of ten
CALM_STEPS, TRIAL_STEPS = 10, 40
TOO_HIGH, FAR_TOO_LOW = 10, 20_000  # times below the rate at which training breaks down
BELOW_THE_BEST = 3_000  # times below the best rate of the range test is also far too low
HIGHEST_ADAPTIVE_RATE = 0.3  # beyond it Adam may seem calm, because it has killed every ReLU
EXPLODED = 4  # times the first loss
STUCK, LEARNED = 0.9, 0.3  # a loss that keeps this share is stuck, unless it is below that already
DECAYED = 0.7  # of the weights' first size


@dataclass(frozen=True)
class RangeTest:
    """Leslie Smith's (2015): one step at each rate, from tiny to huge, until the loss explodes."""

    losses: list[float]
    has_exploded: bool

    @property
    def limit(self) -> float:
        return RATES[len(self.losses) - 1]

    @property
    def best_rate(self) -> float:
        """Where the loss was lowest, or zero if it never clearly fell."""
        calm, lowest = self.losses[:CALM_STEPS], int(np.nanargmin([*self.losses, math.inf]))
        has_fallen = min(self.losses) < 0.9 * fmean(calm) - 3 * float(np.std(calm))
        return RATES[lowest] if has_fallen else 0.0


@dataclass(frozen=True)
class Trial:
    """The first steps at the user's own rate."""

    rate: float
    losses: list[float]
    model: nn.Module


def check_overfits(subject: Subject) -> Finding:
    images, labels = subject.batch(IMAGES_TO_OVERFIT)
    best, what = 0, f"a batch of {len(labels)} images"
    for rate in (1e-3, 1e-4):
        model = training_copy(subject.untrained)
        optimizers = [torch.optim.Adam(model.parameters(), rate)]
        steps = _train(model, optimizers, repeat((images, labels), STEPS_TO_OVERFIT), repeat(1.0))
        for step, (_, logits) in enumerate(steps):
            best = max(best, right := int((logits.argmax(dim=1) == labels).sum()))
            if right >= 0.9 * len(labels):
                return Finding("one batch", f"Adam gets {right} right in {what} by step {step}.")
        evidence = f"In {STEPS_TO_OVERFIT} steps on {what}, Adam gets at most {best} right."
        if best > (labels.bincount().max() + len(labels)) / 2:  # well on the way from a guess
            return Finding("one batch", evidence)
    fix = "Any sound model can memorise so few. Look for the layer where the images stop differing."
    return Finding("one batch", evidence, fix)


def range_test(subject: Subject) -> RangeTest:
    losses: list[float] = []
    for loss in _own_training(subject, RATES)[1]:
        losses.append(loss)
        calm = losses[:CALM_STEPS]  # these differ only by the luck of their batches
        if not loss < fmean(calm) + max(0.75 * fmean(calm), 6 * float(np.std(calm)), 1):
            return RangeTest(losses, has_exploded=True)
    return RangeTest(losses, has_exploded=False)


def try_own_rate(subject: Subject) -> Trial | None:
    if not subject.optimizers:
        return None
    rate = _highest_rate(subject.optimizers)
    # A recipe may count on warming up, so allow for that.
    rates = [rate * min(1, 2 * (step + 1) / TRIAL_STEPS) for step in range(TRIAL_STEPS)]
    model, losses = _own_training(subject, rates)
    return Trial(rate, list(losses), model)


def check_rate(test: RangeTest, trial: Trial | None, subject: Subject) -> Finding:
    name = type(subject.optimizers[0]).__name__ if subject.optimizers else "Adam"
    if test.has_exploded:
        evidence = f"With {name}, the loss explodes at a rate of about {test.limit:.2g}."
    else:
        evidence = f"With {name}, the loss does not explode at any rate up to {test.limit:g}."
    if trial is None:
        return Finding("learning rate", f"{evidence} Pass your optimizer to have its rate judged.")
    evidence += f" At yours, {trial.rate:g}, it "
    start, end, peak = fmean(trial.losses[:3]), fmean(trial.losses[-10:]), np.max(trial.losses)
    if has_exploded := not peak < EXPLODED * max(trial.losses[0], 1):  # NaN counts too
        evidence += "becomes NaN" if np.isnan(peak) else f"leaps to {peak:.3g}"
    else:
        evidence += f"goes from {start:.3g} to {end:.3g}"
    evidence += f" within {TRIAL_STEPS} steps."
    if reason := _reason_not_to_judge(subject, start):
        return Finding("learning rate", f"{evidence} {reason}")
    is_stuck = end > STUCK * start > LEARNED
    limit = test.limit if subject.uses_sgd else min(test.limit, HIGHEST_ADAPTIVE_RATE)
    best = min(limit, test.best_rate)
    if has_exploded or (is_stuck and trial.rate * TOO_HIGH > limit):
        fix = f"That is too high. Try {min(trial.rate, limit) / 30:.1g}."
        return Finding("learning rate", evidence, fix)
    if is_stuck and _size(trial.model) < DECAYED * _size(subject.untrained):
        return Finding("learning rate", f"{evidence} The weights shrink.", "Lower weight_decay.")
    if is_stuck and trial.rate < max(limit / FAR_TOO_LOW, best / BELOW_THE_BEST):
        advice = best / 10 or limit / 300
        return Finding("learning rate", evidence, f"That is far too low. Try {advice:.1g}.")
    return Finding("learning rate", evidence)


def _reason_not_to_judge(subject: Subject, first_loss: float) -> str:
    shares = subject.sample.labels.long().bincount() / len(subject.sample.labels)
    if first_loss < 0.6 * torch.special.entr(shares).sum():  # the loss of the best guess
        return "It has been trained already, so that is no guide to the rate."
    if all(0 < 50 * group["lr"] < _peak(group) for group in subject.optimizers[0].param_groups):
        return "Your schedule may never reach that rate, so it is not judged."
    return ""


def _size(model: nn.Module) -> float:
    return math.hypot(*(each.norm().item() for each in model.parameters()))


def _own_training(subject: Subject, rates: Sequence[float]) -> tuple[nn.Module, Iterator[float]]:
    """A copy that trains with the user's optimiser, a step at each rate, as its losses are read."""
    model, optimizers = copied_with(subject.untrained, subject.optimizers)
    optimizers = optimizers or [torch.optim.Adam(model.parameters())]
    size = min(max(2, subject.sample.batch_size), subject.affordable_batch)
    # A smaller batch than the user's needs a lower rate to behave alike.
    smaller = min(1, size / subject.sample.batch_size) ** (1 if subject.uses_sgd else 0.5)
    highest = _highest_rate(optimizers) or 1
    shares = [smaller * rate / highest for rate in rates]
    steps = _train(in_mode(model, training=True), optimizers, subject.batches(size), shares)
    return model, (loss for loss, _ in steps)


def _highest_rate(optimizers: Sequence[Optimizer]) -> float:
    return max(map(_peak, optimizers[0].param_groups))


def _peak(group: dict[str, float]) -> float:
    """A schedule changes `lr`, and keeps the rate that it works from beside it."""
    return float(group.get("max_lr", group.get("initial_lr", group["lr"])))


def _train(
    model: nn.Module,
    optimizers: Sequence[Optimizer],
    batches: Iterable[tuple[Tensor, Tensor]],
    shares: Iterable[float],
) -> Iterator[tuple[float, Tensor]]:
    """The loss and the logits before each step, which takes that share of every group's rate."""
    groups = [(group, _peak(group)) for each in optimizers for group in each.param_groups]
    for share, (images, labels) in zip(shares, batches, strict=False):
        for group, peak in groups:
            group["lr"] = peak * share
        logits = logits_of(model, images)
        loss = nn.functional.cross_entropy(logits, labels)
        yield loss.item(), logits.detach()
        model.zero_grad()
        loss.backward()
        for optimizer in optimizers:
            optimizer.step()
