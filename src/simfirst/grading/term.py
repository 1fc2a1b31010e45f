"""The term's gradebook, and the term's end."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from simfirst.course.folder import Course
from simfirst.course.release import prepare
from simfirst.errors import CourseError
from simfirst.files import write_whole
from simfirst.gradebook import archive, class_data, records
from simfirst.gradebook.attempts import Ledger
from simfirst.gradebook.class_data import ClassData
from simfirst.gradebook.standing import standings
from simfirst.grading.export import go_out
from simfirst.reports.spreadsheet import table, write_table
from simfirst.reports.term_report import Term


@dataclass(frozen=True)
class Written:
    grades: Path
    page: Path
    remarks: list[str]


def _in_order(course: Course) -> list[str]:
    """By due date, or else by the day on which an assignment was first graded. Make-ups last."""

    def when(name: str) -> tuple[str, str]:
        first = [a.received for a in Ledger(records.folder(course, name)).attempts[:1]] or [0]
        moment = course.policy.rules(name).due or datetime.fromtimestamp(first[0], UTC)
        return moment.date().isoformat(), name

    names = class_data.graded(course)
    for name in set(names).difference(course.assignments):
        raise CourseError(f"{name} has been graded, but is no longer in source/; put it back.")
    return sorted(names, key=lambda name: (bool(course.policy.rules(name).replaces), when(name)))


def _write(data: ClassData) -> Written:
    course, term, remarks = data.course, Term(data.people), []
    if not data.people.by_id:
        class_data.require_grades(course)
    for name in _in_order(course):
        binder = data.binder(prepare(course, name))
        term.add(binder.assignment, students := standings(binder), binder.ledger.excused)
        remarks += go_out(binder, students)
    if count := sum(bool(line.waiting) for line in term.lines):
        remarks.append(f"{count} have totals that are held back; the last column says which.")
    write_table(grades := course.root / "exports" / "term.csv", table(term.rows()))
    write_whole(page := grades.with_suffix(".html"), term.page(course.policy.title))
    return Written(grades, page, remarks)


def write(course: Course) -> Written:
    if class_data.graded(course) or not (course.root / "records" / "class.json").exists():
        class_data.require_grades(course)
    with class_data.opened(course) as data:
        return _write(data)


def put_aside(course: Course, folder: Path) -> list[str]:
    """The archive has the term's last gradebook. Returns the remarks on that."""
    archive.refuse_a_bad_place(course, folder)
    class_data.require_grades(course)
    with class_data.opened(course) as data:
        remarks = _write(data).remarks
        data.book.close()
        archive.put_aside(course, folder)
    return remarks
