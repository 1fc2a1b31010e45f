"""From each LMS's download to the files that it takes back. The students are simulated."""

import zipfile
from datetime import datetime

import pytest

from classroom import (
    CHAPTER,
    blank,
    graded_from,
    make_course,
    mark,
    rows,
    saved,
    solved,
    written,
    zipped,
)
from simfirst.grading.export import export
from simfirst.lms import download, labels

RIGHT, WRONG = solved(), solved(ols="def ols(X, y):\n    return np.ones(X.shape[1])")

# Each class has one right student, one who scores 17, and one who hands in nothing.
CLASSES = {
    "canvas": (
        {"lizoe_11_901_hw.ipynb": RIGHT, "lizoe_LATE_12_902_hw_2-1.ipynb": WRONG},
        "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),Least Squares (8)\n"
        "    Points Possible,,,,,5,26\n"
        '"Li, Zoë",11,a,a,S,-1,\n"Li, Zoë",12,b,b,S,EX,\n=SUM(1),13,c,c,S,4,\n',
        "Least Squares (8)",
        ["lizoe_11_901_hw.ipynb", "lizoe_LATE_12_902_hw_2-1.ipynb"],
    ),
    "moodle": (
        {
            "Zoë Li_11_assignsubmission_file/hw.ipynb": RIGHT,
            "Zoë Li_12_assignsubmission_file_/hw.ipynb": WRONG,
        },
        "Kennung;Vollständiger Name;Status;Bewertung;Bestwertung;Zuletzt geändert\n"
        "Teilnehmer/in11;Zoë Li;;;26,00;-\nTeilnehmer/in12;Zoë Li;;;26,00;-\n"
        "Teilnehmer/in13;=SUM(1);;;26,00;-\n",
        "Bewertung",
        [
            f"Zoë Li_{end}/feedback.html"
            for end in ("11_assignsubmission_file", "12_assignsubmission_file_")
        ],
    ),
    "blackboard": (
        {
            "HW_3_z_li_attempt_2026-09-20-10-35-00.txt": "Name: Zoë Li (z_li)\r\n".encode(),
            "HW_3_z_li_attempt_2026-09-20-10-35-00_hw.ipynb": WRONG,
            "HW_3_z_li_attempt_2026-09-20-10-35-09_hw.ipynb": RIGHT,
            "HW_3_z_li2_attempt_2026-09-21-08-00-00_hw.ipynb": WRONG,
        },
        "Last Name,First Name,Username,Total [Total Pts: up to 31 Score] |1,"
        "03 least squares [Total Pts: 26 Score] |2,Grading Notes,Notes Format,Feedback to Learner\n"
        "Li,Zoë,z_li,,,,,\nLi,Zoë,z_li2,,Needs Grading,,,\n=SUM(1),X,x,,,,,\n",
        "03 least squares [Total Pts: 26 Score] |2",
        ["z_li_feedback.html", "z_li2_feedback.html"],
    ),
    "brightspace": (
        {
            "index.html": b"<html>",
            "11-500 - Zoë Li - Sep 20, 2026 935 AM/hw.ipynb": WRONG,
            "11-500 - Zoë Li - Sep 20, 2026 1035 PM/hw.ipynb": RIGHT,
            "11-500 - Zoë Li - Sep 20, 2026 1135 PM/hw.ipynb": blank(),
            "12-500 - Al Day - Sep 21, 2026 1205 AM - hw - final.ipynb": WRONG,
        },
        "OrgDefinedId,Last Name,First Name,HW 3 Least squares Points Grade <Numeric MaxPoints:26>,"
        "End-of-Line Indicator\n#A1,Li,Zoë,,#\n#A2,Day,Al,,#\n#A3,=SUM(1),X,,#\n",
        "HW 3 Least squares Points Grade <Numeric MaxPoints:26>",
        [
            "11-500 - Zoë Li - Sep 20, 2026 1035 PM/feedback.html",
            "12-500 - Al Day - Sep 21, 2026 1205 AM - feedback.html",
        ],
    ),
}


UPLOADED = {
    "canvas": "Student,ID,SIS User ID,SIS Login ID,Section,?",
    "moodle": "Kennung,Vollständiger Name,Status,?,Bestwertung,Zuletzt geändert",
    "blackboard": "Last Name,First Name,Username,?",
    "brightspace": "OrgDefinedId,?,End-of-Line Indicator",
}


@pytest.mark.parametrize("name", CLASSES)
def test_a_download_comes_back_as_grades_and_feedback(tmp_path, name):
    files, gradebook, column, pages = CLASSES[name]
    course, roster = make_course(tmp_path), written(tmp_path / "roster.csv", gradebook)
    graded = graded_from(course, written(tmp_path / "in.zip", zipped(files)), roster=roster)
    assert sorted(str(record.score) for record in graded.values()) == ["17.0", "20.0", "None"]
    assert [r.status for r in graded.values() if r.score is None] == ["missing"]

    exported = export(course, CHAPTER, name)
    after = rows(exported.grades)
    assert [row[column] for row in after if "Points Possible" not in str(row)] == ["20", "17"]
    assert list(after[0]) == UPLOADED[name].replace("?", column).split(",")
    with zipfile.ZipFile(exported.feedback) as archive:
        assert sorted(archive.namelist()) == sorted(pages)
        assert b"17 of 26 points" in archive.read(pages[1])
    report = exported.report.read_text(encoding="utf-8")
    assert "2 of 3 graded" in report and "1 in <code>ols</code>" in report


def test_late_work_is_shown_and_its_penalty_follows_the_marks(tmp_path):
    course = make_course(tmp_path, settings="c.LateSubmissionPlugin.penalty_method = 'zero'")
    work = solved(why_robust="Mine.")
    files = {
        f"HW_{who}_attempt_2026-09-{day}-12-00-00_a.ipynb": work
        for who, day in [("a", 19), ("b", 23)]
    }
    graded_from(course, written(tmp_path / "in.zip", zipped(files)))
    with course.gradebook() as book:
        book.update_or_create_assignment(CHAPTER, duedate="2026-09-20 12:00")
    for student in "ab":
        mark(course, student, "why_robust", 3)
    table = rows(export(course, CHAPTER).grades)
    assert [(row["late"], row["total"]) for row in table] == [("", "23"), ("3 days late", "0")]


def test_a_roster_given_later_keeps_marks_and_questions_strangers(tmp_path):
    course = make_course(tmp_path, settings="c.LateSubmissionPlugin.penalty_method = 'zero'")
    files = {"dayal_11_901_a.ipynb": solved(why_robust="Mine."), "x_LATE_12_902_a.ipynb": RIGHT}
    path = written(tmp_path / "in.zip", zipped(files))
    graded_from(course, path)
    mark(course, "11", "why_robust", 2)
    assert [row[CHAPTER] for row in rows(export(course, CHAPTER, "canvas").grades)] == [
        "26",
        "22",
        "0",
    ]

    roster = written(tmp_path / "r.csv", "username,name\nad,Al Day\nbl,Bo Li\n")
    graded = graded_from(course, path, roster=roster)
    assert [r.status for r in graded.values()] == ["graded", "attention", "missing"]
    assert "not on the roster" in graded["12"].notes[0]
    graded_from(course, written(tmp_path / "libo_13_903_a.ipynb", saved(RIGHT)))
    table = rows(export(course, CHAPTER).grades)
    assert [(r["student"], r["total"]) for r in table] == [("11", "22"), ("12", ""), ("bl", "20")]


def test_one_bad_file_in_a_download_is_refused_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("simfirst.course.ipynb.FILE_BYTES", 200_000)
    files = {"../a_1_9_hw.ipynb": RIGHT, "b_2_9_hw.ipynb": b" " * 300_000, "c_3_text.html": b"<p>"}
    graded = graded_from(make_course(tmp_path), written(tmp_path / "in.zip", zipped(files)))
    for record, says in zip(
        graded.values(), ["leaves its folder", "limit", "web page"], strict=True
    ):
        assert (record.status, record.score) == ("attention", None) and says in record.notes[0]


@pytest.mark.parametrize(
    "names, students",
    [
        (["LATE_anon_x7Yq_55_a.ipynb", "anon_Zk3_56_a_1_2_b.ipynb"], ["Zk3", "x7Yq"]),
        (["top/A B_5_assignsubmission_file_a_b.ipynb", "__MACOSX/top/._x"], ["5"]),
        (
            ["9-1 - A B - 3 May, 2026 14:05/a.ipynb", "9-2 - C D - May 3, 2026 205 PM/a.ipynb"],
            ["1", "2"],
        ),
        (["ann_2026_12_31.ipynb", "bob_2026_12_31.ipynb"], ["ann_2026_12_31", "bob_2026_12_31"]),
        (["in/ann/a_1_2_hw.ipynb", "in/bob/b_3_4_hw.ipynb", "in/cy/"], ["ann", "bob", "cy"]),
        (
            ["Lab_1_101_9001_a.ipynb", "Lab_12_LATE_102_9002_a.ipynb", "b_103_9003_2026_a"],
            ["101", "102", "103"],
        ),
        (["HW 3/ann/a.ipynb", "HW 3/bob/b.ipynb", "HW 3/cy/"], ["ann", "bob", "cy"]),
        ([f"ann/{CHAPTER}/a.ipynb", "ann/drafts/b.ipynb"], ["ann"]),
        (["a_1_2_hw.ipynb", "b_3_4_hw.ipynb", "emailed.ipynb"], ["1", "3", "emailed"]),
    ],
)
def test_students_are_told_apart_by_the_names_of_their_files(tmp_path, names, students):
    path = written(tmp_path / "in.zip", zipped(dict.fromkeys(names, b"")))
    with download.opened(path, CHAPTER, [CHAPTER]) as hand_ins:
        assert [hand_in.student for hand_in in hand_ins] == students


def test_brightspace_times_are_read_on_a_twelve_hour_clock():
    paths = [f"1-2 - A B - Sep 20, 2026 {time}/a" for time in ("1205 AM", "935 AM", "105\u202fPM")]
    times = [label.time for label in labels.read_labels(paths, str).values()]
    assert times == [datetime(2026, 9, 20, *time) for time in [(0, 5), (9, 35), (13, 5)]]
