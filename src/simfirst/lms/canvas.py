"""Canvas: `sortablename[_LATE]_userid_attachmentid_filename`, and its exported gradebook."""

from simfirst.lms.sheet import Sheet, number, plain
from simfirst.lms.system import System


def _points_possible(sheet: Sheet) -> list[str] | None:
    return next((row for row in sheet.rows if plain(row[0]) == "pointspossible"), None)


class Canvas(System):
    name = "canvas"
    file_name = (
        r"(?:(?P<early>LATE_)?anon|(?P<name>[^/]*?)(?P<late>_(?i:late))?)"
        r"_(?P<id>(?(name)[1-9]\d*|[^\W_]+))_(?:\d+_|(?=(?:text|link)\.html$))(?=[^/]+$)"
    )
    is_flat = True
    id_heading, own_heading = "id", "sisloginid"
    needs = ("student", "id")
    grade_heading = r"(?P<title>.+) \(\d+\)"

    def least_sheet(self, names: dict[str, str]) -> list[list[str]]:
        return [["Student", "ID", "Section"], *([name, id, ""] for id, name in names.items())]

    def add_column(self, sheet: Sheet, title: str, most: float) -> int:
        if (points := _points_possible(sheet)) is None:
            sheet.rows.insert(0, points := ["Points Possible", *[""] * (len(sheet.header) - 1)])
        at = super().add_column(sheet, title, most)
        points[at] = f"{most:g}"
        return at

    def maximum(self, sheet: Sheet, at: int) -> float | None:
        return number(row[at]) if (row := _points_possible(sheet)) else None
