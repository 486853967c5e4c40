"""Fill in the README's table of results from the published records."""

import re
from pathlib import Path

from mlharbour.common.errors import HarbourError
from mlharbour.common.files import write_file
from mlharbour.common.wording import tflop
from mlharbour.course import Course
from mlharbour.results.scores import accuracy_text

HEADLINES = (
    "baseline",
    "model-e",
    "cifar-resnet26",
    "ladder-tta",
    "speedrun-92",
    "speedrun-94",
    "fashion-resnet14",
    "mnist-cnn",
    "linear-probe",
    "fine-tune",
)
TABLE = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- end of results -->)", re.DOTALL)


def table(course: Course) -> str:
    lines = ["| Experiment | Data | Test accuracy | Seeds | TFLOP |", "|---|---|--:|--:|--:|"]
    for name in HEADLINES:
        runs = course.shown_runs(course.experiment(name))
        record = runs[0].record
        title = f"`{name}`" + ("" if record.scale == "full" else f", at {record.scale} scale")
        title += "" if record.plain_test_accuracy is None else ", with test-time augmentation"
        cells = [title, record.config.facts.title, accuracy_text(runs), str(len(runs))]
        lines.append(f"| {' | '.join(cells)} | {tflop(record.train_flops)} |")
    return "\n".join(lines) + "\n"


def update(readme: Path, course: Course) -> None:
    text = readme.read_text(encoding="utf-8") if readme.exists() else ""
    if TABLE.search(text):
        write_file(readme, TABLE.sub(lambda _: table(course), text).encode())


if __name__ == "__main__":
    found = Course.find()
    try:
        update(found.root / "README.md", found)
    except HarbourError as error:
        print(f"The README's results are left as they were. {error}")
