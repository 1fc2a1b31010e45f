"""Marking: the pages go out, and the marks come back."""

import functools
from pathlib import Path

from simfirst.course.folder import Course
from simfirst.course.release import prepare
from simfirst.gradebook import class_data, marks
from simfirst.gradebook.standing import Standing, standings
from simfirst.grading import solutions
from simfirst.grading.batch import hand_back
from simfirst.reports import marking


def write_pages(
    course: Course, name: str, markers: int = 1, everything: bool = False
) -> dict[Path, int]:
    class_data.require_grades(course, name)
    assignment = prepare(course, name)
    solved = functools.cache(
        lambda part: solutions.solved(assignment.part(part), course.settings.cell_seconds)
    )
    with class_data.opened(course) as data:
        binder = data.binder(assignment)
        return marking.write(
            binder, standings(binder), markers, lambda part: solved(part.name), everything
        )


def take_marks(
    course: Course, name: str, paths: list[Path], replacing: bool = False
) -> tuple[marks.Outcome, list[Standing]]:
    class_data.require_grades(course, name)
    assignment = prepare(course, name)
    with class_data.opened(course) as data:
        binder = data.binder(assignment, registering=True)
        standings(binder)  # Raises the flags that a row may then clear.
        return marks.read_marks(binder, paths, replacing), hand_back(data, binder)
