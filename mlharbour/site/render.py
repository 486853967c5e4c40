"""Fill in a page's macros. One that fails is reported, and never passes as output."""

from collections.abc import Callable
from pathlib import Path

from jinja2 import (
    Environment,
    FileSystemLoader,
    StrictUndefined,
    TemplateError,
    TemplateSyntaxError,
)
from markupsafe import Markup

from mlharbour.common.errors import HarbourError
from mlharbour.course import Course
from mlharbour.site import (
    claims,
    code,
    curves,
    diagrams,
    excerpts,
    executed,
    exercises,
    figures,
    lab,
    ladder,
    links,
    listings,
    markup,
    notebook,
    outputs,
    overview,
    photos,
    pictures,
    playground,
    program,
    speed,
    sweeps,
    values,
)
from mlharbour.site.page import Page
from mlharbour.site.repository import Repository

# Each takes the page first. docs/manual/lessons.md says what they do.
MACROS: tuple[Callable[..., object], ...] = (
    values.value,
    values.full_size,
    values.target,
    values.lead,
    values.scale,
    values.is_trained,
    figures.measured,
    figures.measured_curves,
    figures.measured_text,
    figures.measured_plot,
    figures.theirs,
    claims.claim,
    claims.verdict,
    excerpts.source,
    code.model_code,
    code.training_code,
    code.config_code,
    code.speedrun_code,
    excerpts.experiment_code,
    code.try_it,
    outputs.structure,
    outputs.training,
    outputs.scores,
    outputs.class_scores,
    outputs.confusion_matrix,
    outputs.weights_link,
    outputs.printed_file,
    curves.curves,
    diagrams.diagram,
    diagrams.block_diagram,
    sweeps.sweep,
    sweeps.sweep_seeds,
    sweeps.sweep_curves,
    sweeps.sweep_command,
    sweeps.sweep_value,
    overview.overview_table,
    overview.overview_plot,
    pictures.class_gallery,
    pictures.augmentation_gallery,
    pictures.mixup_gallery,
    pictures.confident_mistakes,
    pictures.photo_answer,
    photos.photos,
    photos.measured_photos,
    photos.by_photos_a_class,
    speed.benchmark,
    speed.speedrun_table,
    speed.compute_plot,
    program.program,
    program.program_diff,
    ladder.retuned,
    ladder.climb,
    lab.lab,
    playground.playground,
    exercises.coding_exercises,
    links.notebook,
    links.report_link,
    listings.published_table,
    listings.published_details,
    listings.your_runs,
)

# A notebook's own cells print the first two, and the others belong to the site or show a dataset.
NOT_IN_NOTEBOOKS = (
    outputs.structure,
    outputs.training,
    outputs.weights_link,
    pictures.class_gallery,
    pictures.confident_mistakes,
    pictures.photo_answer,
    photos.photos,
    photos.measured_photos,
    links.notebook,
    exercises.coding_exercises,  # a notebook gets them as cells of their own
)

UNAVAILABLE = markup.badge("unavailable", "reversed")


def render_page(
    course: Course,
    path: Path,
    to_root: str = "",
    repository: Repository | None = None,
    *,
    is_shown: bool = True,
) -> Page:
    """For a notebook, whose cells take no macros, this gives only what goes around it."""
    page = Page(course, path.stem, to_root, repository, is_shown)
    if path.suffix == ".ipynb":
        stands_alone = b"import mlharbour" not in path.read_bytes()
        page.markdown = links.notebook_buttons(page, stands_alone=stands_alone)
        page.appendix = str(_reporting(exercises.coding_exercises, page)())
        if problem := executed.output_problem(path):
            page.problems.append(problem)
        if not page.problems:
            page.files[page.notebook_path] = notebook.from_notebook(page, path)
        return page

    environment = Environment(
        loader=FileSystemLoader(course.docs, encoding="utf-8-sig"),
        undefined=StrictUndefined,
        trim_blocks=True,
        comment_start_string="{##",  # Markdown writes a heading's anchor as {#anchor}
        comment_end_string="##}",
    )
    environment.globals |= {macro.__name__: _reporting(macro, page) for macro in MACROS}
    environment.filters["not_in_notebook"] = page.leave_out_of_notebook
    try:
        template = path.read_text(encoding="utf-8-sig")
        page.markdown = environment.from_string(template).render()
        if page.has_notebook:
            page.files[page.notebook_path] = notebook.from_page(page, path)
    except TemplateSyntaxError as error:
        page.problems.append(f"Line {error.lineno}: {error.message}")
    except (HarbourError, TemplateError, TypeError, ValueError, FileNotFoundError) as error:
        page.problems.append(str(error))
    # Problems are shown on the page, so they must not give away where the course is kept.
    page.problems = [course.without_root(problem) for problem in dict.fromkeys(page.problems)]
    return page


def warning_banner(problems: list[str]) -> Markup:
    items = Markup().join(Markup("<li>{}</li>").format(problem) for problem in problems)
    return markup.division(
        "admonition failure",
        Markup('<p class="admonition-title">This page does not agree with the records</p>'),
        Markup("<ul>{}</ul>").format(items),
    )


def _reporting(macro: Callable[..., object], page: Page) -> Callable[..., object]:
    """The rest of the page still renders, so that `mkdocs serve` is of use while a run trains."""

    def call(*arguments: object, **keywords: object) -> object:
        try:
            output = macro(page, *arguments, **keywords)
        except HarbourError as error:
            page.problems.append(str(error))
            return UNAVAILABLE
        if macro in NOT_IN_NOTEBOOKS:
            page.leave_out_of_notebook(str(output))
        return output

    return call
