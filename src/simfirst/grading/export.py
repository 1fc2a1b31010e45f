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
from simfirst.gradebook.binder import Binder
from simfirst.gradebook.standing import Standing, standings
from simfirst.grading.batch import learn_lateness
from simfirst.lms import SYSTEMS
from simfirst.lms.sheet import read_sheet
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


def _pages(binder: Binder, students: list[Standing], form: str) -> bytes:
    """Also brings each page in `feedback/` up to date with the marker's work."""
    members: dict[str, str] = {}
    for student in students:
        page, attempts = feedback.write(binder, student), binder.owned.get(student.person.id, [])
        theirs = [a for a in (*attempts, student.attempt) if a and a.lms == form and a.prefix]
        name = SYSTEMS[form].feedback_name(theirs[-1].prefix, theirs[-1].file) if theirs else ""
        if name.endswith(".ipynb"):
            page = feedback.notebook(binder.course, binder.assignment, student)
        is_partner = name and theirs[-1].students[0] != student.person.id  # A group gets one page.
        if student.attempt and not is_partner:
            members[name or f"{student.person.id}_feedback.html"] = page
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, page in members.items():
            archive.writestr(name, page.encode(errors="replace"))
    return content.getvalue()


def go_out(binder: Binder, students: list[Standing]) -> list[str]:
    """Note that these totals have been exported, and say which rest on tests that have changed."""
    gone = {student.record.tests for student in students if student.total is not None}
    binder.ledger.exported = sorted({*binder.ledger.exported, *gone} - {""})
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
            given = read_sheet(roster) if roster else None
            sheets = [given] if given and SYSTEMS[form].is_gradebook(given) else data.sheets(name)
            upload = uploads.fill(SYSTEMS[form], sheets, binder, students, column)
            texts, remarks = [*map(uploads.as_text, upload.sheets)], upload.remarks
        remarks += go_out(binder, students)
        paths = [Path(f"{stem}{f'-{n + 1}' if n else ''}.csv") for n in range(len(texts))]
        for path, text in zip(paths, texts):
            write_table(path, text)
        remarks += [f"Another section's grades: {path}" for path in paths[1:]]
        write_whole(pages := Path(f"{stem}-feedback.zip"), _pages(binder, students, form))
        return Exported(paths[0], pages, class_report.write(binder, students), students, remarks)
