"""Do the time and the memory that `--data` takes grow in step with the number of images?

The images are made-up 64x64 JPEGs. Each reading is done by a new process, to measure its memory.
"""

import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter, sleep

import numpy as np
import psutil
from PIL import Image

from mlharbour.course import Course
from mlharbour.data.folder.dataset import read_folder
from mlharbour.workflow.provenance import cpu_name

SIZES = (10_000, 100_000)


def add_images(folder: Path, numbers: range) -> None:
    for number in numbers:
        blotches = np.random.default_rng(number).integers(256, size=(6, 6, 3), dtype=np.uint8)
        path = folder / f"class-{number % 10}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(blotches).resize((64, 64)).save(path)


def seconds_to_read(folder: Path) -> float:
    started = perf_counter()
    read_folder(folder, 32)
    return perf_counter() - started


def read(folder: Path) -> tuple[float, float]:
    """The seconds, and the most megabytes that it added to a new process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        process = psutil.Process(pool.submit(os.getpid).result())
        peak = at_first = process.memory_info().rss
        seconds = pool.submit(seconds_to_read, folder)
        while not seconds.done():
            peak = max(peak, process.memory_info().rss)
            sleep(0.005)
    return seconds.result(), (peak - at_first) / 1e6


def main() -> None:
    rows, made = [], 0
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MLHARBOUR_DATA"], folder = scratch, Path(scratch, "images")
        for size in SIZES:
            add_images(folder, range(made, size))
            for cache in Path(scratch).glob("folders/*"):
                cache.unlink()
            (first, memory), (again, _) = read(folder), read(folder)
            rows.append((made := size, first, again, memory))
    lines = [cpu_name(), f"{'images':>8}{'first time':>13}{'cached':>11}{'more memory':>14}"]
    lines += [f"{n:8,}{first:11.1f} s{again:9.1f} s{mb:11,.0f} MB" for n, first, again, mb in rows]
    times, first, again, memory = (large / small for small, large in zip(*rows, strict=True))
    lines.append(f"{times:7.0f}x{first:12.1f}x{again:10.1f}x{memory:13.1f}x")
    report = Course.find().docs / "assets" / "benchmarks" / "folder-scale.txt"
    report.write_text("\n".join(lines) + "\n", encoding="utf-8")
    print("\n".join(lines))


if __name__ == "__main__":
    main()
