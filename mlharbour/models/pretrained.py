"""A network that has learned from ImageNet, with a new head for our classes."""

import copy

import timm
import torch
from torch import Tensor, nn


class Standardise(nn.Module):
    """(x - mean) / std, with numbers that are not trained."""

    def __init__(self, mean: Tensor, std: Tensor) -> None:
        super().__init__()
        self.mean, self.std = nn.Buffer(mean), nn.Buffer(std)

    def fit(self, features: Tensor) -> None:
        std = features.std(dim=0)
        self.mean.copy_(features.mean(dim=0))
        self.std.copy_(
            std + std.mean() / 10 + 1e-6
        )  # or a feature that seldom fires is magnified

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) / self.std


class Trained(nn.Module):
    """All that comes after the frozen layers."""

    def __init__(
        self, backbone: nn.Module, features: int, class_count: int
    ) -> None:
        super().__init__()
        self.backbone = backbone
        self.standardise = Standardise(torch.zeros(features), torch.ones(features))
        self.head = nn.Linear(features, class_count)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def train(self, mode: bool = True) -> "Trained":
        super().train(mode)
        # Batch norm keeps ImageNet's averages: a few photos would give poor ones.
        self.backbone.eval()
        return self

    def forward(self, x: Tensor) -> Tensor:
        logits: Tensor = self.head(self.standardise(self.backbone(x)))
        return logits


class Transfer(nn.Module):
    """It takes pixels from 0 to 1, and normalises them as its backbone expects."""

    def __init__(self, frozen: nn.Module, trained: Trained) -> None:
        super().__init__()
        self.frozen, self.trained = frozen.requires_grad_(False), trained

    def train(self, mode: bool = True) -> "Transfer":
        super().train(mode)
        self.frozen.eval()
        return self

    def forward(self, x: Tensor) -> Tensor:
        logits: Tensor = self.trained(self.frozen(x))
        return logits


def pretrained(
    backbone: str,
    frozen: str,
    normalisation: str,
    input_shape: tuple[int, int, int],
    class_count: int,
    weights: str | None = None,
) -> Transfer:
    """`weights` is the backbone's file. A finished run needs none."""
    config, side = timm.models.get_pretrained_cfg(backbone), input_shape[-1]
    assert config is not None
    network = timm.create_model(
        backbone,
        pretrained=weights is not None,
        pretrained_cfg_overlay={"file": weights},
        num_classes=0,  # with no head, it gives its features
        img_size=side if config.fixed_input_size else None,
    ).eval()
    mean, std = {
        "backbone": (config.mean, config.std),
        "0-1": ((0.0,) * 3, (1.0,) * 3),
        "0-255": ((0.0,) * 3, (1 / 255,) * 3),
    }[normalisation]
    # With three means, this also turns a grey image into three channels.
    normalise = Standardise(
        *(torch.tensor(each)[:, None, None] for each in (mean, std))
    )

    image = torch.linspace(-1, 1, 3 * side * side).view(1, 3, side, side)
    with torch.no_grad():
        features = network(image)
        early, rest = (
            ([network], nn.Identity()) if frozen == "all" else ([], network)
        )
        if frozen == "early":
            early, rest = _split(network, image, features)
    return Transfer(
        nn.Sequential(normalise, *early),
        Trained(rest, features.shape[1], class_count),
    )


def _split(
    network: nn.Module, image: Tensor, features: Tensor
) -> tuple[list[nn.Module], nn.Module]:
    """The layers whose maps are an eighth of the image or larger, and the rest.

    Their edges and textures suit any photo, and they are the slowest to train.
    """
    stages = [
        each
        for each in getattr(network, "feature_info", [])
        if each["reduction"] <= 8
    ]
    if not stages:
        return [], network
    early, rest = [], copy.deepcopy(network)
    parent, path = rest, stages[-1]["module"].split(".")
    for depth, wanted in enumerate(path, start=1):
        for name, layer in list(parent.named_children()):
            if name != wanted or depth == len(path):
                early.append(layer)
                setattr(parent, name, nn.Identity())
            if name == wanted:
                parent = layer
                break
    try:
        is_the_same = torch.equal(rest(nn.Sequential(*early)(image)), features)
    except Exception:  # its layers are not a plain chain
        is_the_same = False
    return (early, rest) if is_the_same else ([], network)
