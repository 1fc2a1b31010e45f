"""Slips and afterthoughts in a term, none of which may give a wrong grade in silence."""

import zipfile

import pytest

from classroom import command, edit_source, mark, position, rows, saved, written, zipped
from simfirst.course.assignment import model_and_rubric
from simfirst.errors import CourseError
from simfirst.gradebook import mark_files
from simfirst.grading import changes, term
from simfirst.grading.export import export
from simfirst.grading.marking import take_marks
from simfirst.lms.sheet import amount
from term import CANVAS, HW, download, file, grade, make, marks, totals, with_policy, work

pytest_plugins = ["term"]

POLICY = "late_penalty = 10\ngroup_size = 2\n[assignments.homework]\ndue = 2026-10-01"
WORKSHEET = "Identifier,Full name,Status,Grade,Maximum Grade\nParticipant 1,Al Day,{},,10\n"
LATE = WORKSHEET.format("Submitted for grading - 2 days 1 hour late")


@pytest.fixture
def listed(course):
    changes.enrol(course, [file(course, CANVAS)])
    return course


def moodle(course, number):
    return download(course, {f"Al Day_{number}_assignsubmission_file/a.ipynb": work()})


def test_a_maximum_may_have_its_thousands_grouped():
    texts = ["1,000", "1.000,50", "1,000.00", "26,00", "12.5", "10.00000"]
    assert list(map(amount, texts)) == [1000, 1000.5, 1000, 26, 12.5, 10]


@pytest.mark.parametrize("name", ["homework_2026_10_05.ipynb", "hw_3_2_final.ipynb"])
def test_an_emailed_name_that_looks_like_canvass_is_not_believed(listed, name):
    grade(listed, download(listed, {"doejane_101_9001_a.ipynb": work(2)}))
    assert grade(listed, file(listed, work(6), name), student="jdoe")["101"].total == 6
    with zipfile.ZipFile(export(listed, HW, "canvas").feedback) as archive:
        assert archive.namelist() == ["doejane_101_9001_a.ipynb"]


def test_another_weeks_worksheet_says_nothing_and_a_ruling_outranks_this_weeks(course):
    course = with_policy(course, POLICY)
    changes.enrol(course, [file(course, LATE)])
    (al,) = grade(course, moodle(course, 7)).values()
    assert al.is_in_doubt and "needs its `days late`" in marks(course, "Al Day,doubt,,").refused[0]
    sheet = file(course, LATE.replace("Participant 1", "Participant 7"))
    assert rows(export(course, HW, "moodle", sheet).grades)[0]["Grade"] == "3"
    marks(course, "Al Day,days late,0,")
    assert rows(export(course, HW, "moodle", sheet).grades)[0]["Grade"] == "6"


def test_a_file_of_times_gives_the_latest_and_knows_nothing_of_a_newer_upload(course):
    course = with_policy(course, POLICY)
    times = file(course, "id,submitted\n101,2026-10-02 09:00\n101,2026-10-01 09:00")
    first = download(course, {"doejane_LATE_101_9001_a.ipynb": work(4)})
    assert grade(course, first, times=times)["101"].total == 3
    times = file(course, "id,submitted\n101,2026-10-02 09:00")
    second = download(course, {"doejane_LATE_101_9002_a.ipynb": work(6)})
    assert grade(course, second, times=times)["101"].is_in_doubt


def test_a_file_that_was_emailed_in_time_is_not_made_late_by_its_upload(course):
    course = with_policy(course, POLICY)
    grade(course, file(course, work(), "ann.ipynb"))
    for _ in range(2):
        grade(
            course,
            download(
                course,
                {
                    "HW_ann_attempt_2026-10-05-10-00-00_a.ipynb": work(),
                    "HW_bo_attempt_2026-10-05-10-00-00_a.ipynb": work(),
                },
            ),
        )
    assert totals(course) == {"ann": "6", "bo": "2"}


def test_a_sheet_that_is_added_to_does_not_give_its_old_rows_again(listed):
    grade(listed, download(listed, {f"{id}/a.ipynb": work(6, "Mine.") for id in (101, 102, 103)}))
    sheet = file(listed, text := "student,question,points,comment\n101,why,1\n102,why,2\n")
    take_marks(listed, HW, [sheet])
    grade(listed, file(listed, work(6, "New."), "101.ipynb"))
    mark(listed, "102", "why", 4, chapter=HW)
    outcome, students = take_marks(listed, HW, [written(sheet, f"{text}103,why,3,Good, but short")])
    assert len(outcome.refused) == 2 and [s.total for s in students] == [None, 10, 9]
    assert students[2].comments == {"why": "Good, but short"}
    fix = file(listed, "student,question,points\n103,why,4", "fix.csv")
    assert take_marks(listed, HW, [sheet, fix])[1][2].total == 10


def test_giving_one_upload_away_does_not_give_the_next_or_misdirect_the_feedback(listed):
    grade(listed, download(listed, {"doejane_101_9001_rick.ipynb": work(2)}))
    said = command(listed.root, "simfirst", "attempts", HW, "epoe", "--withdraw", 1, check=False)
    assert "Attempt 1 is not epoe's" in said.stderr
    changes.attempts(listed, HW, give=(1, "rroe"))
    grade(listed, download(listed, {"doejane_101_9002_a.ipynb": work(6)}))
    assert totals(listed) == {"101": "6", "102": "2", "103": ""}
    with zipfile.ZipFile(export(listed, HW, "canvas").feedback) as archive:
        assert archive.namelist() == ["doejane_101_9002_a.ipynb", "102_feedback.html"]


def test_a_wrong_student_is_mended_by_naming_the_right_one_and_no_total_is_lost(listed):
    grade(listed, download(listed, {"101/a.ipynb": work(6)}))
    marks(listed, "epoe,total,9,On paper.")
    emailed = file(listed, work(2), "hw.ipynb")
    for student in ("jdoe", "epoe", "rroe"):
        graded = grade(listed, emailed, student=student)
    assert "was Doe, Jane (101)'s before" in graded["102"].notes[0]
    assert list(grade(listed, emailed)) == ["102"]
    assert totals(listed) == {"101": "6", "102": "2", "103": "9"}
    changes.enrol(listed, same=("rroe", "epoe"))
    assert "also a total of 9" in grade(listed, None)["102"].notes[0]
    marks(listed, "rroe,total,none,")
    assert totals(listed) == {"101": "6", "102": "2"}


def test_a_total_outlasts_an_older_download_and_can_be_taken_back(listed):
    grade(listed, download(listed, {"doejane_101_9002_a.ipynb": work(6)}))
    marks(listed, "101,total,1,", "102,total,EX,")
    grade(listed, download(listed, {"doejane_101_9001_a.ipynb": work(2)}))
    assert totals(listed)["101"] == "1"
    marks(listed, "101,total,none,", "102,total,none,")
    assert [(r[HW], r["missing"]) for r in rows(term.write(listed).grades)][:2] == [
        ("6", ""),
        ("", HW),
    ]


def test_a_groups_members_share_marks_and_extensions_but_not_totals_or_own_work(listed):
    course = with_policy(listed, POLICY)
    ours = work(6, "Ours.", collaborators="rroe")
    first = {
        "HW_jdoe_attempt_2026-10-02-10-00-00_a.ipynb": ours,
        "HW_epoe_attempt_2026-10-01-10-00-00_a.ipynb": work(),
    }
    grade(course, download(course, first))
    changes.extend(course, HW, "jdoe", 1)
    marks(course, "jdoe,why,4,")
    assert totals(course) == {"101": "10", "102": "10", "103": "6"}
    marks(course, "rroe,total,0,")
    grade(course, file(course, work(2, "Again.", collaborators="rroe"), "jdoe.ipynb"))
    changes.attempts(course, HW, withdraw=3)
    assert totals(course) == {"101": "10", "102": "0", "103": "6"}
    grade(course, file(course, ours, "hw.ipynb"), student="rroe")
    assert totals(course)["101"] == "10"
    rick = grade(course, file(course, work(4, "Mine.", collaborators="jdoe"), "rroe.ipynb"))["102"]
    assert "Partners have handed in different work" in " ".join(rick.notes)
    marks(course, "jdoe,why,3,")
    assert grade(course, None)["102"].marks["why"] is None


def test_a_corrected_list_of_groups_moves_the_grade(listed):
    group = download(listed, {"Lab_1_101_9001_a.ipynb": work()})
    for second, third in [("Lab 1", ""), ("", "Lab 1")]:
        sheet = f"canvas_user_id,group_name\n101,Lab 1\n102,{second}\n103,{third}\n"
        grade(listed, group, roster=file(listed, sheet))
    assert totals(listed) == {"101": "6", "102": "", "103": "6"}


def test_a_hyphenated_name_is_not_a_clones(listed):
    assert list(grade(listed, file(listed, work(), "mary-jdoe.ipynb"))) == ["mary-jdoe"]


def test_a_corrected_test_reaches_emailed_work_and_what_was_never_exported(listed):
    def correct(notebook):
        notebook.cells[position(notebook, "check_double")].source = "3 * (double(2) == 4)"

    inbox = download(listed, {"101/a.ipynb": work(6, "Mine."), "103/a.ipynb": work()})
    grade(listed, inbox)
    grade(listed, file(listed, work(), "102.ipynb"))
    term.write(listed)
    edit_source(listed, correct, HW)
    marks(listed, "101,why,4,")
    assert totals(listed) == {"101": "", "102": "6", "103": "6"}
    grade(listed, inbox)
    assert totals(listed) == {"101": "7", "102": "3", "103": "3"}


def test_a_mark_waits_when_its_question_is_worth_more(listed):
    grade(listed, file(listed, work(6, "Mine."), "101.ipynb"))
    marks(listed, "101,why,2,")
    edit_source(
        listed, lambda nb: nb.cells[position(nb, "why")].metadata.nbgrader.update(points=8), HW
    )
    assert totals(listed)["101"] == ""
    marks(listed, "101,why,4,")
    assert totals(listed)["101"] == "10"


def test_a_second_doubt_has_a_code_of_its_own(course):
    def accept():
        (ann,) = grade(course, None).values()
        assert ann.is_in_doubt
        assert not marks(course, f"{mark_files.code(ann.record, 'doubt')},doubt,ok,").refused
        assert not grade(course, None)["ann"].is_in_doubt

    grade(course, file(course, work(), "ann.ipynb"))
    grade(course, file(course, b"{", "ann.ipynb"))
    accept()
    changes.enrol(course, [file(course, "id,name\nbob,Bob Li")])
    changes.enrol(course, left=["bob"])
    accept()


def test_a_make_up_costs_the_others_nothing_and_the_lmss_excusal_counts(tmp_path, warm_kernels):
    course = make(tmp_path / "course", names=[HW, "again"])
    course = with_policy(course, '[assignments.again]\nreplaces = "homework"')
    sheet = file(course, CANVAS.replace("epoe,A,,", "epoe,A,,EX"))
    grade(course, download(course, {"doejane_101_9001_a.ipynb": work(6)}), roster=sheet)
    export(course, HW, "canvas")
    grade(course, file(course, work(4), "rroe.ipynb"), "again")
    found = [(row[HW], row["again"], row["percent"]) for row in rows(term.write(course).grades)]
    assert found == [("6", "", "60"), ("EX", "4", "40"), ("EX", "", "")]


def test_another_weeks_zip_and_a_folder_of_downloads_are_refused(listed, tmp_path):
    grade(listed, file(listed, work(), "101.ipynb"))
    other = saved({"cells": [{"cell_type": "code", "source": "print(1)"}]})
    members = {"doejane_101_9001_a.ipynb": other, "roerick_102_9002_a.ipynb": other}
    with pytest.raises(CourseError, match="another week's"):
        grade(listed, download(listed, members))
    with pytest.raises(CourseError, match="grade it by itself"):
        grade(listed, written(tmp_path / "both" / "a.zip", zipped(members)).parent)
    sections = ["A/doejane_101_9001_a", "A/roerick_102_9002_a", "B/poeed_103_9003_a"]
    grade(listed, download(listed, {f"{name}.ipynb": work(4) for name in sections}))
    assert totals(listed) == {"101": "4", "102": "4", "103": "4"}


def test_a_registrars_list_serves_an_upload_and_makes_no_phantom(course):
    text = "Student,Name\njdoe,Jane Doe\nTotal: 1 students,\nPrinted 2026-10-01,\n"
    changes.enrol(course, [file(course, text)])
    grade(course, download(course, {"doejane_101_9001_a.ipynb": work()}))
    changes.enrol(course, [file(course, "Student,Name\njdoe,Janet Doe-Smithson\n")])
    assert totals(course) == {"jdoe": "6"}
    assert list(rows(export(course, HW, "canvas").grades)[1].values())[1:] == ["101", "", "6"]


@pytest.mark.parametrize(
    "heading", ["\n**Grading rubric:**", "\n### Marking guide\n", " **Rubric.**"]
)
def test_a_rubric_under_any_usual_heading_is_kept_from_students(heading):
    assert model_and_rubric(f"It is linear.{heading} Be kind.", "markdown")[1] == "Be kind."


def test_a_mark_that_waits_moves_with_its_owner_to_another_id(listed):
    for essay in ("First.", "Second."):
        grade(listed, file(listed, work(6, essay), "stranger.ipynb"))
        if essay == "First.":
            marks(listed, "stranger,why,3,")
    changes.enrol(listed, same=("jdoe", "stranger"))
    assert rows(export(listed, HW).grades)[0]["held_back"] == "not yet marked: why"
    with listed.gradebook() as book:
        assert book.find_grade("why", HW, HW, "101").manual_score == 3
