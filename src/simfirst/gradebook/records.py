"""What sits beside the gradebook for each submission: its status, findings and diagnoses."""

import hashlib
import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from simfirst.course.folder import Course
from simfirst.course.ipynb import ASK_AGAIN
from simfirst.errors import CourseError
from simfirst.files import write_whole
from simfirst.submissions.findings import Finding, doubt

Status = Literal["graded", "repaired", "attention", "missing"]

FORMAT = 2
# What stands for the digest of a record of format 1, whose tests can't be compared with today's.
EARLIER_RELEASE = "an earlier release"


@dataclass
class Record:
    student: str
    status: Status
    findings: list[Finding] = field(default_factory=list)
    # Empty when nothing could be graded.
    verdicts: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The text of each answer, for the feedback and to notice a change under a manual mark.
    answers: dict[str, str] = field(default_factory=dict)
    # Essays that are certainly blank, and cells whose manual mark was given to another answer.
    blank: list[str] = field(default_factory=list)
    recheck: list[str] = field(default_factory=list)
    # The doubts for which the submission was flagged in the gradebook.
    flagged_for: list[str] = field(default_factory=list)
    # Of all that decides the result. A submission with the same fingerprint is not run again.
    fingerprint: str = ""
    try_again: bool = False  # Points were lost to a limit, which another run may not meet.
    # The digest of the tests that gave the verdicts.
    tests: str = ""
    # What the roster and the LMS said. The LMS takes feedback back under `prefix`.
    name: str = ""
    lms: str = ""
    prefix: str = ""
    late: bool = False
    format: int = FORMAT

    @classmethod
    def of(
        cls, student: str, findings: list[Finding], verdicts: dict[str, Any] | None = None
    ) -> "Record":
        """With the status that the findings give. Without verdicts, nothing could be graded."""
        severities = {finding.severity for finding in findings}
        status: Status = "repaired" if "repair" in severities else "graded"
        if "doubt" in severities or verdicts is None:
            status = "attention"
        return cls(student, status, findings, verdicts or {})

    @classmethod
    def refused(cls, student: str, refusal: Exception) -> "Record":
        return cls.of(student, [doubt(str(refusal), audience="student"), doubt(ASK_AGAIN)])

    @property
    def notes(self) -> list[str]:
        return [finding.text for finding in self.findings]

    @property
    def origin(self) -> tuple[str, str, str, bool]:
        return self.name, self.lms, self.prefix, self.late

    def take_origin(self, earlier: "Record") -> None:
        self.name, self.lms, self.prefix, self.late = earlier.origin

    @property
    def who(self) -> str:
        return self.student if self.name in ("", self.student) else f"{self.name} ({self.student})"

    @property
    def score(self) -> float | None:
        return (
            sum(verdict["score"] for verdict in self.verdicts.values()) if self.verdicts else None
        )

    def report(self, max_score: float, late: str = "") -> dict[str, Any]:
        """One object of `simfirst grade --json`."""
        return {
            "student": self.student,
            "status": self.status,
            "score": self.score,
            "max_score": max_score,
            "notes": [*self.notes, f"Handed in {late}."] if late else self.notes,
            "exercises": {
                name: {
                    "score": verdict["score"],
                    "max_score": verdict["points"],
                    "message": f"{verdict['headline']} {verdict['message']}".strip(),
                    "mistake": verdict["mistake"],
                }
                for name, verdict in self.verdicts.items()
            },
        }


def folder(course: Course, chapter: str, student: str) -> Path:
    return course.root / "records" / chapter / student


def _from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """It had notes of one kind, which all could see, and verdicts with no cause."""
    severity = {"attention": "doubt", "repaired": "repair"}.get(fields["status"], "note")
    notes = fields.pop("notes")
    fields["findings"] = [{"text": t, "severity": severity, "audience": "student"} for t in notes]
    for verdict in fields["verdicts"].values():
        verdict.update(cause=None, error="", mistake=None, call="")
    return fields | {"tests": fields["tests"] and EARLIER_RELEASE, "format": 2}


def _read(path: Path) -> Record:
    fields = json.loads(path.read_bytes())
    if fields["format"] > FORMAT:
        raise CourseError(f"{path} was written by a later release of the course; use that one.")
    if fields["format"] == 1:
        fields = _from_format_1(fields)
    findings = [Finding(f["text"], f["severity"], f["audience"]) for f in fields["findings"]]
    return Record(**fields | {"findings": findings})


def load(course: Course, chapter: str, student: str) -> Record | None:
    path = folder(course, chapter, student) / "record.json"
    return _read(path) if path.exists() else None


def load_all(course: Course, chapter: str) -> list[Record]:
    paths = sorted((course.root / "records" / chapter).glob("*/record.json"))
    return [_read(path) for path in paths]


def save(course: Course, chapter: str, record: Record) -> None:
    text = json.dumps(record, default=vars)
    write_whole(folder(course, chapter, record.student) / "record.json", text)


def mark_unfinished(course: Course, chapter: str, student: str) -> Record | None:
    """Withdraw the student's result until a new one is saved. Returns the one withdrawn."""
    before = load(course, chapter, student)
    findings = [doubt("Grading did not finish; run it again.")]
    record = before or Record(student, "attention")
    save(
        course,
        chapter,
        replace(record, status="attention", findings=findings, verdicts={}, fingerprint=""),
    )
    return before


def keep_original(course: Course, chapter: str, student: str, name: str, content: bytes) -> None:
    """Every version that was ever handed in stays, under a name made from its bytes."""
    ending = "".join(re.findall(r"\.\w{1,10}$", name))
    kept = folder(course, chapter, student) / f"{hashlib.sha256(content).hexdigest()[:12]}{ending}"
    if not kept.exists():
        write_whole(kept, content)
