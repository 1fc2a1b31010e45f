"""What the course needs to know of a learning management system."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from simfirst.lms.sheet import Sheet, number


@dataclass(frozen=True)
class Label:
    """What one file's name says. The LMS takes feedback back under the same `prefix`."""

    lms: str
    student: str
    name: str
    prefix: str
    file: str
    time: datetime | None = None
    late: bool = False
    is_receipt: bool = False  # The LMS's own note of a hand-in, with any text typed into it.


class System:
    """The defaults suit a gradebook with a column for each assignment."""

    name: str
    # The start of a downloaded file's name. It may have the groups `name`, `time` and `late`.
    file_name: str
    id_groups: tuple[str, ...] = ("id",)  # The first whose values tell people apart is the id.
    is_flat = False  # Whether a download has all its files in one folder.
    takes_feedback = True  # Whether a zip of pages can be uploaded under the files' prefixes.
    # The heading of the ids that a download uses, and one that only this LMS's gradebook has.
    id_heading = ""
    own_heading = ""
    # The headings that its gradebook needs, and how it heads a column of grades.
    needs: tuple[str, ...] = ()
    grade_heading = ""

    def finish(self, labels: dict[str, Label], read: Callable[[str], str]) -> dict[str, Label]:
        """Add to the labels what only the whole download tells."""
        return labels

    def is_gradebook(self, sheet: Sheet) -> bool:
        return all(sheet.column(heading) is not None for heading in self.needs)

    def knows(self, student: str, came_from: str) -> bool:
        """Whether it accepts the id of a student whose work came from that LMS, or from none."""
        return came_from == self.name and student.isdigit()

    def least_sheet(self, names: dict[str, str]) -> list[list[str]]:
        """The header and rows of the least that it accepts, for these ids and names."""
        raise NotImplementedError

    def grade_columns(self, sheet: Sheet) -> dict[int, str]:
        """The title of each column of grades."""
        matches = (re.fullmatch(self.grade_heading, h, re.IGNORECASE) for h in sheet.header)
        return {at: match["title"] for at, match in enumerate(matches) if match}

    def only_column(self, sheet: Sheet) -> int | None:
        """The column of grades, in a sheet that is made for a single assignment."""
        return None

    def add_column(self, sheet: Sheet, title: str, most: float) -> int:
        return sheet.insert_column(len(sheet.header), title)

    def maximum(self, sheet: Sheet, at: int) -> float | None:
        match = re.fullmatch(self.grade_heading, sheet.header[at], re.IGNORECASE)
        return number(match["most"] or "") if match else None

    def comment_column(self, sheet: Sheet, grades: int) -> int | None:
        return None
