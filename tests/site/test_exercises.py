"""The coding exercises, as a learner gets them in each lesson's notebook."""

import json
import re
from pathlib import Path

import pytest
import torch

from mlharbour.course import Course
from mlharbour.site.render import render_page

ROOT = Path(__file__).parents[2]
MENU = (ROOT / "mkdocs.yml").read_text().partition("- Foundations:")[2].partition("- Lab")[0]
LESSONS = {Path(path).stem: ROOT / "docs" / path for path in re.findall(r"(?m): (\S+)$", MENU)}

# For each exercise in turn, a likely slip in its solution, and what the check then says.
SLIPS = {
    "setting-up": [("1, 7", "1, 6", "faces"), ("b.to(a.device)", "b", "did not move")],
    "tensors-and-gradients": [("mean(dim=0)", "mean()", "dim=0"), ("(2 * ", "(", r"2 \* error")],
    "torch-nn": [
        ("logsumexp(dim=1)", "exp().sum(dim=1).log()", "overflows"),
        (".relu()", "", "still linear"),
    ],
    "convolution": [("amax", "mean", "you made"), (" * jump", "", "Strides multiply")],
    "first-cnn": [
        ("64 * 3 * 3", "64 * 4 * 4", "does not fit"),
        ("[labels == label]", "", "3 of 4"),
    ],
    "baseline": [("/ 255", "/ 1", "by 255"), ("[label, answer]", "[answer, label]", "Swap")],
    "tutorial": [
        (" / (1 - p)", "", "Divide by 1 - p"),
        (">= patience", "> patience", "Two epochs"),
    ],
    "measuring": [("model.eval()", "", "training mode"), (".stdev", ".pstdev", "n - 1")],
    "clinic": [("maps.amax", "maps.amin", "alive"), (" ** 0.5", "", "root")],
    "batch-norm": [("[:, None, None]", "", "channels"), ("best / 3", "None", "try 1")],
    "ladder": [
        ("(best / 2, best * 2)", "(best * 2,)", "both sides"),
        ("(2, 3)", "(1, 2)", "each channel"),
    ],
    "residual-blocks": [
        (" + self.projection(x)", "", "never uses"),
        ("main_path[-1]", "main_path[1]", "never move"),
    ],
    "going-deeper": [(" + decay * weight", "", "Weight decay"), (")) / 2", "))", "Step 0")],
    "your-own-model": [
        ("nn.ModuleList", "list", "finds 0"),
        (" if each.requires_grad", "", "frozen"),
    ],
    "your-own-data": [
        ("random.Random(0)", "random", "Use a seed"),
        ("descending=True", "", "most confident first"),
    ],
    "transfer-learning": [
        ("model.requires_grad_(False)", "", "Freeze more"),
        ("answers[labels == c]", "labels[answers == c]", "Always answering"),
    ],
    "train-it-fast": [("2 * weights", "weights", "additions"), (" / class_count", "", "add up")],
}


def exercises(course, lesson):
    """Each one's stub, check and solution."""
    page = render_page(course, LESSONS[lesson], is_shown=False)
    cells = json.loads(page.files[page.notebook_path])["cells"]
    return [
        (stub["source"], check["source"], re.search("(?s)```python\n(.*)```", answer["source"])[1])
        for stub, check, answer in zip(cells, cells[1:], cells[2:], strict=False)
        if stub["metadata"].get("tags") == ["stub"]
    ]


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_solution_passes_its_check_and_a_stub_or_a_slip_fails(real_course, lesson, capsys):
    found, names = exercises(real_course, lesson), {}
    assert len(found) >= 2
    for (stub, check, solution), (right, wrong, message) in zip(found, SLIPS[lesson], strict=True):
        exec(stub, names)
        with pytest.raises(NotImplementedError):
            exec(check, names)
        exec(solution.replace(right, wrong), names)
        with pytest.raises(AssertionError, match=message):
            exec(check, names)
        exec(solution, names)
        for seed in range(20):  # some checks draw their own examples
            torch.manual_seed(seed)
            exec(check, names)
        assert capsys.readouterr().out == "That is right.\n" * 20


@pytest.mark.parametrize("lesson", ["torch-nn", "tutorial"])
def test_an_exercise_without_a_check_is_a_problem(course_copy, edit, lesson):
    edit(course_copy / f"examples/exercises/{lesson.replace('-', '_')}.py", "def check_", "def ")
    path = course_copy / LESSONS[lesson].relative_to(ROOT)
    (problem,) = render_page(Course(course_copy), path, is_shown=False).problems
    assert "lacks its solution or its check" in problem
