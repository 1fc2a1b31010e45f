"""Files of marks: a bad row is refused by name, and the rest are kept."""

import openpyxl
import pytest

from classroom import command, mark, rows
from simfirst.grading import changes, term
from simfirst.grading.marking import take_marks, write_pages
from term import CANVAS, HW, download, file, grade, marks, totals, work

pytest_plugins = ["term"]

CLEAN = 'student,question,points,comment\n101,why,2.5,"Très bien; say why,\nplease."\n'


@pytest.fixture
def graded(course):
    changes.enrol(course, [file(course, CANVAS)])
    grade(course, download(course, {f"{id}/a.ipynb": work(6, "Mine.") for id in (101, 102)}))
    return course


def test_a_spreadsheets_file_reads_as_a_clean_one(graded):
    german = (
        'Student;Question;Points;Comment\r\n;;;\r\n101,0; Why ;2,5;"Très bien; say why,\r\n'
        'please."\r\n102;why;;\r\n'
    )
    book = openpyxl.Workbook()
    for row in [
        ["Marks"],
        ["Student", "Question", "Points", "Comment"],
        ["jdoe", "why", 2.5, "Très bien; say why,\nplease."],
    ]:
        book.active.append(row)
    book.save(workbook := file(graded, b"", "marks.xlsx"))
    for sheet in [
        file(graded, CLEAN),
        file(graded, german.encode("cp1252")),
        file(graded, CLEAN.encode("utf-16")),
        workbook,
    ]:
        mark(graded, "101", "why", None, "-", chapter=HW)
        outcome, (jane, *_) = take_marks(graded, HW, [sheet])
        assert (outcome.kept, outcome.refused) == (1, [])
        assert (jane.total, jane.comments) == (8.5, {"why": "Très bien; say why,\nplease."})


def test_each_bad_row_is_refused_by_name_and_the_rest_are_kept(graded):
    one = file(
        graded,
        "student,question,points\n101,why,3\n102,why,1\n101,double,7\n101,total,-1\n",
        "one.csv",
    )
    two = file(
        graded,
        "student,question,points\njdoe,why,3.0\nrroe,why,2\n999,why,1\n102,how,1\n103,why,1\n",
        "two.csv",
    )
    done = command(graded.root, "simfirst", "marks", HW, one, two, check=False)
    for refusal in [
        "Roe, Rick (102), why (one.csv): the marks conflict: 1 in one.csv and 2 in two.csv",
        'Doe, Jane (101), double (one.csv): "7" is not a number from 0 to 6',
        '"-1" is not a number from 0 to 10',
        "999 is not in the class",
        "how (two.csv): that is not one of double, why, total",
        "Poe, Ed (103), why (two.csv): nothing was handed in",
    ]:
        assert refusal in done.stdout
    assert done.returncode == 1 and totals(graded) == {"101": "9", "102": "", "103": ""}


@pytest.mark.parametrize("evidence", ["the file is older", "the page is older"])
def test_a_mark_for_an_answer_that_has_changed_is_refused(graded, evidence):
    text = "student,question,points\n101,why,3\n102,why,4\n"
    sheet = file(graded, text)
    if evidence == "the page is older":
        write_pages(graded, HW)
    grade(
        graded,
        download(graded, {"101/a.ipynb": work(6, "Another."), "102/a.ipynb": work(4, "Mine.")}),
    )
    outcome, _ = take_marks(
        graded, HW, [sheet if evidence == "the file is older" else file(graded, text)]
    )
    assert (
        len(outcome.refused) == 1
        and "(101), why (sheet.csv): the answer has changed" in outcome.refused[0]
    )
    assert totals(graded) == {"101": "", "102": "8", "103": ""}
    write_pages(graded, HW)
    assert marks(graded, "101,why,1,").kept == 1 and totals(graded)["101"] == "7"


def test_a_correction_replaces_a_mark_and_an_old_file_does_not_undo_it(graded):
    old = file(graded, CLEAN)
    take_marks(graded, HW, [old])
    assert "2.5 to 4" in marks(graded, "101,why,4,").changed[0]
    assert "read before" in take_marks(graded, HW, [old])[0].refused[0]
    assert totals(graded)["101"] == "10"
    assert take_marks(graded, HW, [old], replacing=True)[1][0].total == 8.5


def test_somebody_who_handed_in_nothing_can_be_given_a_total_or_excused(graded):
    marks(graded, "103,total,5,On paper.", "102,total,EX,")
    grade(graded, None, force=True)
    assert [row[HW] for row in rows(term.write(graded).grades)] == ["", "EX", "5"]
    grade(graded, file(graded, work(6), "epoe.ipynb"))
    assert totals(graded)["103"] == ""
