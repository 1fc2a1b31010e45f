"""A roster, a gradebook or a list of marks as rows of text, however a spreadsheet saved it."""

import contextlib
import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from bs4 import UnicodeDammit

from simfirst.errors import CourseError

SHEET_BYTES = 20 * 2**20
MOST_ROWS = 100_000

# Headings, as `plain` gives them. Ids, each with its kind, are in the order in which one names a
# student. Two ids of one kind that are equal are one person's.
IDS = {
    **{"id": "id", "identifier": "id", "username": "login", "studentid": "number"},
    **{"orgdefinedid": "number", "sisuserid": "number", "sisloginid": "login", "userid": "id"},
    **{"idnumber": "number", "studentnumber": "number", "sid": "number", "login": "login"},
    **{"loginid": "login", "netid": "login", "email": "email", "emailaddress": "email"},
    **{"canvasuserid": "canvas", "githubusername": "github"},
}
NAMES = ("fullname", "name", "studentname", "student")
FIRST_NAMES = ("firstname", "givenname", "first")
LAST_NAMES = ("lastname", "surname", "familyname", "last")
_KNOWN = {*IDS, *NAMES, *FIRST_NAMES, *LAST_NAMES, "question", "points"}

PARTICIPANT = re.compile(r"[^\W\d][^\d]*?(\d+)")


def plain(text: str) -> str:
    """Letters and digits alone, without case or accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if c.isalnum())


def typed_id(text: str) -> str:
    """Without Brightspace's `#`, or what a spreadsheet adds to an id."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", re.sub(r'^="(.*)"$', r"\1", text).lstrip("#'"))


def number(text: str) -> float | None:
    return float(text.replace(",", ".")) if re.fullmatch(r"\s*\d+([.,]\d+)?\s*", text) else None


def amount(text: str) -> float | None:
    """A column's maximum. Three digits after a separator are thousands, as in 1,000."""
    return number(re.sub(r"(?<=\d)[.,\s](?=\d{3}(?:[.,\s]|$))", "", text.strip()))


@dataclass
class Sheet:
    name: str
    header: list[str]
    rows: list[list[str]]

    def column(self, *headings: str) -> int | None:
        known = [plain(heading) for heading in self.header]
        return next((known.index(heading) for heading in headings if heading in known), None)

    def cells(self, *headings: str) -> list[str]:
        """Each row's first text under these headings, without odd spaces."""
        columns = [at for heading in headings if (at := self.column(heading)) is not None]
        texts = (next(filter(None, (row[at].split() for at in columns)), []) for row in self.rows)
        return [" ".join(words) for words in texts]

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


def _tabs(path: Path, content: bytes) -> list[list[list[str]]]:
    import openpyxl  # It is slow to load, and most sheets are CSV.

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > 5 * SHEET_BYTES:
            raise CourseError(
                f"{path} is over the limit of {5 * SHEET_BYTES // 2**20} MB unpacked."
            )
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            tabs = [tab for tab in book.worksheets if tab.sheet_state == "visible"]
            for tab in tabs:
                tab.reset_dimensions()  # Some programs state a wrong size.
            return [
                [
                    ["" if v is None else str(v) for v in row]
                    for row in islice(tab.values, MOST_ROWS + 1)
                ]
                for tab in tabs
            ]
    except (zipfile.BadZipFile, KeyError, OSError, ValueError, SyntaxError):
        raise CourseError(f"{path} is not a sound .xlsx workbook; save it as CSV.") from None


def _best(name: str, readings: Iterable[list[list[str]]]) -> Sheet | None:
    """The reading, and the row of headings within its first ten, that makes the most sense."""
    sheets = []
    for reading in readings:
        rows = [row for row in reading if "".join(row).strip()]
        if len(rows) > MOST_ROWS:
            raise CourseError(f"{name} has over {MOST_ROWS:,} rows, which is the limit.")
        known = [sum(plain(text) in _KNOWN for text in row) for row in rows[:10]]
        sheets += [(max(known), rows[known.index(max(known)) :])] if rows else []
    if sheets and (best := max(sheets, key=lambda sheet: sheet[0]))[0]:
        return _from_row(name, best[1])
    unknown = (
        _from_row(name, rows[top:]) for _, rows in sheets for top in range(min(len(rows), 10))
    )
    return next((sheet for sheet in unknown if sheet.moodle_grade is not None), None)


def _splits(text: str) -> Iterator[list[list[str]]]:
    for delimiter in ",;\t|":
        with contextlib.suppress(csv.Error):
            yield list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def read_sheet(path: Path) -> Sheet:
    """A CSV file, or those tabs of a workbook that have the headings of its first table."""
    if not path.is_file():
        raise CourseError(f"There is no file {path}.")
    if path.stat().st_size > SHEET_BYTES:
        raise CourseError(f"{path} is over the limit of {SHEET_BYTES // 2**20} MB.")
    content = path.read_bytes()
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise CourseError(f"{path} is an old or locked workbook; save it as CSV or .xlsx.")
    if content.startswith(b"PK\x03\x04"):
        found = [_best(path.name, [tab]) for tab in _tabs(path, content)]
    else:
        text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
        found = [_best(path.name, _splits(text))]
    if not (tables := [sheet for sheet in found if sheet]):
        raise CourseError(f"{path} has no heading such as ID, Username, Email or Name.")
    first, *others = tables
    if any(sheet.rows and sheet.header != first.header for sheet in others):
        raise CourseError(f"The tabs of {path} have different headings; save each as its own file.")
    first.rows += [row for sheet in others for row in sheet.rows]
    first.rows = [row for row in first.rows if row != first.header]
    return first
