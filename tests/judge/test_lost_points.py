"""A point is lost only for a fault in the answer. Anything else keeps its points, or is a doubt."""

import os
import random
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_output

import habits
from assignments import ROOT
from classroom import CHAPTER, FULL, blank, cell, grade, graded_from, hand_in, make_course, solved
from simfirst.course import cells
from simfirst.grading.demo import sample_answers
from simfirst.grading.grader import Grader
from simfirst.reports import feedback

ESSAY = "Robust errors are right on average, and they are not always the wider ones."
ESSAYS = {"why_robust": ESSAY, "what_iq_settles": ESSAY}


def hand_in_with(folder, student, *chosen):
    notebook = solved(**ESSAYS)
    for habit in chosen:
        for name, text in (habit(notebook) or {}).items():
            hand_in(folder, student, text.encode(), name)
    hand_in(folder, student, notebook)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module")
def graded(course):
    inbox = course.root / "inbox"
    for habit in habits.HARMLESS + habits.DOUBTFUL:
        hand_in_with(inbox, habit.__name__, habit)
    mix = habits.mends_an_answer_that_another_calls, habits.imports_statsmodels_ols
    hand_in_with(inbox, "two_meanings", *mix, habits.mends_a_hidden_answer_further_down)
    hand_in(inbox, "pdf", b"%PDF-1.4", "written.pdf")
    script = "\n\n".join(c.source for c in solved().cells if c.cell_type == "code")
    hand_in(inbox, "script", script.encode(), "work.py")
    os.utime(hand_in(inbox, "nearly_blank", solved(**ESSAYS), "final.ipynb"), (1e9, 1e9))
    nearly_blank, printed, commented, boastful = blank(), solved(), solved(), blank()
    cell(nearly_blank, "loss").source = cell(solved(), "loss").source
    habits.add(printed, "imports", f"print({ESSAY!r})")
    cell(commented, "ols").source += f"\n# {ESSAY}"
    habits.saw(boastful, "ols", 3, 3)
    with_a_table = solved(**ESSAYS)
    demonstration = next(c for c in with_a_table.cells if "def trial" in c.source)
    demonstration.outputs = [new_output("display_data", {"text/html": "<b onclick=x>73%</b>"})]
    saves = solved(ols="def ols(X, y):\n    return X[0, 0, 0]")
    habits.add(saves, "imports", "open('/content/notes.txt')")
    notebooks = {"saves": saves, "pdf": solved(), "script": blank(), "nearly_blank": nearly_blank}
    notebooks |= {"printed": printed, "commented": commented, "boastful": boastful}
    return grade(course, notebooks | {"table": with_a_table, "no_essays": solved()})


@pytest.mark.parametrize("name", [habit.__name__ for habit in habits.HARMLESS])
def test_a_harmless_habit_keeps_full_points(graded, name):
    assert graded[name].score == FULL and graded[name].status != "attention", graded[name].notes


@pytest.mark.parametrize("name", [habit.__name__ for habit in habits.DOUBTFUL])
def test_what_may_be_our_fault_is_a_doubt(graded, name):
    assert (graded[name].score == FULL) != (graded[name].status == "attention"), graded[name].notes


def test_a_name_with_two_meanings_neither_hides_a_mended_answer_nor_looks_banned(graded):
    doubts = [f.text for f in graded["two_meanings"].findings if f.severity == "doubt"]
    assert len(doubts) == 1 and "`schooling_and_iq` fails its hidden test" in doubts[0]


def test_a_saved_verdict_raises_a_doubt_that_shows_both_and_earns_nothing(course, graded):
    assert (graded["boastful"].status, graded["boastful"].score) == ("attention", 0)
    assert "shows 3 of 3, and grading gives 0 of 3" in graded["boastful"].notes[0]
    page = feedback.path(course, CHAPTER, "boastful").read_text(encoding="utf-8")
    assert "saved notebook" not in page and "Your instructor will look" in page


def test_a_missing_file_that_no_answer_needs_raises_no_doubt(graded):
    assert (graded["saves"].status, graded["saves"].score) == ("graded", FULL - 3)


@pytest.mark.parametrize("name", ["pdf", "printed", "commented", "nearly_blank"])
def test_a_blank_essay_is_not_final_if_the_answer_could_be_elsewhere(graded, name):
    assert graded["no_essays"].blank == list(ESSAYS)
    assert graded[name].blank == [] and "may be in" in graded[name].notes[-1]


@pytest.mark.parametrize("name, file", [("script", "work.py"), ("nearly_blank", "final.ipynb")])
def test_blank_code_is_not_final_if_another_file_holds_the_work(graded, name, file):
    assert graded[name].status == "attention" and file in graded[name].notes[0]


def test_the_marker_sees_the_other_files_and_the_students_own_tables(course, graded):
    assert (course.folder("submitted", CHAPTER, "pdf") / "written.pdf").is_file()
    assert "written.pdf" in course.notebook("autograded", CHAPTER, "pdf").read_text()
    assert "<b>73%</b>" in course.notebook("autograded", CHAPTER, "table").read_text()


def test_files_beside_the_notebook_serve_a_regrade_from_submitted(course, graded, tmp_path):
    again = make_course(tmp_path)
    for student in ("runs_a_file", "imports_from_a_folder"):
        (tmp_path / "in").mkdir(exist_ok=True)
        os.rename(course.root / "submitted" / student, tmp_path / "in" / student)
    assert [record.score for record in graded_from(again, tmp_path / "in").values()] == [FULL] * 2


@pytest.mark.parametrize("count", [10, pytest.param(150, marks=pytest.mark.slow)])
def test_mixed_habits_never_lower_a_score_silently(tmp_path, count):
    mixes = {}
    for seed in range(count):
        chance = random.Random(seed)
        chosen = [h for h in habits.HARMLESS if chance.random() < 0.35]
        chosen += [h for h in habits.DOUBTFUL if chance.random() < 0.07]
        mixes[f"mix{seed}"] = chosen
        hand_in_with(tmp_path / "inbox", f"mix{seed}", *chosen)
    for name, record in graded_from(make_course(tmp_path), tmp_path / "inbox").items():
        story = [habit.__name__ for habit in mixes[name]]
        assert record.score == FULL or record.status == "attention", story
        # An attention for one exercise must not hide a loss in another.
        lost = [e for e, verdict in record.verdicts.items() if verdict["cause"]]
        assert all(f"`{e}`" in " ".join(record.notes) for e in lost), (story, record.notes)


def ordinary_class(size):
    samples = sample_answers(ROOT, CHAPTER)
    picks = [random.Random(seed).sample(list(samples.values()), 4) for seed in range(size)]
    return {f"s{n}": solved(**{s.exercise: s.code for s in pick}) for n, pick in enumerate(picks)}


@pytest.mark.parametrize("size", [12, pytest.param(200, marks=pytest.mark.slow)])
def test_ordinary_wrong_answers_raise_no_doubt(tmp_path, size):
    graded = grade(make_course(tmp_path), ordinary_class(size)).values()
    assert sum(record.score < FULL for record in graded) > size / 2
    assert [record.notes for record in graded if record.status == "attention"] == []


def test_points_lost_to_a_limit_are_a_doubt_and_are_tried_again(tmp_path, monkeypatch):
    endless = "import signal; signal.signal(2, signal.SIG_IGN)\n    while True: pass"
    slow_cell = solved()
    habits.edit(slow_cell, "coverage", "1.96", "Z", "Z = abs(1.96)\nwhile True: pass\n")
    course = make_course(tmp_path, settings="c.Grading.cell_seconds = 2")
    work = {"ann": solved(ols=f"def ols(X, y):\n    {endless}"), "bob": slow_cell, "cy": solved()}
    graded = grade(course, work)
    outcomes = [(record.status, record.score) for record in graded.values()]
    assert outcomes == [("attention", FULL - 3), ("attention", FULL - 2), ("graded", FULL)]
    assert "stopped after 2 seconds" in graded["ann"].verdicts["ols"]["message"]

    def refuse(grader, student, rebuilt):
        raise RuntimeError("run again")

    monkeypatch.setattr(Grader, "grade", refuse)
    assert ["run again" in str(r.notes) for r in grade(course, {}).values()] == [True, True, False]


@pytest.mark.slow
def test_a_busy_computer_gives_the_same_scores(tmp_path):
    """The slow answer needs three quarters of its limit, and far more than that on the clock."""
    burn = "import time\nend = time.process_time() + 3\nwhile time.process_time() < end: pass\n"
    work = ordinary_class(10) | {"slow": solved(ols=burn + habits.OLS)}
    course = make_course(tmp_path, settings="c.Grading.cell_seconds = 4")
    idle = grade(course, work)
    spin = [sys.executable, "-c", "import os; os.setsid()\nwhile True: pass"]
    spinners = [subprocess.Popen(spin) for _ in range(2 * os.cpu_count())]
    try:
        busy = graded_from(course, course.root / "inbox", force=True)
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
    assert busy == idle and busy["slow"].score == FULL


def test_a_demonstration_runs_only_if_the_students_code_needs_it(tmp_path):
    notebook = solved()
    notebook.cells.append(new_code_cell("print(len(card))"))
    course = make_course(tmp_path)
    grade(course, {"ann": notebook})
    shown = nbformat.read(course.notebook("autograded", CHAPTER, "ann"), as_version=4)
    outputs = {c.source[:9]: c.outputs for c in cells.having(shown, "free")}
    assert outputs["print(len"][0].text == "3010\n" and outputs["def trial"] == []
