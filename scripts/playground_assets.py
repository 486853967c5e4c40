"""What the playground loads: ONNX Runtime Web, the models as ONNX, and the test sets as PNGs."""

import inspect
from pathlib import Path

import torch
from torch import Tensor, nn
from torchvision.transforms.functional import to_pil_image

from mlharbour.common.files import write_file, write_folder
from mlharbour.course import Course
from mlharbour.data.augment import augment, draw
from mlharbour.data.splits import Split
from mlharbour.results.plots import png_bytes
from mlharbour.results.run import Run
from mlharbour.site import playground
from mlharbour.training.tta import as_scored
from mlharbour.workflow.export import Normalise, to_onnx
from mlharbour.workflow.weights import load_model


class Opened(nn.Module):
    """Takes pixels from 0 to 255. Gives the logits, then the maps that each layer makes."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.normalise, self.model = Normalise(run.record.config.facts), load_model(run)
        self.recipe = run.record.config
        # Settled now, because while it exports, PyTorch may swap a module for a stand-in.
        self.runs_in_order = type(self.model) is nn.Sequential  # a subclass might not

    def by_layer(self, pixels: Tensor) -> dict[str, Tensor]:
        x, maps = self.normalise(pixels), {}
        children = self.model.children() if self.runs_in_order else [self.model]
        layers = (each for each in children if not isinstance(each, nn.Dropout))
        for number, layer in enumerate(layers, start=1):
            x = layer(x)
            if x.ndim == 4 and x.shape[-1] > 1:
                maps[f"{number}. {type(layer).__name__}"] = x
        if self.recipe.test_looks != "one":  # its answer is a mean over several views
            x = as_scored(self.model, self.recipe)(self.normalise(pixels))
        return {"logits": x} | maps

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.by_layer(pixels).values())


def copy_runtime(course: Course) -> bool:
    package = course.root / "node_modules" / "onnxruntime-web" / "dist"
    if not package.exists():
        print("The site will have no playground. It needs a working npm.")
        return False
    files = {ours: (package / theirs).read_bytes() for ours, theirs in playground.RUNTIME.items()}
    write_folder(playground.runtime_folder(course), files)
    return True


def export_model(course: Course, run: Run) -> None:
    path = playground.model_file(course, run)
    exporters = (Path(__file__), Path(inspect.getfile(to_onnx)))
    if path.exists() and all(each.stat().st_mtime < path.stat().st_mtime for each in exporters):
        return
    model, pixels = Opened(run).eval(), torch.zeros(1, *run.record.config.facts.shape)
    write_file(path, to_onnx(model, pixels, list(model.by_layer(pixels))).SerializeToString())


def draw_sheets(course: Course, run: Run, test: Split) -> None:
    """Each test image beside some of the versions that the run's own augmentation makes of it."""
    augmentation, order = run.record.config.augmentation, torch.arange(len(test))
    versions = [test.images] + [
        augment(test.images, augmentation, draw(order, augmentation, epoch, seed=epoch))
        for epoch in range(playground.AUGMENTED_VERSIONS)
    ]
    sheets = {}
    for number, rows in enumerate(torch.cat(versions, dim=3).split(playground.IMAGES_PER_SHEET)):
        sheets[f"{number}.png"] = png_bytes(
            to_pil_image(torch.cat(list(rows), dim=1)), compress_level=3
        )
    write_folder(playground.sheets_folder(course, run), sheets)
