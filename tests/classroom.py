"""A scratch course, and notebooks as simulated students hand them in."""

import copy
import csv
import functools
import io
import json
import os
import shutil
import subprocess
import sys
import zipfile

import nbformat
from nbformat.v4 import new_code_cell

from assignments import ROOT, read
from simfirst.course import cells
from simfirst.course.folder import Course
from simfirst.course.release import prepare
from simfirst.grading import batch
from simfirst.grading.demo import model_answers
from simfirst.kernels import sandbox

CHAPTER = "03-least-squares"
FULL = 20


def make_course(root, chapter=CHAPTER, settings=""):
    shutil.copytree(ROOT / "source" / chapter, root / "source" / chapter)
    config = (ROOT / "nbgrader_config.py").read_text()
    trust = f"c.Grading.trust_submissions = {not sandbox.available()}\n"
    (root / "nbgrader_config.py").write_text(config + trust + settings)
    return Course.at(root)


@functools.cache
def assignment(chapter=CHAPTER):
    return prepare(Course.at(ROOT), chapter)


def part(chapter=CHAPTER):
    return assignment(chapter).parts[0]


@functools.cache
def _solved(chapter):
    notebook, answers = read("release", chapter), model_answers(Course.at(ROOT), chapter)
    for answer in cells.having(notebook, "answer"):
        answer.source = answers[cells.name(answer)]
    return notebook


def solved(chapter=CHAPTER, **answers):
    notebook = copy.deepcopy(_solved(chapter))
    for name, source in answers.items():
        cell(notebook, name).source = source
    return notebook


def blank(chapter=CHAPTER):
    return read("release", chapter)


def position(notebook, name):
    return next(at for at, each in enumerate(notebook.cells) if cells.name(each) == name)


def cell(notebook, name):
    return notebook.cells[position(notebook, name)]


def with_code(source, after="imports", notebook=None):
    notebook = notebook or solved()
    notebook.cells.insert(position(notebook, after) + 1, new_code_cell(source))
    return notebook


def saved(notebook):
    """As bytes, and without nbformat, which would mend what the test has broken."""
    return notebook if isinstance(notebook, bytes) else json.dumps(notebook, indent=1).encode()


def hand_in(folder, student, notebook, name=f"{CHAPTER}.ipynb"):
    path = folder / student / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(saved(notebook))
    return path


def graded_from(course, path, chapter=CHAPTER, **options):
    return {s.record.student: s.record for s in batch.grade(course, chapter, path, **options)[1]}


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, saved(content))
    return buffer.getvalue()


def grade(course, notebooks, chapter=CHAPTER):
    """Each student's record, by name."""
    for student, notebook in notebooks.items():
        hand_in(course.root / "inbox", student, notebook, f"{chapter}.ipynb")
    return graded_from(course, course.root / "inbox", chapter)


def command(folder, *args, check=True):
    """Runs `simfirst ...` or `nbgrader ...` as a user would."""
    environment = {k: v for k, v in os.environ.items() if k != "SIMFIRST_COURSE"}
    done = subprocess.run(
        [sys.executable, "-m", *map(str, args)],
        cwd=folder,
        env=environment | {"PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def edit_source(course, change, chapter=CHAPTER):
    path = course.notebook("source", chapter)
    notebook = nbformat.read(path, as_version=4)
    change(notebook)
    nbformat.write(notebook, path)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else saved(content))
    return path


def mark(course, student, name, points, comment=None, chapter=CHAPTER, extra=None):
    """What the formgrader stores when a marker enters points."""
    with course.gradebook() as book:
        grade = book.find_grade(name, chapter, chapter, student)
        grade.manual_score, grade.extra_credit, grade.needs_manual_grade = points, extra, False
        if comment:
            book.find_comment(name, chapter, chapter, student).manual_comment = comment
        book.db.commit()


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
