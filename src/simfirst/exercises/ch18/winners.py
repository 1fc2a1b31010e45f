"""Whether the portfolios that won went on winning, in Fama and French's data."""

import pandas as pd
from numpy.random import Generator

from simfirst import datasets
from simfirst.checks import Answer, Steps, as_number, as_parts, figure
from simfirst.exercises.ch18 import chapter


@chapter.exercise(points=2)
def check_past_winners(answer: Answer, rng: Generator) -> Steps:
    def read(table: pd.DataFrame) -> tuple[float, float]:
        before, after = as_parts(answer(table), "before", "after")
        hint = "Average over the five portfolios."
        return as_number(before, "`before`", hint), as_number(after, "`after`", hint)

    french = datasets.load("fama_french")
    # Every month stays, since an answer may split the table by position.
    drawn = french.copy()
    drawn.loc[:, "nondurables":] += rng.uniform(0.001, 0.01, size=30)
    drawn.loc[:, "nondurables":] *= rng.uniform(1.1, 1.3)  # So that the betas move too.
    yield figure(read, french, drawn)
