"""Reconciles the work handed in with the roster, and remembers the roster for the export."""

import shutil
from pathlib import Path

from simfirst.course.folder import Course
from simfirst.files import write_whole
from simfirst.gradebook import records, roster
from simfirst.lms.download import HandIn, as_id
from simfirst.lms.sheet import Sheet, read_sheet
from simfirst.submissions.findings import doubt


def _kept(course: Course, chapter: str) -> Path:
    return course.root / "records" / chapter / ".roster.csv"  # No student's id starts with a dot.


def roster_for(course: Course, chapter: str, given: Path | None) -> Sheet | None:
    """The roster given now, or else the one that this chapter was last graded with."""
    if given is None and not _kept(course, chapter).exists():
        return None
    sheet = read_sheet(given or _kept(course, chapter))
    sheet.name = sheet.name if given else "the roster"
    roster.people(sheet)
    return sheet


def remember(course: Course, chapter: str, given: Path) -> None:
    write_whole(_kept(course, chapter), given.read_bytes())


def reconcile(course: Course, chapter: str, hand_ins: list[HandIn], sheet: Sheet) -> list[HandIn]:
    """The hand-ins with their roster names, and an empty one for whoever has handed in nothing."""
    people = roster.people(sheet)
    here = {hand_in.student for hand_in in hand_ins}
    earlier = [record for record in records.load_all(course, chapter) if record.student not in here]
    works: list[roster.Work] = [*hand_ins, *(r for r in earlier if r.status != "missing")]
    matched, unmatched = roster.match(works, people)
    for hand_in in hand_ins:
        if person := matched.get(hand_in.student):
            hand_in.name = person.name or hand_in.name
            hand_in.late |= person.late
        else:
            hand_in.findings.append(doubt(roster.why_unmatched(unmatched[hand_in.student])))

    taken = {work.student for work in works}
    present = {*matched.values(), *(person for each in unmatched.values() for person in each)}
    absent = []
    for person in (person for person in people if person not in present):
        student = as_id(person.id)
        absent.append(
            HandIn(f"{student} (roster)" if student in taken else student, name=person.name)
        )
    # Work that has come in since may go by another id than the roster's.
    for record in earlier:
        folder = records.folder(course, chapter, record.student)
        if record.status == "missing" and len(list(folder.iterdir())) == 1 and not record.answers:
            shutil.rmtree(folder)
    return [*hand_ins, *absent]
