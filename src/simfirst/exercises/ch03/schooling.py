"""The return to schooling, in Card's data."""

from numpy.random import Generator

from simfirst import datasets
from simfirst.checks import Answer, Steps, figure, some_rows
from simfirst.exercises.ch03 import chapter


@chapter.exercise(points=2)
def check_schooling_and_iq(answer: Answer, rng: Generator) -> Steps:
    card = datasets.load("card")
    hint = "Return the two coefficients of `education`: `(without_iq, with_iq)`."
    yield figure(lambda rows: answer.array(rows, shape=(2,), hint=hint), card, some_rows(card, rng))
