"""A copy is found under other names, and what everybody writes alike is not."""

import random
import re

import pytest

from assignments import ROOT
from classroom import CHAPTER, assignment
from simfirst.course.folder import Course
from simfirst.gradebook.people import Person
from simfirst.gradebook.records import Record
from simfirst.gradebook.standing import Standing
from simfirst.grading import changes
from simfirst.grading.demo import model_answers, sample_answers
from simfirst.reports import class_report
from simfirst.reports.similarity import similar_pairs
from term import CANVAS, HW, download, file, grade, totals, work

pytest_plugins = ["term"]

MODEL = model_answers(Course.at(ROOT), CHAPTER)
SAMPLES = sample_answers(ROOT, CHAPTER)
ESSAY = (
    "When the forty trained workers are the noisy ones the pooled variance is far too small for a "
    "difference that leans on them, so my classical interval missed in about one trial out of four."
)


def pairs(answers):
    records = [
        Record(str(n), "graded", answers=each, attempt=n + 1) for n, each in enumerate(answers)
    ]
    found = similar_pairs(assignment(), [Standing(Person(r.student), r) for r in records])
    return [(int(pair.one.person.id), int(pair.other.person.id)) for pair in found]


def disguised(code):
    for old, new in {"X": "design", "y": "outcome", "b": "beta", "n": "rows", "k": "width"}.items():
        code = re.sub(rf"(?<![.\w]){old}\b", new, code)
    return "# My own work.\n" + code.replace("\n", "  # Step.\n\n").replace(" = ", "=")


def independent(size, seed=0):
    """Half of each student's answers are the usual one, and the rest any of the tested ones."""
    chance = random.Random(seed)
    by_exercise = {name: [s.code for s in SAMPLES.values() if s.exercise == name] for name in MODEL}
    return [
        {n: chance.choice([MODEL[n], chance.choice(codes)]) for n, codes in by_exercise.items()}
        for _ in range(size)
    ]


@pytest.mark.parametrize("size", [6, 30, 300])
def test_a_disguised_copy_is_the_only_pair(size):
    original = {s.exercise: s.code for n, s in SAMPLES.items() if "_by_" in n}
    copy = {name: disguised(code) for name, code in original.items()}
    assert pairs([original, copy, *independent(size - 2)]) == [(0, 1)]


@pytest.mark.parametrize("size", [2, 3, 40])
def test_what_everybody_writes_alike_does_not_count(size):
    assert pairs([MODEL | {"why_robust": "They are not always wider."}] * size) == []


def test_a_copied_essay_is_enough():
    essays = [ESSAY, ESSAY.upper().replace("FOUR", "three"), *["I am not sure."] * 18]
    assert pairs([MODEL | {"why_robust": essay} for essay in essays]) == [(0, 1)]


def test_the_report_shows_both_sides_and_anothers_name_and_changes_no_score(course):
    changes.enrol(course, [file(course, CANVAS)])
    members = {
        "101/a.ipynb": work(6, f"{ESSAY}<script>", name="Jane Doe"),
        "103/a.ipynb": work(name="Eddie"),
    }
    grade(course, download(course, members | {"102/a.ipynb": work(6, ESSAY, name="jane doe")}))
    page = class_report.path(course, HW).read_text(encoding="utf-8")
    assert page.count(ESSAY) == 2 and "<script" not in page and page.count("<code>NAME</code>") == 1
    assert (
        "(102)</strong> handed in a notebook whose <code>NAME</code> is that of Doe, Jane" in page
    )
    assert totals(course)["103"] == "6" and "Nobody needs attention" in page
