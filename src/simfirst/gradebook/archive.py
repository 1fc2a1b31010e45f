"""Puts a finished term aside, as a course folder of its own, and leaves an empty class."""

import shutil
from pathlib import Path

from simfirst.course.folder import CONFIG_FILE, LOCK_FILE, Course
from simfirst.course.policy import POLICY_FILE
from simfirst.errors import CourseError
from simfirst.files import write_whole
from simfirst.judge.seeds import SEED_FILE

# It is there from the moment when the archive is whole until the class is empty.
_EMPTYING = ".emptying"
_OWN_DATA = """
# This is an archived term, whose class data lie beside this file.
import os  # noqa: E402

c = get_config()  # noqa: F821
c.CourseDirectory.root = os.path.dirname(os.path.abspath(__file__))
c.CourseDirectory.db_url = "sqlite:///" + os.path.join(c.CourseDirectory.root, "gradebook.db")
"""


def _class_data(course: Course) -> dict[str, Path]:
    """Each part under its name in the archive."""
    if not course.gradebook_file:
        raise CourseError(
            "Only a gradebook in a file can be archived, and this one is on a server."
        )
    steps = [
        getattr(course.folders, f"{s}_directory") for s in ("submitted", "autograded", "feedback")
    ]
    names = [*steps, "records", "exports", "grades.csv", SEED_FILE]
    return {"gradebook.db": course.gradebook_file} | {name: course.root / name for name in names}


def refuse_a_bad_place(course: Course, folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise CourseError(f"{folder} is not empty; archive into a new folder.")
    taken = [*_class_data(course).values(), course.folder("source", ".")]
    if any(folder.resolve().is_relative_to(path.resolve()) for path in taken):
        raise CourseError(f"{folder} lies among what is archived; choose another folder.")


def put_aside(course: Course, folder: Path) -> None:
    """Nothing is removed until the copy is whole. The caller holds the lock."""
    folder = folder.resolve()
    built = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(built, ignore_errors=True)
    write_whole(built / ".gitignore", "*\n")
    also = [course.folders.source_directory, POLICY_FILE]
    for name, path in (_class_data(course) | {name: course.root / name for name in also}).items():
        if not (built / name).resolve().is_relative_to(built):
            raise CourseError(f"{path} lies outside the course's folder, so it can't be archived.")
        if path.is_dir():
            shutil.copytree(path, built / name, symlinks=True)
        elif path.exists():
            shutil.copy2(path, built / name)
    config = (course.root / CONFIG_FILE).read_text(encoding="utf-8")
    write_whole(built / CONFIG_FILE, config + _OWN_DATA)
    if folder.exists():
        folder.rmdir()
    built.rename(folder)
    write_whole(course.root / "records" / _EMPTYING, str(folder))
    finish(course)


def finish(course: Course) -> None:
    """Empty the class, if it has been archived."""
    records = course.root / "records"
    if not (records / _EMPTYING).exists():
        return
    inside = [path for path in records.iterdir() if path.name not in (LOCK_FILE, _EMPTYING)]
    for path in (*inside, *(path for path in _class_data(course).values() if path != records)):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    (records / _EMPTYING).unlink()
