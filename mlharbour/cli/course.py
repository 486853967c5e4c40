"""The commands that look after a course."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def check() -> None:
    """Find stale or damaged records, and claims whose verdict is not the one a page expects."""
    from mlharbour.course import Course
    from mlharbour.workflow.check import check_course

    check_course(Course.find())


def data(
    names: Annotated[
        list[str] | None,
        Argument(
            help="cifar10, cifar100, svhn, mnist or fashion-mnist. By default, those that "
            "the course trains on."
        ),
    ] = None,
) -> None:
    """Download datasets, and replace any file of theirs that is damaged."""
    from mlharbour.workflow.datasets import download_datasets

    download_datasets(names or ())


def init(folder: Annotated[Path, Argument(help="It is made if it is not there.")]) -> None:
    """Write a copy of the course. A file that is already there is left as it is."""
    from mlharbour.workflow.init import copy_course

    copy_course(folder)
