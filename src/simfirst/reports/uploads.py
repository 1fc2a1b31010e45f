"""Puts totals into the table that an LMS imports, and leaves the rest of that table alone."""

from dataclasses import dataclass, field

from simfirst.errors import CourseError
from simfirst.gradebook import roster
from simfirst.gradebook.records import Record
from simfirst.gradebook.standing import Standing
from simfirst.lms import SYSTEMS
from simfirst.lms import sheet as sheets
from simfirst.lms.sheet import Sheet, plain
from simfirst.lms.system import System


@dataclass
class Upload:
    sheet: Sheet
    remarks: list[str] = field(default_factory=list)


def _afresh(system: System, records: list[Record]) -> Sheet:
    """The least that the LMS accepts, where the download gave the ids that it wants."""
    known = [record for record in records if system.knows(record.student, record.lms)]
    if not any(record.status != "missing" for record in known):
        raise CourseError(
            f"{system.name.capitalize()} needs its own ids for these students; export its "
            "gradebook as CSV, with names, and pass that as --roster."
        )
    header, *rows = system.least_sheet({record.student: record.name for record in known})
    return Sheet("the download", header, rows)


def _grade_column(system: System, sheet: Sheet, chapter: str, wanted: str) -> int | None:
    """None if one must be added. A column that may be another assignment's is never guessed."""
    if (only := system.only_column(sheet)) is not None:
        return only
    titles = system.grade_columns(sheet)
    title = plain(wanted or chapter)
    found = [at for at in titles if title in (plain(titles[at]), plain(sheet.header[at]))]
    if not found and not wanted:
        found = [at for at in titles if plain(chapter.partition("-")[2]) in plain(titles[at])]
    students = [person.row for person in roster.people(sheet)]
    if not found and not wanted and len(titles) == 1:
        found = [at for at in titles if not any(row[at].strip() for row in students)]
    if len(found) == 1:
        return found[0]
    if not titles:
        return None
    listed = ", ".join(f'"{title}"' for title in titles.values())
    raise CourseError(
        f"There is no telling which column of {sheet.name} is {wanted or chapter}; "
        f"pass --column with one of {listed}."
    )


def fill(
    lms: str, given: Sheet | None, standings: list[Standing], chapter: str, most: float, column: str
) -> Upload:
    records = [standing.record for standing in standings]
    system = SYSTEMS[lms]
    sheet = given if given and system.is_gradebook(given) else _afresh(system, records)
    upload = Upload(sheet)
    at = _grade_column(system, sheet, chapter, column)
    if at is None:
        at = system.add_column(sheet, column or chapter, most)
        upload.remarks.append(
            f'The column "{sheet.header[at]}" is new to {lms.capitalize()}. To fill one that is '
            "there already, pass its exported gradebook as --roster."
        )
    else:
        upload.remarks.append(f'Filled in the column "{sheet.header[at]}".')
    theirs = system.maximum(sheet, at) or most
    if theirs != most:
        upload.remarks.append(f"Totals were scaled from {most:g} points to its {theirs:g}.")

    handed_in = [standing for standing in standings if standing.record.status != "missing"]
    matched, unplaced = roster.match([s.record for s in handed_in], roster.people(sheet))
    comments = system.comment_column(sheet, at)
    for standing in handed_in:
        student = standing.record.student
        if student in unplaced:
            why = roster.why_unmatched(unplaced[student])
            upload.remarks.append(f"Enter by hand: {standing.record.who}. {why}")
        elif standing.total is not None:
            row = matched[student].row
            row[at] = f"{round(standing.total * theirs / most, 2):g}"
            if comments is not None and not row[comments].strip():
                row[comments] = f"{standing.total:g} of {most:g} points. See your feedback page."
    return upload


def name_columns(sheet: Sheet) -> set[int]:
    """The LMS matches on ids, so these can be made safe for a spreadsheet."""
    names = (*sheets.NAMES, *sheets.FIRST_NAMES, *sheets.LAST_NAMES)
    found = {at for at, heading in enumerate(sheet.header) if plain(heading) in names}
    return found if sheet.moodle_grade is None else found | {1}
