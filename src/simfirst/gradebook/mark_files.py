"""The rows of a file of marks, as a marking page or a spreadsheet saves it."""

import re
from dataclasses import dataclass
from pathlib import Path

from simfirst.course.assignment import DAYS_LATE, DOUBT, TOTAL, Assignment
from simfirst.errors import CourseError
from simfirst.gradebook.records import Record
from simfirst.lms import sheet as sheets
from simfirst.lms.sheet import plain, read_sheet

CODE = re.compile(r"anon-(?P<attempt>\d+)-(?P<version>[0-9a-f]{10})")
MOST_DAYS = 365

_HEADINGS = {
    "student": ("student", *sheets.IDS, *sheets.NAMES),
    "question": ("question", "exercise"),
    "points": ("points", "mark", "score"),
}


def code(record: Record, question: str) -> str:
    """What stands for the student on a marking page: the attempt, and the version of its answer."""
    return f"anon-{record.attempt}-{record.version(question)}"


@dataclass(frozen=True)
class Row:
    """`written` is when its file was saved. A marking page's row has a `version` instead."""

    file: str
    written: float
    student: str
    question: str
    points: str
    comment: str
    version: str = ""
    is_shared: bool = False  # It named a partner in the same group.

    @property
    def says(self) -> str:
        return repr((self.student, self.question, self.points, self.comment))

    @property
    def number(self) -> float | None:
        return sheets.number(re.sub(r"^(?=[.,]\d)", "0", self.points))


def rows(path: Path) -> list[Row]:
    """Those that say anything."""
    sheet = read_sheet(path)
    for name, headings in _HEADINGS.items():
        if sheet.column(*headings) is None:
            raise CourseError(f"{path} has no column {name}; head it student,question,points.")
    at, written, found = sheet.column("comment", "comments", "feedback"), path.stat().st_mtime, []
    # A comma in a comment that has no quotes spills into columns that have no heading.
    is_last = at is not None and not any(sheet.header[at + 1 :])
    comments = slice(0) if at is None else slice(at, None if is_last else at + 1)
    columns = (sheet.cells(*headings) for headings in _HEADINGS.values())
    for cells, student, question, points in zip(sheet.rows, *columns):
        # An apostrophe kept a spreadsheet from running the comment.
        comment = re.sub(r"^'(?=\s*[-=+@])", "", ",".join(filter(None, cells[comments])))
        comment, student = comment.strip().replace("\r\n", "\n"), sheets.typed_id(student)
        if points or comment or plain(question) == DOUBT:
            found.append(Row(path.name, written, student, question, points, comment))
    return found


def question_named(text: str, assignment: Assignment) -> str:
    """By its key, or else by its cell, its answer's cell or its heading."""
    questions = assignment.questions
    if text in questions:
        return text
    by_key = {key: [key] for key in (*questions, TOTAL, DOUBT, DAYS_LATE)}
    by_cell = {k: [q.cell, q.answer, f"{q.part}/{q.cell}", q.title] for k, q in questions.items()}
    for names in (by_key, by_cell):
        found = [key for key, each in names.items() if plain(text) in map(plain, each)]
        if len(found) == 1 and plain(text):
            return found[0]
    raise CourseError(f"that is not one of {', '.join([*questions, TOTAL])}.")
