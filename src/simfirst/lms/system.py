"""What the course needs to know of a learning management system."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from simfirst.lms.sheet import Sheet, amount, plain


@dataclass(frozen=True)
class Label:
    """What one file's name says. The LMS takes feedback back under the same `prefix`."""

    lms: str
    student: str
    name: str
    prefix: str
    file: str
    time: datetime | None = None
    late: bool | None = None  # None where the name does not say.
    serial: int = 0  # Grows from one upload to the next.
    partners: tuple[str, ...] = ()
    is_receipt: bool = False  # The LMS's own note of a hand-in, with any text typed into it.


class System:
    """The defaults suit a gradebook with a column for each assignment."""

    name: str
    # The start of a downloaded file's name. It may have the groups `name`, `time` and `late`.
    file_name: str
    id_groups: tuple[str, ...] = ("id",)  # The first whose values tell people apart is the id.
    is_flat = False  # Whether a download has all its files in one folder.
    says_late = False  # Whether the name of a late file says so.
    # What kind of id a download gives. The LMS's own kind stands under `id_heading` in its sheet.
    id_kind = ""
    id_heading = ""
    # The headings that its gradebook needs, and how it heads a column of grades.
    needs: tuple[str, ...] = ()
    grade_heading = ""
    identity: tuple[str, ...] = ()  # The other headings that an upload keeps.
    advice = ""  # On uploading.

    def finish(self, labels: dict[str, Label], read: Callable[[str], str]) -> dict[str, Label]:
        """Add to the labels what only the whole download tells."""
        return labels

    def is_gradebook(self, sheet: Sheet) -> bool:
        return all(sheet.column(heading) is not None for heading in self.needs)

    def has_own_ids(self, sheet: Sheet) -> bool:
        return bool(self.id_heading) and self.is_gradebook(sheet)

    def feedback_name(self, prefix: str, file: str) -> str:
        """Under which it takes feedback back, for the file downloaded as `prefix + file`."""
        return f"{prefix}feedback.html"

    def kept_columns(self, sheet: Sheet, grades: int) -> list[int]:
        """An importer posts whatever it is sent, so an upload has no other column of grades."""
        kept = (*self.needs, *self.identity)
        return [
            at for at, heading in enumerate(sheet.header) if at == grades or plain(heading) in kept
        ]

    def kept_rows(self, sheet: Sheet) -> list[list[str]]:
        """Those that are no student's, and that the importer reads."""
        return []

    def least_sheet(self, names: dict[str, str]) -> list[list[str]]:
        """The header and rows of the least that it accepts, for these ids and names."""
        raise NotImplementedError

    def grade_columns(self, sheet: Sheet) -> dict[int, str]:
        """The title of each column of grades."""
        matches = (re.fullmatch(self.grade_heading, h, re.IGNORECASE) for h in sheet.header)
        return {at: match["title"] for at, match in enumerate(matches) if match}

    def column_id(self, heading: str) -> str:
        """The LMS's own number for a column, which outlasts a change of title."""
        return "".join(re.findall(r"[(|](\d+)\)?$", heading))

    def only_column(self, sheet: Sheet) -> int | None:
        """The column of grades, in a sheet that is made for a single assignment."""
        return None

    def add_column(self, sheet: Sheet, title: str, most: float) -> int:
        return sheet.insert_column(len(sheet.header), title)

    def maximum(self, sheet: Sheet, at: int) -> float | None:
        match = re.fullmatch(self.grade_heading, sheet.header[at], re.IGNORECASE)
        return amount(match["most"] or "") if match else None

    def comment_column(self, sheet: Sheet, grades: int) -> int | None:
        return None
