"""Due dates, penalties and extensions. A day that is not known is never charged."""

import nbformat
import pytest

from classroom import saved, written
from simfirst.course.policy import Policy
from simfirst.errors import CourseError
from simfirst.grading import changes
from simfirst.grading.release import release
from term import CANVAS, HW, download, file, grade, make, marks, totals, with_policy, work

pytest_plugins = ["term"]

POLICY = "late_penalty = 10\n[assignments.homework]\ndue = 2026-10-01 23:59:00"
LATE = {"doejane_LATE_101_9001_a.ipynb": work(), "roerick_102_9002_a.ipynb": work()}


@pytest.fixture
def strict(course):
    return with_policy(course, POLICY)


def test_each_day_begun_costs_its_share_on_the_courses_clock(strict, tmp_path):
    times = {"a": "01-23-59-30", "b": "02-00-01-00", "c": "04-12-00-00", "d": "30-00-00-00"}
    grade(
        strict,
        download(strict, {f"HW_{s}_attempt_2026-10-{t}_a.ipynb": work() for s, t in times.items()}),
    )
    written(tmp_path / "in" / "e" / "a.ipynb", work())
    written(tmp_path / "in" / "e" / "timestamp.txt", "2026-10-01 22:30:00 UTC")
    grade(strict, tmp_path / "in")
    assert totals(strict) == {"a": "6", "b": "5", "c": "3", "d": "0", "e": "5"}
    changes.extend(strict, HW, "c", 2)
    grade(strict, strict.root / "submitted")
    assert totals(strict) == {"a": "6", "b": "5", "c": "5", "d": "0", "e": "5"}
    with strict.gradebook() as book:
        assert book.find_submission(HW, "c").total_seconds_late == 12 * 3600 + 1


def test_canvas_does_not_say_how_late_so_a_person_or_a_file_does(strict):
    inbox = download(strict, LATE)
    assert "does not say how late" in grade(strict, inbox)["101"].notes[0]
    assert totals(strict) == {"101": "", "102": "6"}
    with pytest.raises(CourseError, match='has the time "03/10/2026 10:00"'):
        grade(strict, inbox, times=file(strict, "ID,Submitted\n101,03/10/2026 10:00"))
    grade(strict, inbox, times=file(strict, "ID,Submitted at\n101,2026-10-03T08:00:00Z\n102,"))
    assert totals(strict) == {"101": "4", "102": "6"}
    marks(strict, "101,days late,1,")
    assert totals(strict)["101"] == "5"
    assert grade(strict, file(strict, work(4), "101.ipynb"))["101"].is_in_doubt


@pytest.mark.parametrize("is_before", [True, False])
@pytest.mark.parametrize("rule", ["ours", "nbgrader's"])
def test_an_extension_covers_what_canvas_calls_late(tmp_path, warm_kernels, is_before, rule):
    course = make(tmp_path / "course", "c.LateSubmissionPlugin.penalty_method = 'zero'")
    course = with_policy(course, POLICY) if rule == "ours" else course
    changes.enrol(course, [file(course, CANVAS)])
    if not is_before:
        grade(course, download(course, LATE))
        assert totals(course)["101"] == ("" if rule == "ours" else "0")
    changes.extend(course, HW, "jdoe", 2)
    if is_before:
        grade(course, download(course, LATE))
    assert totals(course)["101"] == "6"


def test_moodles_worksheet_says_how_late(strict):
    inbox = download(
        strict,
        {
            f"{n}_{i}_assignsubmission_file/a.ipynb": work()
            for i, n in [(1, "Al Day"), (2, "Bo Li")]
        },
    )
    assert all(student.is_in_doubt for student in grade(strict, inbox).values())
    sheet = (
        "Identifier,Full name,Status,Grade,Maximum Grade\n"
        "Participant 1,Al Day,Submitted for grading - 2 days 2 hours late,,10\n"
        "Participant 2,Bo Li,Submitted for grading,,10\n"
    )
    grade(strict, inbox, roster=file(strict, sheet))
    assert totals(strict) == {"1": "3", "2": "6"}


def test_students_see_the_due_date_and_moving_it_harms_nobody(strict):
    notebook = nbformat.read(release(strict, HW) / f"{HW}.ipynb", as_version=4)
    assert notebook.cells[1].source.startswith(
        "**Due:** Thursday 1 October 2026, 23:59 (Europe/Berlin). Late"
    )
    notebook.cells[3].source = "def double(x):\n    return 2 * x"
    for policy in (POLICY.replace("10-01", "11-20"), ""):
        ann = grade(
            with_policy(strict, policy), file(strict, saved(notebook), "ann.ipynb"), force=True
        )["ann"]
        assert (ann.record.status, ann.total) == ("graded", 6)


@pytest.mark.parametrize(
    "text, says",
    [
        ("late_penality = 5", "late_penality is not one of"),
        ("late_penalty = 120", "from 0 to 100"),
        ("[assignments.homework]\ndue = 2026-10-01", "needs a line such as timezone"),
        ('timezone = "Paris"', "name the time zone"),
        ("[assignments.homwork]\nweight = 2", "must name one folder"),
        ("title = unquoted", "line 1"),
    ],
)
def test_a_slip_in_the_policy_is_named(tmp_path, text, says):
    written(tmp_path / "course.toml", f"\ufeff{text}\r\n")
    with pytest.raises(CourseError, match=says):
        Policy.read(tmp_path).about([HW])
