"""Find the code of a run's own model again, without ever taking the record's word for it.

A record may come from anyone, and could name anything. So a run gets the code that its user
passes, that their course declares, or that they trained it with on this machine.
"""

import hashlib
import json
from pathlib import Path
from typing import cast

from mlharbour.common.console import say
from mlharbour.common.errors import HarbourError
from mlharbour.common.files import exclusive, write_file
from mlharbour.common.wording import visible
from mlharbour.config.checked import to_dict
from mlharbour.config.model_code import ModelCode
from mlharbour.config.models import Model
from mlharbour.config.own import OwnModel, own_model
from mlharbour.course import Course
from mlharbour.data.location import data_folder
from mlharbour.results.run import Run

_in_this_process: dict[Path, ModelCode] = {}  # a notebook's class exists nowhere else


def remember(run: Run, model: Model) -> None:
    if not isinstance(model, OwnModel):
        return
    note = _note_of(run)
    _in_this_process[note] = model.code
    if model.code.address:
        try:
            with exclusive(note):
                write_file(note, json.dumps([model.code.address, str(model.code.folder)]).encode())
            del _in_this_process[note]
        except (HarbourError, OSError):
            say(f"Could not write to {note.parent}, so predict will need --model for this run.")


def code_for(run: Run, given: object) -> ModelCode:
    record, note = run.record, _note_of(run)
    if given is not None:
        return cast(ModelCode, own_model(given).code)
    if note in _in_this_process:
        return _in_this_process[note]
    if note.exists():
        address, folder = json.loads(note.read_bytes())
        try:
            return ModelCode(address, Path(folder))
        except HarbourError:  # it has been moved, so ask
            pass
    declared = Course.find().experiments.get(record.experiment)
    if declared and declared.model == record.config.model and "model" not in record.overrides:
        return cast(ModelCode, cast(OwnModel, declared.model).code)
    raise HarbourError(
        f"This run needs the code of its model, which was {visible(record.config.model.title)}. "
        "Say where that is with --model FILE:NAME or, in Python, with model=."
    )


def _note_of(run: Run) -> Path:
    """Named after the run's files and recipe, so it follows the run if that is moved."""
    identity = json.dumps([run.record.files, to_dict(run.record.config)], sort_keys=True)
    return data_folder() / "models" / f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}.json"
