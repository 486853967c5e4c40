"""Where the datasets are kept. Unlike their sources, this needs no torch."""

import os
from pathlib import Path


def data_folder() -> Path:
    if chosen := os.environ.get("MLHARBOUR_DATA"):
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("mlharbour", appauthor=False)
