"""From the coefficients of a log wage to per cent."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from simfirst import datasets
from simfirst.checks import Answer, Earned, Mistake, Steps, case, expect_close, figure, some_rows
from simfirst.exercises.ch03b import chapter


def _mistakes(b1: float, b2: float, start: float, end: float, factor: float) -> Iterator[Mistake]:
    """`factor` is the planted ratio of the two wages."""
    rough = "That is 100 times the change in the log wage, which is close only for small changes."
    yield Mistake(100 * np.log(factor), rough, 0.5, name="approximation")
    yield Mistake(np.log(factor), "That is the change in the log wage itself.", name="log-change")
    yield Mistake(factor - 1, "That is a share. Give it in per cent.", 1, name="share")
    for ratio in (factor, 100 * factor, 100 * factor - 1):
        minus = "Subtract 1 from the ratio of the two wages, and only then multiply by 100."
        yield Mistake(ratio, minus, 0.5, name="ratio")
    for sign in (1, -1):
        base = "You compare with the wage at `end`. A change is a share of the wage at `start`."
        yield Mistake(sign * 100 * (1 / factor - 1), base, 0.5, name="wrong-base")
    natural = "You undo the logarithm with a power of 10. It is a natural logarithm."
    yield Mistake(100 * (factor ** np.log(10) - 1), natural, name="base-ten")

    step = end - start
    ignored, bracket, tangent = 100 * np.expm1(step * (b1 + b2 * np.array([0, step, 2 * start])))
    linear = "Your result is what a `b2` of 0 gives. Do you add the change in the square of x?"
    yield Mistake(ignored, linear, name="no-square")
    square = "You square the change in x. The model needs the change in the square of x."
    yield Mistake(bracket, square, name="square-of-change")
    slope = "You use the slope at `start` all the way to `end`, but the slope changes with x."
    yield Mistake(tangent, slope, name="slope-at-start")
    apart = "You turn each term into per cent, and add. Add the logs first, and convert once."
    terms = np.array([b1 * step, np.log(factor) - b1 * step])
    yield Mistake(100 * np.expm1(terms).sum(), apart, name="terms-converted-apart")
    inside = "You subtract the 1 inside `exp`. It comes off the ratio that `exp` gives."
    yield Mistake(100 * factor / np.e, inside, name="one-inside-exp")
    level = start * (b1 + b2 * start)
    undivided = "You subtract the two wages, but do not divide by the wage at `start`."
    yield Mistake(100 * (factor - 1) * np.exp(level), undivided, name="difference-of-wages")
    if level:
        logs = "That is the per cent change of the log wage. We want that of the wage itself."
        yield Mistake(100 * np.log(factor) / level, logs, name="percent-of-logs")


@chapter.exercise(points=2)
def check_percent_change(answer: Answer, rng: Generator) -> Steps:
    curves = rng.uniform(0.0005, 0.001, size=5) * [-1, -1, 1, 0, -1]
    factors = rng.uniform([1.4, 0.6, 1.01, 2, 0.8], [1.9, 0.8, 1.03, 4, 0.9]).tolist()
    moves = [(4, 14), (30, 10), (5.5, 6.25), (0, 20), (-3, 45)]
    for b2, factor, (start, end) in zip(curves.tolist(), factors, moves):
        b1 = float(np.log(factor)) / (end - start) - b2 * (start + end)
        with case(f"From {start} to {end}, with b1 = {b1:.4f} and b2 = {b2:.5f}"):
            expect_close(
                answer.number(b1, b2, start, end),
                100 * factor - 100,
                mistakes=_mistakes(b1, b2, start, end, factor),
                otherwise="What is the log wage at `end`, minus that at `start`?",
            )
    yield Earned(2, "Your change is exact, for large steps and in both directions.")


@chapter.exercise(points=2)
def check_marriage_premium(answer: Answer, rng: Generator) -> Steps:
    wages = datasets.load("wages")
    names = ("men", "women")
    yield figure(lambda rows: answer.numbers(rows, names=names), wages, some_rows(wages, rng))
