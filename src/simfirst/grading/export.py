"""Grades and feedback, ready to upload. Work that is not fully marked is blank, never a zero."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simfirst.course import cells
from simfirst.course.assignment import Assignment
from simfirst.course.folder import Course
from simfirst.course.release import prepare
from simfirst.errors import CourseError
from simfirst.files import write_whole
from simfirst.gradebook import enrolment, late
from simfirst.gradebook.records import EARLIER_RELEASE
from simfirst.gradebook.standing import Standing, standings
from simfirst.lms import SYSTEMS
from simfirst.reports import class_report, feedback, uploads
from simfirst.reports.spreadsheet import table

FORMATS = ("csv", *sorted(SYSTEMS))


@dataclass(frozen=True)
class Exported:
    grades: Path
    feedback: Path
    report: Path
    standings: list[Standing]
    remarks: list[str]


def _plain_rows(assignment: Assignment, students: list[Standing]) -> list[list[Any]]:
    tests = [cells.name(cell) for cell in assignment.tests.values()]

    def subtotal(student: Standing, is_test: bool) -> float | None:
        marks = [mark for name, mark in student.marks.items() if (name in tests) == is_test]
        return None if None in marks or not student.marks else sum(filter(None, marks))

    header = (
        "student name status autograded written late late_penalty total max_score held_back notes"
    )
    rows = [
        [
            *(s.record.student, s.record.name, s.record.status),
            *(subtotal(s, True), subtotal(s, False), s.late, s.penalty, s.total),
            *(assignment.all_points, s.held_back, " ".join(s.record.notes)),
        ]
        for s in students
    ]
    return [header.split(), *rows]


def _pages(course: Course, assignment: Assignment, students: list[Standing], form: str) -> bytes:
    """Also brings each page in `feedback/` up to date with the marker's work."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for student in students:
            record, page = student.record, feedback.write(course, assignment, student)
            if record.status != "missing":
                is_known = record.lms == form and SYSTEMS[form].takes_feedback
                prefix = record.prefix if is_known else f"{record.student}_"
                archive.writestr(f"{prefix}feedback.html", page)
    return content.getvalue()


def export(
    course: Course, chapter: str, form: str = "csv", roster: Path | None = None, column: str = ""
) -> Exported:
    if form not in FORMATS:
        raise CourseError(f"There is no format {form}; choose from {', '.join(FORMATS)}.")
    if not any((course.root / "records" / chapter).glob("*/record.json")):
        raise CourseError(f"Nothing has been graded for {chapter}; run `simfirst grade` first.")
    assignment = prepare(course, chapter)
    sheet = enrolment.roster_for(course, chapter, roster)
    with course.locked(), course.gradebook() as book:
        late.settle(course, book, chapter)
        students = standings(course, book, assignment)
        if form == "csv":
            text, remarks = table(_plain_rows(assignment, students)), []
        else:
            upload = uploads.fill(form, sheet, students, chapter, assignment.all_points, column)
            rows = [upload.sheet.header, *upload.sheet.rows]
            text, remarks = table(rows, only=uploads.name_columns(upload.sheet)), upload.remarks
        if n := sum(student.record.tests == EARLIER_RELEASE for student in students):
            remarks.append(
                f"{n} were graded by an earlier release's checks, and those scores stand."
            )
        stem = chapter if form == "csv" else f"{chapter}-{form}"
        grades, pages = (course.root / "exports" / f"{stem}{e}" for e in (".csv", "-feedback.zip"))
        # The byte-order mark is what makes Excel read names as UTF-8.
        write_whole(grades, text.encode("utf-8-sig", errors="replace"))
        write_whole(pages, _pages(course, assignment, students, form))
        return Exported(
            grades, pages, class_report.write(course, assignment, students), students, remarks
        )
