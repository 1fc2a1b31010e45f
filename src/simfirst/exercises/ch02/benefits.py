"""The rise in time on benefit, in Meyer, Viscusi and Durbin's claims."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from simfirst import datasets
from simfirst.checks import Answer, Array, Steps, figure, some_rows
from simfirst.exercises.ch02 import chapter


@chapter.exercise(points=2)
def check_benefit_rise(answer: Answer, rng: Generator) -> Steps:
    seed = rng.integers(2**63)  # One seed for both tables, so that only the rows differ.

    def read(rows: pd.DataFrame) -> Array:
        hint = "Return four numbers: `(rise, low, high, p)`."
        return answer.array(rows, np.random.default_rng(seed), shape=(4,), hint=hint)

    claims = datasets.load("injury")
    drawn = some_rows(claims, rng, 0.3)
    # A large fall with little spread moves all four numbers, tries the sign that the real table
    # lacks, and leaves little to luck.
    fall = rng.uniform(20, 30) * (1 - drawn["after_change"])
    drawn["weeks_on_benefit"] = drawn["weeks_on_benefit"] / 4 + fall
    yield figure(read, claims, drawn)
