"""Blackboard: `Assignment_username_attempt_YYYY-MM-DD-HH-MM-SS_filename`, and its Grade Center."""

import os
import re
from collections.abc import Callable
from dataclasses import replace

from simfirst.lms.sheet import Sheet
from simfirst.lms.system import Label, System


class Blackboard(System):
    name = "blackboard"
    file_name = r"(?P<id>[^/]+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_|(?=\.txt$))"
    id_kind = "login"
    needs = ("username",)
    identity = ("lastname", "firstname", "studentid")
    grade_heading = r"(?P<title>.+?) \[(?:[^\]]*?(?P<most>\d[\d.,]*))?[^\]]*\](?: ?\|\d+)?"

    def finish(self, labels: dict[str, Label], read: Callable[[str], str]) -> dict[str, Label]:
        """Title and username are joined by an underscore, which either may hold too."""
        joined = [label.student for label in labels.values()]
        title, names = os.path.commonprefix(joined).rpartition("_")[0], {}
        for path, label in labels.items():
            text = read(path) if label.file == ".txt" else ""
            who = re.match(r"[^:\n]+: (.*) \((\S+)\)\s*$", text, re.MULTILINE)
            if who and label.student.endswith(f"_{who[2]}"):
                title, names[label.student] = label.student.removesuffix(f"_{who[2]}"), who[1]
        return {
            path: replace(
                label,
                student=label.student.removeprefix(f"{title}_"),
                name=names.get(label.student, ""),
                is_receipt=label.file == ".txt",
            )
            for path, label in labels.items()
        }

    def feedback_name(self, prefix: str, file: str) -> str:
        return ""  # It has no route for feedback in bulk.

    def least_sheet(self, names: dict[str, str]) -> list[list[str]]:
        return [["Username"], *([id] for id in names)]

    def add_column(self, sheet: Sheet, title: str, most: float) -> int:
        return super().add_column(sheet, f"{title} [Total Pts: {most:g}]", most)
