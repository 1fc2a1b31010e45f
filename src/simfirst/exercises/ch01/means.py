"""The means of uniform samples."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import stats

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    expect_distribution,
    expect_mean,
    histogram,
    show,
)
from simfirst.exercises.ch01 import chapter
from simfirst.exercises.ch01.uniform import (
    VARIANCE,
    expect_spread,
    expect_uses_n,
    reproducible_and_independent,
    simulate,
)


def _cdf_of_sum(total: Array, n: int) -> Array:
    """Of n uniform draws, for small n. SciPy's `irwinhall.cdf` builds a spline for each point."""
    terms = [(-1) ** k * math.comb(n, k) * np.maximum(total - k, 0) ** n for k in range(n)]
    return np.sum(terms, axis=0) / math.factorial(n)


def _centre_mistakes(n: int, n_sims: int) -> Iterator[Mistake]:
    divisor = "Your means are too small. Do you divide each sum by n + 1?"
    yield Mistake(n / (n + 1) / 2, divisor, name="over-n-plus-1")
    divisor = "Your means are too large. Do you divide each sum by n − 1? A mean divides by n."
    yield Mistake(n / (n - 1) / 2, divisor, name="over-n-minus-1")
    short = "Your means are too small. Does each sum hold only n − 1 draws?"
    yield Mistake((n - 1) / n / 2, short, name="sum-one-short")
    tiny = "Your means are close to 0. Do you divide each sum by `n_sims`, where `n` belongs?"
    yield Mistake(n / n_sims / 2, tiny, name="over-n-sims")


def _mean_spread_mistakes(n: int) -> Iterator[Mistake]:
    many = "Your means vary as those of n + 1 draws do. Does each sample hold exactly `n`?"
    yield Mistake(np.sqrt(VARIANCE / (n + 1)), many, name="draw-too-many")
    few = "Your means vary as those of n − 1 draws do. Does each sample hold exactly `n`?"
    yield Mistake(np.sqrt(VARIANCE / (n - 1)), few, name="draw-too-few")
    medians = "Your results vary as the samples' medians do. Do you take their mean?"
    yield Mistake(0.5 / np.sqrt(n + 2), medians, name="medians")


def _judge_means(means: Array, n: int, rng: Generator) -> None:
    spread = np.sqrt(VARIANCE / n)
    if n > 1 and abs(means.mean() / n - 0.5) < 0.05:
        raise NotYet(
            f"With n = {n}, your results average {show(means.mean(), 3)}; expected 0.5.",
            diagnosis="Your results are about n times too large. Are they the sums of the samples, "
            "not their means? Or do you draw between 0 and `n`?",
            name="sums",
        )
    is_telling = n == 3  # In larger samples the mistakes lie too close to tell apart.
    sd_is = f"With n = {n}, the SD of your means"
    exactly_n = "Does each sample hold exactly `n` independent draws, and do you take their mean?"
    if not is_telling:  # First, since too wide a spread can also throw the average off.
        expect_spread(means, spread, sd_is, exactly_n)
    if means.min() >= 0:  # A negative mean says more than any average does.
        expect_mean(
            means,
            0.5,
            f"With n = {n}, the average of your means",
            sd=spread,
            mistakes=_centre_mistakes(n, len(means)) if is_telling else (),
            otherwise="Is each mean that of `n` fresh draws between 0 and 1?",
        )
    if means.min() < 0 or means.max() > 1:
        raise NotYet(
            f"With n = {n}, your means run from {show(means.min(), 3)} to {show(means.max(), 3)}. "
            "A mean of numbers between 0 and 1 can't leave that range. Are you drawing from a "
            "normal curve, or between other limits?",
            name="outside-0-to-1",
            picture=histogram(means, f"mean of {n} draw(s)", truth=0.5),
        )
    if is_telling:
        expect_spread(means, spread, sd_is, exactly_n, _mean_spread_mistakes(n))
    if n <= 3:
        expected = stats.irwinhall.rvs(n, size=20_000, random_state=rng) / n
        expect_distribution(
            means,
            lambda mean: _cdf_of_sum(n * mean, n),
            f"With n = {n}, your means have the right centre and spread but the wrong shape.",
            histogram(means, f"mean of {n} draw(s)", expected=expected),
            otherwise="Do you draw the uniform numbers themselves?",
        )


@chapter.exercise(points=3)
def check_sample_means(answer: Answer, rng: Generator) -> Steps:
    expect_uses_n(answer, rng)
    for n, n_sims in [(3, 4000), (2, 3000), (1, 4000), (10, 1500), (37, 300), (400, 100)]:
        _judge_means(simulate(answer, rng, n, n_sims), n, rng)
    yield Earned(1.5, "Your means have the right distribution, from one draw to many.")
    yield from reproducible_and_independent(
        answer, rng, lambda means, n: (means - 0.5) / np.sqrt(VARIANCE / n)
    )
