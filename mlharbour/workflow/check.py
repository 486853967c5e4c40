"""`mlharbour check`: do the records, the experiments and the pages still agree?"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain

from mlharbour.common.console import say, shown_path
from mlharbour.common.errors import HarbourError
from mlharbour.common.wording import count
from mlharbour.config import Sweep
from mlharbour.course import Course
from mlharbour.results.measurements import Measurement
from mlharbour.results.published import jobs_of, unusable
from mlharbour.results.statistics import Verdict
from mlharbour.results.studies import NotFreshError
from mlharbour.site.render import render_page
from mlharbour.workflow.freshness import Freshness

Problem = tuple[str, str]  # what is wrong, and the page that it spoils, if any


def check_course(course: Course) -> dict[str, Verdict]:
    """Each claim's verdict, if nothing is wrong."""
    freshness = Freshness(course)
    pages_by_problem: dict[str, list[str]] = defaultdict(list)
    for problem, page in chain(
        _record_problems(course, freshness),
        _study_problems(course, freshness),
        _page_problems(course),
    ):
        pages_by_problem[course.without_root(problem)] += [page] if page else []
    if pages_by_problem:
        lines = [
            f"- {', '.join(pages)}: {problem}" if pages else f"- {problem}"
            for problem, pages in pages_by_problem.items()
        ]
        raise HarbourError("\n".join([f"the check found {count(len(lines), 'problem')}.", *lines]))
    verdicts = {claim.name: course.judge(claim)[0].verdict for claim in course.testable_claims}
    for name, verdict in verdicts.items():
        say(f"{verdict:>17}  {course.claim(name).statement}")
    tally = ", ".join(f"{each}: {n}" for each, n in Counter(verdicts.values()).most_common())
    records = len(course.published.folders()) + len(course.studies.paths())
    say(
        f"\n{count(records, 'record')} fresh and whole, "
        f"{count(len(course.testable_claims), 'claim')} as the pages expect."
        + (f" ({tally})" if tally else "")
    )
    return verdicts


def _record_problems(course: Course, freshness: Freshness) -> Iterator[Problem]:
    published, declared = course.published, set()
    for experiment in course.experiments.values():
        for scale in experiment.published_scales:
            for job in jobs_of(experiment, scale):
                declared.add(published.folder(job))
                try:
                    if published.find(job) and (problem := freshness.problem(job)):
                        raise unusable(job, problem)
                except HarbourError as error:
                    yield str(error), ""
    for folder in sorted(set(published.folders()) - declared):
        yield f"No experiment declares {shown_path(folder)}. Declare it, or delete it.", ""


def _study_problems(course: Course, freshness: Freshness) -> Iterator[Problem]:
    declared = set()
    studies: list[Sweep | Measurement] = [*course.sweeps.values(), *course.measurements.values()]
    for study in studies:
        declared.add(course.studies.path(study))
        try:
            if course.studies.path(study).exists() and (problem := freshness.problem(study)):
                raise NotFreshError(study, problem)
        except HarbourError as error:
            yield str(error), ""
    for path in sorted(set(course.studies.paths()) - declared):
        yield f"No lesson declares {shown_path(path.parent)}. Declare it, or delete it.", ""


def _page_problems(course: Course) -> Iterator[Problem]:
    cited = set()
    for path in [*sorted(course.docs.rglob("*.md")), *course.notebooks]:
        page = render_page(course, path, is_shown=False)
        cited |= page.cited_claims
        for problem in page.problems:
            yield problem, path.relative_to(course.root).as_posix()
    for name in sorted({claim.name for claim in course.testable_claims} - cited):
        yield f"No page cites the claim {name!r}. Cite it, or delete it.", ""
