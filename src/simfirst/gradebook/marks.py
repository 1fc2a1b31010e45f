"""Takes marks into the gradebook. A bad row is refused by name, and the rest are kept."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from simfirst.course.assignment import DAYS_LATE, DOUBT, TOTAL
from simfirst.errors import CourseError
from simfirst.gradebook import mark_files
from simfirst.gradebook.attempts import Attempt
from simfirst.gradebook.binder import Binder
from simfirst.gradebook.late import DAY, NOT_KNOWN
from simfirst.gradebook.mark_files import CODE, MOST_DAYS, Row
from simfirst.gradebook.records import Record
from simfirst.gradebook.store import Mark, Saved

EXCUSED, NONE = "EX", "NONE"


@dataclass
class Outcome:
    kept: int = 0
    changed: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)


class _Reader:
    """A page saves all its marks each time. So what was read before never undoes a later change."""

    def __init__(self, binder: Binder, replacing: bool) -> None:
        self.binder, self.assignment, self.ledger = binder, binder.assignment, binder.ledger
        self.outcome, self.saved = Outcome(), binder.grades.read()
        self.read = set() if replacing else set(map(tuple, self.ledger.read))
        self.typed = {} if replacing else dict(self.ledger.typed)
        self.sharing = defaultdict(list)
        for student, attempts in binder.owned.items():
            for attempt in attempts:
                self.sharing[attempt.number].append(student)

    def _about(self, row: Row) -> str:
        person = self.binder.people.by_id.get(row.student)
        return f"{person.who if person else row.student}, {row.question} ({row.file})"

    def refuse(self, row: Row, why: object) -> None:
        self.outcome.refused.append(f"{self._about(row)}: {why}")

    def _entry(self, row: Row, column: str) -> tuple[str | float, ...]:
        origin = row.version or row.written
        return row.student, row.question, column, getattr(row, column), origin

    def _is_new(self, row: Row, column: str) -> bool:
        return self._entry(row, column) not in self.read

    def resolve(self, row: Row) -> list[Row]:
        """A row for each student that it is about, under their own id and the question's."""
        row = replace(row, question=mark_files.question_named(row.question, self.assignment))
        if code := CODE.fullmatch(row.student):
            if not (students := self.sharing[int(code["attempt"])]):
                raise CourseError("that attempt is withdrawn, or is another assignment's.")
            rows = [replace(row, student=each, version=code["version"]) for each in students]
            return [each for each in rows if not self._is_stale(each)] or rows
        student, graded = self.binder.people.one(row.student).id, self.binder.graded_attempt
        attempt = graded(student) if row.question != TOTAL else None
        group = [s for s in self.sharing[attempt.number] if graded(s) is attempt] if attempt else []
        return [replace(row, student=s, is_shared=s != student) for s in group or [student]]

    def _is_stale(self, row: Row) -> bool:
        record = self.binder.records.get(row.student)
        if not record or row.points.upper() in (EXCUSED, NONE):
            return False
        if row.version:
            return row.version != record.version(row.question)
        key = TOTAL if row.question in (DOUBT, DAYS_LATE) else row.question
        shown = self.ledger.shown.get(row.student, {}).get(key, record.version(key))
        return shown != record.version(key) or row.written < record.changed.get(key, 0)

    def _points(self, row: Row) -> float | None:
        worth = {key: question.points for key, question in self.assignment.questions.items()}
        most = (worth | {TOTAL: self.assignment.all_points, DAYS_LATE: MOST_DAYS})[row.question]
        if row.points and (row.number is None or row.number > most + 1e-9):
            raise CourseError(f'"{row.points}" is not a number from 0 to {most:g}.')
        return row.number

    def _change(self, row: Row, old: float | None) -> float | None:
        """The row's number, unless it has none."""
        new = self._points(row)
        if None not in (old, new) and old != new:
            if not self._is_new(row, "points"):
                raise CourseError(f"read before, and now {old:g}; --replace goes back.")
            self.outcome.changed.append(f"{self._about(row)}: {old:g} to {new:g}.")
        return new

    def _mark(self, row: Row, mark: Mark) -> None:
        if row.points.upper() == NONE:
            mark.manual, mark.extra, mark.is_waiting = None, None, mark.auto is None
        elif (points := self._change(row, None if mark.is_waiting else mark.manual)) is not None:
            # Extra credit for an earlier answer goes with that answer's mark.
            mark.extra = None if mark.is_waiting and mark.auto is not None else mark.extra
            mark.manual, mark.is_waiting = points, False
        if row.comment and self._is_new(row, "comment"):
            mark.comment = row.comment

    def _accept(self, record: Record, attempt: Attempt, saved: Saved) -> None:
        if not record.tests and any(mark.score is None for mark in saved.marks.values()):
            raise CourseError("nothing could be graded, so it needs a `total`.")
        if NOT_KNOWN in record.flagged_for and attempt.ruled_seconds is None:
            raise CourseError("it is late, so it needs its `days late` first.")
        saved.flagged = False
        if (total := saved.marks.get(TOTAL)) and total.is_waiting:  # It was for earlier work.
            total.manual, total.is_waiting = None, False

    def _apply(self, row: Row) -> None:
        binder, key, name = self.binder, row.question, self.assignment.name
        person, record = binder.people.by_id[row.student], binder.records.get(row.student)
        if key == TOTAL and row.points.upper() == EXCUSED:
            person.excused = sorted({*person.excused, name})
            return
        if not binder.is_graded(person.id) or bool(record) != (person.id in self.saved):
            raise CourseError("the latest attempt has not been graded; grade it first.")
        attempt, saved = binder.graded_attempt(person.id), self.saved.get(person.id, Saved())
        if key == TOTAL:
            self._mark(row, saved.marks.setdefault(key, Mark(0, is_waiting=False)))
            if row.points:
                person.excused = [each for each in person.excused if each != name]
                self.ledger.totals.pop(person.id, None)
        elif not (attempt and record):
            raise CourseError("nothing was handed in, so only a `total` can be given.")
        elif key == DAYS_LATE:
            days = self._change(row, attempt.ruled_seconds and attempt.ruled_seconds / DAY)
            attempt.ruled_seconds = attempt.ruled_seconds if days is None else days * DAY
        elif key != DOUBT:
            self._mark(row, saved.marks.setdefault(key, Mark()))
        elif row.version or self._is_new(row, "points"):
            self._accept(record, attempt, saved)
        self.ledger.shown.get(person.id, {}).pop(key, None)
        binder.grades.put_student(person.id, person.name)
        binder.grades.write(person.id, saved)
        if not record:
            binder.save_missing(person.id)

    def rows_of(self, path: Path) -> list[Row]:
        """In a typed file that has been added to, the rows that were there keep their date."""
        rows, known = mark_files.rows(path), self.typed.get(path.name, {})
        if any(row.says not in known for row in rows):
            rows = [replace(row, written=known.get(row.says, row.written)) for row in rows]
        typed = (row for row in rows if not CODE.fullmatch(row.student))
        self.ledger.typed[path.name] = {row.says: row.written for row in typed}
        return rows

    def settle(self, rows: list[Row]) -> None:
        """These are all about one student's one question."""
        rows = [row for row in rows if not row.is_shared] or rows
        for row in filter(self._is_stale, rows):
            if self._is_new(row, "points") or not row.version:
                self.refuse(row, "the answer has changed since; run `simfirst marking` to see it.")
        if not (rows := [row for row in rows if not self._is_stale(row)]):
            return
        rows = [row for row in rows if self._is_new(row, "points")] or rows
        given = {
            row.points if row.number is None else row.number: row for row in rows if row.points
        }
        if len(given) > 1:
            listed = " and ".join(f"{row.points} in {row.file}" for row in given.values())
            return self.refuse(rows[0], f"the marks conflict: {listed}.")
        comment = "\n\n".join(dict.fromkeys(row.comment for row in rows if row.comment))
        row = replace(next(iter(given.values()), rows[0]), comment=comment)
        try:
            self._apply(row)
        except CourseError as refusal:
            return self.refuse(row, refusal)
        self.outcome.kept += 1
        new = (column for column in ("points", "comment") if self._is_new(row, column))
        self.ledger.read += [list(self._entry(row, column)) for column in new]


def read_marks(binder: Binder, paths: list[Path], replacing: bool = False) -> Outcome:
    """With `replacing`, rows that were read before count as new."""
    reader, grouped = _Reader(binder, replacing), defaultdict(list)
    for row in [row for path in paths for row in reader.rows_of(path)]:
        try:
            for each in reader.resolve(row):
                grouped[each.student, each.question].append(each)
        except CourseError as refusal:
            reader.refuse(row, refusal)
    for key in sorted(grouped, key=lambda key: key[1] == DOUBT):  # After the days late.
        reader.settle(grouped[key])
    binder.grades.commit()
    binder.people.save()
    binder.ledger.save()
    return reader.outcome
