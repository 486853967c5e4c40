"""From a recipe's plain data to PyTorch objects."""

from collections.abc import Callable
from dataclasses import asdict

from safetensors.torch import load_file
from torch import nn

from mlharbour.config import Recipe
from mlharbour.config.checked import require
from mlharbour.models.five_conv import five_conv
from mlharbour.models.mnist_cnn import mnist_cnn
from mlharbour.models.plain_cnn import plain_cnn
from mlharbour.models.resnet import resnet
from mlharbour.models.speed_net import speed_net
from mlharbour.models.two_blocks import two_blocks
from mlharbour.results.run import WEIGHTS, Run

FAMILIES: dict[str, Callable[..., nn.Module]] = {
    "plain_cnn": plain_cnn,
    "five_conv": five_conv,
    "two_blocks": two_blocks,
    "mnist_cnn": mnist_cnn,
    "resnet": resnet,
    "speed_net": speed_net,
}


def build_model(recipe: Recipe) -> nn.Module:
    arguments = asdict(recipe.model)
    family = FAMILIES[arguments.pop("family")]
    return family(**arguments, input_shape=recipe.facts.shape, class_count=recipe.facts.class_count)


def load_model(run: Run) -> nn.Module:
    """A finished run's model with its weights, on the CPU and ready to be scored."""
    require(WEIGHTS in run.record.files, f"The record of {run.record.label} has no weights.")
    model = build_model(run.record.config)
    model.load_state_dict(load_file(run.folder / WEIGHTS))
    return model.eval()
