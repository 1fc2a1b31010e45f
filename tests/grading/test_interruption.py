"""A grader that is killed at any moment loses nothing."""

import random
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from classroom import CHAPTER, cell, command, grade, hand_in, make_course, mark, solved
from simfirst.course.folder import Course
from simfirst.grading.export import export

WRONG = "def ols(X, y):\n    return np.ones(X.shape[1])"
GRADE = ("simfirst", "grade", "03", "inbox")


def everything_stored(course):
    grades = export(course, CHAPTER).grades.read_bytes()
    with course.gradebook() as book:
        rows = {
            (saved.student_id, row.name, type(row).__name__): {
                key: value for key, value in row.to_dict().items() if key != "id"
            }
            for saved in book.assignment_submissions(CHAPTER)
            for row in (*saved.notebooks[0].grades, *saved.notebooks[0].comments)
        }
    files = [*course.root.glob("feedback/*/*/*.html"), *course.root.glob("submitted/*/*/*.ipynb")]
    return grades, rows, {path.relative_to(course.root): path.read_bytes() for path in files}


def last_written(course):
    return max(path.stat().st_mtime_ns for path in course.root.glob("records/*/*/record.json"))


def kill_at_work(course, delay):
    """Kills the grader soon after it starts to store a result, where a kill can do most harm."""
    before = last_written(course)
    grader = subprocess.Popen(
        [sys.executable, "-m", *GRADE],
        cwd=course.root,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while grader.poll() is None and last_written(course) == before:
        time.sleep(0.002)
    kernels = psutil.Process(grader.pid).children(recursive=True)
    time.sleep(delay)
    assert grader.poll() is None, "the class is too small to be killed at work"
    grader.kill()
    grader.wait()
    return kernels


@pytest.mark.parametrize("kills, size", [(2, 10), pytest.param(20, 70, marks=pytest.mark.slow)])
def test_killed_and_resumed_equals_one_clean_run(tmp_path, kills, size):
    clean = make_course(tmp_path / "clean", settings="c.Grading.workers = 2")
    students = [f"s{number:02}" for number in range(size)]
    marked = students[::3]
    grade(clean, {student: solved(why_robust="First.") for student in marked})
    for student in marked:
        mark(clean, student, "why_robust", 2.5, "Say why.")
    for number, student in enumerate(students):
        notebook = solved(why_robust="Second." if number % 2 else "First.")
        cell(notebook, "ols").source += f"\n{WRONG}" if number % 4 == 0 else "\n# Again."
        hand_in(clean.root / "inbox", student, notebook)
    killed = Course.at(shutil.copytree(clean.root, tmp_path / "killed"))
    command(clean.root, *GRADE)
    expected = everything_stored(clean)

    chance = random.Random(0)
    for _ in range(kills):
        kernels = kill_at_work(killed, delay=chance.uniform(0, 0.5) ** 2)
        _, alive = psutil.wait_procs(kernels, timeout=10)
        assert not [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]
    command(killed.root, *GRADE)

    assert everything_stored(killed) == expected
    for student in marked:
        assert expected[1][student, "why_robust", "Grade"]["manual_score"] == 2.5
        assert expected[1][student, "why_robust", "Comment"]["manual_comment"] == "Say why."
