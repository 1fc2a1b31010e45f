"""Moodle: `Full Name_participantid_assignsubmission_file/`, and its offline grading worksheet."""

from simfirst.errors import CourseError
from simfirst.lms.sheet import Sheet, number, plain
from simfirst.lms.system import System


class Moodle(System):
    name = "moodle"
    file_name = r"(?P<name>[^/]*)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)(?:_?/|_)"
    id_heading = own_heading = "identifier"

    def is_gradebook(self, sheet: Sheet) -> bool:
        return sheet.moodle_grade is not None

    def least_sheet(self, names: dict[str, str]) -> list[list[str]]:
        header = ["Identifier", "Full name", "Grade", "Last modified (grade)", "Feedback comments"]
        return [header, *([f"Participant {id}", name, "", "-", ""] for id, name in names.items())]

    def only_column(self, sheet: Sheet) -> int | None:
        return sheet.moodle_grade

    def maximum(self, sheet: Sheet, at: int) -> float | None:
        if "scale" in map(plain, sheet.header):
            raise CourseError(f"{sheet.name} is graded on a scale; set it to points in Moodle.")
        return number("".join(sheet.rows[0][at + 1 : at + 2]))

    def comment_column(self, sheet: Sheet, grades: int) -> int | None:
        return sheet.column("feedbackcomments")
