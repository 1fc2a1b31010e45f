"""What the means and the SDs of uniform samples must both do.

An answer may draw in any order, so nothing here compares it with particular draws. Tiny samples
do most of the work: there a wrong divisor or a normal curve is far from the truth.
"""

from collections.abc import Callable, Iterable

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
    as_array,
    case,
    expect_uses_rng,
    expect_within_error,
    show,
)

VARIANCE = 1 / 12  # Of one U(0, 1) draw.
FRESH = "Every sample needs `n` fresh draws of its own."


def _results(answer: Answer, rng: Generator, n: int, n_sims: int) -> Array:
    axis = "You return `n` numbers. Is it the wrong `axis`, or does your loop run `n` times?"
    single = "You return one number for all the samples together. Is an `axis` missing?"
    mistakes = [Mistake((n,), axis, name="wrong-axis"), Mistake((), single, name="one-number")]
    hint = "Return one number for each of the `n_sims` samples."
    with case(f"With `n` = {n} and `n_sims` = {n_sims}"):
        return as_array(answer(rng, n, n_sims), (n_sims,), hint=hint, mistakes=mistakes)


def _is_sorted(values: Array) -> bool:
    steps = np.diff(values)
    return bool(np.all(steps >= 0) or np.all(steps <= 0))


def _expect_distinct(values: Array, n: int) -> None:
    distinct = len(np.unique(values.round(12)))
    if distinct < 0.98 * len(values):  # Single precision repeats a few values by chance.
        raise NotYet(
            f"With n = {n}, your {len(values):,} results hold only {distinct:,} different "
            "value(s). Is a sample reused, or resampled with `rng.choice`? Is a seed set again? "
            f"Are your draws whole numbers, or your results rounded? {FRESH}",
            name="repeated-results",
        )


def _expect_uncorrelated(values: Array, n: int) -> None:
    """Samples that share draws give correlated results, at some distance along the array."""
    count = len(values)
    power = np.abs(np.fft.rfft(stats.zscore(values), 2 * count)) ** 2
    correlations = np.fft.irfft(power)[1:count] / count
    # Neighbours are the usual suspects. The limit for the rest allows for there being thousands.
    limits = np.r_[4.5, np.full(count - 2, 7)] / np.sqrt(count)
    suspects = np.flatnonzero(np.abs(correlations) > limits)
    if suspects.size:
        raise NotYet(
            f"With n = {n}, results {suspects[0] + 1} place(s) apart have a correlation of "
            f"{show(correlations[suspects[0]], 2)}; expected 0. Do your samples overlap, or does "
            f"one build on another? {FRESH}",
            name="overlapping-samples",
            by_chance=True,
        )


def simulate(answer: Answer, rng: Generator, n: int, n_sims: int) -> Array:
    """Results that are fit for tests which assume independence."""
    seed = rng.integers(2**63)
    values = _results(answer, np.random.default_rng(seed), n, n_sims)
    _expect_distinct(values, n)
    # No test of a distribution could tell a large sample's mean from a normal draw.
    if np.corrcoef(values, np.random.default_rng(seed).normal(size=n_sims))[0, 1] > 0.9999:
        raise NotYet(
            f"With n = {n}, your results are drawn from a normal curve. That is only an "
            "approximation, and the point is to test it: draw the uniform numbers themselves.",
            name="normal-curve",
        )
    if not _is_sorted(values):  # Sorting spoils no distribution, so it costs less, and later.
        _expect_uncorrelated(values, n)
    return values


def expect_uses_n(answer: Answer, rng: Generator) -> None:
    seed = rng.integers(2**63)
    few, many = (_results(answer, np.random.default_rng(seed), n, 30) for n in (4, 9))
    if np.ptp(few) > 0 and np.array_equal(few, many):
        same = "Your results are the same for n = 4 and n = 9. Use the argument `n`."
        raise NotYet(same, name="ignores-n")
    _results(answer, rng, 3, 1)


def expect_spread(
    values: Array, expected: float, what: str, otherwise: str, mistakes: Iterable[Mistake] = ()
) -> None:
    # The error of an SD grows with the kurtosis, which is below 3.5 wherever this is used.
    se = expected * np.sqrt((3.5 - 1) / (4 * len(values)))
    expect_within_error(values.std(), expected, se, what, mistakes=mistakes, otherwise=otherwise)


def reproducible_and_independent(
    answer: Answer, rng: Generator, standardise: Callable[[Array, int], Array]
) -> Steps:
    expect_uses_rng(lambda g: _results(answer, g, 4, 20), rng)
    yield Earned(0.5, "A seed fixes your results.")
    if _is_sorted(_results(answer, rng, 4, 50)):
        raise NotYet(
            "Your results are sorted, so the first hundred would not be a fair simulation. "
            "Leave them in the order in which they were drawn.",
            name="sorted",
        )
    # Overlap that a shuffle hides, or results forced to fit the theory, show in short runs.
    runs = np.array([as_array(result, (5,)) for result in answer.each([(rng, 8, 5)] * 300)])
    expect_spread(
        standardise(runs, 8).sum(axis=1) / np.sqrt(5),
        1,
        "Over 300 calls, the spread of a call's average relative to independent samples",
        "Are the samples of one call tied together, or do the calls repeat each other?",
    )
    yield Earned(1, "Your samples are independent of each other.")
