"""An answer that is right for floats is tried on the same numbers as integers."""

import importlib

import numpy as np
import pytest

from assignments import CHAPTERS, judge, package, solution
from simfirst.checks import Chapter, Earned, expect_close
from simfirst.checks.host import Notebook

DECLARED = [
    (chapter, name, at)
    for chapter in CHAPTERS
    for module in [importlib.import_module(f"simfirst.exercises.{package(chapter)}")]
    for name, exercise in module.chapter.exercises.items()
    for at in exercise.integers
]


def verdict_on(answer):
    chapter = Chapter()

    @chapter.exercise(points=2, integers=[0, 1])
    def check_middle(answer, rng):
        low, high = rng.normal(size=(2, 6))
        expect_close(answer(low, high, rng)["middle"], (low + high) / 2, atol=0.01)
        yield Earned(2, "It is halfway.")

    return chapter.exercises["middle"].judge(Notebook({"middle": answer}))


def stored_like_high(low, high, rng):
    middle = np.zeros_like(high)
    middle[:] = (low + high) / 2
    return {"middle": middle}


def divided_in_place(low, high, rng):
    total = low + high
    total /= 2
    return {"middle": total}


@pytest.mark.parametrize(
    "answer, says",
    [
        (stored_like_high, "floats in `high`, but not for the same numbers as integers. The two"),
        (divided_in_place, "floats in `low` and `high`, but not"),
        (divided_in_place, "`total /= 2`"),
    ],
)
def test_a_fault_with_integers_costs_half_a_point_and_names_the_argument(answer, says):
    verdict = verdict_on(answer)
    assert (verdict.state, verdict.score, verdict.mistake) == ("not yet", 1.5, "integer-arrays")
    assert says in verdict.message


def with_text_beside(low, high, rng):
    return {"middle": (low + high) / 2, "kind": "mean", "more": None, "how": object()}


def with_draws_from_rng(low, high, rng):
    return {"middle": (low + high) / 2, "draw": rng.random()}


def with_draws_of_its_own(low, high, rng):
    return {"middle": (low + high) / 2, "draw": np.random.random()}


def unable_to_use_whole_numbers(low, high, rng):
    assert (low % 1).any()
    return {"middle": (low + high) / 2}


@pytest.mark.parametrize(
    "answer",
    [with_text_beside, with_draws_from_rng, with_draws_of_its_own, unable_to_use_whole_numbers],
)
def test_only_a_difference_that_the_integers_make_counts(answer):
    assert verdict_on(answer).state == "right"


@pytest.mark.parametrize("chapter, name, at", DECLARED)
def test_integers_reach_each_argument_that_may_hold_them(chapter, name, at):
    model = solution(chapter, name)

    def floats_only(*args):
        assert args[at].dtype.kind == "f"
        return model(*args)

    assert "AssertionError" in judge(chapter, name, floats_only).message
