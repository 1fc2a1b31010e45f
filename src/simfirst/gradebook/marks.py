"""Reads files of `student,question,points,comment`. A bad row is refused, and the rest are kept."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from simfirst.course.assignment import DAYS_LATE, DOUBT, TOTAL
from simfirst.errors import CourseError
from simfirst.gradebook.binder import Binder
from simfirst.gradebook.late import DAY
from simfirst.gradebook.records import Record
from simfirst.gradebook.store import Mark, Saved
from simfirst.lms import sheet as sheets
from simfirst.lms.sheet import plain, read_sheet

EXCUSED = "EX"
_CODE = re.compile(r"anon-(\d+)-([0-9a-f]{10})")


def code(record: Record, question: str) -> str:
    """What stands for the student on a marking page: the attempt, and the version of its answer."""
    return f"anon-{record.attempt}-{record.versions.get(question, '0' * 10)}"


@dataclass(frozen=True)
class _Row:
    """`written` is when its file was saved. A marking page's row has a `version` instead."""

    file: str
    written: float
    student: str
    question: str
    points: str
    comment: str
    version: str = ""
    is_shared: bool = False  # It names a partner in the same group.


@dataclass
class Outcome:
    kept: int = 0
    changed: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)


def _rows(path: Path) -> list[_Row]:
    sheet = read_sheet(path)
    headings = [
        ("student", *sheets.IDS, *sheets.NAMES),
        ("question", "exercise"),
        ("points", "mark", "score"),
    ]
    if absent := [options[0] for options in headings if sheet.column(*options) is None]:
        raise CourseError(
            f"{path} has no column {absent[0]}; head it student,question,points,comment."
        )
    at = sheet.column("comment", "comments", "feedback")
    # The apostrophe kept a spreadsheet from running it.
    comments = (re.sub(r"^'(?=\s*[-=+@])", "", "" if at is None else row[at]) for row in sheet.rows)
    columns = zip(*(sheet.cells(*options) for options in headings), comments)
    return [
        _Row(
            path.name,
            path.stat().st_mtime,
            re.sub(r"^'|(?<=\d)[.,]0+$", "", student),
            question,
            points,
            comment.strip().replace("\r\n", "\n"),
        )
        for student, question, points, comment in columns
        if points or comment.strip() or plain(question) == DOUBT
    ]


class _Reader:
    def __init__(self, binder: Binder, replacing: bool) -> None:
        self.binder, self.assignment, self.ledger = binder, binder.assignment, binder.ledger
        self.replacing, self.outcome = replacing, Outcome()
        self.saved = binder.grades.read()
        self.read = {tuple(entry) for entry in self.ledger.read}
        self.sharing = defaultdict(list)
        for student, attempts in binder.owned.items():
            for attempt in attempts:
                self.sharing[attempt.number].append(student)

    def _key(self, text: str) -> str:
        questions = self.assignment.questions
        for names in (
            lambda q: [q.key],
            lambda q: [q.cell, q.answer, f"{q.part}/{q.cell}", q.title],
        ):
            found = [q.key for q in questions.values() if plain(text) in map(plain, names(q))]
            own = [word for word in (TOTAL, DOUBT, DAYS_LATE) if plain(word) == plain(text)]
            if text in questions or len(own or found) == 1:
                return text if text in questions else (own or found)[0]
        raise CourseError(f"that is not one of {', '.join([*questions, TOTAL])}.")

    def resolve(self, row: _Row) -> list[_Row]:
        """A row for each student that it is about, under their own id and the question's."""
        row = replace(row, question=self._key(row.question))
        if hidden := _CODE.fullmatch(row.student):
            if not (students := self.sharing[int(hidden[1])]):
                raise CourseError("that attempt is withdrawn, or is another assignment's.")
            return [replace(row, student=student, version=hidden[2]) for student in students]
        student = self.binder.people.one(row.student).id
        attempt = self.binder.graded_attempt(student) if row.question != TOTAL else None
        group = self.sharing[attempt.number] if attempt else [student]
        return [replace(row, student=each, is_shared=each != student) for each in group]

    def _points(self, row: _Row) -> float | None:
        if not row.points or row.question == DOUBT:
            return None
        question = self.assignment.questions.get(row.question)
        most = (
            question.points
            if question
            else self.assignment.all_points
            if row.question == TOTAL
            else 365
        )
        points = sheets.number(re.sub(r"^(?=[.,])", "0", row.points))
        if points is None or points > most + 1e-9:
            raise CourseError(f'"{row.points}" is not a number from 0 to {most:g}.')
        return points

    def _refuse_if_stale(self, row: _Row, record: Record) -> None:
        key, version = row.question, record.versions.get(row.question, "")
        shown = row.version or self.ledger.shown.get(row.student, {}).get(key, version)
        is_older = not row.version and row.written < record.changed.get(key, 0)
        if shown != version or is_older:
            raise CourseError("the answer has changed since; run `simfirst marking` to see it.")

    def _apply(self, row: _Row) -> None:
        person, key, name = (
            self.binder.people.by_id[row.student],
            row.question,
            self.assignment.name,
        )
        if key == TOTAL and row.points.upper() == EXCUSED:
            person.excused = sorted({*person.excused, name})
            return
        points, record = self._points(row), self.binder.records.get(row.student)
        if not self.binder.is_graded(row.student) or bool(record) != (row.student in self.saved):
            raise CourseError("the latest attempt has not been graded; grade it first.")
        attempt = self.binder.graded_attempt(row.student)
        if not attempt and key != TOTAL:
            raise CourseError("nothing was handed in, so only a `total` can be given.")
        if not record:
            record = Record(row.student, "missing")
            record.set_versions(name, [])
        self._refuse_if_stale(replace(row, question=DOUBT) if key == DAYS_LATE else row, record)
        saved = self.saved.setdefault(row.student, Saved())
        if key == DAYS_LATE and attempt:
            attempt.seconds_late = None if points is None else points * DAY
        elif key == DOUBT:
            if not record.tests and any(m.score is None for m in saved.marks.values()):
                raise CourseError("nothing could be graded, so it needs a `total`.")
            saved.flagged = False
        else:
            self._set(
                row,
                points,
                saved.marks.setdefault(key, Mark(0, is_waiting=False) if key == TOTAL else Mark()),
                record,
            )
            person.excused = [each for each in person.excused if each != name or key != TOTAL]
        self.ledger.shown.get(row.student, {}).pop(key, None)
        self.binder.grades.put_student(person.id, person.name)
        self.binder.grades.write(row.student, saved)
        if row.student not in self.binder.records:
            self.binder.save_record(record)

    def _set(self, row: _Row, points: float | None, mark: Mark, record: Record) -> None:
        is_change = points is not None and mark.manual not in (None, points) and not mark.is_waiting
        if is_change and self._entry(row) in self.read and not self.replacing:
            raise CourseError(
                f"it was read before, and the mark is now {mark.manual:g}; --replace goes back."
            )
        if is_change:
            self.outcome.changed.append(f"{self._about(row)}: {mark.manual:g} became {points:g}.")
        if points is not None:
            # Extra credit for an earlier answer goes with that answer's mark.
            mark.extra = None if mark.is_waiting and row.question in record.recheck else mark.extra
            mark.manual, mark.is_waiting = points, False
        if self._entry(row) not in self.read or self.replacing or not mark.comment:
            mark.comment = row.comment or mark.comment

    def _entry(self, row: _Row) -> tuple[str | float, ...]:
        return row.student, row.question, row.points, row.comment, row.version or row.written

    def _about(self, row: _Row) -> str:
        person = self.binder.people.by_id.get(row.student)
        return f"{person.who if person else row.student}, {row.question} ({row.file})"

    def refuse(self, row: _Row, why: object) -> None:
        self.outcome.refused.append(f"{self._about(row)}: {why}")

    def settle(self, rows: list[_Row]) -> None:
        """These are all about one student's one question."""
        rows = [row for row in rows if not row.is_shared] or rows
        version = getattr(self.binder.records.get(rows[0].student), "versions", {}).get(
            rows[0].question
        )
        for row in [
            row
            for row in rows
            if row.version and row.version != version and row.question != DAYS_LATE
        ]:
            rows.remove(row)
            if self._entry(row) not in self.read:  # A page saves all its marks each time.
                self.refuse(row, "the answer has changed since; run `simfirst marking` to see it.")
        given = {
            sheets.number(row.points) or row.points.strip("0.,"): row for row in rows if row.points
        }
        if len(given) > 1:
            listed = " and ".join(f"{row.points} in {row.file}" for row in given.values())
            return self.refuse(rows[0], f"the marks conflict: {listed}.")
        if rows:
            comment = "\n\n".join(dict.fromkeys(row.comment for row in rows if row.comment))
            row = replace(next(iter(given.values()), rows[0]), comment=comment)
            try:
                self._apply(row)
            except CourseError as refusal:
                return self.refuse(row, refusal)
            self.outcome.kept += 1
            self.ledger.read += [] if self._entry(row) in self.read else [list(self._entry(row))]


def read_marks(binder: Binder, paths: list[Path], replacing: bool = False) -> Outcome:
    rows = [row for path in paths for row in _rows(path)]
    reader, grouped = _Reader(binder, replacing), defaultdict(list)
    for row in rows:
        try:
            for each in reader.resolve(row):
                grouped[each.student, each.question].append(each)
        except CourseError as refusal:
            reader.refuse(row, refusal)
    for together in grouped.values():
        reader.settle(together)
    binder.grades.commit()
    binder.people.save()
    binder.ledger.save()
    return reader.outcome
