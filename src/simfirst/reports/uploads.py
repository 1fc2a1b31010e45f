"""The table that an LMS imports: the ids and one column of grades, in rows with a final total."""

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from simfirst.errors import CourseError
from simfirst.gradebook import roster
from simfirst.gradebook.binder import Binder
from simfirst.gradebook.people import Person
from simfirst.gradebook.standing import Hold, Standing
from simfirst.lms import sheet as sheets
from simfirst.lms.sheet import Sheet, plain
from simfirst.lms.system import System
from simfirst.reports.spreadsheet import table

# What a column's title may have besides the assignment's own name.
_FILLER = r"\b(homework|hw|assignment|problem set|ps|chapter|ch|lab|week)(?![a-z])"
_AFRESH = "the download"
_EMPTY, _EXCUSED = ("", "needsgrading", "inprogress"), ("ex", "excused", "exempt")
_OUR_COMMENT = re.compile(r"(<p>)?[\d.]+ of [\d.]+ points\. See your feedback page\.(</p>)?")


Rows = dict[Person, list[str]]


@dataclass
class Upload:
    """Sections that are separate courses in the LMS have a sheet each."""

    sheets: list[Sheet] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def _afresh(system: System, binder: Binder, students: list[Standing]) -> tuple[Sheet, Rows]:
    """The least that the LMS accepts, where its own ids are known."""
    known: dict[str, Person] = {}
    for student in students:
        attempts, person = binder.owned.get(student.person.id, []), student.person
        ids = [
            a.came_as
            for a in attempts
            if a.lms == system.name != "brightspace" and a.students == [person.id] and not a.by_hand
        ]
        if system.name != "moodle":
            ids = person.ids.get(system.id_kind, []) or ids
        if system.id_kind == "login" and not (ids or person.ids):
            ids = [person.id]
        known |= {id: person for id in ids[-1:] if system.id_kind == "login" or id.isdigit()}
    if not known:
        raise CourseError(
            f"{system.name.capitalize()} needs its own ids for these students; export its "
            "gradebook as CSV, with names, and pass that as --roster."
        )
    header, *rows = system.least_sheet({id: person.name for id, person in known.items()})
    return Sheet(_AFRESH, header, rows), dict(zip(known.values(), rows))


def _carries_the_name(title: str, assignment: str) -> bool:
    """As "Least Squares" and "HW 3: least squares" do, and "Quiz on least squares" does not."""
    number, slug = re.fullmatch(r"(?:0*(\d+[a-z]?)-)?(.*)", assignment).groups("")  # type: ignore[union-attr]
    rest = plain(re.sub(r"\b0+(?=\d)", "", re.sub(_FILLER, " ", title.casefold())))
    return plain(title) == plain(assignment) or rest in (plain(slug), plain(number + slug))


def _column(system: System, sheet: Sheet, binder: Binder, wanted: str) -> int | None:
    """None if one must be added. A column that may be another assignment's is never guessed."""
    if (only := system.only_column(sheet)) is not None:
        return only
    titles, name = system.grade_columns(sheet), binder.assignment.name
    ids = {at: system.column_id(sheet.header[at]) or plain(titles[at]) for at in titles}
    if wanted:
        found = [
            at for at in titles if plain(wanted) in (plain(titles[at]), plain(sheet.header[at]))
        ]
    else:
        ours = binder.ledger.columns.get(system.name, [])
        rows = [row.cells for row in roster.rows(sheet)]
        empty = [at for at in titles if all(plain(row[at]) in (*_EMPTY, *_EXCUSED) for row in rows)]
        found = [at for at in titles if {ids[at], plain(titles[at])} & {*ours}]
        found = found or [at for at in empty if _carries_the_name(titles[at], name)]
    if len(found) == 1 or not titles:
        return found[0] if found else None
    listed = ", ".join(f'"{title}"' for title in titles.values())
    raise CourseError(
        f"There is no telling which column of {sheet.name} is {wanted or name}; "
        f"pass --column with one of {listed}."
    )


class _Filler:
    def __init__(
        self, system: System, binder: Binder, students: list[Standing], column: str
    ) -> None:
        self.system, self.binder, self.column, self.upload = system, binder, column, Upload()
        is_told = system.name == "canvas"  # The only one that reads an excusal from a sheet.
        self.unplaced = {
            s.person: s
            for s in students
            if s.total is not None or is_told and s.hold is Hold.EXCUSED
        }
        self.filled: list[str] = []
        self.seen: set[Person] = set()

    def _maximum(self, sheet: Sheet, at: int) -> float:
        theirs, ours = self.system.maximum(sheet, at), self.binder.assignment.all_points
        if not theirs:
            raise CourseError(
                f'{sheet.name} does not say what "{sheet.header[at]}" is worth. Give it points in '
                f"{self.system.name.capitalize()}, download it again, and leave that file as it is."
            )
        if theirs != ours:
            self.upload.remarks.append(
                f"Totals were scaled from {ours:g} points to its {theirs:g}."
            )
        return theirs

    def _grade_column(self, sheet: Sheet) -> tuple[int, float]:
        """Where the grades go, and what that column is worth."""
        system, assignment = self.system, self.binder.assignment
        if (at := _column(system, sheet, self.binder, self.column)) is None:
            title = self.column or assignment.name
            at, most = system.add_column(sheet, title, assignment.all_points), assignment.all_points
            self.upload.remarks.append(
                f'The column "{sheet.header[at]}" is new to {system.name.capitalize()}. To fill '
                "one that is there already, pass its exported gradebook as --roster."
            )
        else:
            title = system.grade_columns(sheet).get(at, "")
            most = assignment.all_points if sheet.name == _AFRESH else self._maximum(sheet, at)
            self.upload.remarks.append(f'Filled in the column "{sheet.header[at]}".')
        self.filled.append(system.column_id(sheet.header[at]) or plain(title))
        return at, most

    def rows_of(self, sheet: Sheet) -> Rows:
        found = ((self.binder.people.by_ids_of(row), row.cells) for row in roster.rows(sheet))
        return {people[0]: cells for people, cells in found if len(people) == 1}

    def fill(self, sheet: Sheet, listed: Rows) -> None:
        placed = {person: row for person, row in listed.items() if person in self.unplaced}
        # An older sheet that shares people with a newer one is the same section's.
        if self.upload.sheets and (self.seen & listed.keys() or all(p.left for p in placed)):
            return
        self.seen |= listed.keys()
        (at, theirs), ours = self._grade_column(sheet), self.binder.assignment.all_points
        excused = (person.id for person, row in listed.items() if plain(row[at]) in _EXCUSED)
        others = set(self.binder.ledger.excused).difference(person.id for person in listed)
        self.binder.ledger.excused = sorted({*others, *excused})
        rows, comments = [], self.system.comment_column(sheet, at)
        for person, row in placed.items():
            total = self.unplaced.pop(person).total
            if plain(row[at]) not in _EXCUSED:
                row[at] = "EX" if total is None else f"{round(total * theirs / (ours or 1), 2):g}"
                if comments is not None and not _OUR_COMMENT.sub("", row[comments]).strip():
                    row[comments] = f"{total:g} of {ours:g} points. See your feedback page."
                rows.append(row)

        kept = operator.itemgetter(*self.system.kept_columns(sheet, at))
        header = list(kept(sheet.header))
        if not (out := next((each for each in self.upload.sheets if each.header == header), None)):
            self.upload.sheets.append(out := Sheet(sheet.name, header, []))
            rows = self.system.kept_rows(sheet) + rows
        out.rows += [list(kept(row)) for row in rows]


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


def fill(
    system: System, given: Iterable[Sheet], binder: Binder, students: list[Standing], column: str
) -> Upload:
    """`given` are the rosters, from the newest. An older one serves whom the newer lack."""
    filler, ledger = _Filler(system, binder, students, column), binder.ledger
    upload, uploaded = filler.upload, {a.came_as for a in ledger.attempts if a.lms == "moodle"}

    def is_of_use(sheet: Sheet) -> bool:
        """Moodle numbers its participants afresh for each assignment."""
        numbers = {id for row in roster.rows(sheet) for id in row.ids.get("moodle", [])}
        is_anothers = numbers and uploaded and numbers.isdisjoint(uploaded)
        return system.is_gradebook(sheet) and not is_anothers

    for sheet in filter(is_of_use, given):
        try:
            filler.fill(sheet, filler.rows_of(sheet))
        except CourseError as error:
            if not upload.sheets:
                raise
            upload.remarks.append(str(error))
    if not upload.sheets:
        filler.fill(*_afresh(system, binder, students))
        upload.remarks.append(
            f"The totals are out of {binder.assignment.all_points:g}, and the column must be too."
        )
    unlisted = (person.who for person in filler.unplaced if not person.left)
    upload.remarks += [f"Enter by hand: {who}, whom the sheet does not list." for who in unlisted]
    upload.remarks = _distinct([*upload.remarks, system.advice])
    earlier = [] if column else ledger.columns.get(system.name, [])
    ledger.columns[system.name] = _distinct([*earlier, *filler.filled])
    return upload


def as_text(sheet: Sheet) -> str:
    """The LMS matches on ids, so all other columns can be made safe for a spreadsheet."""
    others = {at for at, heading in enumerate(sheet.header) if plain(heading) not in sheets.IDS}
    return table([sheet.header, *sheet.rows], only=others)
