"""All that is stored about one assignment, kept in step with whose attempts count."""

import hmac
import shutil
import time
from dataclasses import replace
from functools import cached_property
from typing import Any

from nbgrader.api import Gradebook

from simfirst.course.assignment import TOTAL, Assignment
from simfirst.course.folder import Course
from simfirst.gradebook import ownership, records
from simfirst.gradebook.attempts import Attempt, Ledger
from simfirst.gradebook.people import People
from simfirst.gradebook.records import Record
from simfirst.gradebook.store import Grades, Mark, Saved
from simfirst.judge.seeds import private_seed
from simfirst.lms import download
from simfirst.submissions.files import SECRET, TIMESTAMP
from simfirst.submissions.findings import doubt, note

_STEPS = ("submitted", "autograded", "feedback")


def _restored(kept: dict[str, Any], auto: float | None = None) -> Mark:
    return Mark(auto, kept["manual"], kept["extra"], False, kept["comment"])


class Binder:
    """The ledger says what should be graded, and a record what was. Any step can be done twice."""

    def __init__(
        self, course: Course, book: Gradebook, people: People, assignment: Assignment
    ) -> None:
        self.course, self.people, self.assignment = course, people, assignment
        self.grades = Grades(book, assignment)
        self.ledger = Ledger(records.folder(course, assignment.name))
        self.records = records.load_all(course, assignment.name)
        self._doubt_marks_whose_points_changed()
        self.tidy()

    def numbers(self, student: str) -> list[int]:
        return [attempt.number for attempt in self.live.get(student, [])]

    def is_graded(self, student: str) -> bool:
        record = self.records.get(student)
        if not (record and record.attempts):  # Somebody who is missing may have a total by hand.
            return student not in self.live and (record is None or record.status == "missing")
        return record.attempts == self.numbers(student)

    def save_record(self, record: Record) -> None:
        records.save(self.course, self.assignment.name, record)
        self.records[record.student] = record

    def tidy(self) -> None:
        """After a change to the attempts or the people: a result follows its attempts."""
        for attempt in self.ledger.attempts:
            attempt.students = list(dict.fromkeys(map(self.people.current, attempt.students)))
            ownership.find_group(attempt, self.people, self.assignment)
        self.owned, self.live = self.ledger.owned(), self.ledger.live(self.assignment.rules)
        self.ledger.totals = {self.people.current(s): t for s, t in self.ledger.totals.items()}
        stale = [
            record
            for student, record in self.records.items()
            if not self.is_graded(student) or student in self.people.merged
        ]
        for record in stale:
            self._keep_marks(record)
        if self.ledger.attempts or stale:
            self.ledger.save()
        waiting = {tuple(self.numbers(s)): s for s in self.live if not self.is_graded(s)}
        for record in sorted(stale, key=lambda record: record.student in self.live):
            student = record.student
            heir = waiting.get(tuple(record.attempts), self.people.current(student))
            is_whole = record.attempts and record.attempts == self.numbers(heir)
            # A mark that waits stays with the student, if they keep the work that it was for.
            stays = record.recheck and (student in self.live or student in self.ledger.totals)
            if is_whole and heir not in self.records and not stays:
                self._move(student, heir)
            elif student not in self.live:
                self._vacate(student)
        for student, kept in self.ledger.totals.items():
            if student not in self.live and student not in self.records:
                self.grades.write(student, Saved(marks={TOTAL: _restored(kept, auto=0)}))
                self.grades.commit()
                self.save_missing(student)

    def save_missing(self, student: str) -> None:
        """The record of somebody who has handed in nothing, and has a total by hand."""
        record = Record(student, "missing", [note("Nothing was handed in.")])
        record.set_versions(self.assignment.name, [])
        self.save_record(record)

    def _keep_marks(self, record: Record) -> None:
        """With the attempt that they were given to, which may count again, or for somebody else."""
        saved = self.grades.read(record.student).get(record.student)
        kept = {
            key: {"manual": m.manual, "extra": m.extra, "comment": m.comment, "version": version}
            for key, version in record.versions.items()
            if saved and (m := saved.marks.get(key)) and (m.is_by_hand or m.comment)
            if not (key in record.recheck and m.is_waiting)
        }
        student = self.people.current(record.student)
        if saved and record.attempts:
            self.ledger[record.attempt].marks[student] = kept
        elif record.status == "missing" and kept.get(TOTAL, {}).get("manual") is not None:
            self.ledger.totals[student] = kept[TOTAL]

    def _kept_mark(self, key: str, record: Record) -> Mark | None:
        """The student's own, or else the one that an attempt had while it was somebody else's."""
        owned = self.owned[record.student]
        for attempt in sorted(owned, key=lambda a: (a.number == record.attempt, a.number))[::-1]:
            sharing = (*attempt.students, *attempt.partners) if key == TOTAL else ()
            others = (marks for student, marks in attempt.marks.items() if student not in sharing)
            kept = attempt.marks.get(record.student, next(others, {})).get(key)
            if kept and kept["version"] == record.versions[key]:
                return _restored(kept)
        return None

    def _move(self, student: str, heir: str) -> None:
        name = self.assignment.name
        if self.grades.read(student):
            self.grades.remove(heir)
            self.grades.move(student, heir)
            self.grades.commit()
        for step in _STEPS:
            old, new = (self.course.folder(step, name, each) for each in (student, heir))
            if old.exists() and not new.exists():
                new.parent.mkdir(parents=True, exist_ok=True)
                old.rename(new)
        self.save_record(replace(self.records[student], student=heir))
        self._vacate(student)

    def ever(self, student: str) -> list[Attempt]:
        """The student's attempts, and those that were theirs when they were last graded."""
        record = self.records.get(student, Record(student, "missing"))
        earlier = [self.ledger[number] for number in {*record.attempts, record.attempt} if number]
        return [*self.owned.get(student, []), *earlier]

    def stamps(self, student: str) -> dict[str, str]:
        """What nbgrader's exchange needs to return feedback. Work from elsewhere has stand-ins."""
        collected = [a.stamps for a in self.live.get(student, []) if SECRET in a.stamps]
        secret = hmac.new(self._seed, student.encode(), "sha256").hexdigest()
        stand_ins = {TIMESTAMP: "1970-01-01 00:00:00 UTC", SECRET: secret}
        return stand_ins | (collected[-1] if collected else {})

    @cached_property
    def _seed(self) -> bytes:
        return private_seed(self.course.root) + self.assignment.name.encode()

    def _vacate(self, student: str) -> None:
        """Its files and its marks are safe with the attempts."""
        name = self.assignment.name
        self.grades.remove(student)
        self.grades.commit()
        for step in _STEPS:
            folder = self.course.folder(step, name, student)
            files = download.in_submitted(folder, student).files() if step == "submitted" else []
            if self.ledger.holds(files, self.ever(student), name):  # Else it is new, and collected.
                shutil.rmtree(folder, ignore_errors=True)
            if folder.parent.is_dir() and not any(folder.parent.iterdir()):
                folder.parent.rmdir()
        shutil.rmtree(records.folder(self.course, name, student))
        del self.records[student]

    def begin(self, record: Record) -> Record | None:
        """Withdraw the student's result, so that a run killed from here on looks unfinished."""
        if before := self.records.get(record.student):
            same = {k: v if v == record.versions.get(k) else "" for k, v in before.versions.items()}
            findings = [doubt("Grading did not finish; run it again.")]
            self.save_record(
                replace(before, status="attention", findings=findings, attempts=[], versions=same)
            )
        return before

    def _carry(self, key: str, mark: Mark, record: Record, before: Record | None) -> Mark:
        """A person's mark stays with the version of the answer that it was given to."""
        owned = self.owned[record.student]
        if before and before.versions.get(key, record.versions[key]) == record.versions[key]:
            record.recheck += [key] if key in before.recheck and mark.is_waiting else []
            record.changed |= {key: before.changed[key]} if key in before.changed else {}
            return mark
        record.changed |= {key: time.time()} if before and before.attempt else {}
        if kept := self._kept_mark(key, record):
            return kept
        if before and before.attempt and before.attempt not in [a.number for a in owned]:
            return Mark()  # It was given to work that is no longer this student's.
        record.recheck += [key] if before and mark.is_by_hand else []
        return mark

    def store(self, record: Record, before: Record | None) -> None:
        """An older automatic score never stays. `before` is what `begin` returned."""
        student = record.student
        saved = self.grades.read(student).get(student) or Saved()
        earlier, saved.marks = saved.marks, {}
        for key in (*self.assignment.questions, TOTAL):
            mark = self._carry(key, earlier.get(key, Mark()), record, before)
            verdict = record.verdicts.get(key)
            mark.auto = (
                verdict["score"] if verdict else 0 if key in (*record.blank, TOTAL) else None
            )
            mark.is_waiting = key in record.recheck or mark.score is None
            if key != TOTAL or key in earlier or mark.is_by_hand:
                saved.marks[key] = mark
        if before and before.attempt == record.attempt:
            record.flagged_for = before.flagged_for
        else:
            saved.flagged &= not (before and before.flagged_for)
            saved.timestamp = saved.timestamp if before is None else None
        self.grades.put_student(student, self.people.by_id[student].name)
        self.grades.write(student, saved)
        self.grades.commit()
        self.save_record(record)

    def _doubt_marks_whose_points_changed(self) -> None:
        """A mark of 2 means something else once it is out of 8, and not out of 4."""
        worth = {key: question.points for key, question in self.assignment.questions.items()}
        changed = [key for key in worth if self.ledger.worth.get(key, worth[key]) != worth[key]]
        for student, saved in self.grades.read().items() if changed else ():
            keys = [key for key in changed if key in saved.marks and saved.marks[key].manual]
            if keys and (record := self.records.get(student)):
                self.save_record(replace(record, recheck=sorted({*record.recheck, *keys})))
                for key in keys:
                    saved.marks[key].is_waiting = True
                self.grades.write(student, saved)
        self.grades.commit()
        self.ledger.worth = worth

    def graded_attempt(self, student: str) -> Attempt | None:
        record = self.records.get(student)
        return self.ledger[record.attempt] if record and record.attempt else None
