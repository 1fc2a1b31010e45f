"""Canvas: `sortablename[_LATE]_userid_attachmentid_filename`, and its exported gradebook."""

from simfirst.lms.sheet import Sheet, amount, plain
from simfirst.lms.system import System


def _points_possible(sheet: Sheet) -> list[str] | None:
    return next((row for row in sheet.rows if plain(row[0]) == "pointspossible"), None)


class Canvas(System):
    name = "canvas"
    file_name = (
        r"(?:(?P<early>LATE_)?anon|(?P<name>[^/]*?)(?P<late>_(?i:late))?)"
        # A short number before two longer ones ends a group's name, as in `Lab_1_101_9001_`.
        r"_(?!\d_[1-9]\d+_[1-9]\d\d+_|\d\d_[1-9]\d\d+_[1-9]\d\d+_)"
        r"(?!20\d\d_\d\d?_)"  # A date.
        r"(?P<id>(?(name)[1-9]\d*|[^\W_]+))_(?:(?P<serial>\d+)_|(?=(?:text|link)\.html$))(?=[^/]+$)"
    )
    is_flat = says_late = True
    id_kind, id_heading = "canvas", "id"
    needs = ("id",)
    identity = (
        *("student", "lastname", "firstname", "sisuserid", "sisloginid", "integrationid"),
        *("rootaccount", "section"),
    )
    grade_heading = r"(?P<title>.+) \(\d+\)"

    def is_gradebook(self, sheet: Sheet) -> bool:
        start = [plain(heading) for heading in sheet.header[:3]]
        is_split = sheet.header[:3] == ["LastName", "FirstName", "ID"]
        return start[:2] == ["student", "id"] or is_split

    def has_own_ids(self, sheet: Sheet) -> bool:
        """A registrar's list may start with Student and ID too."""
        is_exported = sheet.column("sisloginid", "sisuserid") or _points_possible(sheet)
        return self.is_gradebook(sheet) and bool(is_exported)

    def feedback_name(self, prefix: str, file: str) -> str:
        """Canvas shows an upload under the name of the student's own file."""
        return f"{prefix}{file if file.endswith('.ipynb') else 'feedback.ipynb'}"

    def kept_rows(self, sheet: Sheet) -> list[list[str]]:
        return [row] if (row := _points_possible(sheet)) else []

    def least_sheet(self, names: dict[str, str]) -> list[list[str]]:
        return [["Student", "ID", "Section"], *([name, id, ""] for id, name in names.items())]

    def add_column(self, sheet: Sheet, title: str, most: float) -> int:
        if (points := _points_possible(sheet)) is None:
            sheet.rows.insert(0, points := ["Points Possible", *[""] * (len(sheet.header) - 1)])
        at = super().add_column(sheet, title, most)
        points[at] = f"{most:g}"
        return at

    def maximum(self, sheet: Sheet, at: int) -> float | None:
        return amount(row[at]) if (row := _points_possible(sheet)) else None
