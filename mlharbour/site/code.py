"""Macros that write a recipe out as PyTorch, or as a command."""

import re
import shlex
from dataclasses import asdict, replace

from mlharbour.common.errors import HarbourError
from mlharbour.config import PlainCNN, Recipe
from mlharbour.config.augmentation import NO_AUGMENTATION
from mlharbour.config.checked import require
from mlharbour.config.job import Job
from mlharbour.config.model_code import is_instance
from mlharbour.config.overrides import parse_overrides
from mlharbour.config.own import OwnModel, told_of_the_data
from mlharbour.site.page import Page

LINE_LENGTH = 84  # fits the column of a page
COLOUR = (3, 32, 32)  # the shape that the lessons' `describe` assumes


def model_code(page: Page, name: str) -> str:
    return building_code(_shown_recipe(page, name))


def training_code(page: Page, name: str) -> str:
    """The model, its optimiser, and the call that trains it with the textbook loop."""
    recipe = _shown_recipe(page, name)
    optimizer, varied = recipe.optimizer, recipe.augmentation
    is_scheduled = recipe.schedule == "one-cycle" and recipe.keep == "last"
    require(
        (recipe.schedule == "constant" or is_scheduled)
        and replace(varied, crop_padding=0, flip=False) == NO_AUGMENTATION
        and not (recipe.warmup_epochs or recipe.patience or recipe.clip_norm)
        and not (recipe.label_smoothing or recipe.non_filters),
        f"The lessons' loops lack a part of the recipe of {name}, so they cannot train it.",
    )
    settings = {"momentum": optimizer.momentum, "weight_decay": optimizer.weight_decay}
    extras = "".join(
        f", {key}={value:g}"
        for key, value in settings.items()
        if value or (key == "weight_decay" and optimizer.algorithm.weight_decay)
    )
    kind = optimizer.algorithm.source.replace(":", ".")
    loader = "train_loader" if recipe.augmentation == NO_AUGMENTATION else "augmented_loader"
    train = {"last": "train", "best": "train_and_keep_best"}[recipe.keep]
    train = "train_with_one_cycle" if is_scheduled else train
    shape = "" if recipe.facts.shape == COLOUR else f", {recipe.facts.shape}"
    arguments = f"model, optimizer, {loader}, val_loader, device, epochs={recipe.epochs}"
    return (
        f"{building_code(recipe)}.to(device)\n"
        f"describe(model{shape})\n\n"
        f"optimizer = {kind}(model.parameters(), lr={optimizer.lr:g}{extras})\n"
        f"{_call(f'history = {train}', arguments)}\n"
        "plot(history)"
    )


def config_code(page: Page, name: str) -> str:
    """The recipe as the `Config` of examples/deeper_steps.py."""
    recipe = _shown_recipe(page, name)
    optimizer, augmentation = recipe.optimizer, recipe.augmentation
    require(
        (optimizer.name, recipe.schedule, recipe.keep) == ("sgd", "one-cycle", "best"),
        f"That Config is for SGD with one cycle that keeps its best epoch, which {name} is not.",
    )
    settings: dict[str, object] = {"epochs": recipe.epochs, "batch_size": recipe.batch_size}
    settings |= asdict(optimizer)
    settings |= {key: getattr(augmentation, key) for key in ("crop_padding", "flip", "mixup")}
    del settings["name"]
    return _config("Config", settings)


def speedrun_code(page: Page, name: str) -> str:
    """The recipe as the `Speedrun` of examples/speedrun_steps.py."""
    recipe = _shown_recipe(page, name)
    if recipe.non_filters is None or recipe.optimizer.name != "muon":
        raise HarbourError(f"That Speedrun is for Muon, which {name} does not use.")
    settings: dict[str, object] = {"epochs": recipe.epochs, "batch_size": recipe.batch_size}
    settings |= asdict(recipe.non_filters)
    settings |= {"lr": recipe.optimizer.lr, "momentum": recipe.optimizer.momentum}
    settings["label_smoothing"] = recipe.label_smoothing
    settings["crop_padding"] = recipe.augmentation.crop_padding
    settings |= {"small_epochs": recipe.small_epochs, "small_side": recipe.side_in(1)}
    settings |= {"skip_easy": recipe.skip_easy, "skip_after": recipe.skip_after}
    return _config("Speedrun", settings)


def _config(kind: str, settings: dict[str, object]) -> str:
    lines = "".join(f"    {key}={value},\n" for key, value in settings.items())
    return f"config = {kind}(\n{lines})"


def try_it(page: Page, name: str, *settings: str) -> str:
    """A command for a quick trial. Building its job proves that the settings are valid."""
    experiment = page.course.experiment(name)
    for scale in experiment.published_scales:
        Job(experiment=experiment, scale=scale, seed=0, overrides=parse_overrides(settings))
    changes = [word for setting in settings for word in ("--set", setting)]
    return f"```sh\n{shlex.join(['mlharbour', 'run', name, '--quick', *changes])}\n```"


def building_code(recipe: Recipe) -> str:
    """Code that builds the recipe's model. A test holds it to be the one that is trained."""
    if isinstance(recipe.model, PlainCNN):
        return _written_out(recipe.model, recipe)
    model, facts = recipe.model, recipe.facts
    if isinstance(model, OwnModel):
        family = model.source.rpartition(":")[2]
        require(
            not is_instance(model.builder), f"{model.title} is built already, so it has no call."
        )
        arguments = told_of_the_data(model.builder, facts.shape, facts.class_count) | model.settings
    else:
        family, arguments = model.family, model.settings | {"input_shape": facts.shape}
        arguments |= {"class_count": facts.class_count} if facts.class_count != 10 else {}
    written = ", ".join(f"{key}={value!r}" for key, value in arguments.items()).replace("'", '"')
    return _call(f"model = {family}", written, room=LINE_LENGTH - len(".to(device)"))


def _call(start: str, arguments: str, room: int = LINE_LENGTH) -> str:
    if len(one_line := f"{start}({arguments})") <= room:
        return one_line
    if len(arguments) > LINE_LENGTH - 4:
        arguments = re.sub(r", (?=\w+=)", ",\n    ", arguments) + ","
    return f"{start}(\n    {arguments}\n)"


def _written_out(model: PlainCNN, recipe: Recipe) -> str:
    """What `plain_cnn` builds, layer by layer."""
    channels, height, width = recipe.facts.shape
    lines = []
    for layer in model.layers:
        if layer == "M":
            height, width = height // 2, width // 2
            lines.append(f"nn.MaxPool2d(2),  # now {channels} channels of {height}x{width}")
        elif layer == "D":
            lines.append(f"nn.Dropout({model.dropout}),")
        else:
            norm = f" nn.BatchNorm2d({layer})," if model.batch_norm else ""
            convolution = f"nn.Conv2d({channels}, {layer}, kernel_size=3, padding=1),"
            lines.append(f"{convolution}{norm} nn.ReLU(),")
            channels = layer
    features = channels * height * width
    lines += [
        f"nn.Flatten(),  # {channels} x {height} x {width} = {features} numbers",
        f"nn.Linear({features}, {model.hidden}), nn.ReLU(),",
        f"nn.Linear({model.hidden}, {recipe.facts.class_count}),",
    ]
    return "model = nn.Sequential(\n" + "".join(f"    {line}\n" for line in lines) + ")"


def _shown_recipe(page: Page, name: str) -> Recipe:
    experiment = page.course.experiment(name)
    return experiment.recipe(page.scale(experiment))
