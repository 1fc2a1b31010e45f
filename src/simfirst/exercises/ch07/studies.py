"""A choice of controls, and two figures from real data."""

from numpy.random import Generator

from simfirst import datasets
from simfirst.checks import Answer, Recorded, Steps, figure, some_rows
from simfirst.exercises.ch07 import chapter


@chapter.exercise(points=1)
def check_valid_controls(answer: Answer, rng: Generator) -> Steps:
    yield Recorded(answer.choice("abcde"))


@chapter.exercise(points=2)
def check_two_colleges(answer: Answer, rng: Generator) -> Steps:
    card = datasets.load("card")
    # The prompt gives the number of men, so an answer may rely on it.
    drawn = card.sample(frac=1, replace=True, random_state=rng, ignore_index=True)
    hint = "Return the coefficient of `education` and the first-stage F: `(estimate, f)`."
    yield figure(lambda rows: answer.array(rows, shape=(2,), hint=hint), card, drawn)


@chapter.exercise(points=2)
def check_boys_and_girls(answer: Answer, rng: Generator) -> Steps:
    mothers = datasets.load("fertility")
    drawn = some_rows(mothers, rng, share=0.3)
    hint = "Return two Wald estimates: `(from_boys, from_girls)`."
    yield figure(lambda rows: answer.array(rows, shape=(2,), hint=hint), mothers, drawn)
