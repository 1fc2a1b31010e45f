"""Where each student stands: the gradebook's marks, read together with the record."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from simfirst.course.assignment import TOTAL
from simfirst.gradebook import ownership
from simfirst.gradebook.attempts import Attempt
from simfirst.gradebook.binder import Binder
from simfirst.gradebook.late import NOT_KNOWN, Clock, Lateness
from simfirst.gradebook.people import Person
from simfirst.gradebook.records import Record
from simfirst.gradebook.store import Mark, Saved
from simfirst.submissions.findings import Finding, doubt, note, that_count
from simfirst.submissions.intake import CLEARLY_LATER_SECONDS


class Hold(StrEnum):
    """Why there is no total."""

    ATTENTION = "needs attention"
    UNMARKED = "not yet marked"
    MISSING = "nothing handed in"
    EXCUSED = "excused"
    UNGRADED = "handed in but not graded; grade again"
    OUTDATED = "graded before a test changed; grade again"


@dataclass(frozen=True)
class Standing:
    """`marks` is by question, with None where a person has yet to give or confirm one.

    `record` has today's doubts too: those about whose the work is, and how late.
    """

    person: Person
    record: Record
    attempt: Attempt | None = None
    marks: dict[str, float | None] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    late: str = ""
    penalty: float = 0
    by_hand: float | None = None
    hold: Hold | None = None
    on_older_tests: bool = False
    is_overdue: bool = False

    @property
    def waiting(self) -> list[str]:
        return [key for key, mark in self.marks.items() if mark is None]

    @property
    def notes(self) -> list[str]:
        also = ["The total was given by hand."] if self.by_hand is not None else []
        return [*self.record.notes, *also, *["Graded on older tests."] * self.on_older_tests]

    @property
    def held_back(self) -> str:
        """The hold in words."""
        waiting = ", ".join(sorted(self.waiting))
        return f"{self.hold}: {waiting}" if self.is_unmarked else self.hold or ""

    @property
    def points(self) -> float:
        return sum(mark or 0 for mark in self.marks.values())

    @property
    def total(self) -> float | None:
        earned = round(max(0, self.points - self.penalty), 6)
        return None if self.hold else earned if self.by_hand is None else self.by_hand

    @property
    def is_unmarked(self) -> bool:
        return self.hold is Hold.UNMARKED

    @property
    def is_in_doubt(self) -> bool:
        return self.hold is Hold.ATTENTION

    @property
    def needs_attention(self) -> bool:
        is_changed = self.is_unmarked and set(self.waiting) & set(self.record.recheck)
        return bool(is_changed) or self.hold in (Hold.ATTENTION, Hold.UNGRADED, Hold.OUTDATED)

    def report(self, max_score: float) -> dict[str, Any]:
        """One object of `simfirst grade --json`."""
        record = self.record
        return {
            "student": record.student,
            "status": record.status,
            "score": record.score,
            "max_score": max_score,
            "notes": [*self.notes, f"Handed in {self.late}."] if self.late else self.notes,
            "exercises": {
                name: {
                    "score": verdict["score"],
                    "max_score": verdict["points"],
                    "message": f"{verdict['headline']} {verdict['message']}".strip(),
                    "mistake": verdict["mistake"],
                }
                for name, verdict in record.verdicts.items()
            },
        }


def _mark(key: str, mark: Mark | None, most: float, record: Record) -> tuple[float | None, str]:
    """What counts of a mark, or nothing and perhaps the reason."""
    if mark and key in record.recheck and mark.is_waiting:
        return None, f"`{key}` or its points changed after it was marked; check the mark again."
    if mark and (mark.manual or 0) > most + 1e-9:
        return None, f"`{key}` has {mark.manual:g} points of {most:g}; mark it again."
    return mark.score if mark else None, ""


class _Settler:
    """Works out each standing, and tells the gradebook of any change in a flag or a penalty."""

    def __init__(self, binder: Binder) -> None:
        self.binder, self.assignment, self.clock = binder, binder.assignment, Clock(binder)
        self.worth = {key: question.points for key, question in self.assignment.tests.items()}
        self.reflagged: list[Record] = []
        self.naming = defaultdict(set)  # Those whose own work has each student as a partner.
        for student, attempts in binder.live.items():
            for partner in attempts[-1].partners if student in attempts[-1].students else ():
                self.naming[partner].add(student)

    def _todays_findings(
        self, person: Person, attempts: list[Attempt], record: Record
    ) -> list[Finding]:
        *earlier, attempt = attempts
        people, live = self.binder.people, self.binder.live
        found = [*map(doubt, ownership.doubts(person, attempts, people, self.assignment, live))]
        if (first := people.by_id.get(attempt.first_given_to)) and first.id not in attempt.students:
            found.append(note(f"Attempt {attempt.number} was {first.who}'s before.", "instructor"))
        if (kept := self.binder.ledger.totals.get(person.id)) and TOTAL not in record.recheck:
            found.append(doubt(f"There is also a total of {kept['manual']:g}, given by hand."))
        if self.naming[person.id] & {*attempt.partners} and person.id in attempt.students:
            others = (self.binder.live[id][-1] for id in self.naming[person.id])
            if any(other.contents != attempt.contents for other in others):
                found.append(doubt("Partners have handed in different work. Which counts?"))
        if (count := len(self.binder.owned[person.id])) > 1:
            found.append(
                note(f"Of {count} attempts, attempt {attempt.number} counts.", "instructor")
            )
        for other in earlier[-1:] if (record.score or 0) < self.assignment.max_score else ():
            looks_later = other.saved >= attempt.saved + CLEARLY_LATER_SECONDS
            if looks_later and attempt.lms and not other.is_before(attempt, self.assignment.rules):
                found.append(
                    doubt(f"Attempt {other.number} came first, but was saved later. Which counts?")
                )
        return found

    def _hold(self, record: Record, saved: Saved, marks: dict[str, float | None]) -> Hold | None:
        is_waiting = None in marks.values()
        if record.doubts and (saved.flagged or (is_waiting and not record.tests)):
            return Hold.ATTENTION
        if record.tests not in ("", self.assignment.digest):
            # A total that has gone out stands, for as long as its tests are worth the same.
            worth = {key: verdict["points"] for key, verdict in record.verdicts.items()}
            if record.tests != self.binder.ledger[record.attempt].exported or worth != self.worth:
                return Hold.OUTDATED
        return Hold.UNMARKED if is_waiting else None

    def _tell_gradebook(self, person: Person, record: Record, saved: Saved, was: Saved) -> None:
        """A flag that the instructor has cleared is raised again only for a new reason."""
        stored, record.flagged_for = self.binder.records[person.id], record.doubts
        if record.doubts != stored.flagged_for:
            is_new = not set(record.doubts) <= set(stored.flagged_for)
            saved.flagged = is_new or (saved.flagged and bool(record.doubts))
            self.reflagged.append(replace(stored, flagged_for=record.doubts))
        if total := saved.marks.get(TOTAL):
            others = sum(mark.score or 0 for key, mark in saved.marks.items() if key != TOTAL)
            extra = None if total.manual is None else -others
            saved.marks = saved.marks | {TOTAL: replace(total, extra=extra)}
        if saved != was:
            self.binder.grades.write(person.id, saved)

    def _marks(self, record: Record, saved: Saved) -> tuple[dict[str, float | None], list[Finding]]:
        """What counts of each mark, with any total by hand, and why some must be given again."""
        questions = self.assignment.questions if record.attempt else {}
        worth = {key: question.points for key, question in questions.items()}
        if TOTAL in saved.marks and saved.marks[TOTAL].manual is not None:
            worth[TOTAL] = self.assignment.all_points
        found = {key: _mark(key, saved.marks.get(key), most, record) for key, most in worth.items()}
        reasons = [note(why, "instructor") for _, why in found.values() if why]
        return {key: points for key, (points, _) in found.items()}, reasons

    def _stored(self, person: Person, record: Record, was: Saved) -> Standing:
        saved, late = replace(was), Lateness()
        marks, findings = self._marks(record, saved)
        by_hand = None
        if marks.get(TOTAL) is not None:
            by_hand = saved.marks[TOTAL].manual
            del marks[TOTAL]
        if attempt := self.binder.graded_attempt(person.id):
            live = self.binder.live[person.id]
            attempts = live[: live.index(attempt) + 1]
            saved.timestamp = attempt.handed_in(self.assignment.rules) or saved.timestamp
            if self.clock.due:  # nbgrader can't add an extension to no date.
                saved.extension = self.clock.extension(person, saved, attempt) or None
            late = self.clock.lateness(person, attempts, saved, sum(filter(None, marks.values())))
            findings += [doubt(NOT_KNOWN)] if late.is_in_doubt else []
            findings += self._todays_findings(person, attempts, record)
        saved.penalty = late.penalty if late.penalty and by_hand is None else None
        record = replace(record, findings=that_count([*record.findings, *findings], ()))
        record.status = "attention" if record.doubts else record.status
        self._tell_gradebook(person, record, saved, was)

        comments = {key: mark.comment for key, mark in saved.marks.items() if mark.comment}
        standing = Standing(
            person, record, attempt, marks, comments, late.words, saved.penalty or 0
        )
        if by_hand is not None:
            return replace(standing, by_hand=by_hand)
        hold = self._hold(record, saved, marks) if marks or attempt else Hold.MISSING
        is_older = not hold and record.tests not in ("", self.assignment.digest)
        return replace(standing, hold=hold, on_older_tests=is_older)

    def standing(self, person: Person, saved: Saved | None) -> Standing:
        binder, record = self.binder, self.binder.records.get(person.id)
        absent = Record(person.id, "missing", [note("Nothing was handed in.")])
        if self.assignment.name in person.excused:
            attempt = binder.graded_attempt(person.id)
            return Standing(person, record or absent, attempt, hold=Hold.EXCUSED)
        if not binder.is_graded(person.id) or bool(record) != bool(saved):
            ungraded = Record.of(person.id, [doubt("This work has not been graded.")])
            return Standing(person, ungraded, hold=Hold.UNGRADED)
        found = Standing(person, absent, hold=Hold.MISSING)
        found = self._stored(person, record, saved) if record and saved else found
        is_overdue = found.hold is Hold.MISSING and self.clock.has_passed(person)
        return replace(found, is_overdue=True) if is_overdue else found


def standings(binder: Binder, only: str | None = None) -> list[Standing]:
    """Of everybody who is in the class or has work stored, or of one student."""
    people, settler, saved = binder.people, _Settler(binder), binder.grades.read(only)
    found = [
        settler.standing(person, saved.get(id))
        for id, person in sorted(people.by_id.items())
        if id == (only or id)
        and (people.is_in_class(person) or id in binder.live or id in saved or only)
    ]
    binder.grades.commit()
    for record in settler.reflagged:
        binder.save_record(record)
    if binder.ledger.attempts:
        binder.ledger.save()
    return found
