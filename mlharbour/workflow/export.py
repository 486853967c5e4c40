"""A trained model as one ONNX file, for any program that can run those."""

import json
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from mlharbour.common.wording import visible
from mlharbour.config.checked import require
from mlharbour.config.datasets import DatasetFacts
from mlharbour.inspection.blame import blaming_model
from mlharbour.results.record import Record
from mlharbour.results.run import write_beside_runs
from mlharbour.training.tta import as_scored


class Normalise(nn.Module):
    """Takes pixels from 0 to 255."""

    def __init__(self, facts: DatasetFacts) -> None:
        super().__init__()
        self.mean, self.std = (
            nn.Buffer(255 * torch.tensor(each)[:, None, None]) for each in (facts.mean, facts.std)
        )

    def forward(self, pixels: Tensor) -> Tensor:
        normalised: Tensor = (pixels - self.mean) / self.std
        return normalised


def export(model: nn.Module, record: Record, path: Path) -> None:
    require(path.suffix.lower() == ".onnx", f"{visible(str(path))} must end in .onnx.")
    recipe = record.config
    whole = nn.Sequential(Normalise(recipe.facts), as_scored(model, recipe), nn.Softmax(dim=-1))
    with blaming_model(recipe.model, "cannot be exported"):
        exported = to_onnx(
            whole.eval(),
            torch.zeros(2, *recipe.facts.shape),
            ["probabilities"],
            dynamic_shapes=({0: "images"},),
        )
    for key, value in {"classes": record.classes, "input_shape": recipe.facts.shape}.items():
        exported.metadata_props.add(key=key, value=json.dumps(value))
    write_beside_runs(path, exported.SerializeToString())


def to_onnx(model: nn.Module, pixels: Tensor, outputs: Sequence[str], **options: Any) -> Any:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # torch's own
        program = torch.onnx.export(
            model,
            (pixels,),
            input_names=["pixels"],
            output_names=list(outputs),
            external_data=False,
            verbose=False,
            **options,
        )
    assert program is not None
    exported = program.model_proto
    for node in exported.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of this machine's files
    return exported
