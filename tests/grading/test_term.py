"""The term's gradebook, and its end."""

import contextlib
import itertools
import shutil

import pytest

from classroom import command, files_in, rows
from simfirst.course.folder import Course
from simfirst.errors import CourseError
from simfirst.grading import changes, term
from term import Killed, download, file, grade, killed_after, make, marks, with_policy, work

pytest_plugins = ["term"]

CLASS = (
    "Email,Name,Section\nann@example.edu,Ann Day,A\nbob@example.edu,=Bob Li,A\n"
    "cy@example.edu,Cy Ray,B\n"
)


@pytest.fixture
def taught(tmp_path, warm_kernels):
    """Moodle gives each student another number in each assignment."""
    course = make(tmp_path / "course", names=["first", "second"])
    course = with_policy(course, 'title = "Econ <101>"\n[assignments.second]\nweight = 3')
    changes.enrol(course, [file(course, CLASS)])
    weeks = {
        "first": {"Ann Day_1": 6, "Bob Li_2": 6, "Cy Ray_3": 6},
        "second": {"Ann Day_3": 6, "Cy Ray_1": 2},
    }
    for name, scores in weeks.items():
        members = {
            f"{s}_assignsubmission_file/a.ipynb": work(score, "Mine.")
            for s, score in scores.items()
        }
        grade(course, download(course, members), name)
    marks(course, "ann,why,4,", "bob,why,2,", "cy,why,4,", name="first")
    marks(course, "ann,why,2,", name="second")
    return course


def test_a_row_for_each_person_with_weights_and_no_percent_while_a_total_is_held(taught):
    written = term.write(taught)
    assert [list(row.values())[1:] for row in rows(written.grades)] == [
        ["Ann Day", "ann@example.edu", "A", "enrolled", "10", "8", "85", "", ""],
        ["'=Bob Li", "bob@example.edu", "A", "enrolled", "8", "", "20", "second", ""],
        ["Cy Ray", "cy@example.edu", "B", "enrolled", "10", "", "", "", "second: not yet marked"],
    ]
    page = written.page.read_text(encoding="utf-8")
    assert "Nothing handed in for second" in page and "Down from 100% to 33%" in page
    assert "Econ &lt;101&gt;" in page and "Ann Day" not in page
    changes.extend(taught, "second", "bob", 7)
    assert rows(term.write(taught).grades)[1]["percent"] == "80"


def test_an_archive_is_still_readable_and_leaves_an_empty_class(taught, tmp_path):
    table = term.write(taught).grades.read_bytes()
    with pytest.raises(CourseError, match="is not empty"):
        term.put_aside(taught, taught.root)
    command(taught.root, "simfirst", "archive", "../autumn")
    left = {
        "source/first/first.ipynb",
        "source/second/second.ipynb",
        "course.toml",
        "nbgrader_config.py",
    }
    assert set(files_in(taught.root)) - {"records/lock"} == left
    assert list(grade(taught, file(taught, work(), "di.ipynb"), "first")) == ["di"]
    shutil.rmtree(taught.root)
    (tmp_path / "autumn" / "exports" / "term.csv").unlink()
    command(tmp_path / "autumn", "simfirst", "term")
    assert (tmp_path / "autumn" / "exports" / "term.csv").read_bytes() == table


def test_a_killed_archive_leaves_the_whole_term_in_one_place_at_least(
    taught, tmp_path, monkeypatch
):
    table = term.write(taught).grades.read_bytes()
    for steps in itertools.count():
        with contextlib.suppress(Killed), killed_after(monkeypatch, steps):
            term.put_aside(taught, tmp_path / "autumn")
        if (tmp_path / "autumn").exists():
            break
        assert term.write(taught).grades.read_bytes() == table
    assert term.write(Course.at(tmp_path / "autumn")).grades.read_bytes() == table and steps > 3
