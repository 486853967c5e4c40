"""Ask a finished run about image files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from mlharbour.common.errors import HarbourError
from mlharbour.common.wording import visible
from mlharbour.config.own import OwnModel
from mlharbour.course import Course
from mlharbour.data.batches import Batches
from mlharbour.data.folder.tree import images_in
from mlharbour.data.foreground.digits import fit_digit
from mlharbour.data.foreground.garments import fit_garment
from mlharbour.data.images import Pixels, fit_photo, image_from, read_image
from mlharbour.data.loading import folder_for
from mlharbour.data.splits import Split
from mlharbour.results.answers import Mistake, Prediction
from mlharbour.results.run import RECORD, Run
from mlharbour.training.tta import as_scored
from mlharbour.workflow.export import export
from mlharbour.workflow.weights import load_model

PathLike = str | os.PathLike[str]
Picture = PathLike | Image.Image | np.ndarray | torch.Tensor

FILES_AT_ONCE = 100


class Classifier:
    """A run's model, with all that it takes to prepare a picture for it."""

    def __init__(self, run: Run, code: object = None) -> None:
        self.folder, self.record, self.classes = run.folder, run.record, run.record.classes
        self.model = load_model(run, code)

    def predict(self, *pictures: Picture | Iterable[Picture]) -> list[Prediction]:
        """An answer for each picture, and each image in each folder. A bad one is an error."""
        predictions = []
        for answer in self.answers(_one_by_one(pictures)):
            if isinstance(answer, HarbourError):
                raise answer
            predictions.append(answer)
        return predictions

    def answers(self, pictures: Iterable[Picture]) -> Iterator[Prediction | HarbourError]:
        """The same, but with an error in place of each answer that cannot be given."""
        ready: list[tuple[Path | None, Pixels]] = []
        for given in pictures:
            path = _path_of(given)
            found: Sequence[Picture] = images_in(path) if path and path.is_dir() else [given]
            if not found:
                yield HarbourError(f"{visible(str(path))} holds no images.")
            for picture in found:
                try:
                    ready.append((_path_of(picture), self.pixels(picture)))
                except HarbourError as error:
                    yield error
                if len(ready) == FILES_AT_ONCE:
                    yield from self._classify(ready)
                    ready = []
        yield from self._classify(ready)

    def export(self, path: PathLike) -> None:
        """Write an ONNX file that takes what `pixels` gives, and gives what `predict` does."""
        export(self.model, self.record, Path(path).expanduser())

    def mistakes(self) -> list[Mistake]:
        """The validation images that it gets wrong, those that it is surest of first."""
        if not self.record.config.facts.is_folder:
            raise HarbourError("Only a run on a folder of your own has files to list.")
        folder = folder_for(self.record.config)
        split = folder.splits.validation
        answers = self._classify(
            list(zip(folder.paths["validation"], split.images.numpy(), strict=True))
        )
        wrong = [
            Mistake(answer.path, answer.label, answer.probabilities, self.classes[truth])
            for answer, truth in zip(answers, split.labels.tolist(), strict=True)
            if answer.label != self.classes[truth]
        ]
        return sorted(wrong, key=lambda mistake: -mistake.probabilities[mistake.label])

    def pixels(self, path: Picture) -> Pixels:
        """The picture as the model sees it: bytes, by channel, height and width."""
        file, facts = _path_of(path), self.record.config.facts
        image = read_image(file, facts.white) if file else image_from(path, facts.white)
        try:
            if facts.shows == "digits":
                return fit_digit(image)
            if facts.shows == "garments":
                return fit_garment(image)
            return fit_photo(image, facts.shape, facts.fit)
        except HarbourError as error:
            raise HarbourError(f"{visible(str(file or 'The picture'))} {error}") from None

    @torch.no_grad()
    def _classify(self, ready: Sequence[tuple[Path | None, Pixels]]) -> list[Prediction]:
        if not ready:
            return []
        paths, pixels = zip(*ready, strict=True)
        split = Split(torch.from_numpy(np.stack(pixels)), torch.zeros(len(ready)))
        batches = Batches(split, self.record.config, torch.device("cpu"), torch.contiguous_format)
        judge = as_scored(self.model, self.record.config)
        logits = torch.cat([torch.atleast_2d(judge(images)) for images, _ in batches.in_order()])
        predictions = []
        for path, row in zip(paths, logits.double().softmax(dim=1).tolist(), strict=True):
            ranked = sorted(zip(self.classes, row, strict=True), key=lambda pair: -pair[1])
            predictions.append(Prediction(path, ranked[0][0], dict(ranked)))
        return predictions


def first_that_loads(text: str, runs: Sequence[Run], code: object) -> Classifier:
    """A name means its experiment as it stands, and so the first run that today's code can read."""
    if code is None and not (Path(text) / RECORD).is_file():
        declared = Course.find().experiment(text).model
        code = declared if isinstance(declared, OwnModel) else None
    errors = []
    for run in runs:
        try:
            return Classifier(run, code)
        except HarbourError as error:
            errors.append(error)
    raise errors[0]


def _one_by_one(pictures: Iterable[Any]) -> Iterator[Picture]:
    for each in pictures:
        if isinstance(each, np.ndarray | torch.Tensor):
            yield from each if each.ndim == 4 else [each]
        elif isinstance(each, str | os.PathLike | Image.Image):
            yield each
        elif isinstance(each, Iterable):
            yield from _one_by_one(each)
        else:
            raise HarbourError(f"A picture is a path, a PIL image or an array, not {each!r}.")


def _path_of(picture: Picture) -> Path | None:
    return Path(picture).expanduser() if isinstance(picture, str | os.PathLike) else None
