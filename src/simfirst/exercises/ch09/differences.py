"""The difference in differences of four means."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy.random import Generator
from statsmodels.regression.linear_model import OLS

from simfirst.checks import (
    REGRESSIONS,
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    Steps,
    as_number,
    as_parts,
    case,
    diagnosed,
    expect_close,
    expect_coverage,
    expect_unbiased,
    illustrated_by,
)
from simfirst.exercises.ch09 import chapter
from simfirst.exercises.ch09.worlds import EFFECT, N_SHOWN, bias_report, slope

# The four cells, in the order: control before, control after, treated before, treated after.
CELL_SDS = np.array([1, 1.5, 2, 4])
MANY_SIZES = [150, 120, 60, 40]

Result = tuple[float, Any]


def _cells(rng: Generator, sizes: list[int]) -> tuple[Array, Array, Array]:
    """Each row's cell, group and period, shuffled."""
    cell = rng.permutation(np.repeat(np.arange(4), sizes))
    return cell, cell // 2, cell % 2


def _read(result: Any) -> Result:
    """The standard error stays as it came, so that a bad one can't cost the estimate's points."""
    estimate, se = as_parts(result, "estimate", "se")
    return as_number(estimate, "`estimate`"), se


def _in_many_worlds(answer: Answer, rng: Generator, n_worlds: int) -> list[Result]:
    cell, treated, after = _cells(rng, MANY_SIZES)
    signal = 5 + 3 * treated + 1.5 * after + EFFECT * treated * after
    worlds = signal + CELL_SDS[cell] * rng.normal(size=(n_worlds, len(cell)))
    return [_read(result) for result in answer.each((y, treated, after) for y in worlds)]


def _bias(results: list[Result]) -> str:
    estimates, worlds = np.array([b for b, _ in results]), "with an old gap and a common trend"
    expect_unbiased(estimates, EFFECT, np.sqrt(np.sum(CELL_SDS**2 / MANY_SIZES)), worlds)
    return bias_report(estimates, EFFECT, worlds)


def _coverage(results: list[Result]) -> str:
    estimates, ses = np.array([(b, as_number(se, "`se`")) for b, se in results]).T
    expect_coverage(estimates - EFFECT, ses, "where the smallest cell is noisiest", slack=0.01)
    covered = np.mean(np.abs(estimates - EFFECT) <= 1.96 * ses)
    return f"Your 95% intervals cover the truth in {covered:.0%} of those worlds."


def _estimate_mistakes(y: Array, treated: Array, after: Array, fit: Any) -> Iterator[Mistake]:
    base, gap, trend, effect = fit.params
    means = base + np.array([0, trend, gap, gap + trend + effect])
    before_after = "That is a before-after comparison, which counts the common trend as an effect."
    for value in (effect + trend, slope(y, after)):
        yield Mistake(value, before_after, name="before-after")
    across = "That is treated minus controls, which counts the old gap between them as an effect."
    for value in (effect + gap, slope(y, treated)):
        yield Mistake(value, across, name="treated-minus-controls")
    pooled = "That is pooled OLS: the treated cell against all the other rows."
    yield Mistake(slope(y, treated * after), pooled, name="pooled-ols")
    for signs in product([1, -1], repeat=4):
        yield Mistake(
            means @ signs,
            "You have the four means, but not all with the right sign. Subtract the controls' "
            "whole change from the treated's, each as after minus before, and mind the brackets.",
            name="wrong-sign",
        )


def _se_mistakes(fit: Any, cell: Array) -> Iterator[Mistake]:
    n = np.bincount(cell)
    squares = np.bincount(cell, fit.resid**2)
    yield Mistake(fit.HC0_se[-1], "Each variance should divide by n − 1: `ddof=1`.", 1, name="ddof")
    yield Mistake(fit.HC1_se[-1], "That is HC1, a close relative. Use the formula.", 1, name="hc1")
    twice = "You divide by n − 1 twice. The variance uses n − 1, and is then divided by n."
    yield Mistake(fit.HC3_se[-1], twice, 1, name="n-minus-one-twice")
    yield Mistake(fit.HC2_se[-1] ** 2, "That is the variance. Take its root.", 0.5, name="variance")
    classical = "That is the classical standard error, which gives all cells one variance."
    yield Mistake(fit.bse[-1], classical, name="classical-se")
    for sds in (np.sqrt(squares / (n - 1)), np.sqrt(squares / n)):
        added = "You add four standard errors. It is their squares that add."
        yield Mistake(sds @ n**-0.5, added, name="ses-added")
        unsquared = "You have standard deviations under the root, where variances belong."
        yield Mistake(np.sqrt(sds @ (1 / n)), unsquared, name="sd-for-variance")
        for divisor in (1, len(cell)):
            own = "Each variance has to be divided by the size of its own cell."
            yield Mistake(np.sqrt(sds @ sds / divisor), own, name="not-by-cell-size")
    minus = "You subtract some of the variances. They all add, even where the means are subtracted."
    for signs in ([1, -1, -1, 1], [-1, -1, 1, 1]):
        for divisors in (n - 1, n):
            value = np.sqrt(abs(squares / divisors / n @ signs))
            yield Mistake(value, minus, name="variances-subtracted")
    overall = "You use the variance of all of `y` in every cell. Each cell needs its own."
    for ddof in (0, 1):
        value = fit.model.endog.std(ddof=ddof) * np.sqrt(np.sum(1 / n))
        yield Mistake(value, overall, name="overall-variance")
    half = "Your standard error is half of the right one. Do you average the four terms? Add them."
    yield Mistake(fit.HC2_se[-1] / 2, half, name="terms-averaged")


def _only_the_ends_matter(answer: Answer, y: Array, treated: Array, after: Array) -> bool:
    shift, is_end = (
        np.arange(len(y)) ** 2,
        np.isin(np.arange(len(y)), [0, 1, len(y) - 2, len(y) - 1]),
    )
    calls = [(y + shift * moved, treated, after) for moved in (0, ~is_end, is_end)]
    plain, middle_moved, ends_moved = (_read(result)[0] for result in answer.each(calls))
    return plain == middle_moved != ends_moved


def _expect_estimate(
    answer: Answer, rng: Generator, sizes: list[int], sign: int, integers: bool
) -> tuple[Any, Any, Array]:
    """Returns what judging the standard error will need."""
    cell, treated, after = _cells(rng, sizes)
    X = np.column_stack([np.ones(len(cell)), treated, after, treated * after])
    noise = CELL_SDS[cell] * rng.normal(size=len(cell))
    y = X @ [*rng.uniform(2, 6, size=3), sign * rng.uniform(4, 6)] + noise
    y = y.round().astype(int) if integers else y.round(2)
    fit = OLS(y, X).fit()
    with (
        diagnosed(
            "Your estimate depends on a few rows at the ends of `y` only. An array of 0s and 1s is "
            "not a mask: `y[after]` picks rows 0 and 1, where `y[after == 1]` picks later rows.",
            name="integers-as-mask",
            when=lambda f: (
                f.cause is Cause.WRONG and _only_the_ends_matter(answer, y, treated, after)
            ),
        ),
        case(f"With {len(y)} rows{' of integers' * integers}"),
    ):
        estimate, se = _read(answer(y, treated, after))
        expect_close(
            estimate,
            fit.params[-1],
            "For `estimate`",
            mistakes=_estimate_mistakes(y, treated, after, fit),
            otherwise="Which rows enter each of your four means? Does each cell count the same?",
        )
    return se, fit, cell


# A regression on the product gives both the estimate and, as HC2, this very standard error.
@chapter.exercise(points=3, banned=REGRESSIONS)
def check_did(answer: Answer, rng: Generator) -> Steps:
    designs = [([6, 3, 4, 3], 1, False), ([2, 8, 12, 7], -1, False), ([60, 45, 20, 33], 1, True)]
    with illustrated_by(lambda: _bias(_in_many_worlds(answer, rng, N_SHOWN))):
        seen = [_expect_estimate(answer, rng, *design) for design in designs]
    results = _in_many_worlds(answer, rng, 400)
    yield Earned(1.5, _bias(results))
    for se, fit, cell in seen:
        with illustrated_by(lambda: _coverage(results)), case(f"With {len(cell)} rows"):
            expect_close(
                as_number(se, "`se`"),
                fit.HC2_se[-1],
                "For `se`",
                mistakes=_se_mistakes(fit, cell),
                otherwise="Does each mean bring its own variance over its own number of rows? Are "
                "all four added, whatever their signs in the estimate?",
            )
    yield Earned(1.5, _coverage(results))
