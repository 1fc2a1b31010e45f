"""`simfirst release`: the student's copy, and the gradebook's record of its cells."""

from pathlib import Path

from simfirst.course.folder import Course
from simfirst.course.release import prepare, write
from simfirst.gradebook import store


def release(course: Course, chapter: str) -> Path:
    assignment = prepare(course, chapter)
    store.register(course, assignment)
    return write(course, assignment)
