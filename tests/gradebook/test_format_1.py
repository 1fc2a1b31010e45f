"""A simulated class that release f44268e graded, and that was then marked, opens whole.

The archive holds its course folder, with the download and the export that that release wrote.
"""

import itertools
import json
import shutil
import zipfile
from pathlib import Path

import pytest

from assignments import ROOT
from classroom import CHAPTER, cell, command, edit_source, files_in, graded_from, rows, written
from simfirst.course.folder import Course
from simfirst.errors import CourseError
from simfirst.gradebook import class_data, migration, records
from simfirst.grading import term as terms
from simfirst.grading.export import export
from simfirst.grading.release import release
from simfirst.kernels import sandbox
from simfirst.reports import feedback
from term import Killed, killed_after


def grades(path):
    """The notes may say more than they did."""
    return [{name: text for name, text in row.items() if name != "notes"} for row in rows(path)]


@pytest.fixture(params=["its own source", "today's source"])
def course(tmp_path, request):
    shutil.unpack_archive(Path(__file__).with_name("format-1-class.tar.gz"), tmp_path)
    if request.param == "today's source":
        shutil.copytree(
            ROOT / "source" / CHAPTER, tmp_path / "source" / CHAPTER, dirs_exist_ok=True
        )
    course = Course.at(tmp_path)
    course.settings.trust_submissions = not sandbox.available()
    return course


def test_it_exports_what_it_did(course):
    before = grades(course.root / "exports" / f"{CHAPTER}.csv")
    exported = export(course, CHAPTER)
    assert grades(exported.grades) == before and before[0]["total"] == "24.5"
    assert "older tests" in exported.remarks[-1]
    page = feedback.path(course, CHAPTER, "102").read_text(encoding="utf-8")
    assert all(words in page for words in ("Say why.", "sum of the squares", "was restored"))
    canvas = rows(export(course, CHAPTER, "canvas").grades)
    assert [row["Least Squares (8)"] for row in canvas] == ["26", "24.5", "20"]
    assert [row[CHAPTER] for row in rows(terms.write(course).grades)] == ["24.5", "20", "", "", ""]


def test_the_upgrade_makes_a_backup_and_survives_a_kill_at_every_step(tmp_path, monkeypatch):
    def unpacked(name):
        shutil.unpack_archive(Path(__file__).with_name("format-1-class.tar.gz"), tmp_path / name)
        return Course.at(tmp_path / name)

    def outcome(course):
        table = export(course, CHAPTER).grades.read_bytes()
        with zipfile.ZipFile(course.root / "records" / migration.BACKUP) as backup:
            kept = {name: backup.read(name) for name in backup.namelist()}
        return table, files_in(course.root / "records" / CHAPTER / ".attempts"), kept

    clean = unpacked("clean")
    before = files_in(clean.root)
    expected = outcome(clean)
    data = ("records", "submitted", "autograded", "grad")
    assert expected[2] == {name: c for name, c in before.items() if name.startswith(data)}
    for steps in itertools.count():
        course = unpacked(str(steps))
        try:
            with killed_after(monkeypatch, steps), class_data.opened(course):
                break
        except Killed:
            assert outcome(course) == expected
    assert steps > 10


def test_its_notebooks_grade_again_and_keep_their_marks_and_files(course):
    before = grades(course.root / "exports" / f"{CHAPTER}.csv")
    kept = {path: path.read_bytes() for path in course.root.glob("[rs][eu]*/*/*/*.ipynb")}
    graded = graded_from(course, course.root / "canvas.zip")
    assert graded["102"].verdicts["loss"]["mistake"] and graded["101"].format == records.FORMAT
    assert grades(export(course, CHAPTER).grades) == before
    assert len(kept) == 4 and all(path.read_bytes() == content for path, content in kept.items())


def test_a_file_that_was_replaced_before_the_upgrade_does_not_come_back(course):
    (earlier,) = records.folder(course, CHAPTER, "101").glob("*.ipynb")
    old = written(course.root / "onesim_101_1_hw.ipynb", earlier.read_bytes())
    assert graded_from(course, old)["101"].attempt == 2


def test_a_total_does_not_stand_once_its_test_is_worth_more(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1-class.tar.gz"), tmp_path)
    shutil.copytree(ROOT / "source" / CHAPTER, tmp_path / "source" / CHAPTER, dirs_exist_ok=True)
    course = Course.at(tmp_path)
    edit_source(
        course, lambda notebook: cell(notebook, "check_ols").metadata.nbgrader.update(points=5)
    )
    assert rows(export(course, CHAPTER).grades)[0]["total"] == ""
    release(course, CHAPTER)
    command(tmp_path, "nbgrader", "export")
    assert {row["score"] for row in rows(tmp_path / "grades.csv")} == {""}


def test_a_record_from_a_later_release_is_refused(course):
    path = records.folder(course, CHAPTER, "101") / "record.json"
    path.write_text(json.dumps({"format": records.FORMAT + 1}))
    with pytest.raises(CourseError, match="later release"):
        export(course, CHAPTER)
