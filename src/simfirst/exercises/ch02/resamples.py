"""Records the resamples that an answer hands to `statistic`, and judges how they were drawn.

Once they are known to be fair, what the answer makes of them can be judged exactly.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Array,
    Cause,
    Mistake,
    NotYet,
    as_number,
    diagnosed,
    expect_close,
    expect_fair_resamples,
    expect_rate,
    row_counts,
)

Statistic = Callable[[Array], Any]


def without_spare_axis(rows: Array, x: Array) -> Array:
    """One-dimensional data come back from a DataFrame as a column."""
    return rows[:, 0] if x.ndim == 1 and rows.shape[1:] == (1,) else rows


def spy_on(formula: Statistic, x: Array, calls: list[Array]) -> Callable[..., Any]:
    """A statistic that adds each sample to `calls`. A misshapen one is judged afterwards."""

    def statistic(sample: Any, *args: Any, **kwargs: Any) -> Any:
        if args or kwargs:
            raise TypeError("`statistic` takes one sample and nothing else, not even an axis")
        rows = without_spare_axis(np.array(sample, dtype=float), x)
        calls.append(rows)
        fits = rows.ndim == x.ndim and rows.shape[1:] == x.shape[1:] and len(rows)
        return formula(rows) if fits else np.float64(0)

    return statistic


def on_a_table() -> AbstractContextManager[None]:
    """For an answer that has passed on one-dimensional data."""
    return diagnosed(
        "Your code runs on one-dimensional data, but stops on a table. Do you draw row numbers, "
        "up to `len(x)`, and take whole rows?",
        name="one-column-only",
        when=lambda failure: failure.cause is Cause.RAISED,
    )


def expect_equal_rows_apart(resamples_of: Callable[[Array], list[Array]], rng: Generator) -> None:
    """Equal rows can't be traced, so here it is their share of the draws that is judged."""
    coins = rng.permutation(np.arange(30) < 3).astype(float)
    unique = (
        "You draw each different value with the same chance. Rows that happen to be equal are "
        "still separate observations."
    )
    expect_rate(
        np.concatenate([np.ravel(rows) for rows in resamples_of(coins)]) == 1,
        0.1,
        "With 3 ones and 27 zeros in `x`, the share of ones that you draw",
        slack=0.03,  # An answer may show one resample to `statistic` twice.
        mistakes=[Mistake(0.5, unique, name="equal-rows-merged")],
    )


def handed_over(call: Callable[[Statistic], Any], x: Array) -> list[Array]:
    """The samples that `call` passes to its statistic."""
    calls: list[Array] = []
    call(spy_on(np.mean, x, calls))
    return calls or [x]


@dataclass(frozen=True)
class Bootstrap:
    """What an answer returned, and the statistic of each resample that it drew."""

    result: Any
    values: Array
    estimate: float
    data: Array


def observe(
    call: Callable[[Statistic], Any],
    x: Array,
    formula: Statistic,
    n_boot: int,
    expect_fair: Callable[[Array], None] = expect_fair_resamples,
) -> Bootstrap:
    """Run `call` on a spy, and fail unless it drew `n_boot` resamples whose row counts are fair.

    There must be at least 25 rows or groups, so that no two resamples coincide by chance.
    """
    calls: list[Array] = []
    result = call(spy_on(formula, x, calls))
    # An answer may also look at the original sample, or at one resample twice.
    calls = [rows for rows in calls if not np.array_equal(rows, x)]
    if not calls:
        raise NotYet(
            "You never call `statistic` on a resample. It need not be the mean, so no formula "
            "will do: draw each resample with replacement, and pass that to `statistic`, not `x`.",
            name="statistic-not-called",
        )
    distinct = list({rows.tobytes(): rows for rows in calls}.values())
    counts = np.array([row_counts(rows, x) for rows in distinct])
    if len(calls) >= 20:  # Fewer say nothing about fairness, and are too few in any case.
        expect_fair(counts)
    if len(distinct) != n_boot:
        raise NotYet(
            f"With `n_boot` = {n_boot}, you hand `statistic` {len(distinct)} different "
            "resample(s). Does your loop run `n_boot` times, and is the `return` after it?",
            name="resample-count",
            by_chance=True,
        )
    return Bootstrap(result, np.array([formula(rows) for rows in distinct]), formula(x), x)


def _spread_mistakes(seen: Bootstrap, sizes: Sequence[int], credit: float) -> Iterator[Mistake]:
    values = seen.values
    already = "The SD of the resamples' statistics is already the standard error."
    mean = "That is the mean of the statistics. We want their spread."
    yield Mistake(values.mean(), mean, name="mean")
    zero = "Your spread is 0, though your resamples differ. Do you keep the statistic of each?"
    yield Mistake(0, zero, name="no-spread")
    for ddof in (0, 1):
        sd = values.std(ddof=ddof)
        around = (
            "You measure the spread around the original estimate. Use the statistics' own mean."
        )
        about_estimate = np.sqrt(np.sum((values - seen.estimate) ** 2) / (len(values) - ddof))
        yield Mistake(about_estimate, around, credit, name="around-the-estimate")
        variance = "That is a variance. A standard error is the root of one."
        yield Mistake(sd**2, variance, credit, name="variance")
        for n in sizes:
            root = f"You divide by the root of n. {already}"
            yield Mistake(sd / np.sqrt(n), root, credit, name="over-root-n")
        root = f"You divide by the root of `n_boot`. {already}"
        yield Mistake(sd / np.sqrt(len(values)), root, credit, name="over-root-n-boot")
        original = "You count the original sample among the resamples."
        with_original = np.append(values, seen.estimate).std(ddof=ddof)
        yield Mistake(with_original, original, credit, name="original-counted")
        whole = "Your statistics lose their decimals. Do you store them in an array of integers?"
        yield Mistake(np.trunc(values).std(ddof=ddof), whole, name="stored-as-integers")
    absolute = "That is the mean absolute deviation. An SD is the root of a mean square."
    yield Mistake(np.abs(values - values.mean()).mean(), absolute, name="absolute-deviation")


def expect_spread(seen: Bootstrap, sizes: Sequence[int], credit: float) -> None:
    """Fail unless the result is the SD of the resamples' statistics, with either divisor.

    `sizes` holds what a student may take for n, and `credit` is what a near miss earns.
    """
    se = as_number(seen.result, hint="Return the standard deviation of the statistics.")
    expect_close(
        se,
        min(seen.values.std(), seen.values.std(ddof=1), key=lambda sd: abs(se - sd)),
        "For the resamples that you drew",
        mistakes=_spread_mistakes(seen, sizes, credit),
        otherwise="Do you keep the statistic of every resample, and return the SD of them all?",
        rtol=1e-5,
    )
