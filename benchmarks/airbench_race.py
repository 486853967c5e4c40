"""Race `speedrun-94` against airbench94, on the same GPU. Leave it idle.

airbench is no dependency of ours: `pip install airbench` first. The two take turns. Each is timed
from a new model to its last step, with the images already on the GPU, after one run to warm up.
"""

import tempfile
from collections.abc import Callable
from contextlib import chdir
from dataclasses import replace
from importlib import import_module, metadata
from pathlib import Path
from statistics import mean, median
from time import perf_counter

import torch

from mlharbour.common.files import write_file
from mlharbour.common.wording import median_and_range
from mlharbour.config import Recipe
from mlharbour.course import Course
from mlharbour.data.loading import splits_of
from mlharbour.data.location import data_folder
from mlharbour.inspection.facts import ModelFacts
from mlharbour.inspection.flops import flop_counter
from mlharbour.training.build import build_trainer
from mlharbour.training.device import choose_device
from mlharbour.training.speedups import choose_speedups
from mlharbour.training.trainer import evaluate
from mlharbour.training.tta import as_scored

ROUNDS = 5

Scorer = Callable[[], float]  # a trained model's test accuracy, with test-time augmentation
Entry = tuple[Callable[[int], Scorer], float]  # trains from a seed; and the FLOP that it takes


def ours(recipe: Recipe) -> Entry:
    device, facts, splits = choose_device("cuda"), ModelFacts(recipe), splits_of(recipe)
    splits = replace(splits, train=splits.train.to(device), test=splits.test.to(device))
    speedups = choose_speedups(device, "auto", facts)

    def train(seed: int) -> Scorer:
        torch.backends.cudnn.benchmark, torch.backends.cudnn.deterministic = False, True
        trainer = build_trainer(recipe, splits, seed, device, speedups)
        for epoch in range(1, recipe.epochs + 1):
            trainer.run_epoch(epoch)
        judge = as_scored(trainer.model, recipe)
        return lambda: evaluate(judge, trainer.data.test.in_order()).predictions.accuracy

    return train, facts.train_flops(recipe, len(splits.train), recipe.epochs)


def theirs() -> Entry:
    airbench = import_module("airbench")
    settings = airbench.lib_airbench94.hyp
    batch_size = settings["opt"]["batch_size"]
    loader = airbench.CifarLoader("cifar10", True, batch_size, settings["aug"], altflip=True)
    test = airbench.CifarLoader("cifar10", train=False, batch_size=2000)

    def train(seed: int) -> Scorer:
        torch.backends.cudnn.benchmark, torch.backends.cudnn.deterministic = True, False
        torch.manual_seed(seed)
        model = airbench.train94(loader, verbose=False)
        return lambda: float(airbench.evaluate(model, test, settings["net"]["tta_level"]))

    with flop_counter() as counter:
        train(0)
    return train, counter.get_total_flops()


def race(entries: dict[str, Entry]) -> list[str]:
    seconds: dict[str, list[float]] = {name: [] for name in entries}
    scores: dict[str, list[float]] = {name: [] for name in entries}
    for seed in range(-1, ROUNDS):
        for name, (train, _) in entries.items():
            torch.cuda.synchronize()
            started = perf_counter()
            scorer = train(max(seed, 0))
            torch.cuda.synchronize()
            if seed >= 0:
                seconds[name].append(perf_counter() - started)
                scores[name].append(scorer())
    lines = [f"{'':16}{'test':>7}{'TFLOP':>7}  seconds (range)"]
    for name, (_, flops) in entries.items():
        times = median_and_range(seconds[name])
        lines.append(f"{name:16}{mean(scores[name]):7.2%}{flops / 1e12:7.0f}  {times}")
    (_, our_flops), (_, their_flops) = entries.values()
    ratio = median(own / other for own, other in zip(*seconds.values(), strict=True))
    return [
        *lines,
        f"Ours takes {our_flops / their_flops:.2f} of the compute and {ratio:.2f} of the time.",
    ]


def main() -> None:
    course = Course.find()
    entries = {"speedrun-94": ours(course.experiment("speedrun-94").recipe("full"))}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        # airbench looks for its data in ./cifar10, and would download it again.
        Path("cifar10").mkdir()
        Path("cifar10/cifar-10-batches-py").symlink_to(data_folder() / "cifar-10-batches-py")
        lines = race(entries | {f"airbench {metadata.version('airbench')}": theirs()})
    setup = f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {ROUNDS} seeds"
    text = "\n".join([setup, *lines, ""])
    write_file(course.docs / "assets" / "benchmarks" / "race-airbench.txt", text.encode())
    print(text, end="")


if __name__ == "__main__":
    main()
