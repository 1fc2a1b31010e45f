"""Who is in the class, and which of them each piece of work belongs to."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from simfirst.errors import CourseError
from simfirst.lms import SYSTEMS
from simfirst.lms import sheet as sheets
from simfirst.lms.sheet import Sheet, plain
from simfirst.lms.system import System

_NOT_PEOPLE = ("", "pointspossible", "total", "totals", "average", "mean")


class Work(Protocol):
    student: str
    name: str
    lms: str


@dataclass(frozen=True, eq=False)
class Person:
    """`ids` is by heading. `row` is the person's own row of the sheet."""

    id: str
    name: str
    ids: dict[str, str]
    row: list[str]
    late: bool = False


def _key(text: str) -> str:
    """A spreadsheet drops an id's leading zeros."""
    return re.sub(r"^0+(?=\d+$)", "", text.strip().casefold())


def _spellings(name: str) -> set[str]:
    """The same for "Doe, Jane", "Jane Doe" and Canvas's "doejane"."""
    words = list(filter(None, map(plain, re.split(r"[\s,_]+", name))))
    return {"".join(words[at:] + words[:at]) for at in range(len(words))}


def _person(sheet: Sheet, row: list[str], columns: dict[str, int | None], moodle: bool) -> Person:
    def value(*headings: str) -> str:
        """Without odd spaces, or the decimal point that a spreadsheet gives to an id."""
        found = (row[at].split() for heading in headings if (at := columns[heading]) is not None)
        return re.sub(r"^(\d+)[.,]0+$", r"\1", " ".join(next(filter(None, found), [])))

    ids = {heading: text.lstrip("#'") for heading in sheets.IDS if (text := value(heading))}
    name = value(*sheets.NAMES) or f"{value(*sheets.FIRST_NAMES)} {value(*sheets.LAST_NAMES)}"
    if moodle and (participant := sheets.PARTICIPANT.fullmatch(row[0].strip())):
        ids = {"identifier": participant[1], **{k: v for k, v in ids.items() if k != "identifier"}}
        name = name.strip() or row[1]
    late = moodle and bool(re.search(r"\blate\b", value("status")))
    return Person(next(iter(ids.values()), name.strip()), name.strip(), ids, row, late)


def people(sheet: Sheet) -> list[Person]:
    headings = (*sheets.IDS, *sheets.NAMES, *sheets.FIRST_NAMES, *sheets.LAST_NAMES, "status")
    columns = {heading: sheet.column(heading) for heading in headings}
    moodle = sheet.moodle_grade is not None
    listed = [_person(sheet, row, columns, moodle) for row in sheet.rows if row != sheet.header]
    listed = [person for person in listed if plain(person.id) not in _NOT_PEOPLE]
    if not listed:
        raise CourseError(f"{sheet.name} lists nobody.")
    for person in listed:
        if re.fullmatch(r"\d[.,]\d+E\+\d+", person.id, re.IGNORECASE):
            raise CourseError(
                f"In {sheet.name} a spreadsheet has rounded an id to {person.id}; "
                "download the file again, and keep that column as text."
            )
    distinct = {tuple(person.row): person for person in listed if person.ids}
    listed = [*distinct.values(), *(person for person in listed if not person.ids)]
    key, count = Counter(_key(person.id) for person in listed).most_common(1)[0]
    if count > 1:
        raise CourseError(
            f"{sheet.name} lists {key} {count} times; give each student their own id."
        )
    return listed


def match(
    works: Iterable[Work], listed: list[Person]
) -> tuple[dict[str, Person], dict[str, list[Person]]]:
    """Each student's person on the roster, and for the others the people that they could be."""
    index: dict[tuple[str, str], list[Person]] = defaultdict(list)
    for person in listed:
        keys = {(heading, _key(text)) for heading, text in person.ids.items()}
        keys |= {("any", key) for _, key in keys} | {("any", _key(person.id))}
        keys |= {("login", key.partition("@")[0]) for _, key in keys if "@" in key}
        for key in keys | {("name", spelling) for spelling in _spellings(person.name)}:
            index[key].append(person)
    headings = {heading for heading, _ in index}

    def candidates(work: Work) -> tuple[list[Person], bool]:
        """Also whether they were found by id, which is surer than by name."""
        system = SYSTEMS.get(work.lms, System())
        key, own = _key(work.student), system.id_heading
        named = index["name", plain(work.name if work.lms else work.student)]
        if own in headings and (found := index[own, key]):
            return found, True
        by_id = index["any", key] or index["login", key]
        if work.name and own != "username":  # An LMS's inner number may be another's id.
            by_id = [person for person in by_id if person in named or not person.name]
        # The LMS's own gradebook lists all its students by id, so a namesake there is another.
        is_own_gradebook = system.own_heading in headings
        return (by_id, True) if by_id or is_own_gradebook else (named, False)

    found = {work.student: candidates(work) for work in works}
    taken = {each[0] for each, by_id in found.values() if by_id and len(each) == 1}
    options = {
        s: [p for p in each if by_id or p not in taken] for s, (each, by_id) in found.items()
    }
    claims = Counter(person for each in options.values() for person in each)
    matched = {s: each[0] for s, each in options.items() if len(each) == 1 == claims[each[0]]}
    return matched, {student: each for student, each in options.items() if student not in matched}


def why_unmatched(candidates: list[Person]) -> str:
    if not candidates:
        return "This student is not on the roster."
    names = ", ".join(person.id for person in candidates)
    return f"There is no telling whose work this is on the roster ({names})."
