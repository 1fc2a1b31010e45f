"""An upload changes one column, and only where we have a final total."""

import zipfile

import nbformat
import pytest

from classroom import rows
from simfirst.errors import CourseError
from simfirst.grading.export import export
from term import CANVAS, HW, download, file, grade, make, marks, work

pytest_plugins = ["term"]

NAME = "03-least-squares"


@pytest.fixture
def graded(tmp_path, warm_kernels):
    course = make(tmp_path / "course", names=[NAME])
    members = {"doejane_101_9001_a.ipynb": work(4), "roerick_102_9002_a.ipynb": work(6, "Mine.")}
    grade(course, download(course, members | {"poeed_103_9003_a.ipynb": work()}), NAME)
    return course


def upload(course, titles, cells=("", "", ""), points="10", column=""):
    start = [
        "Student,ID",
        "Points Possible,",
        '"Doe, Jane",101',
        '"Roe, Rick",102',
        '"Poe, Ed",103',
    ]
    sheet = "\n".join(map(",".join, zip(start, [titles, points, *cells])))
    return [
        list(row.values())[1:]
        for row in rows(export(course, NAME, "canvas", file(course, sheet), column).grades)
    ]


def test_only_final_totals_go_up_scaled_and_an_excusal_stays(graded):
    assert upload(graded, "Quiz (7),Least Squares (8)", ["4,", "3,", ",EX"], "5,100") == [
        ["", "100"],
        ["101", "40"],
    ]


@pytest.mark.parametrize(
    "title, first",
    [
        ("Quiz on least squares", "9"),
        ("Quiz on least squares", ""),
        ("Midterm", ""),
        ("Least squares", "9"),
    ],
)
def test_a_column_is_never_guessed(graded, title, first):
    with pytest.raises(CourseError, match=f'--column with one of "{title}"'):
        upload(graded, f"{title} (7)", [first, "", ""])


def test_a_column_that_was_named_is_filled_again_even_under_a_new_title(graded):
    assert upload(graded, "HW 2 (7),HW 3 (8)", [",", ",", ","], "5,10", "hw 3")[1] == ["101", "4"]
    assert upload(graded, "Least squares (9),Third (8)", [",4", ",", ",6"], "5,20")[1] == [
        "101",
        "8",
    ]


@pytest.mark.parametrize("points", ["", "(read only)", "0"])
def test_a_maximum_that_cannot_be_read_gets_a_message(graded, points):
    with pytest.raises(CourseError, match="does not say what .* is worth"):
        upload(graded, "Least squares (8)", points=points)


def test_sections_that_are_separate_courses_get_a_sheet_each(course):
    other = CANVAS.replace("(8)", "(88)").partition('"Doe')[0] + '"Fox, Di",201,dfox,B,,\n'
    grade(
        course, download(course, {"doejane_101_9001_a.ipynb": work(4)}), roster=file(course, CANVAS)
    )
    grade(course, download(course, {"foxdi_201_9002_a.ipynb": work(2)}), roster=file(course, other))
    first = export(course, HW, "canvas").grades
    assert rows(first)[1]["Homework (88)"] == "2"
    assert rows(first.with_name(f"{HW}-canvas-2.csv"))[1]["Homework (8)"] == "4"


def test_canvas_gets_its_feedback_as_a_notebook_under_the_students_file_name(graded):
    marks(graded, '102,why,3,"Not <b>quite</b>.\n\nSee $x^2$."', name=NAME)
    with zipfile.ZipFile(export(graded, NAME, "canvas").feedback) as archive:
        notebook = nbformat.reads(archive.read("roerick_102_9002_a.ipynb").decode(), as_version=4)
    nbformat.validate(notebook)
    text = "".join(cell.source for cell in notebook.cells)
    assert "9 of 10 points" in text and "$x^2$" in text and "<b>" not in text and "\n\n" not in text


def test_moodle_has_our_earlier_comment_replaced_and_a_persons_kept(course):
    sheet = (
        "Identifier,Full name,Grade,Maximum Grade,Online text,Last modified (grade),"
        "Feedback comments\n"
        "Participant 1,=Al Day,2,10,=1+1,-,2 of 10 points. See your feedback page.\n"
        "Participant 2,Bo Li,,10,,-,See me.\n"
    )
    members = {f"{n}_assignsubmission_file/a.ipynb": work() for n in ("Al Day_1", "Bo Li_2")}
    grade(course, download(course, members), roster=file(course, sheet))
    assert [list(row.values())[1:] for row in rows(export(course, HW, "moodle").grades)] == [
        ["'=Al Day", "6", "10", "-", "6 of 10 points. See your feedback page."],
        ["Bo Li", "6", "10", "-", "See me."],
    ]
