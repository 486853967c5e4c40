"""Race a sweep that trains one run at a time against the default. Leave the machine idle."""

import subprocess
import sys
import tempfile
from statistics import median
from time import perf_counter

import torch

from mlharbour.common.files import write_file
from mlharbour.course import Course
from mlharbour.workflow.provenance import cpu_name

SWEEP = "sweep baseline --grid lr=0.01,0.03 --set epochs=6 --set train_images=15000"
ROUNDS = 2


def seconds(*options: str) -> float:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "mlharbour", *SWEEP.split(), "--device", "cpu"]
        started = perf_counter()
        subprocess.run([*command, "--out", out, *options], check=True, capture_output=True)
        return perf_counter() - started


def main() -> None:
    times = [(seconds("--jobs", "1"), seconds()) for _ in range(ROUNDS)]
    gains = [in_turn / at_once for in_turn, at_once in times]
    in_turn, at_once = (median(each) for each in zip(*times, strict=True))
    text = (
        f"mlharbour {SWEEP}\n"
        f"  with --jobs 1   {in_turn:4.0f} s\n"
        f"  by default      {at_once:4.0f} s\n"
        f"{median(gains):.2f} times as fast ({min(gains):.2f} to {max(gains):.2f} in {ROUNDS} "
        f"rounds), on {torch.get_num_threads()} cores of an {cpu_name()}.\n"
    )
    write_file(Course.find().docs / "assets" / "benchmarks" / "side-by-side.txt", text.encode())
    print(text, end="")


if __name__ == "__main__":
    main()
