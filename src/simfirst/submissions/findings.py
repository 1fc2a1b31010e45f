"""Everything that grading has to say about a submission, apart from its verdicts."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

# A note changes nothing. A repair makes the status `repaired`, and a doubt makes it `attention`.
Severity = Literal["note", "repair", "doubt"]
# The instructor sees every finding, and the feedback page shows only the student's.
Audience = Literal["student", "instructor"]


@dataclass(frozen=True)
class Finding:
    """One with `if_lost` counts only if one of those exercises loses points."""

    text: str
    severity: Severity
    audience: Audience
    if_lost: tuple[str, ...] = field(default=(), compare=False)


def note(text: str, audience: Audience = "student") -> Finding:
    return Finding(text, "note", audience)


def repair(text: str) -> Finding:
    return Finding(text, "repair", "student")


def doubt(text: str, if_lost: Iterable[str] = (), audience: Audience = "instructor") -> Finding:
    return Finding(text, "doubt", audience, tuple(if_lost))


def that_count(findings: Iterable[Finding], lost: Iterable[str]) -> list[Finding]:
    """Each once, and the gravest first."""
    losses = set(lost)
    kept = {
        f.text: replace(f, if_lost=())
        for f in findings
        if not f.if_lost or losses.intersection(f.if_lost)
    }
    return sorted(kept.values(), key=lambda f: ("doubt", "repair", "note").index(f.severity))
