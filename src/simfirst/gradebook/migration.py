"""Upgrades class data of format 1, which had no class list and no attempts.

It reads the records from its own backup, and the class list is saved last. So a killed upgrade
starts again from the beginning, and comes to the same end.
"""

import shutil
import tempfile
import zipfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

from nbgrader.api import Gradebook

from simfirst.course.folder import Course
from simfirst.errors import CourseError
from simfirst.gradebook import ownership, records
from simfirst.gradebook.attempts import Attempt, Ledger, describe
from simfirst.gradebook.people import People
from simfirst.gradebook.records import Record, read_json
from simfirst.judge.seeds import SEED_FILE
from simfirst.lms import download
from simfirst.submissions import intake
from simfirst.submissions.files import File
from simfirst.submissions.findings import Finding

BACKUP = "format-1-backup.zip"
_DONE = ".upgraded"  # So that newer records are never overwritten from the backup.
# What stands for the digest of a record's tests, which can't be compared with today's.
EARLIER_RELEASE = "an earlier release"


def _back_up(course: Course, backup: Path) -> None:
    folders = [
        course.root / "records",
        *(
            course.root / getattr(course.folders, f"{step}_directory")
            for step in ("submitted", "autograded")
        ),
    ]
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    partial = backup.with_suffix(".partial")
    with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in [*files, course.root / SEED_FILE]:
            if path.exists() and path.parent != backup.parent and path.is_relative_to(course.root):
                archive.write(path, path.relative_to(course.root))
        if course.gradebook_file:
            archive.write(course.gradebook_file, "gradebook.db")
    partial.replace(backup)


def _record(fields: dict[str, Any]) -> Record:
    """It had notes of one kind, and verdicts with no cause."""
    is_doubt = fields["status"] == "attention"
    severity = "doubt" if is_doubt else "repair" if fields["status"] == "repaired" else "note"
    notes = [text for text in fields["notes"] if not text.endswith("check the mark again.")]
    findings = [Finding(text, severity, "instructor" if is_doubt else "student") for text in notes]  # type: ignore[arg-type]
    unknown = {"cause": None, "error": "", "mistake": None, "call": ""}
    verdicts = {name: verdict | unknown for name, verdict in fields["verdicts"].items()}
    record = Record(fields["student"], fields["status"], findings, verdicts, fields["answers"])
    record.blank, record.recheck = fields["blank"], fields["recheck"]
    # One whose grading was cut short has not been flagged yet.
    record.flagged_for = record.doubts if fields["flagged_for"] else []
    record.tests = EARLIER_RELEASE if verdicts else ""
    return record


def _attempts(course: Course, kept: Path, ledger: Ledger, student: str) -> list[Attempt]:
    """Each file that was put aside is an attempt, and what is in `submitted/` is the last."""
    name = kept.parent.name
    upload = download.in_submitted(course.folder("submitted", name, kept.name), kept.name)
    aside = [
        p for p in records.folder(course, name, kept.name).glob("[!.]*") if p.name != "record.json"
    ]
    aside.sort(key=lambda path: path.stat().st_mtime)
    groups = [[File(path.name, path.read_bytes(), 0, PurePosixPath(path.name))] for path in aside]
    groups += [upload.files()] if upload.entries else []
    lost = File(
        "the file", b"", 0, PurePosixPath("file"), "The file that was handed in was not kept."
    )
    found = []
    for files in groups or [[lost]]:
        ledger.keep(files)
        attempt = Attempt(len(ledger.attempts) + 1, [student], [*map(describe, files)], received=0)
        attempt.source, attempt.came_as = EARLIER_RELEASE, kept.name
        attempt.first_given_to = student
        ledger.attempts.append(attempt)
        found.append(attempt)
    found[-1].signature = intake.signature(groups[-1], name) if groups else {}
    found[-1].time, found[-1].stamps = upload.time.isoformat() if upload.time else "", upload.stamps
    return found


def _assignment(course: Course, book: Gradebook, people: People, kept: Path) -> None:
    name = kept.name
    ledger = Ledger(records.folder(course, name))
    ledger.attempts = []
    stored = [read_json(path) for path in sorted(kept.glob("*/record.json"))]
    namesakes = Counter(fields["name"] for fields in stored if fields["status"] != "missing")
    for fields in stored:
        id, lms = fields["student"], fields["lms"]
        if fields["status"] == "missing" and not course.folder("submitted", name, id).exists():
            if not (kept / ".roster.csv").exists():
                ownership.owner(people, "", id, "")
            if [path.name for path in (kept / id).iterdir()] == ["record.json"]:
                shutil.rmtree(records.folder(course, name, id), ignore_errors=True)
                continue
        person = ownership.owner(people, lms, id, fields["name"], namesakes[fields["name"]] > 1)
        person.name = person.name or fields["name"]
        attempts, record = _attempts(course, kept / id, ledger, person.id), _record(fields)
        last = attempts[-1]
        for attempt in attempts:  # So that an old download is known again.
            attempt.lms = lms
        last.prefix, last.late = fields["prefix"], fields["late"]
        last.exported = EARLIER_RELEASE
        ledger.choose(last)
        record.attempt = last.number
        record.attempts = [] if record.status == "missing" else [last.number]
        record.set_versions(name, _questions(book, name))
        records.save(course, name, record)
    ledger.save()


def _questions(book: Gradebook, name: str) -> list[str]:
    notebooks = [
        n
        for assignment in book.assignments
        if assignment.name == name
        for n in assignment.notebooks
    ]
    return [
        c.name.removeprefix("check_") for n in notebooks for c in (*n.grade_cells, *n.task_cells)
    ]


def from_format_1(
    course: Course, book: Gradebook, people: People, enrol: Callable[[Path, str], Any]
) -> None:
    folder = course.root / "records"
    backup = folder / BACKUP
    if not backup.exists():
        if not (paths := list(folder.glob("*/*/record.json"))):
            return
        if any(read_json(path)["format"] > 1 for path in paths):
            raise CourseError(f"{folder / 'class.json'} is lost; restore it from a backup.")
        _back_up(course, backup)
    elif (folder / _DONE).exists():
        raise CourseError(f"{folder / 'class.json'} is lost; restore it from a backup.")
    with tempfile.TemporaryDirectory() as aside, zipfile.ZipFile(backup) as archive:
        archive.extractall(
            aside, [name for name in archive.namelist() if name.startswith("records/")]
        )
        for kept in sorted(Path(aside, "records").iterdir()):
            _assignment(course, book, people, kept)
            if (roster := kept / ".roster.csv").exists():
                enrol(roster.rename(kept / "the roster"), kept.name)
    people.save()
    (folder / _DONE).touch()
