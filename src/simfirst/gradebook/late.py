"""How late work is, and its penalty. A day that is not known is never charged."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import dateutil.parser
from nbgrader.preprocessors import AssignLatePenalties

from simfirst.course.folder import SILENT
from simfirst.errors import CourseError
from simfirst.gradebook import roster
from simfirst.gradebook.attempts import Attempt
from simfirst.gradebook.binder import Binder
from simfirst.gradebook.people import Person
from simfirst.gradebook.store import Saved
from simfirst.lms import moodle
from simfirst.lms.sheet import Sheet, number

DAY = 86_400
_UNKNOWN = 365.0 * DAY  # The most that work can be late, where nothing says how late it is.
UNDER_WAY = 0.25  # Of the class. Fewer have handed in early, or sat a make-up.
_TIMES = (
    *("submitted", "submittedat", "submissiontime", "submissiondate", "handedin", "timestamp"),
    *("time", "date", "lastmodifiedsubmission"),
)
NOT_KNOWN = "The download does not say how late this is; give `--times`, or its `days late`."


@dataclass(frozen=True)
class Lateness:
    words: str = ""
    penalty: float = 0
    is_in_doubt: bool = False


def _in_words(seconds: float) -> str:
    for unit, length in [("days", DAY), ("hours", 3600), ("minutes", 60)]:
        if seconds >= 2 * length:
            return f"{seconds // length:.0f} {unit} late"
    return "late" if seconds else ""


class Clock:
    """Without a `late_penalty` in course.toml, nbgrader's plug-in sets the penalty."""

    def __init__(self, binder: Binder) -> None:
        self._binder, self._rules = binder, binder.assignment.rules
        self._step = AssignLatePenalties(config=binder.course.config, log=SILENT)
        self._step.init_plugin()
        ours = self._rules.due and self._rules.in_utc(self._rules.due)
        if (ours or binder.ledger.has_our_due_date) and ours != binder.grades.due:
            binder.grades.set_due(ours)
        binder.ledger.has_our_due_date = bool(ours)
        self.due = binder.grades.due
        expected = sum(map(binder.people.is_in_class, binder.people))
        self._is_under_way = len(binder.live) > UNDER_WAY * expected

    def extension(
        self, person: Person, saved: Saved | None = None, attempt: Attempt | None = None
    ) -> timedelta:
        """A group's work has the longest of its members' extensions."""
        people, name = self._binder.people.by_id, self._binder.assignment.name
        group = (people.get(id) for id in (*attempt.students, *attempt.partners)) if attempt else ()
        days = [
            each.extensions[name] for each in (person, *group) if each and name in each.extensions
        ]
        return timedelta(max(days)) if days else saved and saved.extension or timedelta()

    def has_passed(self, person: Person) -> bool:
        """Whether their work should be in. With no due date it is, once much of the class's is."""
        extension, now = self.extension(person), datetime.now(UTC).replace(tzinfo=None)
        return now > self.due + extension if self.due else self._is_under_way and not extension

    def _seconds(
        self, attempt: Attempt, earlier: list[Attempt], saved: Saved
    ) -> tuple[float, float]:
        """The least and the most that it can be past the due date."""
        by_lms = None if attempt.told_time else attempt.seconds_late
        for known in (attempt.ruled_seconds, attempt.told_seconds, by_lms):
            if known is not None:
                return known, known
        if self.due and saved.timestamp:
            return (seconds := max((saved.timestamp - self.due).total_seconds(), 0)), seconds
        if attempt.late:
            return 1, _UNKNOWN
        if attempt.late is None and earlier:  # An emailed file is no earlier than what it replaces.
            before = Saved(earlier[-1].handed_in(self._rules))
            if least := self._seconds(earlier[-1], earlier[:-1], before)[0]:
                return least, _UNKNOWN
        received = datetime.fromtimestamp(attempt.received, UTC).replace(tzinfo=None)
        is_unsaid = attempt.lms and attempt.late is None and self.due and received > self.due
        return 0, _UNKNOWN if is_unsaid else 0

    def _penalty(self, person: Person, score: float, seconds: float) -> float:
        if seconds <= 0:
            return 0
        if percent := self._rules.late_penalty:
            penalty = math.ceil(seconds / DAY) * percent / 100 * self._binder.assignment.all_points
        else:
            penalty = self._step.plugin_inst.late_submission_penalty(person.id, score, seconds)
        return round(min(max(penalty or 0, 0), score), 6)

    def lateness(
        self, person: Person, attempts: list[Attempt], saved: Saved, score: float
    ) -> Lateness:
        """Of the last of these attempts."""
        least, most = self._seconds(attempts[-1], attempts[:-1], saved)
        extension = self.extension(person, saved, attempts[-1]).total_seconds()
        if least and extension:
            if least <= extension:
                return Lateness(
                    "within an extension" if least == most else "late, under an extension"
                )
            least, most = least - extension, most - extension
        full = self._binder.assignment.all_points
        if self._penalty(person, full, least) != self._penalty(person, full, most):
            is_covered = not least and extension
            return Lateness("late" if least else "", is_in_doubt=not is_covered)
        return Lateness(_in_words(least), self._penalty(person, score, least))


def read_worksheet(binder: Binder, sheet: Sheet, is_fresh: bool) -> None:
    """Moodle's worksheet speaks of each latest upload. An older worksheet can't of a second one."""
    for row in roster.rows(sheet) if sheet.moodle_grade is not None else ():
        for person in binder.people.by_ids_of(row):
            # Each assignment's worksheet has its own numbers, and a team's upload has the team's.
            uploads = [
                attempt
                for attempt in binder.live.get(person.id, [])
                if attempt.lms == "moodle"
                and (attempt.came_as in row.ids["moodle"] or attempt.name == row.group)
            ]
            if uploads and (is_fresh or (len(uploads) == 1 and uploads[0].late is None)):
                seconds = moodle.seconds_late(row.status)
                if seconds is not None or re.search(r"\blate\b", row.status):
                    uploads[-1].late, uploads[-1].seconds_late = seconds != 0, seconds


def _moment(text: str, where: str) -> datetime:
    """A time of day and a year must be there, and the day must not be mistakable for the month."""
    either = bool(re.match(r"\d\d?[-/.]", text))
    ways = [(datetime(2001, 1, 1, 1), False), (datetime(2002, 2, 2, 2), either)]
    try:
        readings = {dateutil.parser.parse(text, default=d, dayfirst=first) for d, first in ways}
    except (ValueError, OverflowError):
        readings = set()
    if len(readings) != 1:
        raise CourseError(f'{where} has the time "{text}"; write it as 2027-02-01 23:59.')
    return readings.pop()


def read_times(binder: Binder, sheet: Sheet) -> None:
    """When each student's latest attempt was handed in, or how many days late."""
    if sheet.column(*_TIMES, "dayslate") is None:
        raise CourseError(f'{sheet.name} has no column "Submitted" or "Days late".')
    cells = {
        id(row): both
        for row, *both in zip(sheet.rows, sheet.cells(*_TIMES), sheet.cells("dayslate"))
    }
    told: dict[int, list[datetime]] = defaultdict(list)
    for row in roster.rows(sheet):
        (time, days), where = cells[id(row.cells)], f"In {sheet.name}, {row.name or row.id}"
        if not (days or time.strip("-")):
            continue
        found = binder.people.by_ids_of(row) or binder.people.find(row.id)
        if len(found) != 1:
            raise CourseError(f"{where} fits {len(found)} people in the class.")
        if days and number(days) is None:
            raise CourseError(f'{where} is "{days}" days late, which is not a number.')
        if not (days or binder.assignment.rules.due or binder.grades.due):
            raise CourseError(
                f"The times need a due date for {binder.assignment.name} in course.toml."
            )
        if not (attempts := binder.live.get(found[0].id)):
            continue
        *earlier, attempt = attempts
        if days:
            attempt.told_seconds = (number(days) or 0) * DAY
        else:
            moment = _moment(time, where)
            # The same file may be given again, after a new upload that it knows nothing of.
            if moment.isoformat() not in [each.told_time for each in earlier]:
                told[attempt.number].append(moment)
    for attempt_number, moments in told.items():
        latest = max(moments, key=binder.assignment.rules.in_utc)
        binder.ledger[attempt_number].told_time = latest.isoformat()
