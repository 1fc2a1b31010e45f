"""A roster or an LMS's gradebook as rows of text, however a spreadsheet saved it."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from bs4 import UnicodeDammit

from simfirst.errors import CourseError

SHEET_BYTES = 20 * 2**20

# Headings, as `plain` gives them. Ids are in the order in which one names a student.
IDS = (
    *("id", "identifier", "username", "studentid", "orgdefinedid", "sisuserid", "sisloginid"),
    *("userid", "idnumber", "studentnumber", "login", "netid", "email", "emailaddress"),
)
NAMES = ("fullname", "name", "studentname", "student")
FIRST_NAMES = ("firstname", "givenname", "first")
LAST_NAMES = ("lastname", "surname", "familyname", "last")

PARTICIPANT = re.compile(r"[^\W\d][^\d]*?(\d+)")


def plain(text: str) -> str:
    """Letters and digits alone, without case or accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if c.isalnum())


def number(text: str) -> float | None:
    return float(text.replace(",", ".")) if re.fullmatch(r"\s*\d+([.,]\d+)?\s*", text) else None


@dataclass
class Sheet:
    name: str
    header: list[str]
    rows: list[list[str]]

    def column(self, *headings: str) -> int | None:
        known = [plain(heading) for heading in self.header]
        return next((known.index(heading) for heading in headings if heading in known), None)

    def insert_column(self, at: int, heading: str) -> int:
        self.header.insert(at, heading)
        for row in self.rows:
            row.insert(at, "")
        return at

    @property
    def moodle_grade(self) -> int | None:
        """The Grade column of Moodle's worksheet, found in any language by the maximum after it."""
        if not self.rows or not all(PARTICIPANT.fullmatch(row[0].strip()) for row in self.rows):
            return None
        if plain(self.header[0]) == "identifier":
            return self.column("grade")
        if plain(self.header[0]) in (*IDS, *NAMES):
            return None
        for at in range(len(self.header) - 1, 2, -1):
            values = {number(row[at]) for row in self.rows}
            if len(values) == 1 and values.pop():
                return at - 1
        return None


def _from_row(name: str, rows: list[list[str]]) -> Sheet:
    """The table whose header is the first row, without the empty columns at its sides."""
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    used = [at for at in range(width) if any(row[at].strip() for row in rows)]
    header, *body = [[row[at] for at in used] for row in rows]
    return Sheet(name, [heading.strip() for heading in header], body)


def _headings(sheet: Sheet) -> int:
    known = (*IDS, *NAMES, *FIRST_NAMES, *LAST_NAMES)
    return sum(plain(heading) in known for heading in sheet.header)


def read_sheet(path: Path) -> Sheet:
    if not path.is_file():
        raise CourseError(f"There is no file {path}.")
    if path.stat().st_size > SHEET_BYTES:
        raise CourseError(f"{path} is over the limit of {SHEET_BYTES // 2**20} MB.")
    content = path.read_bytes()
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise CourseError(f"{path} is a workbook; save it as CSV.")
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    readings = []
    for delimiter in ",;\t|":
        try:
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
            rows = [row for row in reader if "".join(row).strip()]
        except csv.Error:
            continue
        readings += [_from_row(path.name, rows[top:]) for top in range(min(len(rows), 10))]
    best = max(readings, key=_headings, default=None)
    if best is None or not _headings(best):
        best = next((sheet for sheet in readings if sheet.moodle_grade is not None), None)
    if best is None:
        raise CourseError(f"{path} has no heading such as ID, Username, Email or Name.")
    return best
