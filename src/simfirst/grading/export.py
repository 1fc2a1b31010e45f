"""Grades and feedback, ready to upload. Work that is not fully marked is blank, never a zero."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simfirst.course.assignment import Assignment
from simfirst.course.folder import Course
from simfirst.course.release import prepare
from simfirst.errors import CourseError
from simfirst.files import write_whole
from simfirst.gradebook import class_data
from simfirst.gradebook.attempts import Attempt
from simfirst.gradebook.binder import Binder
from simfirst.gradebook.standing import Standing, standings
from simfirst.grading.batch import learn_lateness
from simfirst.lms import SYSTEMS
from simfirst.reports import class_report, feedback, uploads
from simfirst.reports.spreadsheet import table, write_table

FORMATS = ("csv", *sorted(SYSTEMS))


@dataclass(frozen=True)
class Exported:
    grades: Path
    feedback: Path
    report: Path
    standings: list[Standing]
    remarks: list[str]


def _plain_rows(assignment: Assignment, students: list[Standing]) -> list[list[Any]]:
    def subtotal(student: Standing, is_test: bool) -> float | None:
        keys = [key for key in assignment.questions if (key in assignment.tests) == is_test]
        marks = [student.marks.get(key) for key in keys]
        return None if None in marks or not student.marks else sum(filter(None, marks))

    header = (
        "student name status autograded written late late_penalty total max_score held_back notes"
    )
    rows = [
        [
            *(s.person.id, s.person.name, s.record.status),
            *(subtotal(s, True), subtotal(s, False), s.late, s.penalty, s.total),
            *(assignment.all_points, s.held_back, " ".join(s.notes)),
        ]
        for s in students
    ]
    return [header.split(), *rows]


def _feedback_name(binder: Binder, student: Standing, form: str) -> str:
    """Nothing for a member of a group, whose upload brings one page back to all."""
    id, people = student.person.id, binder.people

    def leads_back(attempt: Attempt) -> bool:
        """Not so where somebody uploaded another's work for them."""
        first = people.current(attempt.first_given_to)
        return attempt.lms == form and (first in attempt.students or first not in people.by_id)

    attempts = [*binder.owned.get(id, []), *filter(None, [student.attempt])]
    for attempt in [each for each in attempts if each.prefix and leads_back(each)][-1:]:
        if name := SYSTEMS[form].feedback_name(attempt.prefix, attempt.file):
            return name if attempt.students[0] == id else ""
    return f"{id}_feedback.html"


def _pages(binder: Binder, students: list[Standing], form: str) -> bytes:
    """Also brings each page in `feedback/` up to date with the marker's work."""
    members: dict[str, str] = {}
    for student in students:
        page = feedback.write(binder, student)
        if name := student.attempt and _feedback_name(binder, student, form):
            is_notebook = name.endswith(".ipynb")
            members[name] = (
                feedback.notebook(binder.course, binder.assignment, student)
                if is_notebook
                else page
            )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, page in members.items():
            archive.writestr(name, page.encode(errors="replace"))
    return content.getvalue()


def go_out(binder: Binder, students: list[Standing]) -> list[str]:
    """Note that these totals have been exported, and say which rest on tests that have changed."""
    for student in students:
        if student.attempt and student.total is not None:
            student.attempt.exported = student.record.tests
    binder.ledger.save()
    count, name = sum(student.on_older_tests for student in students), binder.assignment.name
    return [f"{count} of {name} were graded on older tests, and those totals stand."] * bool(count)


def export(
    course: Course,
    name: str,
    form: str = "csv",
    roster: Path | None = None,
    column: str = "",
    times: Path | None = None,
) -> Exported:
    if form not in FORMATS:
        raise CourseError(f"There is no format {form}; choose from {', '.join(FORMATS)}.")
    class_data.require_grades(course, name)
    assignment = prepare(course, name)
    with class_data.opened(course) as data:
        if roster:
            data.enrol(roster, name)
            data.people.save()
        binder = data.binder(assignment)
        learn_lateness(data, binder, roster, times)
        students = standings(binder)
        stem = course.root / "exports" / (name if form == "csv" else f"{name}-{form}")
        if form == "csv":
            texts, remarks = [table(_plain_rows(assignment, students))], []
        else:
            upload = uploads.fill(SYSTEMS[form], data.sheets(name), binder, students, column)
            texts, remarks = [*map(uploads.as_text, upload.sheets)], upload.remarks
        remarks += go_out(binder, students)
        paths = [Path(f"{stem}{f'-{n + 1}' if n else ''}.csv") for n in range(len(texts))]
        for path, text in zip(paths, texts):
            write_table(path, text)
        remarks += [f"Another section's grades: {path}" for path in paths[1:]]
        write_whole(pages := Path(f"{stem}-feedback.zip"), _pages(binder, students, form))
        return Exported(paths[0], pages, class_report.write(binder, students), students, remarks)
