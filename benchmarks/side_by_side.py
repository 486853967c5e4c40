"""Race a sweep that trains one run at a time against the default. Leave the machine idle."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from statistics import median
from time import perf_counter

import torch

from mlharbour.common.files import write_file
from mlharbour.common.wording import median_and_range
from mlharbour.course import Course
from mlharbour.workflow.provenance import cpu_name

SWEEP = "sweep baseline --grid lr=0.01,0.03 --set epochs=6 --set train_images=15000"
ROUNDS = 3
CORES = torch.get_num_threads()


def seconds(*options: str, threads: int = CORES) -> float:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "mlharbour", *SWEEP.split(), "--device", "cpu"]
        environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
        started = perf_counter()
        subprocess.run(
            [*command, "--out", out, *options], check=True, capture_output=True, env=environment
        )
        return perf_counter() - started


def row(way: str, times: Sequence[float], by_default: Sequence[float]) -> str:
    ratios = [theirs / ours for theirs, ours in zip(times, by_default, strict=True)]
    return f"{way:22}{median(times):4.0f} s  {median_and_range(ratios)} times as long\n"


def main() -> None:
    rounds = [
        (seconds(), seconds("--jobs", "1"), seconds("--jobs", "1", threads=1))
        for _ in range(ROUNDS)
    ]
    at_once, in_turn, on_one_thread = zip(*rounds, strict=True)
    text = (
        f"mlharbour {SWEEP}\n"
        f"{cpu_name()}, {CORES} cores, {ROUNDS} rounds\n"
        f"{'by default':22}{median(at_once):4.0f} s\n"
        + row(f"--jobs 1, {CORES} threads", in_turn, at_once)
        + row("--jobs 1, one thread", on_one_thread, at_once)
    )
    write_file(Course.find().docs / "assets" / "benchmarks" / "side-by-side.txt", text.encode())
    print(text, end="")


if __name__ == "__main__":
    main()
