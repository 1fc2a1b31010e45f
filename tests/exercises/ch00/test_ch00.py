"""The first lesson's exact figure, and the verdicts that it shows."""

import itertools

import numpy as np
import pytest

from assignments import read
from simfirst.checks.host import Notebook
from simfirst.checks.verdict import MIME_TYPE
from simfirst.exercises.ch00 import practice

LESSON = read("notebooks", "00-start")


def test_exact_chance_of_a_streak_of_six():
    # The state is the length of the current streak, 1 to 5; reaching 6 leaves the chain.
    step = np.eye(5, k=1) / 2
    step[:, 0] = 0.5
    chance = 1 - np.linalg.matrix_power(step, 99)[0].sum()
    assert any(f"exact answer, {chance:.1%}" in cell.source for cell in LESSON.cells)


def test_lesson_shows_every_kind_of_verdict():
    bundles = [out.get("data", {}) for cell in LESSON.cells for out in cell.get("outputs", [])]
    states = [bundle[MIME_TYPE]["state"] for bundle in bundles if MIME_TYPE in bundle]
    assert states == ["not attempted", "not yet", "right", "recorded"]


def judged(function, seed=0):
    exercise = practice.chapter.exercises["count_switches"]
    return exercise.judge(Notebook({"count_switches": function}), seed)


@pytest.mark.parametrize(
    "function, score, mistake, says",
    [
        (lambda flips: np.sum(flips[1:] != flips[:-1]), 2, None, ""),
        (lambda flips: np.sum(flips[1:] == flips[:-1]), 0, "counts-repeats", "those that differ"),
        (lambda flips: len(list(itertools.groupby(flips))), 1, "one-too-many", "one too many"),
        (lambda flips: np.diff(flips).sum(), 0, "switches-cancel", "cancel"),
        (lambda flips: print(np.count_nonzero(np.diff(flips))), 0, "returns-none", "`return`"),
    ],
)
def test_practice_exercise_names_each_slip(function, score, mistake, says):
    for seed in range(10):
        verdict = judged(function, seed)
        assert (verdict.score, verdict.mistake) == (score, mistake) and says in verdict.message


def test_an_unrecognised_slip_shows_the_call_as_the_lesson_says():
    verdict = judged(lambda flips: np.count_nonzero(np.diff(flips)) + 10)
    assert verdict.mistake is None and verdict.call.endswith("count_switches(flips)")
