"""Race the textbook loop against our trainer, as it gains one speed-up after another.

Every loop trains the same model at the same batch size, then scores the same number of images.
They take turns, so a machine that speeds up or slows down affects them alike. Leave it idle.
"""

import runpy
from collections.abc import Callable
from dataclasses import replace
from statistics import median
from time import perf_counter

import torch
import typer
from torch.utils.data import DataLoader, Subset
from torchvision import datasets, transforms

from mlharbour.common.files import write_file
from mlharbour.config import Recipe
from mlharbour.course import Course
from mlharbour.data.loading import splits_of
from mlharbour.data.location import data_folder
from mlharbour.data.splits import Splits
from mlharbour.inspection.facts import ModelFacts
from mlharbour.results.benchmarks import BARE, TEXTBOOK, BenchmarkRecord, Race, benchmark_path
from mlharbour.results.stored import stored_bytes
from mlharbour.training.build import build_trainer
from mlharbour.training.device import choose_device
from mlharbour.training.speedups import Speedups, choose_speedups
from mlharbour.training.trainer import eager_step, evaluate
from mlharbour.workflow.provenance import code_version, provenance

Loop = Callable[[], object]  # one epoch of training, and its validation

# Training images for one turn, on a CPU and on a GPU. A ninth as many are scored, as in a run.
IMAGES = {
    "baseline": (4608, 4608),
    "model-a-adam": (1152, 4608),
    "cifar-resnet26": (1152, 4608),
}


def ladder(device: torch.device) -> dict[str, Speedups]:
    """Each rung keeps all that the one before it had."""
    steps = {
        "+ channels_last": {"channels_last": True},
        "+ a fused optimiser": {"fused": True},
        "+ bf16": {"bf16": True},
        **({"+ a CUDA graph": {"graph": True}} if device.type == "cuda" else {}),
    }
    rungs = {"data prepared by the batch": (speedups := Speedups())}
    for name, change in steps.items():
        rungs[name] = speedups = replace(speedups, **change)
    return rungs


def textbook(course: Course, recipe: Recipe, splits: Splits, device: torch.device) -> Loop:
    code = runpy.run_path(str(course.root / "examples" / "textbook_loop.py"))
    plain = [transforms.ToTensor(), transforms.Normalize(recipe.facts.mean, recipe.facts.std)]
    padding, flip = recipe.augmentation.crop_padding, recipe.augmentation.flip
    varied = [transforms.RandomCrop(32, padding)] if padding else []
    varied += [transforms.RandomHorizontalFlip()] if flip else []
    train, validation = (
        DataLoader(
            Subset(
                datasets.CIFAR10(data_folder(), is_train, transforms.Compose(steps)), range(count)
            ),
            recipe.batch_size,
            shuffle=is_train,
        )
        for is_train, steps, count in [
            (True, varied + plain, len(splits.train)),
            (False, plain, len(splits.validation)),
        ]
    )
    trainer = build_trainer(recipe, splits, 0, device, Speedups())

    def epoch() -> None:
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=True):  # as PyTorch comes
            code["train_one_epoch"](trainer.model, train, trainer.optimizers[0], device)
            code["evaluate"](trainer.model, validation, device)

    return epoch


def bare(recipe: Recipe, splits: Splits, device: torch.device) -> Loop:
    """With no data to prepare and no score to keep, this is as fast as plain steps can go."""
    trainer = build_trainer(recipe, splits, 0, device, Speedups(channels_last=True))
    train, validation = list(trainer.start_epoch(1)), list(trainer.data.validation.in_order())

    def epoch() -> None:
        trainer.model.train()
        for batch in train:
            trainer.step(*batch)
        evaluate(trainer.model, validation)

    return epoch


def ours(
    recipe: Recipe, splits: Splits, device: torch.device, speedups: Speedups, compiled: bool = False
) -> Loop:
    trainer = build_trainer(recipe, splits, 0, device, speedups)
    if compiled:
        model: torch.nn.Module = torch.compile(trainer.model)  # type: ignore[assignment]
        trainer.step = eager_step(model, trainer.optimizers, bf16=speedups.bf16)
    return lambda: trainer.run_epoch(1)


def race(course: Course, name: str, device: torch.device, rounds: int, compiled: bool) -> Race:
    recipe, images = course.experiment(name).recipe("full"), IMAGES[name][device.type != "cpu"]
    # The textbook loop has neither MixUp nor a schedule, so no loop gets them.
    recipe = replace(recipe, schedule="constant", train_images=images)
    recipe = replace(recipe, augmentation=replace(recipe.augmentation, mixup=0.0))
    splits = splits_of(recipe)
    splits = replace(splits, validation=splits.validation.select(slice(images // 9)))
    rungs = ladder(device)
    loops = {TEXTBOOK: textbook(course, recipe, splits, device), BARE: bare(recipe, splits, device)}
    loops |= {rung: ours(recipe, splits, device, each) for rung, each in rungs.items()}
    if compiled:
        loops["+ torch.compile"] = ours(recipe, splits, device, rungs["+ bf16"], compiled=True)

    seconds: dict[str, list[float]] = {loop: [] for loop in loops}
    for _ in range(rounds + 1):
        for loop, epoch in loops.items():
            started = perf_counter()
            epoch()  # it ends by reading a score, so a GPU has finished too
            seconds[loop].append(round(perf_counter() - started, 4))
    default = choose_speedups(device, "auto", ModelFacts(recipe))
    return Race(
        train_images=images,
        val_images=len(splits.validation),
        seconds={loop: tuple(times[1:]) for loop, times in seconds.items()},  # less the warm-up
        default=next((rung for rung, each in rungs.items() if each == default), next(iter(rungs))),
    )


def main(device: str = "auto", rounds: int = 5, compiled: bool = False) -> None:
    """--compiled adds torch.compile to the race on a CPU. It needs a C++ compiler."""
    course, chosen, races = Course.find(), choose_device(device), {}
    for name in IMAGES:
        races[name] = result = race(course, name, chosen, rounds, compiled and chosen.type == "cpu")
        print(f"{name}: seconds, and speed over the textbook loop with its range")
        for loop, times in result.seconds.items():
            speeds = result.speeds(loop)
            speed = f"{median(speeds):5.2f}x ({min(speeds):.2f} to {max(speeds):.2f})"
            note = "  the trainer's default" if loop == result.default else ""
            print(f"  {loop:<32}{median(times):7.3f}  {speed}{note}", flush=True)
    speedups = choose_speedups(chosen, "auto", ModelFacts(course.experiment("baseline")))
    setup = provenance(chosen, speedups, code_version(course.root))
    path = benchmark_path(course.docs, chosen.type)
    path.parent.mkdir(exist_ok=True)
    write_file(path, stored_bytes(BenchmarkRecord(races=races, provenance=setup)))


if __name__ == "__main__":
    typer.run(main)
