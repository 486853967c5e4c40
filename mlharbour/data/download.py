"""Fetch and verify datasets. torchvision's own download has no timeout and leaves partial files."""

import os
import shutil
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn
from torchvision.datasets.utils import check_integrity, extract_archive

from mlharbour.common.console import console, say
from mlharbour.common.errors import HarbourError
from mlharbour.common.files import beside, exclusive
from mlharbour.config.datasets import dataset_facts
from mlharbour.data.sources import SOURCES, Download, data_folder

TIMEOUT_SECONDS = 30


def is_present(name: str) -> bool:
    return dataset_facts(name).bundled or all(
        (data_folder() / path).exists() for path in SOURCES[name].files
    )


def ensure_dataset(name: str, *, repair: bool = False) -> None:
    """Download the dataset if it is missing. A damaged file is replaced only with `repair`."""
    source, root = SOURCES[name], data_folder()
    unusable = [
        root / path for path, md5 in source.files.items() if not check_integrity(root / path, md5)
    ]
    if not unusable:
        return
    damaged = [path for path in unusable if path.exists()]
    if damaged and not repair:
        raise HarbourError(
            f"{damaged[0]} is damaged or cut short: it does not have the published MD5 hash. "
            f"Fetch it again with: mlharbour data {name}"
        )
    with exclusive(root / name):
        for download in source.downloads:
            target = root / source.download_folder / download.filename
            if not check_integrity(target, download.md5):
                _fetch(_address(name, download), target, download.md5)
            if target.suffix == ".gz":
                _unpack(target)


def _address(name: str, download: Download) -> str:
    # A mirror has a folder for each dataset, since MNIST and Fashion-MNIST share file names.
    if mirror := os.environ.get("MLHARBOUR_MIRROR"):
        return f"{mirror.rstrip('/')}/{name}/{download.filename}"
    return download.url


def _fetch(url: str, target: Path, md5: str) -> None:
    say(f"Downloading {url}")
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = beside(target, "partial")
    try:
        _stream(url, partial)
        if not check_integrity(partial, md5):
            raise ValueError("the file that arrived is incomplete or has the wrong MD5 hash")
        partial.replace(target)
    except (OSError, HTTPException, ValueError) as error:
        reason = getattr(error, "reason", error)
        if isinstance(reason, TimeoutError):
            reason = f"nothing arrived for {TIMEOUT_SECONDS} seconds"
        present = f"{target} is damaged or cut short. " if target.exists() else ""
        raise HarbourError(
            f"{present}Could not download {url}: {reason}. Try again, set MLHARBOUR_MIRROR to "
            f"another server, or put a copy at {target} and run the same command."
        ) from error
    finally:
        partial.unlink(missing_ok=True)


def _stream(url: str, path: Path) -> None:
    bar = Progress(BarColumn(), DownloadColumn(), TimeRemainingColumn(), console=console)
    with urlopen(url, timeout=TIMEOUT_SECONDS) as response, path.open("wb") as file, bar:
        size = response.headers.get("Content-Length")
        task = bar.add_task("", total=int(size) if size else None)
        while chunk := response.read(1 << 16):
            file.write(chunk)
            bar.advance(task, len(chunk))


def _unpack(archive: Path) -> None:
    """Unpack out of sight, then rename each file into place, so that none is ever half there."""
    scratch = beside(archive, "unpacking")
    scratch.mkdir(exist_ok=True)
    try:
        extract_archive(archive, scratch)
        for path in [path for path in scratch.rglob("*") if path.is_file()]:
            target = archive.parent / path.relative_to(scratch)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)
    finally:
        shutil.rmtree(scratch)
