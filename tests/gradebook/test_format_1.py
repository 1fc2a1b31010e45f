"""A simulated class that release f44268e graded, and that was then marked, opens whole.

The archive holds its course folder, with the download and the export that that release wrote.
"""

import csv
import json
import shutil
from pathlib import Path

import pytest

from assignments import ROOT
from classroom import CHAPTER, cell, command, edit_source, graded_from
from simfirst.course.folder import Course
from simfirst.errors import CourseError
from simfirst.gradebook import records
from simfirst.grading.export import export
from simfirst.grading.release import release
from simfirst.kernels import sandbox
from simfirst.reports import feedback


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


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
    before = rows(course.root / "exports" / f"{CHAPTER}.csv")
    exported = export(course, CHAPTER)
    assert rows(exported.grades) == before and before[0]["total"] == "24.5"
    assert "earlier release" in exported.remarks[-1]
    page = feedback.path(course, CHAPTER, "102").read_text(encoding="utf-8")
    assert all(words in page for words in ("Say why.", "sum of the squares", "was restored"))
    canvas = rows(export(course, CHAPTER, "canvas").grades)
    assert [row["Least Squares (8)"] for row in canvas] == ["26", "24.5", "20", "", "", ""]


def test_its_notebooks_grade_again_and_keep_their_marks_and_files(course):
    before = rows(course.root / "exports" / f"{CHAPTER}.csv")
    kept = {path: path.read_bytes() for path in course.root.glob("[rs][eu]*/*/*/*.ipynb")}
    graded = graded_from(course, course.root / "canvas.zip")
    assert graded["102"].verdicts["loss"]["mistake"] and graded["101"].format == records.FORMAT
    assert rows(export(course, CHAPTER).grades) == before
    assert len(kept) == 4 and all(path.read_bytes() == content for path, content in kept.items())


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
