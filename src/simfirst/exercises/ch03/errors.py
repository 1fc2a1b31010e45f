"""Two kinds of standard error."""

import contextlib
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from statsmodels.regression.linear_model import OLS

from simfirst.checks import (
    REGRESSIONS,
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_array,
    case,
    diagnosed,
    expect_close,
    expect_coverage,
    illustrated_by,
    passes,
)
from simfirst.exercises.ch03 import chapter
from simfirst.exercises.ch03.worlds import ONE_EACH, regressions, setting


def _either_kind(fit: Any, truth: Array) -> Iterator[Mistake]:
    """Slips that a classical and a robust standard error have in common."""
    root = np.sqrt(fit.nobs)
    yield Mistake(truth**2, "Those are variances. Take their roots.", 1, name="variances")
    twice = "You divide by n once too often: X'X already grows with n."
    yield Mistake(truth / root, twice, name="n-twice")
    yield Mistake(
        truth * root, "Yours are √n times too large. Is X'X divided by n?", name="root-n-too-large"
    )
    yield Mistake(fit.params, "Those are the coefficients, not their errors.", name="coefficients")
    zero = "Your standard errors are 0. Residuals cancel: do you add them up before squaring them?"
    yield Mistake(0, zero, name="residuals-cancel")


def _classical_mistakes(X: Array, y: Array, fit: Any) -> Iterator[Mistake]:
    (n, k), s = X.shape, np.sqrt(fit.scale)
    divisors = {"n": n, "n − 1": n - 1, "n − 2": n - 2, "n − k − 1": n - k - 1}
    for name, divisor in (divisors | {"n − k + 1": n - k + 1}).items():
        yield Mistake(
            fit.bse * np.sqrt((n - k) / divisor),
            f"Your divisor of the squared residuals is {divisor}, which here is {name}. Fitting "
            f"k = {k} coefficients, the constant included, leaves n − k degrees of freedom.",
            1.5,
            name="degrees-of-freedom",
        )
    yield from _either_kind(fit, fit.bse)
    yield Mistake(fit.HC1_se, "Those are robust; these should be classical.", name="robust")
    yield Mistake(fit.bse / s, "The size of the noise, s², is missing.", name="no-noise")
    total = "You use the sum of the squared residuals as s². Divide it by n − k."
    yield Mistake(fit.bse * np.sqrt(n - k), total, name="no-divisor")
    uninverted = "You take the diagonal of X'X itself. Invert it first."
    yield Mistake(s * np.linalg.norm(X, axis=0), uninverted, name="not-inverted")
    yield Mistake(fit.bse * s, "You have s² where s belongs.", name="s-squared")
    yield Mistake(fit.bse / np.sqrt(s), "You have s where s² belongs.", name="s-not-squared")
    for ddof in (0, 1, k):
        spread = "You measure the noise by the spread of `y`. Use the residuals."
        yield Mistake(fit.bse * y.std(ddof=ddof) / s, spread, name="spread-of-y")
    yield Mistake(
        s / np.sqrt((X**2).sum(axis=0)),
        "You invert X'X entry by entry, which ignores that the columns overlap. Invert the "
        "matrix, then take its diagonal.",
        name="reciprocals",
    )
    for values in (fit.fittedvalues, y):
        other = "You square `y` or its fitted values. A residual is the first minus the second."
        yield Mistake(fit.bse * np.sqrt(values @ values / fit.ssr), other, name="not-the-residuals")


def _subtracts_k_last(answer: Answer, X: Array, y: Array, failure: NotYet) -> bool:
    """The slip often ends in the root of a negative number, so it is sought in louder noise."""
    (n, k), loud = X.shape, OLS(30 * y, X).fit()
    slipped = loud.bse * np.sqrt((loud.ssr / n - k) / loud.scale)
    return not failure.suspects and passes(
        lambda: expect_close(answer.array(X, 30 * y, shape=(k,)), slipped)
    )


@chapter.exercise(points=3, banned=REGRESSIONS)
def check_ols_se(answer: Answer, rng: Generator) -> Steps:
    for X, y in regressions(rng):
        fit = OLS(y, X).fit()
        with (
            case(setting(X)),
            diagnosed(
                "You divide by n and then subtract k. Put brackets round `n - k`.",
                name="divisor-without-brackets",
                when=partial(_subtracts_k_last, answer, X, y),
            ),
        ):
            expect_close(
                answer.array(X, y, shape=X.shape[1:], hint=ONE_EACH),
                fit.bse,
                mistakes=_classical_mistakes(X, y, fit),
                otherwise="Is s² right? Do you take the diagonal of the inverse, then the root?",
                rtol=5e-4,
            )
    yield Earned(3, "Your classical standard errors are right, in small samples too.")


def _robust_mistakes(X: Array, fit: Any) -> Iterator[Mistake]:
    n, k = X.shape
    for divisor in (n - k, n, (n - k) ** 2 / n):
        yield Mistake(
            fit.bse * np.sqrt((n - k) / divisor),
            "Yours are classical standard errors, which give every row the same noise. Let each "
            "row bring its own squared residual.",
            name="classical",
        )
    rule = "HC1 multiplies the variance, not the standard error, by n/(n − k)."
    yield Mistake(fit.HC0_se, f"That is HC0, which is a little too small. {rule}", 2, name="hc0")
    yield Mistake(fit.HC2_se, f"That is HC2, a fine relative of HC1. {rule}", 2, name="hc2")
    yield Mistake(fit.HC3_se, f"That is HC3, a fine relative of HC1. {rule}", 2, name="hc3")
    divisors = np.array([(n - k) ** 2 / n, n - 1, n - 2, n - k - 1, n * n / (n - k)])
    for factor in (*(n / divisors), (n - 1) / (n - k)):
        off = f"Only the factor is off. {rule}"
        yield Mistake(fit.HC0_se * np.sqrt(factor), off, 2, name="factor")
    yield from _either_kind(fit, fit.HC1_se)
    gram = X.T @ X
    yield Mistake(
        np.diag(fit.normalized_cov_params) * np.sqrt(np.diag(gram @ fit.cov_HC1 @ gram)),
        "You multiply the sandwich's three matrices entry by entry. Use `@`, not `*`.",
        name="entrywise-sandwich",
    )
    bread, trace = fit.normalized_cov_params, np.trace(gram @ fit.cov_HC1 @ gram)
    for sizes in (np.abs(bread.sum(axis=1)), np.linalg.norm(bread, axis=1)):
        yield Mistake(
            np.sqrt(trace) * sizes,
            "Each row adds a single number to your filling, where it should add a matrix. On a "
            "one-dimensional row, `x @ x.T` is an inner product: use `np.outer`.",
            name="inner-product",
        )


def _expect_hc1(answer: Answer, X: Array, y: Array) -> None:
    def run(y: Array) -> Array:
        return answer.array(X, y, shape=X.shape[1:], hint=ONE_EACH)

    fit, seen = OLS(y, X).fit(), run(y)
    with (
        diagnosed(
            "Your result changes when `y` moves by a constant, which leaves the residuals as they "
            "are. Is it `y`, or its fit, that you square in the middle of the sandwich?",
            name="not-the-residuals",
            when=lambda failure: not failure.suspects and not agrees(run(y + 5), seen, 1e-3),
        ),
        diagnosed(
            "Doubling `y` should double a standard error, and it does not double yours. Is each "
            "residual squared exactly once, and does the root cover the whole variance?",
            name="power-of-residuals",
            when=lambda failure: not failure.suspects and not agrees(run(2 * y), 2 * seen, 1e-3),
        ),
    ):
        expect_close(
            seen,
            fit.HC1_se,
            mistakes=_robust_mistakes(X, fit),
            otherwise="Is the inverse of X'X on both sides? In the middle, is each row of `X` "
            "weighted by its own residual, squared?",
            rtol=5e-4,
        )


def _expect_sandwich(answer: Answer, X: Array, y: Array) -> None:
    def on_four_rows(level: float) -> float:
        """Every sum is exact here, so a faulty sandwich has no negative diagonal to hide it.

        Two columns keep out a result of the wrong shape, and a factor that is 0 for k = 1.
        """
        se, balanced = np.nan, level * np.array([[1.0, 1], [1, 1], [1, -1], [1, -1]])
        with contextlib.suppress(NotYet):
            se = answer.array(balanced, np.array([1.0, -1, 2, -2]), shape=(2,)).max()
        passes(answer, X, y)  # The last call is the one that an unrecognised failure shows.
        return se

    with (
        diagnosed(
            "For four rows with the residuals 1, −1, 2 and −2, your standard errors are 0. Do the "
            "residuals cancel in your filling? They do if they are not squared, or if it mixes "
            "those of different rows, as `np.outer(e, e)` does.",
            name="residuals-cancel",
            # What is left of 0 is rounding noise, which misleads the other experiments.
            when=lambda failure: (
                all(m.value is None for m in failure.suspects) and abs(on_four_rows(1)) < 1e-6
            ),
        ),
        diagnosed(
            "Doubling `X` should halve a standard error, and it leaves yours as it is. Is the "
            "inverse of X'X on both sides of the filling?",
            name="one-inverse",
            when=lambda failure: not failure.suspects and 1e-6 < on_four_rows(1) == on_four_rows(2),
        ),
    ):
        _expect_hc1(answer, X, y)


def _coverage_with_loud_extremes(answer: Answer, rng: Generator) -> None:
    X = np.column_stack([np.ones(200), rng.normal(size=200)])
    worlds = rng.normal(size=(300, 200)) * X[:, 1] ** 2  # The true slope is zero.
    errors = [as_array(result, (2,))[1] for result in answer.each((X, y) for y in worlds)]
    slopes = np.polyfit(X[:, 1], worlds.T, 1)[0]
    expect_coverage(slopes, np.array(errors), "where the noise grows with |x|", slack=0.04)


@chapter.exercise(points=3, banned=REGRESSIONS)
def check_robust_se(answer: Answer, rng: Generator) -> Steps:
    for X, y in regressions(rng):
        with illustrated_by(partial(_coverage_with_loud_extremes, answer, rng)), case(setting(X)):
            _expect_sandwich(answer, X, y)
    yield Earned(3, "Your robust standard errors are HC1, in small samples too.")
