"""Every attempt at one assignment, with its files. Nothing here is ever deleted."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any

from simfirst.course.policy import Rules
from simfirst.errors import CourseError
from simfirst.files import write_if_changed, write_whole
from simfirst.gradebook.records import FORMAT, read_json
from simfirst.submissions.files import TIMESTAMP, File, unpacked
from simfirst.submissions.intake import CLEARLY_LATER_SECONDS


@dataclass
class Attempt:
    """It is the work of `students`. `partners` share it, if they have none of their own."""

    number: int
    students: list[str]
    files: list[dict[str, Any]]
    received: float
    partners: list[str] = field(default_factory=list)
    # Where it was found, under what id and name, and what its notebook says of itself.
    source: str = ""
    came_as: str = ""
    first_given_to: str = ""
    name: str = ""
    is_stray: bool = False
    signature: dict[str, str] = field(default_factory=dict)
    # What its LMS or the exchange said. An LMS takes feedback back under `prefix`.
    lms: str = ""
    prefix: str = ""
    file: str = ""
    serial: int = 0
    time: str = ""
    late: bool | None = None
    stamps: dict[str, str] = field(default_factory=dict)
    seconds_late: float | None = None
    # What the instructor said: in a file of times, and in a mark, which outranks that.
    told_time: str = ""
    told_seconds: float | None = None
    ruled_seconds: float | None = None
    by_hand: bool = False
    withdrawn: bool = False
    chosen_over: int = 0  # A choice passes over every attempt up to this one.
    # The digest of the tests under which its total was exported.
    exported: str = ""
    # Each student's marks when it was last graded, with the versions that they were given to.
    marks: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)

    @property
    def contents(self) -> set[str]:
        return {file["kept"].partition(".")[0] + file["refusal"] for file in self.files}

    @property
    def saved(self) -> float:
        return max((float(file["saved"]) for file in self.files), default=0)

    @property
    def timestamp(self) -> str:
        """For nbgrader's `timestamp.txt`."""
        moment = self.time and f"{Rules().in_utc(datetime.fromisoformat(self.time))} UTC"
        return self.stamps.get(TIMESTAMP, moment) if moment else ""

    def give_to(self, students: list[str]) -> None:
        self.students, self.partners = students, []
        self.by_hand, self.withdrawn, self.chosen_over = True, False, 0

    def handed_in(self, rules: Rules) -> datetime | None:
        """In UTC."""
        text = self.told_time or self.time
        return rules.in_utc(datetime.fromisoformat(text)) if text else None

    def is_before(self, other: "Attempt", rules: Rules) -> bool:
        """Whether anything shows it, apart from the order in which the two were received."""
        if (mine := self.handed_in(rules)) and (theirs := other.handed_in(rules)):
            return mine < theirs
        if self.serial and other.serial:
            return self.serial < other.serial
        is_same_lms = bool(self.lms) and self.lms == other.lms
        return is_same_lms and self.saved + CLEARLY_LATER_SECONDS <= other.saved


def describe(file: File) -> dict[str, Any]:
    """A file is kept under a name that is made from its bytes."""
    ending = "".join(re.findall(r"\.[A-Za-z0-9]{1,10}$", file.name))
    kept = hashlib.sha256(file.content).hexdigest()[:16] + ending
    about = {"name": file.name, "path": str(file.path), "saved": file.saved}
    return {**about, "kept": kept, "refusal": file.refusal}


class Ledger:
    """The attempts, and what else is known of the assignment as a whole."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / ".attempts"  # No student's id starts with a dot.
        path = self.folder / "ledger.json"
        stored = read_json(path) if path.exists() else {}
        self.attempts = [Attempt(**each) for each in stored.get("attempts", [])]
        # For each LMS, the columns that were filled, and whom its last sheet had excused.
        self.columns: dict[str, list[str]] = stored.get("columns", {})
        self.excused: list[str] = stored.get("excused", [])
        # The versions that are out for marking, every mark that a file has brought, and when each
        # row of a typed file was first there.
        self.shown: dict[str, dict[str, str]] = stored.get("shown", {})
        self.read: list[list[Any]] = stored.get("read", [])
        self.typed: dict[str, dict[str, float]] = stored.get("typed", {})
        # The points that the marks were given out of, and totals for work that has no attempt.
        self.worth: dict[str, float] = stored.get("worth", {})
        self.totals: dict[str, dict[str, Any]] = stored.get("totals", {})
        self.has_our_due_date: bool = stored.get("has_our_due_date", False)

    def save(self) -> None:
        stored = {name: value for name, value in vars(self).items() if name != "folder"}
        text = json.dumps({"format": FORMAT, **stored}, default=vars)
        write_if_changed(self.folder / "ledger.json", text)

    def __getitem__(self, number: int) -> Attempt:
        if not 0 < number <= len(self.attempts):
            raise CourseError(f"There is no attempt {number}; `simfirst attempts` lists them.")
        return self.attempts[number - 1]

    def keep(self, files: Iterable[File]) -> None:
        for file in files:
            if not (file.refusal or (path := self.folder / describe(file)["kept"]).exists()):
                write_whole(path, file.content)

    def files(self, attempts: list[Attempt]) -> list[File]:
        found = []
        for rank, attempt in enumerate(attempts, start=1):
            for file in attempt.files:
                refusal = file["refusal"]
                content = b"" if refusal else (self.folder / file["kept"]).read_bytes()
                path = PurePosixPath(file["path"])
                found.append(
                    File(file["name"], content, file["saved"], path, refusal, attempt.number, rank)
                )
        return found

    def holds(self, files: list[File], attempts: list[Attempt], assignment: str) -> bool:
        """Whether each of the files is among those of the attempts, or inside a zip of theirs."""
        kept = self.files(attempts)
        contents = {file.content for file in (*kept, *unpacked(kept, assignment))}
        return all(file.content in contents for file in files)

    def owned(self) -> dict[str, list[Attempt]]:
        """Each student's attempts that are not withdrawn, in the order in which they came."""
        own, shared = defaultdict(list), defaultdict(list)
        for attempt in (attempt for attempt in self.attempts if not attempt.withdrawn):
            for student in attempt.students:
                own[student].append(attempt)
            for student in attempt.partners:
                shared[student].append(attempt)
        return {**shared, **own}

    def live(self, rules: Rules) -> dict[str, list[Attempt]]:
        """The attempts that count for each student, with the latest last."""
        found = {}
        for student, attempts in self.owned().items():
            chosen = max(attempts, key=lambda attempt: attempt.chosen_over)
            ordered = [chosen] if chosen.chosen_over else []
            for attempt in (each for each in attempts if each.number > chosen.chosen_over):
                later = (at for at, other in enumerate(ordered) if attempt.is_before(other, rules))
                ordered.insert(next(later, len(ordered)), attempt)
            found[student] = ordered
        return found

    def choose(self, attempt: Attempt) -> None:
        for other in self.attempts:
            if set(other.students) & set(attempt.students):
                other.chosen_over = 0
        attempt.chosen_over, attempt.withdrawn = len(self.attempts), False
