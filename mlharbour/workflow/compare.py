"""What `mlharbour compare` does. It only reads records, so it needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mlharbour.common.wording import visible
from mlharbour.config.checked import require
from mlharbour.config.experiment import parse_scale
from mlharbour.course import Course
from mlharbour.results import comparison
from mlharbour.results.own import runs_in
from mlharbour.results.run import Run, ScoredSplit, write_beside_runs
from mlharbour.results.scores import difference
from mlharbour.results.statistics import Verdict
from mlharbour.site.edited import mark_edited_models
from mlharbour.workflow.lookup import is_folder, runs_named


@dataclass(frozen=True, repr=False)
class Comparison:
    groups: list[list[Run]]  # the seeds of each recipe
    split: ScoredSplit

    @property
    def verdicts(self) -> list[Verdict]:
        """For each recipe after the first: whether it holds that the first is better."""
        first, *others = self.groups
        return [difference(first, each, self.split).verdict() for each in others]

    def __repr__(self) -> str:
        return "\n".join(comparison.comparison(self.groups, self.split))


def compare(
    course: Course,
    wanted: Sequence[str | list[Run]],
    *,
    scale: str | None = None,
    validation: bool = False,
    table: Path | None = None,
    plot: Path | None = None,
) -> Comparison:
    require(2 <= len(wanted) <= 26, f"Give from 2 to 26 runs to compare, not {len(wanted)}.")
    for path, endings in [(table, comparison.TABLES), (plot, [".png"])]:
        require(
            path is None or path.suffix.lower() in endings,
            f"{visible(str(path))} must end in {' or '.join(endings)}.",
        )
    groups = _resolved(course, wanted, scale)
    sized = {runs[0].record.scale: runs[0] for runs in groups if _has_two_sizes(course, runs[0])}
    require(
        len(sized) < 2,
        f"{' and '.join(run.record.label for run in sized.values())} are at different scales, so a "
        "gap between them would say little. Train them with the same --scale.",
    )
    split = "validation" if validation else comparison.fair_split(*(runs[0] for runs in groups))
    result = Comparison(groups, split)
    _ = result.verdicts  # refuses runs that were scored on different images
    if table:
        write_beside_runs(table, comparison.table(groups, split, table.suffix.lower()))
    if plot:
        write_beside_runs(plot, comparison.plot(groups))
    return result


def _resolved(
    course: Course, wanted: Sequence[str | list[Run]], scale: str | None
) -> list[list[Run]]:
    """A name means the scale of the folders beside it or, failing that, one that all names have."""
    given = [
        runs_in(Path(each)) if isinstance(each, str) and is_folder(course, each) else each
        for each in wanted
    ]
    named = {each: course.experiment(each) for each in given if isinstance(each, str)}
    scales = [
        each[0].record.scale
        for each in given
        if not isinstance(each, str) and _has_two_sizes(course, each[0])
    ]
    if named:
        mark_edited_models(course)
    if scale:
        chosen = parse_scale(scale)
    else:
        chosen = scales[0] if scales else course.published.shown_scale(named.values())
    return [
        runs_named(course, named[each], chosen) if isinstance(each, str) else each for each in given
    ]


def _has_two_sizes(course: Course, run: Run) -> bool:
    experiment = course.experiments.get(run.record.experiment)
    return run.record.scale != "full" or bool(experiment and experiment.laptop)
