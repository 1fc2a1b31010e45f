"""The table that an LMS imports: the ids and one column of grades, in rows with a final total."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from simfirst.errors import CourseError
from simfirst.gradebook import roster
from simfirst.gradebook.binder import Binder
from simfirst.gradebook.standing import Hold, Standing
from simfirst.lms import sheet as sheets
from simfirst.lms.sheet import Sheet, plain
from simfirst.lms.system import System
from simfirst.reports.spreadsheet import table

# What a column's title may have besides the assignment's own name.
_FILLER = r"\b(homework|hw|assignment|problem set|ps|chapter|ch|lab|week)(?![a-z])"
_EMPTY, _EXCUSED = ("", "needsgrading", "inprogress"), ("ex", "excused", "exempt")
_OUR_COMMENT = re.compile(r"(<p>)?[\d.]+ of [\d.]+ points\. See your feedback page\.(</p>)?")


@dataclass
class Upload:
    """Sections that are separate courses in the LMS have a sheet each."""

    sheets: list[Sheet] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def _afresh(system: System, binder: Binder, students: list[Standing]) -> Sheet:
    """The least that the LMS accepts, where its own ids are known."""
    names: dict[str, str] = {}
    for student in students:
        attempts, person = binder.owned.get(student.person.id, []), student.person
        ids = [
            a.came_as
            for a in attempts
            if a.lms == system.name != "brightspace" and a.students == [person.id]
        ]
        if system.name != "moodle":
            ids = person.ids.get(system.id_kind, []) or ids
        if system.id_kind == "login" and not (ids or person.ids):
            ids = [person.id]
        names |= {id: person.name for id in ids[-1:] if system.id_kind == "login" or id.isdigit()}
    if not names:
        raise CourseError(
            f"{system.name.capitalize()} needs its own ids for these students; export its "
            "gradebook as CSV, with names, and pass that as --roster."
        )
    header, *rows = system.least_sheet(names)
    return Sheet("the download", header, rows)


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

    def fill(self, sheet: Sheet) -> None:
        system, name, most = (
            self.system,
            self.binder.assignment.name,
            self.binder.assignment.all_points,
        )
        found = [(row.cells, self.binder.people.by_ids_of(row)) for row in roster.rows(sheet)]
        placed = [
            (row, people[0])
            for row, people in found
            if len(people) == 1 and people[0] in self.unplaced
        ]
        if self.upload.sheets and not placed:
            return
        if (at := _column(system, sheet, self.binder, self.column)) is None:
            at, theirs, title = (
                system.add_column(sheet, self.column or name, most),
                most,
                self.column or name,
            )
            self.upload.remarks.append(
                f'The column "{sheet.header[at]}" is new to {system.name.capitalize()}. To fill '
                "one that is there already, pass its exported gradebook as --roster."
            )
        else:
            theirs = most if sheet.name == "the download" else self._maximum(sheet, at)
            title = system.grade_columns(sheet).get(at, "")
            self.upload.remarks.append(f'Filled in the column "{sheet.header[at]}".')
        self.filled.append(system.column_id(sheet.header[at]) or plain(title))
        rows, comments = [], system.comment_column(sheet, at)
        for row, person in placed:
            if not (student := self.unplaced.pop(person, None)) or plain(row[at]) in _EXCUSED:
                continue
            total = student.total
            row[at] = "EX" if total is None else f"{round(total * theirs / (most or 1), 2):g}"
            if comments is not None and _OUR_COMMENT.sub("", row[comments]).strip() == "":
                row[comments] = f"{total:g} of {most:g} points. See your feedback page."
            rows.append(row)
        kept = system.kept_columns(sheet, at)
        header, top, rows = (
            [[row[i] for i in kept] for row in each]
            for each in ([sheet.header], system.kept_rows(sheet), rows)
        )
        if same := next((each for each in self.upload.sheets if each.header == header[0]), None):
            same.rows += rows
        else:
            self.upload.sheets.append(Sheet(sheet.name, header[0], top + rows))


def fill(
    system: System, given: Iterable[Sheet], binder: Binder, students: list[Standing], column: str
) -> Upload:
    """`given` are the rosters, from the newest. An older one serves whom the newer lack."""
    filler = _Filler(system, binder, students, column)
    uploaded = {attempt.came_as for attempt in binder.ledger.attempts if attempt.lms == "moodle"}

    def is_of_use(sheet: Sheet) -> bool:
        """Moodle numbers its participants afresh for each assignment."""
        numbers = {id for row in roster.rows(sheet) for id in row.ids.get("moodle", [])}
        return system.is_gradebook(sheet) and not (
            numbers and uploaded and numbers.isdisjoint(uploaded)
        )

    for sheet in filter(is_of_use, given):
        try:
            filler.fill(sheet)
        except CourseError as error:
            if not filler.upload.sheets:
                raise
            filler.upload.remarks.append(str(error))
    if not filler.upload.sheets:
        filler.fill(_afresh(system, binder, students))
    for person in filler.unplaced:
        if not person.left:
            filler.upload.remarks.append(
                f"Enter by hand: {person.who}, whom the sheet does not list."
            )
    earlier = [] if column else binder.ledger.columns.get(system.name, [])
    binder.ledger.columns[system.name] = list(
        dict.fromkeys(filter(None, [*earlier, *filler.filled]))
    )
    filler.upload.remarks = list(
        dict.fromkeys(filter(None, [*filler.upload.remarks, system.advice]))
    )
    return filler.upload


def as_text(sheet: Sheet) -> str:
    """The LMS matches on ids, so all other columns can be made safe for a spreadsheet."""
    others = {at for at, heading in enumerate(sheet.header) if plain(heading) not in sheets.IDS}
    return table([sheet.header, *sheet.rows], only=others)
