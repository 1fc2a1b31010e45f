"""The percentile interval."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats

from simfirst.checks import (
    BOOTSTRAP,
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_array,
    expect_uses_rng,
    show,
)
from simfirst.exercises.ch02 import chapter
from simfirst.exercises.ch02.resamples import (
    Bootstrap,
    Statistic,
    expect_equal_rows_apart,
    handed_over,
    observe,
    on_a_table,
    spy_on,
)
from simfirst.exercises.ch02.worlds import covariance, skewed, table, whole_numbers

# Every convention for a quantile lands within this many ranks of its share of `n_boot`.
RANKS = 2


def _are_quantiles(ends: Array, values: Array, *shares: float) -> bool:
    ordered = np.sort(values)
    rank = np.array(shares) * (len(values) - 1)
    lowest = ordered[np.maximum(np.floor(rank).astype(int) - RANKS, 0)]
    highest = ordered[np.minimum(np.ceil(rank).astype(int) + RANKS, len(values) - 1)]
    rounding = 1e-6 * values.std()
    return bool(np.all((lowest - rounding <= ends) & (ends <= highest + rounding)))


def _interval_mistakes(ends: Array, seen: Bootstrap, tail: float, near: float) -> Iterator[Mistake]:
    """A quantile has no one value, so each mistake's value says whether it fits `ends`."""
    values = seen.values

    def at(*shares: float) -> bool:
        return _are_quantiles(ends, values, *shares)

    # Exact matches go before those that allow a few ranks, and so can fit by chance.
    data = "Those are quantiles of the data. We want those of the resamples' statistics."
    yield Mistake(agrees(ends, np.quantile(seen.data, [tail, 1 - tail])), data, name="of-the-data")
    span = np.interp([tail, 1 - tail], [0, 1], [values.min(), values.max()])
    width = "You cut a share off the width of the range. Cut it off the number of statistics."
    yield Mistake(agrees(ends, span), width, name="share-of-the-range")
    cut = round(tail * len(values))
    is_unsorted = all(
        np.isclose(end, drawn[max(cut - RANKS, 0) : cut + RANKS + 1], 1e-9, 0).any()
        for end, drawn in zip(ends, (values, values[::-1]))
    )
    unsorted = (
        "You pick your ends by position from statistics that are still in the order drawn. Sort "
        "them first, and note that `np.sort` and `sorted` return a copy."
    )
    yield Mistake(is_unsorted, unsorted, name="not-sorted")
    is_normal = any(
        agrees(ends, centre + z * values.std(ddof=ddof) * np.array([-1, 1]), 0, values.std() / 100)
        for centre in (values.mean(), seen.estimate)
        for z in (stats.norm.isf(tail), 1.96, 2)
        for ddof in (0, 1)
    )
    normal = "Yours is a normal interval, symmetric even when the statistics are skewed."
    yield Mistake(is_normal, normal, near / 2, name="normal-interval")
    is_basic = _are_quantiles(2 * seen.estimate - ends[::-1], values, tail, 1 - tail)
    basic = "You reflect the quantiles around the estimate, which is the basic interval."
    yield Mistake(is_basic, basic, near, name="basic-interval")
    yield Mistake(at(1 - tail, tail), "The low end comes first.", near, name="high-end-first")
    whole = "You cut 1 − `level` off each end. Share it between the two tails."
    yield Mistake(at(2 * tail, 1 - 2 * tail), whole, near, name="tail-not-halved")
    upper = "Your upper end is the quantile at `level`, which leaves too much above it."
    yield Mistake(at(tail, 1 - 2 * tail), upper, near, name="upper-end-at-level")
    outside = "You leave out the share `level`. It is the share that lies inside."
    yield Mistake(at(0.5 - tail, 0.5 + tail), outside, near, name="level-left-out")
    fixed = "Yours is a 95% interval, whatever `level` says."
    yield Mistake(at(0.025, 0.975), fixed, near, name="ignores-level")
    yield Mistake(
        ends[0] < ends[1] and at(tail / 100, (1 - tail) / 100),
        "Both your ends lie among the lowest 1% of the statistics. Note that `np.percentile` "
        "counts from 0 to 100, and `np.quantile` from 0 to 1.",
        near,
        name="shares-as-percentages",
    )
    is_shrunk = any(
        _are_quantiles(centre + (ends - centre) * np.sqrt(len(seen.data)), values, tail, 1 - tail)
        for centre in (values.mean(), seen.estimate)
    )
    shrunk = "Your interval is √n times too narrow. The resamples' spread allows for n already."
    yield Mistake(is_shrunk, shrunk, name="narrowed-by-root-n")
    nearest = (np.ceil(100 * tail - 1.001) / 100, np.floor(100 * tail + 1.001) / 100)
    rounded = "Your tails are whole percentages, next to the right one. Do you round the share?"
    yield Mistake(any(at(cut, 1 - cut) for cut in nearest), rounded, name="whole-percentages")


def _expect_percentiles(seen: Bootstrap, tail: float, name: str, near: float) -> None:
    """`near` is what a near miss earns."""
    ends, values = as_array(seen.result, (2,), hint="Return `(low, high)`."), seen.values
    if _are_quantiles(ends, values, tail, 1 - tail):
        return

    def picture(ax: Any) -> None:
        ax.hist(values, bins=50, color="C5")
        span = {"ymin": 0, "ymax": ax.get_ylim()[1]}
        cut = round(tail * len(values))
        ax.vlines(ends, **span, color="C1", label="your ends")
        expected = np.sort(values)[[cut, -1 - cut]]
        ax.vlines(expected, **span, color="black", linestyle="--", label="expected")
        ax.set(xlabel=f"{name} of a resample", ylabel="resamples")
        ax.legend()

    raise NotYet(
        f"With the {name} and `level` = {1 - 2 * tail:g} you return {show(ends)}. Of your "
        f"resamples' statistics, {np.mean(values < ends[0]):.1%} lie below the first end and "
        f"{np.mean(values > ends[1]):.1%} above the second; each tail should hold {tail:.1%}.",
        otherwise="Which two quantiles do you take, and are they those of the statistics?",
        picture=picture,
    ).weigh(_interval_mistakes(ends, seen, tail, near), bool)


def _expect_resamples_only(answer: Answer, rng: Generator) -> None:
    """One extra value moves a quantile by less than `RANKS`, so it takes an exact match to see.

    At these sizes it puts the ends where no convention for a quantile does.
    """
    x, n_boot = skewed(rng, 30), 42
    seen = observe(lambda spy: answer(x, spy, rng, n_boot, 0.8), x, np.var, n_boot)
    with_original = np.quantile(np.append(seen.values, seen.estimate), [0.1, 0.9])
    if agrees(as_array(seen.result, (2,)), with_original, 1e-10, 0):
        raise NotYet(
            f"With `n_boot` = {n_boot}, your ends are the quantiles of {n_boot + 1} values.",
            diagnosis="You count the original sample among the resamples. That belongs to a "
            "permutation test; an interval comes from the `n_boot` resamples alone.",
            name="original-counted",
            credit=1,
            by_chance=True,
        )


@chapter.exercise(points=3, banned=(BOOTSTRAP,))
def check_bootstrap_ci(answer: Answer, rng: Generator) -> Steps:
    def judge(x: Array, formula: Statistic, name: str, n_boot: int, level: float) -> None:
        seen = observe(lambda spy: answer(x, spy, rng, n_boot, level), x, formula, n_boot)
        _expect_percentiles(seen, (1 - level) / 2, name, near=float(x.ndim == 1))

    # The calls that are watched for a banned routine run slowly, so three small ones go first.
    x = skewed(rng, 30)
    answer.each([(x, spy_on(np.mean, x, []), rng, 20, 0.8)] * 3)
    judge(skewed(rng, 26), np.var, "variance", 200, 0.8)
    # It takes this many resamples to tell a tail of 2.5% from one of 2% or 3%.
    judge(skewed(rng, 37) / 100, np.var, "variance", 901, 0.95)
    judge(whole_numbers(rng, 45), np.mean, "mean", 101, 0.4)
    judge(skewed(rng, 121), np.median, "median", 80, 0.7)
    _expect_resamples_only(answer, rng)
    expect_equal_rows_apart(lambda x: handed_over(lambda s: answer(x, s, rng, 40, 0.8), x), rng)
    yield Earned(1.5, "Your interval holds the middle share of the resamples' statistics.")
    with on_a_table():
        judge(table(rng, 31, 2), covariance, "covariance", 100, 0.9)
    judge(table(rng, 28, 32), covariance, "covariance", 80, round(rng.uniform(0.6, 0.78), 3))
    yield Earned(1, "The rows of a table stay whole.")
    expect_uses_rng(lambda g: answer.array(x, spy_on(np.var, x, []), g, 20, 0.8, shape=(2,)), rng)
    yield Earned(0.5, "A seed fixes your result.")
