"""Ask a finished run about image files."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from mlharbour.data.batches import Batches
from mlharbour.data.cutouts import fit_digit, fit_garment
from mlharbour.data.folder.dataset import folder_of
from mlharbour.data.folder.layout import images_in
from mlharbour.data.images import Pixels, fit_photo, read_image
from mlharbour.data.splits import Split
from mlharbour.errors import HarbourError
from mlharbour.results.run import Run
from mlharbour.training.build import load_model
from mlharbour.training.views import as_scored
from mlharbour.wording import visible

PathLike = str | os.PathLike[str]

FILES_AT_ONCE = 100


@dataclass(frozen=True)
class Prediction:
    path: Path
    label: str  # the likeliest class
    probabilities: dict[str, float]  # by class, the likeliest first


@dataclass(frozen=True)
class Mistake(Prediction):
    truth: str


class Classifier:
    """A run's model, with all that it takes to prepare a picture for it."""

    def __init__(self, run: Run) -> None:
        self.folder, self.record, self.classes = run.folder, run.record, run.record.classes
        self.model = load_model(run)

    def predict(self, *paths: PathLike | Iterable[PathLike]) -> list[Prediction]:
        """An answer for each file, and each image in each folder. A bad file is an error."""
        groups = [[each] if isinstance(each, str | os.PathLike) else each for each in paths]
        predictions = []
        for answer in self.answers(Path(path).expanduser() for group in groups for path in group):
            if isinstance(answer, HarbourError):
                raise answer
            predictions.append(answer)
        return predictions

    def answers(self, paths: Iterable[Path]) -> Iterator[Prediction | HarbourError]:
        """The same, but with an error in place of each answer that cannot be given."""
        ready: list[tuple[Path, Pixels]] = []
        for path in paths:
            files = images_in(path) if path.is_dir() else [path]
            if not files:
                yield HarbourError(f"{visible(str(path))} holds no images.")
            for file in files:
                try:
                    ready.append((file, self.pixels(file)))
                except HarbourError as error:
                    yield error
                if len(ready) == FILES_AT_ONCE:
                    yield from self._classify(ready)
                    ready = []
        yield from self._classify(ready)

    def mistakes(self) -> list[Mistake]:
        """The validation images that it gets wrong, those that it is surest of first."""
        own_data = self.record.config.own_data
        if own_data is None:
            raise HarbourError("Only a run on a folder of your own has files to list.")
        folder = folder_of(own_data)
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

    def pixels(self, path: PathLike) -> Pixels:
        """The picture as the model sees it: bytes, by channel, height and width."""
        image, facts = read_image(Path(path).expanduser()), self.record.config.facts
        try:
            if facts.shows == "digits":
                return fit_digit(image)
            return (
                fit_garment(image) if facts.shows == "garments" else fit_photo(image, facts.shape)
            )
        except HarbourError as error:
            raise HarbourError(f"{visible(str(path))} {error}") from None

    @torch.inference_mode()
    def _classify(self, ready: list[tuple[Path, Pixels]]) -> list[Prediction]:
        if not ready:
            return []
        paths, pixels = zip(*ready, strict=True)
        split = Split(torch.from_numpy(np.stack(pixels)), torch.zeros(len(ready)))
        batches = Batches(split, self.record.config, torch.device("cpu"), torch.contiguous_format)
        judge = as_scored(self.model, self.record.config)
        logits = torch.cat([judge(images) for images, _ in batches.in_order()])
        predictions = []
        for path, row in zip(paths, logits.double().softmax(dim=1).tolist(), strict=True):
            ranked = sorted(zip(self.classes, row, strict=True), key=lambda pair: -pair[1])
            predictions.append(Prediction(path, ranked[0][0], dict(ranked)))
        return predictions
