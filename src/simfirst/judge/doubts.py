"""A point is lost only for a fault in the answer. Where the cause may be ours, a person decides."""

import re
import sys
from collections.abc import Iterator

from simfirst.checks import Cause, Verdict
from simfirst.course import syntax
from simfirst.judge.plan import reached_from
from simfirst.judge.run import Run
from simfirst.submissions.findings import Finding, doubt
from simfirst.submissions.rebuild import Rebuilt

COLABS_PYTHON = (3, 13)

# What Python 3.12 added to the grammar: quotes and line breaks inside an f-string's braces, and
# type parameters.
_NEWER_SYNTAX = re.compile(
    r"""\b[fF][rR]?(["'])(?:(?!\1).)*\{[^}\n]*(?:\1|\\|$)|^\s*type \w+.*=|\b(?:def|class) \w+\[""",
    re.MULTILINE,
)
_OURS = {
    Cause.LIMIT: "it met a limit",
    Cause.ABSENT: "it needs a library, a file or a network that the grader has not got",
    Cause.UNFINISHED: "its check did not run to its end",
}


def _reasons(verdict: Verdict, run: Run, rebuilt: Rebuilt, subjects: set[str]) -> Iterator[str]:
    name = verdict.exercise
    if verdict.cause in _OURS:
        yield f"{_OURS[verdict.cause]}{f' ({verdict.error})' if verdict.error else ''}"
    if (seen := rebuilt.saved_verdicts.get(name)) and seen.share > verdict.share + 1e-6:
        given = f"{verdict.score:g} of {verdict.points:g}"
        yield f"the saved notebook shows {seen.text}, and grading gives {given}"
    needs = reached_from(subjects, run.steps)
    gave_no_result = verdict.cause in (Cause.RAISED, Cause.UNDEFINED, Cause.BLANK)

    def matters(names: frozenset[str]) -> bool:
        return bool(names & needs) or ("*" in names and gave_no_result)

    yield from (trouble.what for trouble in run.troubles if matters(trouble.names))
    if "input" in needs:
        yield "it asks for `input()`, and nobody was there to type"
    for step in run.steps:
        for statement in syntax.statements(step.source):
            modules = [path for alias, path in syntax.imports(statement).items() if alias in needs]
            if any(path.startswith("google") for path in modules):
                yield "it needs `google.colab`"
        is_unread = not syntax.statements(step.source) and _NEWER_SYNTAX.search(step.source)
        if is_unread and sys.version_info < COLABS_PYTHON:
            words = set(re.findall(r"\w+", step.source))
            if subjects & words or (gave_no_result and words & needs):
                yield "a cell seems to be written for a newer Python than the grader's"


def doubts(verdict: Verdict, run: Run, rebuilt: Rebuilt, subjects: set[str]) -> list[Finding]:
    """At most one, about a verdict that lost points. `subjects` are the names that it tests."""
    reason = next(_reasons(verdict, run, rebuilt, subjects), None) if verdict.cause else None
    return [doubt(f"`{verdict.exercise}` lost points, but {reason.rstrip('.')}.")] if reason else []
