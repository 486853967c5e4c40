"""Macros that lead off the page: to the lesson's notebook, to Colab, and to the repository."""

from markupsafe import Markup

from mlharbour.config.checked import require
from mlharbour.site import markup
from mlharbour.site.page import Page


def notebook(page: Page, *files: str) -> Markup:
    """Offer the page as a notebook. `files`, in docs/, are ones that its code opens."""
    for file in files:
        require((page.course.docs / file).is_file(), f"There is no file docs/{file}.")
        page.notebook_files.append(page.course.docs / file)
    return notebook_buttons(page, stands_alone=True)


def notebook_buttons(page: Page, *, stands_alone: bool) -> Markup:
    """Colab does not have this package, so it is offered only a notebook that stands alone."""
    page.has_notebook = True
    buttons = [
        Markup('<a class="md-button" href="{}" download>Download as a notebook</a>').format(
            page.to_root + page.notebook_path
        )
    ]
    if page.repository and stands_alone:
        colab = page.repository.in_colab(page.notebook_path)
        buttons.append(Markup('<a class="md-button" href="{}">Open in Colab</a>').format(colab))
    return markup.division("notebook-links", *buttons)


def report_link(page: Page) -> str:
    """Where to report a mistake, or nothing if no repository is configured."""
    return page.repository.new_issue if page.repository else ""
