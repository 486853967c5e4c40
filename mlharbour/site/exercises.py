"""A lesson's coding exercises. One file holds each one's task, solution and check."""

import re
import textwrap
from dataclasses import dataclass

from mlharbour.common.errors import HarbourError
from mlharbour.site.page import Page

HEADING = "### Write the code"

_EXERCISE = re.compile(r"(.+)\n((?:#.*\n)*)((?s:.+?))\n(def (check_\w+)(?s:.+))")
_ANSWER = re.compile(r"^( *)# BEGIN SOLUTION\n(.*?)^ *# END SOLUTION$\n?", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Exercise:
    task: str  # in Markdown
    stub: str
    solution: str
    check: str


def exercises_of(page: Page) -> list[Exercise]:
    """The stubs need only the imports at the top of their file, so no model has to be trained."""
    path = page.course.root / "examples" / "exercises" / f"{page.name.replace('-', '_')}.py"
    if not path.is_file():
        return []
    top, *cells = re.split(r"^# %% ", path.read_text(encoding="utf-8-sig"), flags=re.MULTILINE)
    imports = top.rpartition('"""')[2].strip()
    exercises: list[Exercise] = []
    for cell in cells:
        if not (parts := _EXERCISE.fullmatch(cell)) or not _ANSWER.search(parts[3]):
            raise HarbourError(f"An exercise in {path} lacks its solution or its check.")
        title, comment, code, check, check_name = parts.groups()
        stub = _ANSWER.sub(r'\1raise NotImplementedError("Your code goes here.")\n', code).strip()
        heading = title if title.endswith("?") else f"{title}."
        exercises.append(
            Exercise(
                task=f"**{heading}** {re.sub(r'(?m)^# ?', '', comment).strip()}",
                stub=stub if exercises else f"{imports}\n\n\n{stub}",
                solution=_ANSWER.sub(r"\2", code).strip(),
                check=f'{check.strip()}\n\n\n{check_name}()\nprint("That is right.")',
            )
        )
    return exercises


def coding_exercises(page: Page) -> str:
    pieces = []
    for exercise in exercises_of(page):
        pieces += [
            exercise.task,
            fenced(exercise.stub),
            _folded("example", "The check", exercise.check),
            _folded("success", "Solution", exercise.solution),
        ]
    lead = "Write these in the lesson's notebook. Each has a check that says what is wrong."
    return "\n\n".join([HEADING, lead, *pieces]) if pieces else ""


def fenced(code: str) -> str:
    return f"```python\n{code}\n```"


def _folded(kind: str, title: str, code: str) -> str:
    return f'??? {kind} "{title}"\n\n{textwrap.indent(fenced(code), " " * 4)}'
