"""`simfirst release`: the student's copy, and the gradebook's record of its cells."""

from pathlib import Path

from simfirst.course.folder import Course
from simfirst.course.release import prepare, write
from simfirst.gradebook import class_data, registration


def release(course: Course, name: str) -> Path:
    """Returns the assignment's folder in `release/`."""
    assignment = prepare(course, name)
    with class_data.opened(course) as data:
        registration.register(course, data.book, assignment)
        data.binder(assignment)  # It notices a change of points, before anybody marks again.
        return write(course, assignment)
