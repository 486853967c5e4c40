"""The state of an unfinished run, saved at the end of every epoch."""

import hashlib
import io
import pickle
import re
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from mlharbour.config import Recipe
from mlharbour.config.checked import Checked, from_dict, require
from mlharbour.errors import HarbourError
from mlharbour.files import write_file
from mlharbour.results.record import Epoch, Provenance
from mlharbour.results.stored import require_known_format
from mlharbour.training.optimizers import load_state
from mlharbour.training.trainer import Trainer

# A checkpoint is this line, the SHA-256 of the rest, and then what torch.save wrote.
HEADER = b"ML harbour checkpoint, format 1\n"


@dataclass(frozen=True, kw_only=True)
class SoFar(Checked):
    history: tuple[Epoch, ...] = ()
    seconds: float = 0.0
    setups: tuple[Provenance, ...] = ()  # more than one if the run was resumed somewhere else

    def after(self, epoch: Epoch, seconds: float, setup: Provenance) -> "SoFar":
        return SoFar(
            history=(*self.history, epoch),
            seconds=self.seconds + seconds,
            setups=self.setups if self.setups[-1:] == (setup,) else (*self.setups, setup),
        )


def save_checkpoint(path: Path, trainer: Trainer, so_far: SoFar) -> None:
    state = {
        "recipe": asdict(trainer.recipe),
        "model": trainer.model.state_dict(),
        **trainer.best.state_dict(),
        **{name: optimizer.state_dict() for name, optimizer in _optimizers(trainer)},
        "so_far": asdict(so_far),
    }
    buffer = io.BytesIO()
    torch.save(state, buffer)
    body = buffer.getvalue()
    write_file(path, HEADER + hashlib.sha256(body).digest() + body)


def restore_checkpoint(path: Path, trainer: Trainer) -> SoFar:
    """Put the trainer back where the checkpoint left it. With no checkpoint, it starts afresh."""
    if not path.exists():
        return SoFar()
    damaged = (
        f"The checkpoint {path} is damaged or cut short. "
        "Restore it from a backup, or delete it to train this run from its first epoch."
    )
    with path.open("rb") as file:
        header, digest, body = file.readline(100), file.read(32), file.read()
    if named := re.fullmatch(rb"ML harbour checkpoint, format (\d+)\n", header):
        require_known_format(path, int(named[1]))
    require(header == HEADER and digest == hashlib.sha256(body).digest(), damaged)
    try:
        # weights_only reads tensors and plain data, and refuses anything that could run code.
        state = torch.load(io.BytesIO(body), map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise HarbourError(damaged) from error
    require_same_recipe(from_dict(Recipe, state["recipe"]), trainer.recipe, path)
    trainer.model.load_state_dict(state["model"])
    if trainer.recipe.keep == "best":
        trainer.best.load_state_dict(state)
    for name, optimizer in _optimizers(trainer):
        load_state(optimizer, state[name])
    return from_dict(SoFar, state["so_far"])


def require_same_recipe(saved: Recipe, wanted: Recipe, path: Path) -> None:
    """A run's folder is named without the fields left at their defaults, so check those here."""
    require(
        saved == wanted,
        f"{path} was trained before a default in config/ was changed. "
        "Put the default back and change the experiment instead, or move that path away.",
    )


def _optimizers(trainer: Trainer) -> list[tuple[str, torch.optim.Optimizer]]:
    return list(zip(("optimizer", "non_filters"), trainer.optimizers, strict=False))
