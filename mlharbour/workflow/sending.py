"""Pack a job for another process, with the very code of the user's model that this one loaded."""

import sys
from pathlib import Path

import cloudpickle

from mlharbour.common.errors import HarbourError
from mlharbour.config.job import Job
from mlharbour.config.own import OwnModel


def packed(job: Job) -> bytes:
    """`pickle.loads` unpacks it."""
    model = job.recipe.model
    if not isinstance(model, OwnModel):
        return bytes(cloudpickle.dumps(job))
    _ = model.builder  # load it now
    # An importable class would go by its name, which another machine cannot look up.
    theirs = [
        module
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] not in ("mlharbour", "__main__", "__mp_main__")
        and getattr(module, "__name__", "") == name
        and (file := Path(vars(module).get("__file__") or "/")).is_relative_to(model.code.folder)
        and not any(map(file.is_relative_to, (sys.prefix, sys.base_prefix)))
        and "-packages" not in str(file)
    ]
    for module in theirs:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(job))
    except Exception as error:
        raise HarbourError(f"{model.title} cannot be sent to another process: {error}") from error
    finally:
        for module in theirs:
            cloudpickle.unregister_pickle_by_value(module)
