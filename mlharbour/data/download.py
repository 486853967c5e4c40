"""Make sure that a dataset is here, and is the published one."""

import hashlib
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from torchvision.datasets.utils import check_integrity, extract_archive

from mlharbour.common.errors import HarbourError
from mlharbour.common.files import beside, exclusive, rename
from mlharbour.config.datasets import SAMPLE_FILE, dataset_facts
from mlharbour.data.fetching import fetch
from mlharbour.data.location import data_folder
from mlharbour.data.sources import PHOTO_SOURCES, SOURCES, PhotoSource


def paths_of(name: str) -> list[Path]:
    """The files or the folder that a dataset is read from."""
    if dataset_facts(name).bundled:
        return [SAMPLE_FILE]
    paths = [PHOTO_SOURCES[name].folder] if name in PHOTO_SOURCES else SOURCES[name].files
    return [data_folder() / path for path in paths]


def is_present(name: str) -> bool:
    return all(path.exists() for path in paths_of(name))


def ensure_dataset(name: str, *, repair: bool = False) -> None:
    """Download the dataset if it is missing. A damaged file is replaced only with `repair`."""
    if name in PHOTO_SOURCES:
        _ensure_photos(name, PHOTO_SOURCES[name], repair=repair)
        return
    source, root = SOURCES[name], data_folder()
    unusable = [
        root / path for path, md5 in source.files.items() if not check_integrity(root / path, md5)
    ]
    if not unusable:
        return
    if (damaged := [path for path in unusable if path.exists()]) and not repair:
        raise _damaged(damaged[0], name)
    with exclusive(root / name):
        for download in source.downloads:
            target = root / source.download_folder / download.filename
            if not check_integrity(target, download.md5):
                fetch(name, download, target, partial(check_integrity, md5=download.md5))
            if target.suffix == ".gz":
                _unpack(target)


def _ensure_photos(name: str, source: PhotoSource, *, repair: bool) -> None:
    folder = data_folder() / source.folder
    if folder.exists() and _hash_of(_photos_in(folder)) == source.sha256:
        return
    if folder.exists() and not repair:
        raise _damaged(folder, name)

    def is_right(archive: Path) -> bool:
        try:
            with zipfile.ZipFile(archive) as zipped:
                return (
                    _hash_of(_photos_in(zipfile.Path(zipped, f"{folder.name}/"))) == source.sha256
                )
        except (OSError, zipfile.BadZipFile, zlib.error):
            return False

    archive = folder.with_name(source.download.filename)
    with exclusive(folder):
        if not is_right(archive):
            fetch(name, source.download, archive, is_right)
        with _scratch(archive) as scratch, zipfile.ZipFile(archive) as zipped:
            photos = _photos_in(zipfile.Path(zipped, f"{folder.name}/"))
            zipped.extractall(scratch, [f"{folder.name}/{path}" for path in photos])
            if folder.exists():  # it may hold files of the user's, so it is set aside
                aside = tempfile.mkdtemp(".damaged", folder.name, folder.parent)
                rename(folder, Path(aside, "photos"))
            rename(scratch / folder.name, folder)


def _photos_in(folder: Path | zipfile.Path) -> dict[str, Path | zipfile.Path]:
    """By their paths. Names that start with a dot are what a Mac leaves behind."""
    classes = [each for each in folder.iterdir() if each.is_dir()]
    photos = {f"{label.name}/{each.name}": each for label in classes for each in label.iterdir()}
    return {
        path: photos[path] for path in sorted(photos) if path.endswith(".jpg") and "/." not in path
    }


def _hash_of(photos: dict[str, Path | zipfile.Path]) -> str:
    return hashlib.sha256(b"".join(each.read_bytes() for each in photos.values())).hexdigest()


def _damaged(path: Path, name: str) -> HarbourError:
    return HarbourError(
        f"{path} is damaged or cut short: it does not have the published hash. "
        f"Fetch it again with: mlharbour data {name}"
    )


def _unpack(archive: Path) -> None:
    """Unpack out of sight, then rename each file into place, so that none is ever half there."""
    with _scratch(archive) as scratch:
        extract_archive(archive, scratch)
        for path in [path for path in scratch.rglob("*") if path.is_file()]:
            target = archive.parent / path.relative_to(scratch)
            target.parent.mkdir(parents=True, exist_ok=True)
            rename(path, target)


@contextmanager
def _scratch(archive: Path) -> Iterator[Path]:
    scratch = beside(archive, "unpacking")
    scratch.mkdir(exist_ok=True)
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch)
