"""The instructor's page on a whole class."""

import statistics
from collections import defaultdict
from pathlib import Path
from typing import Any

from simfirst.checks import Cause
from simfirst.course.assignment import Assignment
from simfirst.course.folder import Course
from simfirst.files import write_whole
from simfirst.gradebook.binder import Binder
from simfirst.gradebook.records import Record
from simfirst.gradebook.standing import Standing
from simfirst.reports import pages, similarity

BANDS = 10
MISCONCEPTIONS = 10
_UNNAMED = {
    Cause.BANNED: "a routine that is ruled out",
    Cause.BROKEN_CELL: "a cell that could not run",
    Cause.FORM: "a result of the wrong form",
    Cause.LIMIT: "a limit",
}


def _spread(scores: list[float], most: float) -> list[tuple[str, int]]:
    """How many scores lie in each tenth of the range, and how many are full."""
    counts = [0] * (BANDS + 1)
    for score in scores:
        counts[min(BANDS, int(round(score / (most or 1) * BANDS, 9)))] += 1
    edges = [f"{most * band / BANDS:g}" for band in range(BANDS + 1)]
    labels = [f"{low} to under {high}" for low, high in zip(edges, edges[1:])] + [edges[-1]]
    return list(zip(labels, counts))[::-1]


def _exercises(assignment: Assignment, graded: list[Record]) -> list[dict[str, Any]]:
    rows = []
    for name, question in assignment.tests.items():
        verdicts = [record.verdicts[name] for record in graded if name in record.verdicts]
        if states := [verdict["state"] for verdict in verdicts]:
            rows.append(
                {
                    "name": name,
                    "right": states.count("right") / len(states),
                    "not_yet": states.count("not yet"),
                    "blank": states.count("not attempted"),
                    "mean": statistics.fmean(verdict["score"] for verdict in verdicts),
                    "points": question.points,
                }
            )
    return rows


def misconceptions(graded: list[Standing]) -> list[dict[str, Any]]:
    """The commonest mistakes. Answers that fit none are counted by the kind of their failure."""
    groups = defaultdict(list)
    for student in graded:
        for name, verdict in student.record.verdicts.items():
            if verdict["state"] == "not yet":
                kind = verdict["mistake"] or verdict["error"] or _UNNAMED.get(verdict["cause"], "")
                groups[name, kind or "cause not recognised"].append(
                    (student.person.who, verdict["message"])
                )
    commonest = sorted(groups.items(), key=lambda group: -len(group[1]))[:MISCONCEPTIONS]
    return [
        {
            "exercise": name,
            "mistake": kind,
            "students": [s for s, _ in cases],
            "example": cases[0][1],
        }
        for (name, kind), cases in commonest
    ]


def path(course: Course, assignment: str) -> Path:
    return course.root / "exports" / f"{assignment}-report.html"


def write(binder: Binder, students: list[Standing]) -> Path:
    course, assignment = binder.course, binder.assignment
    graded = [student.record for student in students if student.record.tests]
    scores = [record.score or 0 for record in graded]
    page = pages.render(
        "report.html",
        name=assignment.name,
        title=course.policy.title,
        students=students,
        most=assignment.max_score,
        scores=scores,
        median=statistics.median(scores or [0]),
        spread=_spread(scores, assignment.max_score),
        exercises=_exercises(assignment, graded),
        misconceptions=misconceptions(students),
        pairs=similarity.similar_pairs(assignment, students),
        others_names=similarity.others_names(binder.people, students),
    )
    write_whole(path(course, assignment.name), page)
    return path(course, assignment.name)
