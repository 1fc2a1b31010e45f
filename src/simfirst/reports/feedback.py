"""The page that a student gets back. It is made from verdicts, so no test code can reach it."""

import json
import re
from pathlib import Path
from typing import Any

from simfirst.course import cells
from simfirst.course.assignment import TOTAL, Assignment
from simfirst.course.folder import Course
from simfirst.files import write_if_changed
from simfirst.gradebook.binder import Binder
from simfirst.gradebook.standing import Standing
from simfirst.reports import pages


def _render(course: Course, assignment: Assignment, student: Standing, for_jupyter: bool) -> str:
    record = student.record
    is_graded = record.tests or any(mark is not None for mark in student.marks.values())
    sections: list[dict[str, Any]] = [
        {
            "question": question,
            "mark": student.marks[key],
            "verdict": record.verdicts.get(key),
            "answer": record.answers.get(key, ""),
            "comment": student.comments.get(key, ""),
        }
        for key, question in assignment.questions.items()
        if is_graded and key in student.marks
    ]
    return pages.render(
        "feedback.html",
        title=course.policy.title,
        assignment=assignment,
        student=student,
        sections=sections,
        comment=student.comments.get(TOTAL, ""),
        marked_points=sum(s["question"].points for s in sections if s["mark"] is not None),
        for_jupyter=for_jupyter,
    )


def page(course: Course, assignment: Assignment, student: Standing) -> str:
    return _render(course, assignment, student, for_jupyter=False)


def notebook(course: Course, assignment: Assignment, student: Standing) -> str:
    """The same as a notebook, for an LMS that gives it the name of the student's own."""
    body = _render(course, assignment, student, for_jupyter=True).partition("<body>")[2]
    # An empty line would end the HTML, and start Markdown.
    pieces = [
        re.sub(r"(?<!>)\n|\n(?=\n)", "&#10;", piece.strip())
        for piece in re.split("(?=<section)", body.partition("</body>")[0])
    ]
    made = [cells.new("markdown", text, id=f"feedback-{at}") for at, text in enumerate(pieces)]
    return json.dumps({"cells": made, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


def path(course: Course, chapter: str, student: str) -> Path:
    return course.notebook("feedback", chapter, student).with_suffix(".html")


def write(binder: Binder, student: Standing) -> str:
    """nbgrader's exchange returns a page for each notebook, by the stamps that lie beside it."""
    course, assignment, id = binder.course, binder.assignment, student.person.id
    text, folder = page(course, assignment, student), course.folder("feedback", assignment.name, id)
    for name, content in (
        {f"{p.name}.html": text for p in assignment.parts} | binder.stamps(id)
    ).items():
        write_if_changed(folder / name, content)
    return text
