"""A course with one tiny assignment, for tests of a term. Its students are simulated.

Put `pytest_plugins = ["term"]` in a test module, and use the fixture `course`.

PYTEST_DONT_REWRITE, because a test module imports this one before pytest loads it as a plugin.
"""

import contextlib
import itertools
import os

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from assignments import ROOT
from classroom import rows, written, zipped
from simfirst.course.folder import Course
from simfirst.gradebook.store import Grades
from simfirst.grading import batch, grader
from simfirst.grading.export import export
from simfirst.grading.marking import take_marks
from simfirst.kernels.launcher import Launcher

HW = "homework"
RUBRIC = "**Model answer.** It is *linear*.\n\n**Rubric.**\n- 1 point: says so.\n- 3 points: why."
CANVAS = (
    "Student,ID,SIS Login ID,Section,Quiz (7),Homework (8)\n    Points Possible,,,,5,10\n"
    '"Doe, Jane",101,jdoe,A,4,\n"Roe, Rick",102,rroe,A,3,\n"Poe, Ed",103,epoe,A,,\n'
)
_numbers = itertools.count()


def flagged(cell, name, points=None, **flags):
    usual = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
    cell.metadata.nbgrader = {**usual, **flags, "grade_id": name}
    cell.metadata.nbgrader.update({} if points is None else {"points": points})
    return cell


def homework(double, essay, name="", collaborators=""):
    """`double` is worth 6, and `why` 4."""
    cells = [
        new_code_cell(f"NAME = {name!r}\nCOLLABORATORS = {collaborators!r}"),
        new_markdown_cell("## Doubling"),
        flagged(new_code_cell(f"def double(x):\n    {double}"), "double", solution=True),
        flagged(
            new_code_cell("2 * sum(double(x) == 2 * x for x in (0, 2, 3))"),
            "check_double",
            6,
            grade=True,
        ),
        new_code_cell("print('Twice 21 is', double(21))"),
        new_markdown_cell("## Why\n\nExplain it."),
        flagged(new_markdown_cell(essay), "why", 4, grade=True, solution=True),
    ]
    for number, cell in enumerate(cells):
        cell.id = f"c{number}"
    return new_notebook(cells=cells)


def work(score=6, essay="YOUR ANSWER HERE", **identity):
    code = {6: "x + x", 4: "x * x", 2: "0", 0: "None"}[score]
    return homework(f"return {code}", essay, **identity)


def make(root, settings="", names=(HW,)):
    for name in names:
        source = homework("### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION", RUBRIC)
        written(root / "source" / name / f"{name}.ipynb", nbformat.writes(source))
    config = (ROOT / "nbgrader_config.py").read_text()
    written(root / "nbgrader_config.py", f"{config}c.Grading.trust_submissions = True\n{settings}")
    return Course.at(root)


def with_policy(course, text):
    written(course.root / "course.toml", f'timezone = "Europe/Berlin"\n{text}')
    return Course.at(course.root)


@pytest.fixture(scope="module")
def warm_kernels():
    """The real judge, on kernels that stay warm from one command to the next."""
    with contextlib.closing(Launcher()) as launcher, pytest.MonkeyPatch.context() as patch:
        patch.setattr(grader, "Launcher", lambda *args: launcher)
        patch.setattr(launcher, "close", lambda: None)
        yield


@pytest.fixture
def course(tmp_path, warm_kernels):
    return make(tmp_path / "course")


def file(course, content, name=None):
    return written(course.root.parent / str(next(_numbers)) / (name or "sheet.csv"), content)


def download(course, members, name="download.zip"):
    return file(course, zipped(members), name)


def grade(course, path, name=HW, **options):
    return {s.person.id: s for s in batch.grade(course, name, path, **options)[1]}


def marks(course, *lines, name=HW, **options):
    sheet = file(course, "\n".join(["student,question,points,comment", *lines]))
    return take_marks(course, name, [sheet], **options)[0]


def totals(course, name=HW):
    return {row["student"]: row["total"] for row in rows(export(course, name).grades)}


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_after(monkeypatch, steps):
    """Stops a command dead, once it has made so many files or commits last."""
    left, own = [steps], os.getpid()

    def counted(function):
        def step(*args, **options):
            left[0] -= os.getpid() == own
            if left[0] < 0:
                raise Killed
            return function(*args, **options)

        return step

    with monkeypatch.context() as patch:
        patch.setattr(Grades, "commit", counted(Grades.commit))
        for name in ("replace", "rename"):
            patch.setattr(os, name, counted(getattr(os, name)))
        yield
