"""Every notebook really runs: the foundations as they are, and each lesson's download."""

import ast
import re
import runpy
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient.exceptions import CellExecutionError
from PIL import Image
from torch import nn

from mlharbour.course import Course
from mlharbour.inspection.building import build_model
from mlharbour.site.render import render_page
from mlharbour.site.repository import Repository

ROOT = Path(__file__).parents[2]
NOTEBOOKS = Course(ROOT).notebooks
LESSONS = [
    ROOT / "docs" / f"{name}.md"
    for name in ("foundations/baseline", "tutorial", "measuring", "clinic", "batch-norm", "ladder")
] + [ROOT / "docs" / f"{name}.md" for name in ("residual-blocks", "going-deeper", "train-it-fast")]
TRANSFER = ROOT / "docs" / "transfer-learning.md"
STANDALONE = [
    path for path in [*NOTEBOOKS, *LESSONS, TRANSFER] if not path.stem.startswith("your-own")
]

# NumPy and Pillow come with torchvision.
ALLOWED = {"torch", "torchvision", "matplotlib", "torchsummary", "numpy", "PIL"}

SMALL_DATASETS = """
import sys
sys.modules.update(mlharbour=None, safetensors=None)

import numpy, torch, torchvision

def small(dataset, shape, convert):
    def construct(self, root, train=True, transform=None, download=False):
        pixels = numpy.random.default_rng(0).integers(256, size=(30, *shape), dtype="uint8")
        self.data, self.targets = convert(pixels), convert(numpy.arange(30) % 10)
        self.classes, self.transform, self.target_transform = list("abcdefghij"), transform, None
    dataset.__init__ = construct

torchvision.datasets.CIFAR10.base_folder = "/"  # so that it seems to be downloaded
small(torchvision.datasets.CIFAR10, (32, 32, 3), lambda array: array)
small(torchvision.datasets.MNIST, (28, 28), torch.tensor)
"""
# In a namespace of its own, so that it cannot stand in for an import that a notebook forgot.
SMALL_DATASETS = f"exec({SMALL_DATASETS!r}, {{}})"


@pytest.fixture(scope="module")
def runner():
    return runpy.run_path(str(ROOT / "scripts" / "run_notebooks.py"))


def download(course, path):
    page = render_page(course, path, to_root="../")
    assert page.problems == []
    notebook = nbformat.reads(page.files[page.notebook_path].decode(), as_version=4)
    nbformat.validate(notebook)
    notebook.cells = [cell for cell in notebook.cells if "tags" not in cell.metadata]  # exercises
    return notebook


def code_of(notebook):
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]


def printed(notebook):
    return "".join(
        each.get("text", "") for cell in notebook.cells for each in cell.get("outputs", [])
    )


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_foundations_notebook_runs_and_its_download_has_the_same_code(real_course, runner, path):
    stored, fresh = nbformat.read(path, as_version=4), runner["executed"](path)
    kinds = [
        [[each.output_type for each in cell.get("outputs", [])][-1:] for cell in notebook.cells]
        for notebook in (stored, fresh)
    ]
    assert kinds[0] == kinds[1]
    assert code_of(download(real_course, path))[1:] == code_of(stored)
    for cell in stored.cells:
        for output in cell.get("outputs", []):
            assert output.get("name") != "stderr"
            assert "image/png" not in output.get("data", {}) or cell.metadata["alt"]


@pytest.mark.parametrize(
    "code", ["1 / 0", "import warnings; warnings.warn('old', DeprecationWarning)"]
)
def test_an_error_or_a_deprecation_in_a_cell_fails(runner, tmp_path, code):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    with pytest.raises(CellExecutionError, match=r"ZeroDivisionError|DeprecationWarning"):
        runner["execute"](notebook, tmp_path)


def test_a_notebook_edited_since_it_ran_fails_the_check(course_copy, edit):
    path = course_copy / "docs" / "foundations" / "torch-nn.ipynb"
    edit(path, "steps=200)", "steps=300)")
    (problem,) = render_page(Course(course_copy), path).problems
    assert "make notebooks" in problem


def test_the_first_cnn_is_the_recorded_one_and_runs_without_the_sample(
    real_course, runner, tmp_path
):
    notebook = download(real_course, ROOT / "docs" / "foundations" / "first-cnn.ipynb")
    recipe, names = real_course.experiment("first-cnn"), {"nn": nn}
    code = "\n".join(code_of(notebook))
    exec(re.search(r"model = nn.Sequential\(.*?\n\)", code, re.DOTALL)[0], names)
    assert str(names["model"]) == str(build_model(recipe))
    assert f"epochs = {recipe.epochs}\n" in code
    assert f"Adam(model.parameters(), lr={recipe.optimizer.lr})" in code

    for cell in notebook.cells:  # thirty random images cannot meet its asserts
        cell.source = re.sub(r"(?m)^assert .*", "", cell.source)
    runner["execute"](notebook, tmp_path, SMALL_DATASETS)
    assert "27 to train on" in printed(notebook)


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lessons_download_runs_from_top_to_bottom(real_course, runner, tmp_path, path):
    notebook = download(real_course, path)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.source = re.sub(r"epochs=\d+", "epochs=1", cell.source)
    runner["execute"](notebook, tmp_path, SMALL_DATASETS)
    assert re.search(r"epoch \d", printed(notebook))
    assert any(
        "image/png" in each.get("data", {}) for c in notebook.cells for each in c.get("outputs", [])
    )


def test_the_transfer_lessons_download_learns_from_a_folder(
    real_course, runner, tmp_path, data_folder
):
    for colour in ("red", "blue"):
        (folder := data_folder / "trashnet" / "dataset-resized" / colour).mkdir(parents=True)
        for number in range(10):
            Image.new("RGB", (40 + number, 30), colour).save(folder / f"{number}.jpg")
    notebook = download(real_course, TRANSFER)
    runner["execute"](notebook, tmp_path, "import sys; sys.modules.update(mlharbour=None)")
    for line in ("linear probe: 100.0%", "epoch 5: 100.0%", "100.0% on the test set"):
        assert line in printed(notebook)


@pytest.mark.parametrize("path", STANDALONE, ids=lambda path: path.stem)
def test_a_download_needs_nothing_from_the_course(real_course, path):
    notebook = download(real_course, path)
    for node in ast.walk(ast.parse("\n".join(code_of(notebook)[1:]))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = (getattr(node, "module", None) or node.names[0].name).split(".")[0]
            assert package in ALLOWED | sys.stdlib_module_names or (package, path) == (
                "timm",
                TRANSFER,
            )
    text = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert re.findall(r'(?:\]\(|href="|src=")(?!https?:|data:).{20}', text) == []
    assert re.findall(r"(?m)^ *(?:!!!|\?\?\?|===|:   ).*", text) == []
    assert "Exercises" in text


def test_every_lesson_in_the_menu_has_a_download(real_course):
    menu = (ROOT / "mkdocs.yml").read_text().partition("- Foundations:")[2].partition("- Lab")[0]
    listed = {ROOT / "docs" / path for path in re.findall(r": (\S+)$", menu, re.MULTILINE)}
    assert listed == {*NOTEBOOKS, *LESSONS, TRANSFER}


@pytest.mark.parametrize("page", ["residual-blocks.md", "foundations/torch-nn.ipynb", "contact.md"])
def test_links_to_a_repository_appear_only_when_there_is_one(real_course, page):
    path, repository = real_course.docs / page, Repository("https://github.com/a/b.git/", "pages")
    without, linked = (render_page(real_course, path, "", each) for each in (None, repository))
    expected = f"https://colab.research.google.com/github/a/b/blob/pages/{linked.notebook_path}"
    if page == "contact.md":
        expected = "https://github.com/a/b/issues/new"
    assert expected in linked.markdown
    assert not re.search("Open in Colab|issues/new", without.markdown)


def test_a_repository_that_colab_could_not_open_stops_the_build(course_copy, build_site):
    built = build_site(course_copy, MLHARBOUR_REPOSITORY='javascript:alert("x")')
    assert "must look like https://github.com/OWNER/NAME" in built.stderr
    assert "Traceback" not in built.stderr


def test_with_a_repository_the_site_says_how_to_get_a_copy(course_copy, build_site):
    assert build_site(course_copy, MLHARBOUR_REPOSITORY="https://github.com/a/b").returncode == 0
    text = "".join(path.read_text() for path in (course_copy / "site").rglob("*.html"))
    followers = re.findall(r"copy\s+of\s+the\s+course(?:</a>)?(.{0,49})", text)
    said = [each for each in followers if "(<code>git clone https://github.com/a/b</code>)" in each]
    assert len(said) == len(re.findall(r"\b[Aa]\s+copy\s+of\s+the\s+course", text)) > 5
