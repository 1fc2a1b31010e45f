"""The least-squares coefficients: all at once, and one by partialling out."""

from collections.abc import Iterator
from functools import partial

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
    NotYet,
    Steps,
    as_array,
    as_number,
    as_parts,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch03 import chapter
from simfirst.exercises.ch03.worlds import ONE_EACH, SIZES, regression, regressions, setting


def _ols_mistakes(X: Array, y: Array, best: Array, seen: Array) -> Iterator[Mistake]:
    simple = np.array([np.polyfit(column, y, 1)[0] for column in X.T[1:]])
    for alone in (X.T @ y / (X**2).sum(axis=0), np.r_[seen[0], simple]) if len(best) > 2 else ():
        yield Mistake(
            alone,
            "You fit each column on its own. The columns are correlated, so each one takes credit "
            "for the others: they have to be fitted together.",
            name="columns-fitted-apart",
        )
    yield Mistake(
        np.r_[best[0] / 2, best[1:]],
        "Your intercept is half of the right one. `X` already holds the constant, and a second "
        "column of ones shares the intercept with it.",
        1,
        name="second-constant",
    )
    backwards = "You regress the columns of `X` on `y`. We regress `y` on `X`."
    yield Mistake(y @ X / (y @ y), backwards, name="backwards")
    gram, moments = X.T @ X, X.T @ y
    entries = "You invert X'X entry by entry, as `** -1` and `1 /` do. Invert it as a matrix."
    yield Mistake((1 / gram) @ moments, entries, name="entrywise-inverse")
    solve = "That is X'y, the right-hand side of the normal equations. Solve them for `b`."
    yield Mistake(moments, solve, name="not-solved")
    product = "That is X'X times X'y. Is the inverse missing, or taken twice? `solve` takes it too."
    yield Mistake(gram @ moments, product, name="not-solved")
    last = "The constant's coefficient should come first."
    yield Mistake(np.roll(best, -1), last, 1, name="constant-last")
    lost = "The slopes are right, but the intercept is 0. Centring takes it away."
    yield Mistake(np.r_[0, best[1:]], lost, 1, name="intercept-lost")
    for ddof in (0, 1):
        yield Mistake(
            np.r_[seen[0], best[1:] * X[:, 1:].std(axis=0, ddof=ddof)],
            "Those are the slopes of standardised columns. Turn them back into the units of `X`.",
            name="left-standardised",
        )


def _expect_ols(answer: Answer, X: Array, y: Array) -> None:
    best, result = OLS(y, X).fit().params, answer(X, y)
    if isinstance(result, tuple) and len(result) == 4 and np.ndim(result[0]) == 1:
        raise NotYet(
            "Your result is a tuple of four things, but it should be one array.",
            diagnosis="`np.linalg.lstsq` returns four things. The coefficients are the first.",
            name="whole-lstsq-result",
            cause=Cause.FORM,
        )
    star = "Your result is a square matrix. Is there a `*` where a matrix product needs `@`?"
    square = Mistake(2 * best.shape, star, name="square-matrix")
    seen = as_array(result, best.shape, hint=ONE_EACH, mistakes=[square])
    expect_close(
        seen,
        best,
        mistakes=_ols_mistakes(X, y, best, seen),
        otherwise="Is there a `*` in place of `@`, a penalty, or an iteration that stops before "
        "the gradient is zero?",
        rtol=1e-4,
        atol=2e-4,
    )


def _solves_an_easier_one(answer: Answer, X: Array, y: Array, failure: NotYet) -> bool:
    """Whether the answer is right once the columns are of one size and only mildly correlated."""
    if failure.suspects or X.dtype.kind == "i":
        return False
    n, k = X.shape
    apart = np.linalg.qr(X)[0] * np.sqrt(n)
    easier = np.column_stack([np.ones(n), apart[:, 1:] + 0.3 * apart[:, : k - 1]])
    return passes(_expect_ols, answer, easier, y)


@chapter.exercise(points=3, banned=REGRESSIONS)
def check_ols(answer: Answer, rng: Generator) -> Steps:
    # An iteration of fixed length converges on some regressions only. Columns in unlike units
    # stop it in every world, so that it gets one verdict at home and in grading.
    alike, outcome = regression(rng, 40, 3)
    *ordinary, integers, constant = regressions(rng)
    for X, y in [*ordinary, (alike * [1, 12, 1], outcome), integers, constant]:
        with (
            case(setting(X)),
            diagnosed(
                "Your function is right only when the columns are of like size and not strongly "
                "correlated. Does it take a fixed number of steps at a fixed rate? Solving the "
                "normal equations needs neither.",
                name="does-not-converge",
                when=partial(_solves_an_easier_one, answer, X, y),
            ),
        ):
            _expect_ols(answer, X, y)
    yield Earned(3, "Your coefficients minimise the loss, whatever the number of columns.")


def _remainder_mistakes(column: Array, other: Array, W: Array, long: Array) -> Iterator[Mistake]:
    fit = OLS(column, W).fit()
    yield Mistake(
        column,
        "You return the variable itself. Nothing has been taken out of it.",
        name="not-partialled",
    )
    fitted = "That is what `W` explains. We want what is left."
    yield Mistake(fit.fittedvalues, fitted, name="fitted-values")
    yield Mistake(-fit.resid, "A residual is the value minus its fit.", name="fit-minus-value")
    yield Mistake(column - column.mean(), "That takes out the constant alone.", name="only-centred")
    crossed = OLS(other, W).fit()
    swapped = "That is the other variable's remainder. `y_rest` comes first, then `d_rest`."
    yield Mistake(crossed.resid, swapped, name="swapped")
    reused = "You take off the other variable's fit. `y` and `d` each need their own regression."
    yield Mistake(column - crossed.fittedvalues, reused, name="one-fit-for-both")
    if W.shape[1] > 1:
        whole = "You leave the constant out. Regress on all the columns of `W`."
        yield Mistake(OLS(column, W[:, 1:]).fit().resid, whole, name="constant-dropped")
    yield Mistake(long, "Regress on `W` alone, without `d`.", name="long-residuals")
    joint = OLS(column, np.column_stack([W, other])).fit().params[:-1]
    together = "Your coefficients of `W` come from a fit with both `y` and `d`. Use `W` alone."
    yield Mistake(column - W @ joint, together, name="long-coefficients")


def _slope_mistakes(
    truth: float, y: Array, d: Array, y_rest: Array, d_rest: Array
) -> Iterator[Mistake]:
    r = np.corrcoef(y_rest, d_rest)[0, 1]
    yield Mistake(r**2 / truth, "That is `d_rest` on `y_rest`. Turn it round.", name="d-on-y")
    yield Mistake(r, "That is the correlation, which has no units.", name="correlation")
    for outcome in (y, y_rest):
        for slope in (np.polyfit(d, outcome, 1)[0], *OLS(outcome, d).fit().params):
            raw = "Your last regression is on `d` itself. It should be on `d_rest`."
            yield Mistake(slope, raw, name="slope-on-raw-d")
    zero = "Your slope is 0. Is it the intercept of the last regression that you return?"
    yield Mistake(0, zero, name="slope-is-zero")
    for power in (-1, 1):
        yield Mistake(
            truth * (1 - 1 / len(y_rest)) ** power,
            "The covariance and the variance need the same divisor: `np.cov` uses n − 1, and "
            "`np.var` uses n.",
            name="two-divisors",
        )


@chapter.exercise(points=2, banned=REGRESSIONS, integers=[0, 1, 2])
def check_partial_out(answer: Answer, rng: Generator) -> Steps:
    slopes = []
    for n, k in [*SIZES, (12, 1)]:
        X, y = regression(rng, n, k + 1)
        W, d = X[:, :-1], X[:, -1]
        if n == 40:
            d = X[:, -1] = (d > np.median(d)).astype(int)
        long = OLS(y, X).fit()
        with case(f"{setting(W)} in `W`"):
            *parts, slope = as_parts(answer(y, d, W), "y_rest", "d_rest", "slope")
            rests = [as_array(part, (n,), f"`{name}_rest`") for name, part in zip("yd", parts)]
            for name, rest, column, other in zip("yd", rests, (y, d), (d, y)):
                expect_close(
                    rest,
                    OLS(column, W).fit().resid,
                    f"For `{name}_rest`",
                    mistakes=_remainder_mistakes(column, other, W, long.resid),
                    otherwise="Is what is left uncorrelated with every column of `W`?",
                    rtol=1e-4,
                    atol=1e-3,
                )
        slopes.append((as_number(slope, "`slope`"), long.params[-1], [y, d, *rests]))
    yield Earned(1, "Both remainders are free of the controls.")
    for slope, truth, variables in slopes:
        expect_close(
            slope,
            truth,
            "For `slope`",
            mistakes=_slope_mistakes(truth, *variables),
            otherwise="Do you regress one remainder on the other, with no part for `d` itself?",
            rtol=1e-3,
            atol=2e-4,
        )
    yield Earned(1, "Their slope is the coefficient of `d` in the long regression.")
