"""Untidy notebooks, rebuilt and really run."""

import random

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from classroom import FULL, blank, cell, grade, make_course, part, position, saved, solved
from simfirst.course.ipynb import read_cells
from simfirst.submissions.rebuild import rebuild
from submissions.accidents import ACCIDENTS, ESSAY, answer_copied_and_mended, cells_reversed

WRONG_OLS = "def ols(X, y):\n    return X[0]"


def after(*accidents):
    notebook = solved(why_robust=ESSAY)
    for accident in accidents:
        accident(notebook)
    return notebook


def rebuilt(notebook):
    return rebuild(read_cells(saved(notebook), "hw.ipynb"), part())


def older_release():
    notebook = solved()
    del notebook.cells[position(notebook, "loss") - 1 : position(notebook, "check_loss") + 1]
    return notebook


def mended_below(was_checked_again):
    notebook = solved(ols=WRONG_OLS)
    notebook.cells.append(new_code_cell(cell(solved(), "ols").source, execution_count=8))
    cell(notebook, "ols").execution_count = 3
    cell(notebook, "check_ols").execution_count = 9 if was_checked_again else 4
    return notebook


def all_in_one_cell():
    notebook = blank()
    code = [cell(solved(), name).source for name in part().functions]
    notebook.cells.append(new_code_cell("\n\n".join(code)))
    return notebook


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    notebooks = {accident.__name__: after(accident) for accident in ACCIDENTS}
    notebooks |= {
        "clean": after(),
        "older": older_release(),
        "mended": mended_below(was_checked_again=True),
        "not_checked_again": mended_below(was_checked_again=False),
        "in_no_sure_order": after(answer_copied_and_mended, cells_reversed),
        "one_cell": all_in_one_cell(),
    }
    return grade(make_course(tmp_path_factory.mktemp("course")), notebooks)


@pytest.mark.parametrize("name", [accident.__name__ for accident in ACCIDENTS])
def test_an_accident_costs_nothing(graded, name):
    record = graded[name]
    assert record.score == FULL, record.notes
    assert record.status in ("graded", "repaired")
    assert record.answers["why_robust"] == ESSAY
    assert record.blank == ["what_iq_settles"]


def test_only_repairs_are_listed(graded):
    assert (graded["clean"].status, graded["clean"].notes) == ("graded", [])
    assert graded["saved_by_colab"].notes == []
    assert graded["imports_deleted"].status == "repaired"
    assert graded["imports_deleted"].notes == ["The deleted cell `imports` was restored."]


def test_an_absent_exercise_needs_attention(graded):
    assert (graded["older"].status, graded["older"].score) == ("attention", FULL - 2)
    assert "loss" in graded["older"].notes[0]


@pytest.mark.parametrize("name", ["mended", "not_checked_again", "in_no_sure_order"])
def test_the_best_version_is_graded_and_shown(graded, name):
    assert (graded[name].status, graded[name].score) == ("repaired", FULL)
    assert (
        "X[0]" not in graded[name].answers["ols"] and "return 0" not in graded[name].answers["loss"]
    )


def test_all_answers_in_one_cell(graded):
    assert graded["one_cell"].score == FULL


@pytest.mark.parametrize(
    "typed, kind",
    [
        (f"YOUR ANSWER HERE\n\n{ESSAY}", "markdown"),
        (f"YOUR ANSWER HERE {ESSAY}", "markdown"),
        (ESSAY, "code"),
        (ESSAY, "raw"),
    ],
)
def test_an_essay_is_kept_however_it_was_typed(typed, kind):
    notebook = solved(why_robust=typed)
    cell(notebook, "why_robust").cell_type = kind
    assert rebuilt(notebook).answers["why_robust"] == ESSAY


def test_an_essay_typed_into_its_question_or_a_code_cell_is_recovered():
    notebook = solved()
    notebook.cells[position(notebook, "why_robust") - 1].source += f"\n\n{ESSAY}"
    notebook.cells.append(new_code_cell("# Ability is still left out."))
    answers = rebuilt(notebook).answers
    assert (answers["why_robust"], answers["what_iq_settles"]) == (
        ESSAY,
        "# Ability is still left out.",
    )


def test_text_far_from_a_blank_essay_keeps_it_from_an_automatic_zero():
    notebook = solved()
    assert not rebuilt(notebook).other_text
    notebook.cells.insert(1, new_markdown_cell(ESSAY))
    assert rebuilt(notebook).other_text


@pytest.mark.parametrize("count", [8, pytest.param(120, marks=pytest.mark.slow)])
def test_mixed_accidents_never_lower_a_score_silently(tmp_path, count):
    mixes = {
        f"mix{seed}": [a for a in ACCIDENTS if random.Random(f"{seed}{a.__name__}").random() < 0.4]
        for seed in range(count)
    }
    graded = grade(make_course(tmp_path), {name: after(*mix) for name, mix in mixes.items()})
    for name, record in graded.items():
        story = [accident.__name__ for accident in mixes[name]]
        assert record.score == FULL or record.status == "attention", story
        assert "why_robust" not in record.blank, story
