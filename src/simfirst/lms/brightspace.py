"""Brightspace: `N-N - Name - Sep 20, 2024 1035 PM/filename`, and its exported grades."""

from simfirst.lms.sheet import Sheet
from simfirst.lms.system import System

_DATE = r"(?:\w+\.?\s\d\d?|\d\d?\s\w+\.?),?\s\d{4}\s\d\d?[:_]?\d\d(?:\s?[AaPp][Mm])?"


class Brightspace(System):
    name = "brightspace"
    file_name = rf"(?P<id>\d+)-(?P<other>\d+) - (?P<name>[^/]+?) - (?P<time>{_DATE})(?:/| - )"
    id_groups = ("id", "other")
    id_kind = "login"  # Of its import. Its download has only an inner number.
    needs = ("endoflineindicator",)
    identity = ("orgdefinedid", "username")
    grade_heading = r"(?P<title>.+) Points Grade(?: <(?:.*MaxPoints:(?P<most>[\d.,]+))?.*>)?"

    def least_sheet(self, names: dict[str, str]) -> list[list[str]]:
        return [["Username", "End-of-Line Indicator"], *([id, "#"] for id in names)]

    def add_column(self, sheet: Sheet, title: str, most: float) -> int:
        at = sheet.column("endoflineindicator") or len(sheet.header)
        return sheet.insert_column(at, f"{title} Points Grade")
