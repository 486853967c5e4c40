"""The state of an unfinished run, saved at the end of every epoch."""

import hashlib
import io
import pickle
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from mlharbour.common.errors import HarbourError
from mlharbour.common.files import write_file
from mlharbour.config import Recipe
from mlharbour.config.checked import Checked, from_dict, require, to_dict
from mlharbour.results.record import FORMAT, Epoch, Provenance
from mlharbour.results.stored import require_known_format
from mlharbour.training.optimizers import load_state
from mlharbour.training.trainer import Trainer

# A checkpoint is this line, the SHA-256 of the rest, and then what torch.save wrote.
HEADER = f"ML harbour checkpoint, format {FORMAT}\n".encode()


@dataclass(frozen=True, kw_only=True)
class RunState(Checked):
    history: tuple[Epoch, ...] = ()
    seconds: float = 0.0
    setups: tuple[Provenance, ...] = ()  # more than one if the run was resumed somewhere else

    def after(self, epoch: Epoch, seconds: float, setup: Provenance) -> "RunState":
        return RunState(
            history=(*self.history, epoch),
            seconds=self.seconds + seconds,
            setups=self.setups if self.setups[-1:] == (setup,) else (*self.setups, setup),
        )


def save_checkpoint(path: Path, trainer: Trainer, recipe: Recipe, state: RunState) -> None:
    saved = {
        "recipe": to_dict(recipe),
        "model": trainer.model.state_dict(),
        "optimizers": [optimizer.state_dict() for optimizer in trainer.optimizers],
        "callbacks": {k: v for each in trainer.callbacks for k, v in each.state_dict().items()},
        "run": to_dict(state),
    }
    buffer = io.BytesIO()
    torch.save(saved, buffer)
    body = buffer.getvalue()
    write_file(path, HEADER + hashlib.sha256(body).digest() + body)


def restore_checkpoint(path: Path, trainer: Trainer, recipe: Recipe) -> RunState:
    """Put the trainer back where the checkpoint left it. With no checkpoint, it starts afresh."""
    if not path.exists():
        return RunState()
    saved = _read(path)
    require_same_recipe(from_dict(Recipe, saved["recipe"]), recipe, path)
    names = list(trainer.model.state_dict())
    trainer.model.load_state_dict(renamed(saved["model"], names))
    for optimizer, state in zip(trainer.optimizers, saved["optimizers"], strict=True):
        load_state(optimizer, state)
    if best := saved["callbacks"].get("weights"):
        saved["callbacks"]["weights"] = renamed(best, names)
    for callback in trainer.callbacks:
        callback.load_state_dict(saved["callbacks"])
    return from_dict(RunState, saved["run"])


def renamed(tensors: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """Match by order where a layer has a new name. Only for a model that a probe finds the same."""
    if set(tensors) == set(names) or len(tensors) != len(names):
        return tensors
    return dict(zip(names, tensors.values(), strict=True))


def require_same_recipe(saved: Recipe, wanted: Recipe, path: Path) -> None:
    """A run's folder is named without the fields left at their defaults, so check those here."""
    require(
        saved == wanted,
        f"{path} was trained before a default in config/ was changed. "
        "Put the default back and change the experiment instead, or move that path away.",
    )


def _read(path: Path) -> Any:
    damaged = HarbourError(
        f"The checkpoint {path} is damaged or cut short. "
        "Restore it from a backup, or delete it to train this run from its first epoch."
    )
    with path.open("rb") as file:
        header, digest, body = file.readline(100), file.read(32), file.read()
    if not (named := re.fullmatch(rb"ML harbour checkpoint, format (\d+)\n", header)):
        raise damaged
    require_known_format(path, int(named[1]))
    if digest != hashlib.sha256(body).digest():
        raise damaged
    try:
        # weights_only reads tensors and plain data, and refuses anything that could run code.
        saved = torch.load(io.BytesIO(body), map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise damaged from error
    return _from_format_1(saved) if int(named[1]) == 1 else saved


def _from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """It has no cross-fitted answers, so each half of the images picks among the later epochs."""
    best = max(epoch["val_accuracy"] or 0.0 for epoch in saved["so_far"]["history"])
    return saved | {
        "optimizers": [saved[name] for name in ("optimizer", "non_filters") if name in saved],
        "callbacks": {"weights": saved.get("best", {}), "best_accuracy": best},
        "run": saved["so_far"],
    }
