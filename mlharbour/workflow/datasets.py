"""What `mlharbour data` does."""

from collections.abc import Sequence

from mlharbour.common.console import say
from mlharbour.config.datasets import dataset_facts
from mlharbour.course import Course
from mlharbour.data.download import ensure_dataset
from mlharbour.data.location import data_folder


def download_datasets(names: Sequence[str]) -> None:
    """With no names, those that the course trains on. Any damaged file is replaced."""
    names = names or [
        each.dataset for each in Course.find().experiments.values() if not each.on_request
    ]
    for name, facts in {name: dataset_facts(name) for name in names}.items():
        if not facts.bundled:
            ensure_dataset(name, repair=True)
            say(f"{facts.title} is ready in {data_folder()}")
