"""The commands, run as a user runs them."""

import json
import shutil

import nbformat
import pytest
from nbgrader.api import get_alembic_version
from sqlalchemy import text

from assignments import ROOT
from classroom import (
    CHAPTER,
    cell,
    command,
    edit_source,
    files_in,
    hand_in,
    make_course,
    position,
    rows,
    solved,
)
from simfirst.errors import CourseError
from simfirst.grading.release import release
from simfirst.kernels import sandbox
from simfirst.student import workspace


def test_grade_prints_only_json_on_a_fresh_clone(tmp_path):
    make_course(tmp_path)
    hand_in(
        tmp_path / "in", "ann", solved(loss="def loss(b, X, y):\n    return sum((y - X @ b)**2)")
    )
    (tmp_path / "in" / "bob").mkdir()
    ann, bob = json.loads(command(tmp_path, "simfirst", "grade", "03", "in", "--json").stdout)
    assert list(ann) == ["student", "status", "score", "max_score", "notes", "exercises"]
    assert (ann["status"], ann["score"], ann["max_score"]) == ("graded", 19, 20)
    assert (ann["exercises"]["loss"]["score"], ann["exercises"]["loss"]["max_score"]) == (1, 2)
    assert "sum of the squares" in ann["exercises"]["loss"]["message"]
    assert (
        ann["exercises"]["loss"]["mistake"] == "sum" and ann["exercises"]["ols"]["mistake"] is None
    )
    assert (bob["status"], bob["score"]) == ("missing", None)


def test_demo_grades_a_simulated_class_and_leaves_the_real_one_alone(tmp_path):
    real = tmp_path / "real.db"
    make_course(tmp_path, settings=f"c.CourseDirectory.db_url = {f'sqlite:///{real}'!r}")
    shutil.copytree(ROOT / "tests" / "exercises", tmp_path / "tests" / "exercises")
    hand_in(tmp_path / "submitted", "ann", solved())
    before = files_in(tmp_path)
    done = command(tmp_path, "simfirst", "demo")
    assert "12/12" in done.stderr and "sim12" in done.stdout
    demo = tmp_path / "demo-class"
    assert {p: c for p, c in files_in(tmp_path).items() if not p.startswith(demo.name)} == before
    assert len(list(demo.glob("feedback/*/*/*.html"))) == 3 * 12
    assert (demo / "exports" / f"{CHAPTER}-marking-1.html").is_file()
    term = {row["student"]: row for row in rows(demo / "exports" / "term.csv")}
    assert [term[student]["warm-up"] for student in ("sim01", "sim06")] == ["8", "6.4"]
    assert term["sim11"]["missing"] == "quiz" and term["sim03"]["percent"]
    scores = [row["autograded"] for row in rows(demo / "exports" / f"{CHAPTER}.csv")]
    assert scores == ["20", "20", "20", "17.5", "13.5", "17", "15", "15.5", "10", "20", "0", ""]


def test_check_runs_the_visible_checks_even_a_deleted_one(tmp_path):
    notebook = solved(ols="def ols(X, y):\n    print(y)")
    del notebook.cells[position(notebook, "check_loss")]
    path = hand_in(tmp_path, "ann", notebook)
    before = files_in(tmp_path)
    output = command(tmp_path, "simfirst", "check", path).stdout
    assert "returned `None`" in output
    assert "Total: 15 of 18 points, and 2 more decided after hand-in." in output
    assert files_in(tmp_path) == before


@pytest.mark.parametrize(
    "args, says",
    [
        (["check", "absent.ipynb"], "absent.ipynb could not be read"),
        (["check", "nbgrader_config.py"], "is not a notebook"),
        (["grade", "99", "."], "no chapter 99"),
        (["grade", "03", "absent"], "no file or folder absent"),
        (["release", "03", "99"], "no chapter 99"),
        (["export", "03", "--format", "csv"], "Nothing has been graded"),
        (["marks", "03", "nbgrader_config.py"], "Nothing has been graded"),
        (["term"], "Nothing has been graded"),
        (["assemble", "exam", "03:absent"], "has no absent"),
    ],
)
def test_a_slip_gets_one_sentence_and_changes_nothing(tmp_path, args, says):
    make_course(tmp_path)
    before = files_in(tmp_path)
    done = command(tmp_path, "simfirst", *args, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert says in done.stderr
    assert files_in(tmp_path) == before


@pytest.mark.parametrize(
    "name, change, says",
    [
        ("ols", {"source": "### BEGIN SOLUTION"}, "no end solution"),
        ("ols", {"metadata": {}}, "non-solution cell"),
        ("why_robust", {"metadata": {}}, "not an answer cell"),
        ("check_ols", {"source": 'check("ols", points=4)'}, "worth 3 points"),
        ("check_ols", {"source": 'check("ols", points=3);'}, "end in its verdict"),
    ],
)
def test_a_faulty_source_leaves_the_release_as_it_was(tmp_path, name, change, says):
    course = make_course(tmp_path)
    release(course, CHAPTER)
    before = files_in(tmp_path / "release")
    edit_source(course, lambda notebook: cell(notebook, name).update(change))
    with pytest.raises(CourseError, match=says):
        release(course, CHAPTER)
    assert files_in(tmp_path / "release") == before


def test_nbgrader_generates_the_same_release(tmp_path):
    course = make_course(tmp_path)
    command(tmp_path, "nbgrader", "generate_assignment", CHAPTER)
    theirs = nbformat.read(course.notebook("release", CHAPTER), as_version=4)
    assert theirs == nbformat.read(release(course, CHAPTER) / f"{CHAPTER}.ipynb", as_version=4)


def test_work_is_copied_once_and_never_overwritten(tmp_path):
    for folder in ("notebooks", "release"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    workspace.make_copies(tmp_path)
    mine = tmp_path / "work" / CHAPTER / f"{CHAPTER}.ipynb"
    mine.write_text("my work")
    workspace.make_copies(tmp_path)
    assert mine.read_text() == "my work"


def test_a_new_gradebook_needs_nothing_on_the_path_and_has_nbgraders_version(tmp_path, monkeypatch):
    version = get_alembic_version()
    monkeypatch.setenv("PATH", "")
    with make_course(tmp_path).gradebook() as book:
        assert book.db.execute(text("SELECT * FROM alembic_version")).all() == [(version,)]


@pytest.mark.skipif(not sandbox.available(), reason="this computer offers no isolation")
def test_check_is_confined_and_finds_the_files_beside_the_notebook(tmp_path):
    (secret := tmp_path / "solutions.txt").write_text("42")
    notebook = solved(loss=f"def loss(b, X, y):\n    return open({str(secret)!r}).read()")
    cell(notebook, "ols").source = "%run helpers.py"
    helpers = "import numpy as np\n" + cell(solved(), "ols").source
    hand_in(tmp_path, "ann", helpers.encode(), "helpers.py")
    output = command(tmp_path, "simfirst", "check", hand_in(tmp_path, "ann", notebook)).stdout
    assert "PermissionError" in output and "Total: 16 of 18" in output
