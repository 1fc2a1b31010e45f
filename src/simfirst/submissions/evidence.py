"""What a handed-in file shows before any repair: its own order, and the verdicts that were seen."""

import math
import re
from dataclasses import dataclass
from typing import Any

from simfirst.checks.verdict import MIME_TYPE
from simfirst.course import cells
from simfirst.course.ipynb import Cell, field, text_of
from simfirst.course.part import Part
from simfirst.submissions.matching import origin, without_the_check


@dataclass(frozen=True)
class SavedVerdict:
    """What the student saw under a check. It never earns a point."""

    share: float
    text: str


def _saved(output: Any, name: str, points: float) -> tuple[str, SavedVerdict] | None:
    """`name` and `points` serve where an editor has kept only the plain text."""
    data = field(output, "data", dict)
    summary = field(data, MIME_TYPE, dict)
    score, most = summary.get("score"), summary.get("points", points)
    if (
        not summary
        and name
        and re.fullmatch(r"\d{1,4}(\.\d+)?", text := text_of(data, "text/plain"))
    ):
        score = float(text)
    if not (isinstance(score, int | float) and isinstance(most, int | float)):
        return None
    if not (0 <= score < 1e6 and 0 < most < 1e6 and math.isfinite(score)):
        return None
    seen = SavedVerdict(min(score / most, 1), f"{score:g} of {most:g}")
    return name or text_of(summary, "exercise"), seen


def of(handed_in: list[Cell], part: Part) -> tuple[list[tuple[str, str]], dict[str, SavedVerdict]]:
    """The code as written, with each test in place of its cell, and the best saved verdicts."""
    written: list[tuple[str, str]] = []
    verdicts: dict[str, SavedVerdict] = {}
    for cell in (cell for cell in handed_in if cell.kind == "code"):
        at = origin(cell, part)
        original = None if at is None else part.release.cells[at]
        test, points = "", 0.0
        if original is not None and cells.role(original) == "test":
            test, points = cells.exercise(original), cells.points(original)
            is_edited = cell.source != original.source
            written += [(without_the_check(cell.source), "")] * is_edited
        if not test or ("", test) not in written:
            written.append(("" if test else cell.source, test))
        for name, seen in filter(None, (_saved(output, test, points) for output in cell.outputs)):
            if name in part.tests and seen.share > getattr(verdicts.get(name), "share", 0):
                verdicts[name] = seen
    return written, verdicts
