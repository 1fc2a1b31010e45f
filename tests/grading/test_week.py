"""The instructor's week: marks, regrades, exports and feedback."""

import os
import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from classroom import (
    CHAPTER,
    FULL,
    cell,
    command,
    edit_source,
    grade,
    graded_from,
    hand_in,
    make_course,
    mark,
    position,
    rows,
    saved,
    solved,
    with_code,
)
from simfirst.errors import CourseError
from simfirst.gradebook import records
from simfirst.grading import workers
from simfirst.grading.export import export
from simfirst.grading.grader import Grader
from simfirst.grading.release import release
from simfirst.grading.workers import Workers
from simfirst.judge.seeds import seeds_for
from simfirst.kernels.processes import Processes
from simfirst.reports import feedback

WRONG = "def ols(X, y):\n    return np.ones(X.shape[1])"


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path)


def exported(course):
    return {row["student"]: row for row in rows(export(course, CHAPTER).grades)}


def page(course, student):
    return feedback.path(course, CHAPTER, student).read_text(encoding="utf-8")


def test_a_mark_survives_a_regrade_and_is_questioned_when_its_answer_changes(course):
    grade(course, {"ann": solved(why_robust="First.")})
    assert exported(course)["ann"]["total"] == ""
    mark(course, "ann", "why_robust", 2.5, "Say why.")
    assert exported(course)["ann"]["total"] == "22.5"
    assert "22.5 of 26 points" in page(course, "ann") and "Say why." in page(course, "ann")

    grade(course, {"ann": solved(why_robust="First.", ols=WRONG)})
    assert exported(course)["ann"]["total"] == "19.5"

    record = grade(course, {"ann": solved(why_robust="Second.")})["ann"]
    assert "changed after it was marked" in record.notes[0]
    assert exported(course)["ann"]["total"] == ""
    with course.gradebook() as book:
        assert book.find_grade("why_robust", CHAPTER, CHAPTER, "ann").manual_score == 2.5
    mark(course, "ann", "why_robust", 3)
    assert exported(course)["ann"]["total"] == "23"
    earlier = records.folder(course, CHAPTER).glob(".attempts/*.ipynb")
    assert saved(solved(why_robust="First.")) in [path.read_bytes() for path in earlier]


def test_only_what_changed_runs_again_and_no_older_score_stays(course, monkeypatch):
    first = grade(course, {"ann": solved(ols=WRONG), "bob": solved(), "cy": solved()})
    ran, real = [], Workers.submit
    monkeypatch.setattr(Workers, "submit", lambda s, name, r: ran.append(name) or real(s, name, r))
    second = grade(course, {"bob": solved(ols=WRONG), "cy": b"{"})
    assert ran == ["bob", "cy"] and second["ann"] == first["ann"]
    assert (second["cy"].status, second["cy"].score) == ("attention", FULL)
    assert [row["total"] for row in exported(course).values()] == ["17", "17", ""]

    # Each student has worlds of their own, and a regrade meets the same ones.
    assert second["bob"].verdicts["ols"] != first["ann"].verdicts["ols"]
    again = graded_from(course, course.root / "inbox", force=True)
    assert again["ann"].verdicts == first["ann"].verdicts and "ann" in ran

    (course.root / "grading_seed.txt").unlink()
    with pytest.raises(CourseError, match="is lost"):
        grade(course, {})


def test_seeds_differ_by_course_student_and_exercise():
    keys = [(key, student) for key in (b"a", b"b") for student in ("ann", "bob")]
    seeds = {seeds_for(k, CHAPTER, s)(name) for k, s in keys for name in ("ols", "loss")}
    assert len(seeds) == 8


def test_plain_asserts_added_after_hand_in_are_graded_and_marks_kept(course):
    grade(course, {"ann": solved(why_robust="Mine."), "bob": solved(ols=WRONG)})
    mark(course, "ann", "why_robust", 2)

    def add_tests(notebook):
        hidden = (
            "### BEGIN HIDDEN TESTS\n"
            "np.testing.assert_allclose(ols(np.eye(2), np.array([7654, 1])), [7654, 1])\n"
            "### END HIDDEN TESTS"
        )
        for name, source in [("extra", hidden), ("half", "np.float64(0.5)"), ("no", "False")]:
            flags = {**cell(notebook, "check_ols").metadata.nbgrader, "grade_id": name, "points": 1}
            notebook.cells.append(new_code_cell(source, metadata={"nbgrader": flags}))

    edit_source(course, add_tests)
    release(course, CHAPTER)
    assert exported(course)["ann"]["total"] == ""
    grade(course, {})
    assert [row["total"] for row in exported(course).values()] == ["23.5", "17.5"]
    assert "7654" not in page(course, "bob")

    edit_source(course, lambda notebook: notebook.cells.pop())
    assert grade(course, {})["ann"].score == FULL + 1.5
    edit_source(course, lambda notebook: notebook.cells.pop(position(notebook, "why_robust")))
    with pytest.raises(CourseError, match="marker's work"):
        release(course, CHAPTER)
    with course.gradebook() as book:
        assert book.find_submission(CHAPTER, "ann").score == 23.5


def test_names_and_answers_stay_text(course):
    script = "<script>alert(1)</script>"
    notebook = solved(why_robust=script, ols=f"def ols(X, y):\n    raise ValueError('{script}')")
    with_code(f"from IPython.display import HTML\nHTML('{script}<b>kept</b>')", notebook=notebook)
    names = ["=SUM(1,2)", "Zoë O'Neil, Jr.", "bob[1]"]
    grade(course, dict.fromkeys(names, notebook))
    assert list(exported(course)) == ["'=SUM(1,2)", *names[1:]]
    assert "<script" not in page(course, "bob[1]") and "&lt;script" in page(course, "bob[1]")
    graded = nbformat.read(course.notebook("autograded", CHAPTER, "bob[1]"), as_version=4)
    shown = [c.source for c in graded.cells if c.cell_type == "markdown"]
    shown += [
        o.data.get("text/html", "")
        for c in graded.cells
        for o in c.get("outputs", [])
        if "data" in o
    ]
    assert "<b>kept</b>" in shown and not any("<script" in text for text in shown)


def test_attention_holds_a_total_back_until_its_flag_is_cleared(course):
    notebook = with_code("import sys\nsys.settrace(None)")
    grade(course, {"ann": notebook})
    assert exported(course)["ann"]["held_back"] == "needs attention"
    with course.gradebook() as book:
        book.find_submission_notebook(CHAPTER, CHAPTER, "ann").flagged = False
        book.db.commit()
    assert exported(course)["ann"]["total"] == "20"


def test_a_second_grader_is_told(course):
    with course.locked(), pytest.raises(CourseError, match="Another command"):
        grade(course, {"ann": solved()})


def test_nbgraders_own_commands_use_the_same_steps(course):
    submitted = course.root / "submitted"
    wrong_figure = solved(
        schooling_and_iq="def schooling_and_iq(card):\n    return 1, 2", ols=WRONG
    )
    work = {"ann": solved(why_robust="Mine."), "bob": wrong_figure, "cy": b"%PDF"}
    for student, notebook in work.items():
        hand_in(submitted, f"{student}/{CHAPTER}", notebook)
    ours = graded_from(course, submitted).values()

    shutil.rmtree(course.root / "records")
    command(course.root, "nbgrader", "autograde", CHAPTER, "--force")
    theirs = [records.load(course, CHAPTER, student) for student in work]
    assert [r.verdicts for r in theirs] == [r.verdicts for r in ours]
    assert [r.score for r in theirs] == [20, 15, None]

    command(course.root, "nbgrader", "generate_feedback", CHAPTER, "--force")
    assert "15 of 26 points" in page(course, "bob")
    assert "HIDDEN" not in page(course, "bob") and "0.0758" not in page(course, "bob")

    command(course.root, "nbgrader", "export")
    assert [row["score"] for row in rows(course.root / "grades.csv")] == ["", "15", ""]


def test_an_assert_beside_a_check_reaches_the_students_names(course):
    def add_assert(notebook):
        test = cell(notebook, "check_ols")
        line = "assert np.allclose(ols(np.eye(2), np.ones(2)), ONE), 'Set ONE.'"
        test.source = test.source.replace('check("ols")', f'{line}\ncheck("ols")')

    edit_source(course, add_assert)
    graded = grade(course, {"ann": with_code("ONE = 1"), "bob": with_code("ONE = 2")})
    assert [record.score for record in graded.values()] == [FULL, FULL - 3]
    assert "Set ONE." in graded["bob"].verdicts["ols"]["message"]


def test_where_there_is_no_fork_the_scores_are_the_same(course, monkeypatch):
    monkeypatch.setattr(workers, "START_METHOD", "spawn")
    course.settings.trust_submissions = True
    hand_in(course.root / "in", "ann", solved(ols=WRONG))
    assert (
        graded_from(course, course.root / "in", processes=Processes(fork=False))["ann"].score == 17
    )


def test_a_judge_that_is_killed_does_not_stop_the_batch(course, monkeypatch):
    real = Grader.grade
    monkeypatch.setattr(Grader, "grade", lambda g, s, r: os._exit(1) if s == "a" else real(g, s, r))
    course.settings.workers = 1
    graded = grade(course, dict.fromkeys("abcde", solved()))
    assert "Grading failed" in graded["a"].notes[0] and graded["e"].score == FULL
    assert all(r.score == FULL or r.status == "attention" for r in graded.values())
