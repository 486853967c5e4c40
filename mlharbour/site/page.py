"""The page that is being rendered, and what its macros leave behind."""

import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from markupsafe import Markup
from PIL import Image

from mlharbour.config import Experiment, Scale
from mlharbour.config.checked import require
from mlharbour.course import Course
from mlharbour.results.run import WEIGHTS, Run
from mlharbour.results.scores import learners
from mlharbour.site import markup
from mlharbour.site.repository import Repository


@dataclass
class Page:
    course: Course
    name: str  # of its file, without the folder or the ending
    to_root: str = ""  # the way from this page's address to the site's root, such as "../"
    repository: Repository | None = None
    is_shown: bool = True  # False if only its problems are wanted, which saves drawing its plots
    markdown: str = ""
    appendix: str = ""  # Markdown to go below a notebook, as `markdown` goes above it
    problems: list[str] = field(default_factory=list)
    cited_claims: set[str] = field(default_factory=set)
    files: dict[str, bytes] = field(default_factory=dict)  # for the site to serve, by their paths
    photos: list[str] = field(default_factory=list)  # those of a dataset that it shows
    has_notebook: bool = False
    notebook_files: list[Path] = field(default_factory=list)
    not_in_notebook: list[str] = field(default_factory=list)  # pieces of `markdown`

    @property
    def notebook_path(self) -> str:
        return f"notebooks/{self.name}.ipynb"

    def leave_out_of_notebook(self, text: str) -> str:
        self.not_in_notebook.append(text)
        return text

    def scale(self, experiment: Experiment) -> Scale:
        """A page that is named after a lesson shows all of that lesson at one scale."""
        lesson = self.course.lessons.get(self.name.replace("-", "_"))
        if lesson and experiment in lesson.experiments:
            return self.course.published.shown_scale(lesson.experiments)
        return self.course.shown_scale(experiment)

    def has_scales(self, name: str) -> bool:
        """If an experiment has only one, naming it would just puzzle a reader."""
        return self.course.experiment(name).laptop is not None

    def runs(self, name: str) -> list[Run]:
        """An experiment's published runs, at the scale that this page shows."""
        experiment = self.course.experiment(name)
        return self.course.published.runs(experiment, self.scale(experiment))

    def first_run(self, name: str) -> Run:
        """The one whose log and curves stand for the experiment: the first seed that learned."""
        return learners(self.runs(name))[0]

    def full_size_runs(self, name: str) -> list[Run]:
        """Where this page shows laptop scale, whichever seeds exist at full size too."""
        experiment = self.course.experiment(name)
        if experiment.scale_for(self.scale(experiment)) == "full":
            return []
        return self.course.published.fresh_runs(experiment, "full")

    def run_with_weights(self, name: str) -> Run:
        run = self.runs(name)[0]
        require(WEIGHTS in run.record.files, f"The weights of {name} are not published.")
        return run

    def url(self, path: Path) -> str:
        """The address of a file in docs/."""
        return self.to_root + path.relative_to(self.course.docs).as_posix()

    def add_file(self, name: str, content: bytes) -> str:
        """Have the site serve something that was made for this page, and give its address."""
        # Pages may draw different things under one name, so the contents choose the folder.
        path = f"assets/drawn/{hashlib.sha256(content).hexdigest()[:10]}/{name}"
        self.files[path] = content
        return self.to_root + path

    def plot(self, path: Path, description: str, curves: object) -> Markup:
        content = path.read_bytes()
        if path.is_relative_to(self.course.docs):
            return markup.plot(self.url(path), description, _size(content), curves)
        return self.drawn_plot(path.name, lambda: content, description, curves)

    def drawn_plot(
        self, name: str, draw: Callable[[], bytes], description: str, curves: object = None
    ) -> Markup:
        if not self.is_shown:
            return Markup()
        content = draw()
        return markup.plot(self.add_file(name, content), description, _size(content), curves)


def _size(png: bytes) -> tuple[int, int]:
    return Image.open(io.BytesIO(png)).size
