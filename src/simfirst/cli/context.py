"""Which course a command is about."""

import importlib.util
import os
from pathlib import Path
from typing import TYPE_CHECKING

from simfirst.errors import CourseError

if TYPE_CHECKING:
    from simfirst.course.folder import Course


def course_root() -> Path:
    """The working directory, or else the course whose start.py was run from another one."""
    if Path("nbgrader_config.py").exists():
        return Path.cwd()
    return Path(os.environ.get("SIMFIRST_COURSE", ".")).absolute()


def open_course() -> "Course":
    if importlib.util.find_spec("nbgrader") is None:
        raise CourseError('This command needs nbgrader; install it with `pip install ".[teach]"`.')
    from simfirst.course.folder import Course

    return Course.at(course_root())
