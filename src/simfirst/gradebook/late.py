"""Late work, and the penalty that nbgrader's plug-in sets for it."""

from typing import Any

from nbgrader.api import Gradebook
from nbgrader.preprocessors import AssignLatePenalties

from simfirst.course.folder import SILENT, Course
from simfirst.gradebook import records, store
from simfirst.gradebook.records import Record


def seconds(saved: Any, record: Record) -> float:
    """Canvas and Moodle say that work is late, but not how late: that counts as one second."""
    return max(saved.assignment.total_seconds_late if saved else 0, float(record.late))


def in_words(late: float) -> str:
    for unit, length in [("days", 86_400), ("hours", 3600), ("minutes", 60)]:
        if late >= 2 * length:
            return f"{late // length:.0f} {unit} late"
    return "late" if late else ""


def settle(course: Course, book: Gradebook, chapter: str) -> None:
    """nbgrader sets a penalty once, before any essay is marked. This sets it from today's score."""
    step = AssignLatePenalties(config=course.config, log=SILENT)
    step.init_plugin()
    for student, saved in store.submissions(book, chapter).items():
        late = seconds(saved, records.load(course, chapter, student) or Record(student, "missing"))
        penalty = None
        if late:
            score = float(sum(grade.score for grade in saved.grades))
            penalty = step.plugin_inst.late_submission_penalty(student, score, late)
            penalty = penalty and min(max(penalty, 0), score)
        if saved.late_submission_penalty != penalty:
            saved.late_submission_penalty = penalty
    book.db.commit()
