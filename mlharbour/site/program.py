"""A recipe for the small VGG as one program in plain PyTorch. A test holds it to the trainer."""

import difflib
from functools import cache
from pathlib import Path

from jinja2 import StrictUndefined, Template

from mlharbour.common.errors import HarbourError
from mlharbour.config import Recipe, SmallVGG
from mlharbour.config.checked import require, without_defaults
from mlharbour.config.schedules import WARM_UP
from mlharbour.site.page import Page

_WRITTEN = {"dataset", "model", "optimizer", "non_filters", "epochs", "batch_size", "train_images"}
_WRITTEN |= {"augmentation", "schedule", "label_smoothing", "small_share", "small_scale"}
_WRITTEN |= {"skip_easy", "skip_after", "test_looks"}


def program(page: Page, name: str) -> str:
    """It follows the cells of examples/ladder_steps.py."""
    return program_of(page.course.experiment(name).recipe("full"))


def program_diff(page: Page, before: str, after: str) -> str:
    old, new = (program(page, name).splitlines() for name in (before, after))
    changes = list(difflib.unified_diff(old, new, n=1, lineterm=""))[3:]  # less its headings
    lines = [" ..." if line.startswith("@@") else line.rstrip() for line in changes]
    return "\n".join(["```diff", *lines, "```"])


def program_of(recipe: Recipe) -> str:
    model, optimizer, varied = recipe.model, recipe.optimizer, recipe.augmentation
    if not isinstance(model, SmallVGG) or recipe.dataset != "cifar10":
        raise HarbourError("That program is for a small_vgg on CIFAR-10.")
    require(
        without_defaults(recipe).keys() <= _WRITTEN
        and recipe.schedule in ("constant", "one-cycle")
        and (optimizer.name == "muon") == bool(recipe.non_filters)
        and not (recipe.non_filters and recipe.non_filters.weight_decay)
        and without_defaults(varied).keys() <= {"flip", "crop_padding", "border"}
        and (varied.border == "reflect" or not varied.crop_padding),
        "That program lacks a part of this recipe.",
    )
    settings = {"momentum": optimizer.momentum, "weight_decay": optimizer.weight_decay}
    return _template().render(
        recipe=recipe,
        model=model,
        widths=[model.width * model.growth**stage for stage in range(3)],
        optimizer=optimizer,
        optimizer_class=optimizer.algorithm.source.replace(":", "."),
        optimizer_settings="".join(f", {key}={each:g}" for key, each in settings.items() if each),
        others=recipe.non_filters,
        augmentation=varied,
        warm_up=WARM_UP,
    )


@cache
def _template() -> Template:
    text = Path(__file__).with_suffix(".jinja").read_text(encoding="utf-8")
    template: Template = Template(text, trim_blocks=True, undefined=StrictUndefined)
    return template
