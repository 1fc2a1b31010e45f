"""Where a student stands: the gradebook's marks, read together with the record."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from nbgrader.api import Gradebook

from simfirst.course import cells
from simfirst.course.assignment import Assignment
from simfirst.course.folder import Course
from simfirst.gradebook import late, records, store
from simfirst.gradebook.records import EARLIER_RELEASE, Record
from simfirst.submissions.findings import doubt


class Hold(StrEnum):
    """Why there is no total yet."""

    ATTENTION = "needs attention"
    UNMARKED = "not yet marked"
    MISSING = "nothing handed in"
    OUTDATED = "graded before a test changed; grade again"


@dataclass(frozen=True)
class Standing:
    """`marks` is by cell, with None where a person has yet to give or confirm one."""

    record: Record
    marks: dict[str, float | None] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    late: str = ""
    penalty: float = 0
    hold: Hold | None = None

    @property
    def held_back(self) -> str:
        """The hold in words."""
        waiting = ", ".join(sorted(name for name, mark in self.marks.items() if mark is None))
        return f"{self.hold}: {waiting}" if self.is_unmarked else self.hold or ""

    @property
    def points(self) -> float:
        return sum(mark or 0 for mark in self.marks.values())

    @property
    def total(self) -> float | None:
        return None if self.hold else max(0, self.points - self.penalty)

    @property
    def is_unmarked(self) -> bool:
        return self.hold is Hold.UNMARKED

    @property
    def is_in_doubt(self) -> bool:
        return self.hold is Hold.ATTENTION

    @property
    def needs_attention(self) -> bool:
        changed = any(self.marks.get(name, 0) is None for name in self.record.recheck)
        return changed or self.hold in (Hold.ATTENTION, Hold.OUTDATED)


def _still_holds(record: Record, assignment: Assignment) -> bool:
    """A total from an earlier release stands, for as long as its tests are worth the same."""
    if record.tests != EARLIER_RELEASE:
        return record.tests == assignment.digest
    worth = {name: cells.points(cell) for name, cell in assignment.tests.items()}
    return worth == {name: verdict["points"] for name, verdict in record.verdicts.items()}


def standing(
    course: Course, chapter: str, student: str, saved: Any, assignment: Assignment | None = None
) -> Standing:
    """`saved` is the notebook in the gradebook. Given `assignment`, its tests must be the same."""
    record = records.load(course, chapter, student)
    if record is not None and record.status == "attention" and saved is None:
        return Standing(record, hold=Hold.ATTENTION)
    if saved is None or (record is not None and record.status == "missing"):
        return Standing(record or Record(student, "missing"), hold=Hold.MISSING)
    record = record or Record.of(student, [doubt("This work has not been graded.")])
    marks = {}
    for grade in saved.grades:
        unmarked = grade.manual_score is None and (grade.auto_score is None or not record.verdicts)
        stale = grade.name in record.recheck and grade.needs_manual_grade
        marks[grade.name] = None if unmarked or stale else float(grade.score)
    waiting = [name for name, mark in marks.items() if mark is None]
    hold = None
    if record.status == "attention" and (saved.flagged or waiting and not record.verdicts):
        hold = Hold.ATTENTION
    elif record.verdicts and assignment and not _still_holds(record, assignment):
        hold = Hold.OUTDATED
    elif waiting:
        hold = Hold.UNMARKED
    comments = {comment.name: comment.manual_comment or "" for comment in saved.comments}
    how_late = late.in_words(late.seconds(saved, record))
    penalty = saved.late_submission_penalty or 0
    return Standing(record, marks, comments, how_late, penalty, hold)


def standings(course: Course, book: Gradebook, assignment: Assignment) -> list[Standing]:
    """Of everybody who is known to be in the class."""
    chapter = assignment.name
    saved, known = store.submissions(book, chapter), records.load_all(course, chapter)
    students = {*saved, *(record.student for record in known)}
    # An LMS may give a student another id in each assignment, and there the roster lists the class.
    if not any(record.lms or record.name for record in known):
        students |= {student.id for student in book.students}
    return [standing(course, chapter, s, saved.get(s), assignment) for s in sorted(students)]
