"""The effect of higher benefits, in two states' claims."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from simfirst import datasets
from simfirst.checks import Answer, Array, Steps, figure, some_rows
from simfirst.exercises.ch09 import chapter


@chapter.exercise(points=2)
def check_benefit_effect(answer: Answer, rng: Generator) -> Steps:
    def read(claims: pd.DataFrame) -> Array:
        states = ("Kentucky", "Michigan")
        return np.ravel([answer.numbers(claims, s, names=("estimate", "se")) for s in states])

    injury = datasets.load("injury")
    yield figure(read, injury, some_rows(injury, rng))
