"""The check of `bias_variance`, on a made-up method whose bias and variance are planted."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    case,
    expect_close,
    expect_uses_rng,
)
from simfirst.exercises.ch04 import chapter

BOTH = "Return `(bias_squared, variance)`, each averaged over the points of `x_new`."


def _fit(x: Any, y: Any) -> Callable[[Any], Array]:
    """A parabola, tilted by the mean of one half of its sample and lifted by the other's."""
    tilt, lift = np.mean(x), np.mean(y)
    return lambda at: np.square(at) + tilt * np.asarray(at) + lift


def _bias_mistakes(
    biases: Array, planted: float, variance: float, misses: Array
) -> Iterator[Mistake]:
    """`misses` has a row for each sample and a column for each point."""
    yield Mistake(variance, "That is the variance, which comes second.", 1, name="swapped")
    total = "That is bias² plus variance. Average the fits before you square."
    yield Mistake(planted + variance, total, name="total-error-as-bias")
    late = "You average over the points before you square. Square each point's bias first."
    for size in (biases.mean(), np.abs(biases).mean()):
        yield Mistake(size**2, late, name="squared-last")
    summed = "That is the sum over the points, not the mean."
    yield Mistake(planted * len(biases), summed, name="bias-summed")
    for size in (biases.mean(), -biases.mean(), np.abs(biases).mean()):
        yield Mistake(size, "You average the biases without squaring them.", name="not-squared")
    axis = "You average each fit's misses over the points. A bias averages over the samples, at "
    axis += "one point: check the axis."
    yield Mistake(np.mean(misses.mean(axis=1) ** 2), axis, name="bias-along-x")
    last = "Your bias comes from the last fit alone. Do you overwrite the predictions in each "
    last += "turn, or store one array again and again?"
    yield Mistake(np.mean(misses[-1] ** 2), last, name="last-fit-only")


def _variance_mistakes(
    variance: float, bias_squared: float, points: Array, sds: Array, n_sims: int
) -> Iterator[Mistake]:
    divisor = "You divide by `n_sims - 1`. Divide by `n_sims`, so that the parts add up exactly."
    yield Mistake(variance * n_sims / (n_sims - 1), divisor, 1.5, name="divisor")
    around = "You measure the spread around the truth. Measure it around the average fit."
    yield Mistake(variance + bias_squared, around, 1, name="spread-around-truth")
    summed = "That is the sum of the variances over the points, not their mean."
    yield Mistake(variance * len(points), summed, 1, name="variance-summed")
    root = "You average standard deviations. Leave each variance squared."
    yield Mistake(np.hypot(sds[0] * points, sds[1]).mean(), root, 1, name="sd-not-variance")
    for extra in (variance, sds[0] ** 2 * points.var(), 0):
        yield Mistake(
            np.square(points).var() + extra,
            "That counts how a curve rises and falls along x. We want how the fits differ from "
            "each other at one x: check the axis.",
            1,
            name="variance-along-x",
        )
    late = "You average the SDs, and then square. Average the variances."
    yield Mistake(np.hypot(sds[0] * points, sds[1]).mean() ** 2, late, name="mean-sd-squared")


def _expect_decomposition(answer: Answer, rng: Generator, n_points: int, n_sims: int) -> None:
    # Over exactly `n_sims` samples, tilt and lift have mean 0, these SDs and no correlation.
    sds, draws = rng.uniform(1.2, 2, 2), rng.normal(size=(n_sims, 2))
    shifts = np.linalg.qr(draws - draws.mean(axis=0))[0] * np.sqrt(n_sims) * sds
    points, biases = np.sort(rng.uniform(-2, 2, n_points)).round(1), rng.normal(1, 3, n_points)
    bias_squared = rng.uniform(12, 20)
    biases *= np.sqrt(n_points * bias_squared) / np.linalg.norm(biases)
    variance = sds[0] ** 2 * points @ points / n_points + sds[1] ** 2
    misses = biases + shifts[:, :1] * points + shifts[:, 1:]
    n_drawn = 0

    def draw(rng: Generator) -> tuple[Array, Array]:
        nonlocal n_drawn
        tilt, lift = shifts[n_drawn % n_sims]
        n_drawn += 1
        return tilt + np.linspace(-1, 1, 6), lift + np.linspace(2, -2, 6)

    seen = answer.array(draw, _fit, points, points**2 - biases, rng, n_sims, shape=(2,), hint=BOTH)
    if n_drawn != n_sims:
        raise NotYet(
            f"You call `draw` {n_drawn} time(s). Each simulation needs one fresh sample, with its "
            "`x` and its `y` from the same call.",
            name="draw-count",
        )
    expect_close(
        seen[0],
        bias_squared,
        "For the squared bias",
        mistakes=_bias_mistakes(biases, bias_squared, variance, misses),
        otherwise="Is your bias at a point the average of all the predictions there, minus the "
        "truth? Which axis runs over the samples?",
    )
    expect_close(
        seen[1],
        variance,
        "For the variance",
        mistakes=_variance_mistakes(variance, bias_squared, points, sds, n_sims),
        otherwise="Do you find the variance across the samples at each point, and then average?",
    )


@chapter.exercise(points=2)
def check_bias_variance(answer: Answer, rng: Generator) -> Steps:
    for n_points, n_sims in [(4, 6), (10, 10), (1, 5), (12, 40)]:
        with case(f"With {n_sims} samples and {n_points} point(s)"):
            _expect_decomposition(answer, rng, n_points, n_sims)
    yield Earned(1.5, "You split the error into squared bias and variance.")

    def draw(rng: Generator) -> tuple[Array, Array]:
        return rng.random(6), rng.normal(size=6)

    points = np.linspace(-1, 1, 4)
    expect_uses_rng(lambda g: answer.array(draw, _fit, points, points, g, 5, shape=(2,)), rng)
    yield Earned(0.5, "A seed fixes your result.")
