"""Macros that cite a claim, and object when the prose was written for another verdict."""

from collections.abc import Sequence
from typing import get_args

from markupsafe import Markup

from mlharbour.common.errors import unknown
from mlharbour.results.statistics import Verdict
from mlharbour.site import markup
from mlharbour.site.page import Page

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


def claim(page: Page, name: str, written_for: str | Sequence[str] = "holds") -> Markup:
    """The claim with its verdict and evidence. `written_for="any"` if `verdict` picks the prose."""
    expected = [written_for] if isinstance(written_for, str) else list(written_for)
    for word in expected:
        if word not in (*VERDICTS, "any"):
            raise unknown("verdict", word, (*VERDICTS, "any"))
    cited = page.course.claim(name)
    page.cited_claims.add(name)
    finding, basis = page.course.judge(cited)
    if finding.verdict not in expected and "any" not in expected:
        page.problems.append(
            f"The prose takes the claim {name!r} as {' or '.join(map(repr, expected))}, but its "
            f"verdict is {finding.verdict!r}. {finding.evidence} Rewrite the prose."
        )
    kind = finding.verdict.replace(" ", "-")
    note = Markup("{} {}").format(finding.evidence, basis)
    if command := page.course.command_for_a_verdict(cited):
        note += Markup(" To measure it: {}").format(markup.code(command))
    return markup.division(
        f"claim claim--{kind}",
        Markup("<p><span><b>Claim:</b> {}.</span> {}</p>").format(
            cited.statement, markup.badge(finding.verdict, kind)
        ),
        markup.note(note),
    )


def verdict(page: Page, name: str) -> str:
    return page.course.judge(page.course.claim(name))[0].verdict
