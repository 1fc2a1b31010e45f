"""Reads the people that a roster, or an LMS's gradebook, lists."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from simfirst.errors import CourseError
from simfirst.gradebook import names
from simfirst.lms import SYSTEMS
from simfirst.lms import sheet as sheets
from simfirst.lms.sheet import Sheet, plain

_NOT_PEOPLE = ("", "pointspossible", "total", "totals", "average", "mean")
_PLACEHOLDERS = ("Student, Test", "Test Student")  # Canvas adds one for the instructor's preview.
_GROUPS = ("group", "groupname", "team")
_LEFT = ("dropped", "withdrawn", "left", "inactive", "unenrolled")


@dataclass(frozen=True, eq=False)
class Row:
    """`ids` is by kind. `cells` is the row as the sheet has it."""

    id: str
    name: str
    ids: dict[str, list[str]]
    cells: list[str]
    section: str = ""
    group: str | None = None  # None where the sheet has no such column.
    status: str = ""

    @property
    def is_a_person(self) -> bool:
        """A list may end in a total, or in the date on which it was printed."""
        is_remark = not self.name and self.ids and re.search(r"[:\s]", self.id)
        return not (is_remark or plain(self.id) in _NOT_PEOPLE or self.name in _PLACEHOLDERS)

    @property
    def has_left(self) -> bool:
        return plain(self.status) in _LEFT


def _has_students_as_ids(sheet: Sheet) -> bool:
    return sheet.column("student") is not None and sheet.column("name", "fullname") is not None


def _ids(sheet: Sheet) -> list[dict[str, list[str]]]:
    own = {s.id_heading: s.id_kind for s in SYSTEMS.values() if s.has_own_ids(sheet)}
    columns = {heading: map(sheets.typed_id, sheet.cells(heading)) for heading in sheets.IDS}
    if _has_students_as_ids(sheet):
        columns["id"] = map(sheets.typed_id, sheet.cells("id", "student"))
    if sheet.moodle_grade is not None:  # Its headings may be in any language.
        numbers = (sheets.PARTICIPANT.sub(r"\1", row[0].strip()) for row in sheet.rows)
        emails = (
            next((c for c in row[1:4] if re.fullmatch(r"\S+@\S+", c)), "") for row in sheet.rows
        )
        columns |= {"identifier": numbers, "email": emails}  # type: ignore[dict-item]
    found: list[dict[str, list[str]]] = [defaultdict(list) for _ in sheet.rows]
    for heading, values in columns.items():
        for ids, value in zip(found, values):
            kind = "email" if "@" in value else own.get(heading, sheets.IDS[heading])
            if plain(value) and plain(value) != "na" and value not in ids[kind]:
                ids[kind].append(value)
    return [{kind: values for kind, values in ids.items() if values} for ids in found]


def _names(sheet: Sheet) -> list[str]:
    halves = zip(sheet.cells(*sheets.FIRST_NAMES), sheet.cells(*sheets.LAST_NAMES))
    wholes = sheet.cells(*(("fullname", "name") if _has_students_as_ids(sheet) else sheets.NAMES))
    found = [whole or " ".join(half).strip() for whole, half in zip(wholes, halves)]
    is_translated = sheet.moodle_grade is not None and plain(sheet.header[0]) != "identifier"
    return [row[1].strip() for row in sheet.rows] if is_translated and not any(found) else found


def rows(sheet: Sheet) -> list[Row]:
    sections = sheet.cells("section", "sections", "class")
    has_groups = sheet.column(*_GROUPS) is not None
    groups = [group if has_groups else None for group in sheet.cells(*_GROUPS)]
    statuses = sheet.cells("status", "enrolmentstatus", "enrollmentstatus")
    columns = zip(_ids(sheet), _names(sheet), sheet.rows, sections, groups, statuses)
    found = (
        Row(next(iter(ids.values()), [name])[0], name, ids, *rest) for ids, name, *rest in columns
    )
    return [row for row in found if row.is_a_person]


def people(sheet: Sheet) -> list[Row]:
    """Refuses a sheet that does not tell its people apart."""
    listed = rows(sheet)
    if not listed:
        raise CourseError(f"{sheet.name} lists nobody.")
    for row in listed:
        if re.fullmatch(r"\d[.,]\d+E\+\d+", row.id, re.IGNORECASE):
            raise CourseError(
                f"In {sheet.name} a spreadsheet has rounded an id to {row.id}; "
                "download the file again, and keep that column as text."
            )
    distinct = {(row.id, row.name): row for row in listed if row.ids}
    listed = [*distinct.values(), *(row for row in listed if not row.ids)]
    key, count = Counter(names.key(row.id) for row in listed).most_common(1)[0]
    if count > 1:
        raise CourseError(
            f"{sheet.name} lists {key} {count} times; give each student their own id."
        )
    return listed
