"""Moodle: `Full Name_participantid_assignsubmission_file/`, and its offline grading worksheet."""

import re

from simfirst.errors import CourseError
from simfirst.lms.sheet import Sheet, amount, plain
from simfirst.lms.system import System

_SECONDS = {"year": 365 * 86_400, "day": 86_400, "hour": 3600, "min": 60, "sec": 1}


def seconds_late(status: str) -> float | None:
    """From an English worksheet's "Submitted for grading - 5 days 2 hours late". None if unsaid."""
    span = re.search(r"((?:\d+ [a-z]+ )*)late\b", status)
    if not span:
        return 0 if status.startswith("Submitted") else None
    return (
        sum(int(n) * _SECONDS[u] for n, u in re.findall(rf"(\d+) ({'|'.join(_SECONDS)})", span[1]))
        or None
    )


class Moodle(System):
    name = "moodle"
    file_name = r"(?P<name>[^/]*)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)(?:_?/|_)"
    id_kind, id_heading = "moodle", "identifier"
    advice = (
        "Upload the grades first, and the feedback after them. Moodle skips a row whose grade has "
        "changed since the worksheet was downloaded."
    )

    def is_gradebook(self, sheet: Sheet) -> bool:
        return sheet.moodle_grade is not None

    def least_sheet(self, names: dict[str, str]) -> list[list[str]]:
        header = ["Identifier", "Full name", "Grade", "Last modified (grade)", "Feedback comments"]
        return [header, *([f"Participant {id}", name, "", "-", ""] for id, name in names.items())]

    def kept_columns(self, sheet: Sheet, grades: int) -> list[int]:
        """A worksheet is one assignment's, and its importer wants its other columns."""
        return [at for at, heading in enumerate(sheet.header) if plain(heading) != "onlinetext"]

    def only_column(self, sheet: Sheet) -> int | None:
        return sheet.moodle_grade

    def maximum(self, sheet: Sheet, at: int) -> float | None:
        if "scale" in map(plain, sheet.header):
            raise CourseError(f"{sheet.name} is graded on a scale; set it to points in Moodle.")
        return amount("".join(sheet.rows[0][at + 1 : at + 2]))

    def comment_column(self, sheet: Sheet, grades: int) -> int | None:
        return sheet.column("feedbackcomments")
