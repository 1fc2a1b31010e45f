"""Every attempt is kept, the right one counts, and it counts for the right person."""

import json
import os
import zipfile

import pytest

from classroom import command, edit_source, files_in, mark, position, rows, saved, written, zipped
from simfirst.errors import CourseError
from simfirst.gradebook.standing import Hold
from simfirst.grading import changes
from simfirst.grading.export import export
from term import (
    CANVAS,
    HW,
    Killed,
    download,
    file,
    grade,
    homework,
    marks,
    totals,
    with_policy,
    work,
)

pytest_plugins = ["term"]

BLANK = homework("# YOUR CODE HERE\n    raise NotImplementedError()", "YOUR ANSWER HERE")
CLASS = (
    "id,name,email,group\n1,Jane Doe,jd@example.edu,Red\n2,Rick Roe,rr@example.edu,Red\n"
    "3,Ed Poe,ep@example.edu,Blue\n"
)


def students_in_gradebook(course):
    with course.gradebook() as book:
        return sorted(student.id for student in book.students)


def test_a_download_that_was_seen_never_displaces_a_later_file(course):
    old = download(
        course, {"doejane_101_9001_hw.ipynb": work(2), "roerick_102_9002_a.ipynb": work()}
    )
    grade(course, old)
    grade(course, file(course, work(6), "101.ipynb"))
    assert grade(course, old, force=True)["101"].total == 6
    assert totals(course) == {"101": "6", "102": "6"}
    assert grade(course, course.root / "submitted")["101"].total == 6
    assert len(changes.attempts(course, HW).ledger.attempts) == 3


def moodle_zip(course, notebook, hour):
    path = file(course, b"", "moodle.zip")
    with zipfile.ZipFile(path, "w") as archive:
        member = zipfile.ZipInfo(
            "Jane Doe_7_assignsubmission_file/a.ipynb", (2026, 10, 1, hour, 0, 0)
        )
        archive.writestr(member, saved(notebook))
    return path


@pytest.mark.parametrize("lms", ["canvas", "blackboard", "moodle"])
def test_an_older_download_that_comes_last_does_not_count(course, lms):
    for hour, score in [(12, 4), (11, 6)]:
        names = {
            "canvas": f"doejane_7_90{hour}_a",
            "blackboard": f"HW_7_attempt_2026-10-01-{hour}-00-00_a",
        }
        path = download(course, {f"{names.get(lms)}.ipynb": work(score)})
        grade(course, moodle_zip(course, work(score), hour) if lms == "moodle" else path)
    assert totals(course) == {"7": "4"}


@pytest.mark.parametrize(
    "later", [b"{", b"%PDF-1.4", saved(BLANK)], ids=["damaged", "PDF", "blank"]
)
def test_points_stay_with_a_doubt_when_an_unreadable_file_follows(course, later):
    grade(course, file(course, work(4, "Mine."), "ann.ipynb"))
    marks(course, "ann,why,3,")
    ann = grade(course, file(course, later, "ann.ipynb"))["ann"]
    assert (ann.points, ann.hold) == (7, Hold.ATTENTION) and "not the later 2" in ann.notes[0]
    assert not marks(course, "ann,doubt,,").refused and totals(course) == {"ann": "7"}


def test_an_unreadable_submission_takes_a_total_that_lasts_until_new_work_comes(course):
    inbox = download(course, {"ann/a.pdf": b"%PDF-1.4", "bob/a.ipynb": work()})
    grade(course, inbox)
    assert "needs a `total`" in marks(course, "ann,doubt,,").refused[0]
    marks(course, "ann,total,7.5,From the PDF.", "bob,total,1,")
    grade(course, inbox, force=True)
    assert totals(course) == {"ann": "7.5", "bob": "1"}
    with course.gradebook() as book:
        assert [book.find_submission(HW, name).score for name in ("ann", "bob")] == [7.5, 1]
    assert "From the PDF." in (course.folder("feedback", HW, "ann") / f"{HW}.html").read_text()
    grade(course, file(course, work(), "ann.ipynb"))
    assert totals(course)["ann"] == ""
    marks(course, "ann,total,6,")
    assert totals(course)["ann"] == "6"


def test_one_person_under_id_login_email_and_name(course):
    changes.enrol(course, [file(course, CANVAS)])
    for name, score in [("jdoe", 0), ("jdoe@example.edu", 2), ("Jane Doe", 4), ("0101", 6)]:
        assert list(grade(course, file(course, work(score), f"{name}.ipynb"))) == ["101"]
    assert totals(course) == {"101": "6", "102": "", "103": ""}
    assert students_in_gradebook(course) == ["101"]


def test_a_wrong_guess_is_undone_and_its_mark_goes_with_the_work(course):
    changes.enrol(course, [file(course, CANVAS)])
    emailed = file(course, work(4, "Mine.", name="Rick Roe"), "final v2.ipynb")
    assert "Is it Roe, Rick (102)?" in grade(course, emailed)["final v2"].notes[0]
    marks(course, "final v2,why,3,Good.")
    assert grade(course, emailed, student="jdoe")["101"].total == 7
    assert students_in_gradebook(course) == ["101"]
    changes.attempts(course, HW, give=(1, "rroe"))
    assert totals(course) == {"101": "", "102": "7", "103": ""}
    assert not list(course.root.glob("*/final v2")) and not list(course.root.glob("submitted/101"))
    with pytest.raises(CourseError, match="nobody is not in the class"):
        grade(course, emailed, student="nobody")


def test_a_roster_that_comes_later_joins_the_phantoms(course):
    grade(
        course,
        download(course, {"doejane_101_9001_a.ipynb": work(2), "roerick_102_9002_a.ipynb": work()}),
    )
    grade(course, file(course, work(4, "Mine."), "jdoe.ipynb"))
    marks(course, "jdoe,why,3,")
    assert "simfirst grade homework" in " ".join(
        changes.enrol(course, [file(course, CANVAS)]).remarks
    )
    assert totals(course)["101"] == ""
    grade(course, None)
    assert totals(course) == {"101": "7", "102": "6", "103": ""}
    assert students_in_gradebook(course) == ["101", "102"]


def test_an_attempt_can_be_chosen_and_withdrawn_and_each_keeps_its_marks(course):
    for score, essay, points in [(6, "First.", 1), (2, "Second.", 4)]:
        grade(course, file(course, work(score, essay), "ann.ipynb"))
        marks(course, f"ann,why,{points},")
    steps = [
        ({"use": 1}, "7"),
        ({"use": 2}, "6"),
        ({"withdraw": 2}, "7"),
        ({"withdraw": 1}, None),
        ({"use": 2}, "6"),
    ]
    for change, total in steps:
        changes.attempts(course, HW, **change)
        assert totals(course).get("ann") == total, change
    listed = command(course.root, "simfirst", "attempts", HW, "ann").stdout.splitlines()
    assert "withdrawn" in listed[1] and "counts" in listed[2]


def test_sections_add_up_and_a_leaver_keeps_their_work(course):
    first, second = (
        f"id,name,section\n{rows}" for rows in ["1,Ann Day,A\n2,Bo Li,A", "3,Cy Ray,B"]
    )
    grade(course, download(course, {"1/a.ipynb": work()}), roster=file(course, first))
    grade(course, download(course, {"3/a.ipynb": work()}), roster=file(course, second))
    assert totals(course) == {"1": "6", "2": "", "3": "6"}
    changes.enrol(course, [file(course, "id,name\n3,Cy Ray\n4,Di Fox")], complete=True)
    assert totals(course) == {"1": "6", "3": "6", "4": ""}


def test_gradescopes_export_gives_each_submitter_their_work(course):
    metadata = """
submission_11:
  :submitters:
  - {":name": Jane Doe, ":sid": "1", ":email": jd@example.edu}
  - {":name": Rick Roe, ":sid": "2", ":email": rr@example.edu}
  :created_at: !ruby/object:Time 2026-10-01 10:00:00.000000000 -07:00
submission_12:
  :submitters:
  - {":name": Ed Poe, ":sid": "", ":email": ep@example.edu}
"""
    members = {"submission_11/a.ipynb": work(4), "submission_12/a.ipynb": work(2)}
    members["submission_metadata.yml"] = metadata.encode()
    changes.enrol(course, [file(course, CLASS)])
    grade(course, download(course, {f"assignment_5_export/{n}": c for n, c in members.items()}))
    assert totals(course) == {"1": "4", "2": "4", "3": "2"}


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_clone_is_graded_by_its_work_and_the_release_alone_is_a_doubt(
    course, tmp_path, is_zipped
):
    edition = {
        f"release/{HW}/{HW}.ipynb": BLANK,
        "release/other/other.ipynb": b"{",
        "start.py": b"",
    }
    edition |= {f"src/m{n}.py": b"def double(x): ..." for n in range(1100)}
    clones = {"jdoe": edition | {f"work/{HW}/{HW}.ipynb": work(4)}, "rroe": edition}
    for login, files in clones.items():
        for name, content in ({"repository.zip": zipped(files)} if is_zipped else files).items():
            written(tmp_path / "clones" / f"week-3-{login}" / name, content)
    graded = grade(course, tmp_path / "clones", roster=file(course, CANVAS))
    assert (graded["101"].record.status, graded["101"].total) == ("graded", 4)
    assert graded["102"].is_in_doubt and "untouched release" in graded["102"].notes[0]


WORKSHEET = (
    "Identifier,Full name,Status,Group,Grade,Maximum Grade,Last modified (grade),"
    "Feedback comments\n"
    "Participant 1,Jane Doe,Submitted,Team 3,,10.00,-,\n"
    "Participant 2,Rick Roe,Submitted,Team 3,,10.00,-,\n"
    "Participant 3,Ed Poe,No submission,Team 9,,10.00,-,\n"
)


@pytest.mark.parametrize("worksheet_first", [True, False])
def test_a_moodle_teams_number_is_not_taken_for_a_persons(course, worksheet_first):
    team = download(course, {"Team 3_3_assignsubmission_file/a.ipynb": work(6, "Ours.")})
    if not worksheet_first:
        assert "seems to be a group" in grade(course, team)["3"].notes[0]
    graded = grade(course, team, roster=file(course, WORKSHEET))
    assert {s.person.name: s.record.score for s in graded.values()} == {
        "Jane Doe": 6,
        "Rick Roe": 6,
        "Ed Poe": None,
    }
    marks(course, "Rick Roe,why,2,")
    assert [(r["Full name"], r["Grade"]) for r in rows(export(course, HW, "moodle").grades)] == [
        ("Jane Doe", "8"),
        ("Rick Roe", "8"),
    ]


def test_a_canvas_groups_file_is_a_doubt_until_its_members_are_known(course):
    group = download(course, {"Lab_1_101_9001_a.ipynb": work()})
    graded = grade(course, group, roster=file(course, CANVAS))
    assert graded["101"].is_in_doubt and 'the name "Lab_1"' in graded["101"].notes[0]
    members = 'name,canvas_user_id,group_name\n"Doe, Jane",101,Lab 1\n"Poe, Ed",103,Lab 1\n'
    grade(course, group, roster=file(course, members))
    assert totals(course) == {"101": "6", "102": "", "103": "6"}


def test_collaborators_share_where_groups_are_allowed_and_displace_nobody(course):
    changes.enrol(course, [file(course, CLASS.replace("Red", ""))])
    inbox = download(
        course, {"1/a.ipynb": work(2, collaborators="Rick Roe and ep"), "3/a.ipynb": work()}
    )
    grade(course, inbox)
    assert totals(course) == {"1": "2", "2": "", "3": "6"}
    assert "over 2" in grade(with_policy(course, "group_size = 2"), inbox)["1"].notes[0]
    grade(course := with_policy(course, "group_size = 3"), inbox)
    assert totals(course) == {"1": "2", "2": "2", "3": "6"}


def test_extra_credit_and_lowered_points_wait_for_the_marker(course):
    grade(course, download(course, {"ann/a.ipynb": work(2), "bob/a.ipynb": work(6, "Mine.")}))
    mark(course, "ann", "check_double", None, chapter=HW, extra=3)
    mark(course, "bob", "why", 4, chapter=HW)
    assert totals(course) == {"ann": "5", "bob": "10"}
    grade(course, file(course, work(6), "ann.ipynb"))
    edit_source(
        course, lambda nb: nb.cells[position(nb, "why")].metadata.nbgrader.update(points=3), HW
    )
    assert totals(course) == {"ann": "", "bob": ""}
    marks(course, "ann,double,6,", "bob,why,3,")
    assert totals(course) == {"ann": "6", "bob": "9"}


def test_exported_totals_stand_when_a_test_gains_a_comment(course):
    def comment(notebook):
        test = notebook.cells[position(notebook, "check_double")]
        test.source = f"# Later.\n{test.source}"

    inbox = download(course, {"ann/a.ipynb": work()})
    grade(course, inbox)
    edit_source(course, comment, HW)
    assert "before a test changed" in rows(export(course, HW).grades)[0]["held_back"]
    grade(course, inbox)
    assert totals(course) == {"ann": "6"}
    edit_source(course, comment, HW)
    grade(course, file(course, work(2), "bob.ipynb"))
    exported = export(course, HW)
    assert [row["total"] for row in rows(exported.grades)] == ["6", "2"]
    assert exported.remarks == ["1 of homework were graded on older tests, and those totals stand."]


def test_after_ctrl_c_the_export_names_whoever_is_ungraded(course):
    def stop(done, total):
        raise Killed

    with pytest.raises(Killed):
        grade(course, download(course, {f"s{n}/a.ipynb": work() for n in range(9)}), progress=stop)
    said = command(course.root, "simfirst", "export", HW).stdout
    ungraded = [student for student, total in totals(course).items() if not total]
    assert (
        len(ungraded) == 8
        and f"(handed in but not graded; grade again): {'; '.join(ungraded)}" in said
    )
    grade(course, None)
    assert set(totals(course).values()) == {"6"}


@pytest.mark.skipif(
    not os.path.exists("/dev/full"), reason="there is no device that is always full"
)
def test_a_full_disk_and_a_lost_gradebook_get_one_sentence(course):
    def fails(*args):
        done = command(course.root, "simfirst", *args, check=False)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
        return done.stderr

    grade(course, file(course, work(), "ann.ipynb"))
    before = files_in(course.root / "records")
    (course.root / "exports" / f".{HW}.csv.partial").symlink_to("/dev/full")
    assert "No space left" in fails("export", HW)
    (course.root / "gradebook.db").write_text("Not a database. " * 100)
    assert "The gradebook could not be used" in fails("term")
    (course.root / "gradebook.db").unlink()
    assert "gradebook.db is lost" in fails("export", HW)
    assert json.loads(before[f"{HW}/ann/record.json"])["verdicts"]
    assert grade(course, None)["ann"].total == 6
