"""Test-time augmentation: average the logits of several views of each image."""

import torch
from torch import Tensor, nn

from mlharbour.config import Recipe


def as_scored(model: nn.Module, recipe: Recipe) -> nn.Module:
    if recipe.test_looks == "one":
        return model
    return TTA(model, shift=recipe.test_looks == "mirror-and-shift")


# %% tta
class TTA(nn.Module):
    """Each image and its mirror and, with `shift`, both moved four ways."""

    def __init__(self, model: nn.Module, shift: bool) -> None:
        super().__init__()
        self.model = model
        self.corners = [(1, 1)]  # of each window in the padded image
        if shift:
            self.corners += [(0, 0), (0, 2), (2, 0), (2, 2)]

    def forward(self, images: Tensor) -> Tensor:
        height, width = images.shape[2:]
        padded = nn.functional.pad(images, [1] * 4, mode="reflect")
        views = [padded[..., y:, x:][..., :height, :width] for y, x in self.corners]
        views += [view.flip(3) for view in views]
        return torch.stack([self.model(view.clone()) for view in views]).mean(dim=0)
