"""Keep the site from showing an edited model's code beside the results of the old one."""

import json
import subprocess
import sys

from mlharbour.common.errors import HarbourError
from mlharbour.course import Course


def mark_edited_models(course: Course) -> None:
    """Usually every model's file is as it was, and this costs nothing.

    Otherwise only running the model can tell a harmless edit from a real one. Another process does
    that, so that torch stays out of this one and `mkdocs serve` meets the file as it is now.
    """
    try:
        suspects = course.with_edited_code()
    except HarbourError:  # each page reports a broken script or record for itself
        return
    if not suspects:
        return
    command = [sys.executable, "-m", "mlharbour.workflow.freshness"]
    done = subprocess.run(command, cwd=course.root, capture_output=True, check=False)
    if done.returncode:
        unknown = (
            "in doubt: its model's code has changed, and could not be run. Try `mlharbour check`"
        )
        problems = {each.label: unknown for each in suspects}
    else:
        problems = json.loads(done.stdout.splitlines()[-1])
    course.published.edited = course.studies.edited = problems
