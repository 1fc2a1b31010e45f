"""Two kinds of standard error, and the simulation that puts them on trial."""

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
    as_array,
    case,
    expect_close,
    expect_coverage,
    expect_uses_rng,
    illustrated_by,
)
from simfirst.exercises.ch03 import chapter
from simfirst.exercises.ch03.worlds import ONE_EACH, regressions, setting


def _either_kind(fit: Any, truth: Array) -> Iterator[Mistake]:
    """Slips that a classical and a robust standard error have in common."""
    root = np.sqrt(fit.nobs)
    yield Mistake(truth**2, "Those are variances. Take their roots.", 1, name="variances")
    twice = "You divide by n once too often: X'X already grows with n."
    yield Mistake(truth / root, twice, name="n-twice")
    yield Mistake(truth * root, "Yours are √n times too large.", name="root-n-too-large")
    yield Mistake(fit.params, "Those are the coefficients, not their errors.", name="coefficients")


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


@chapter.exercise(points=3, banned=REGRESSIONS)
def check_ols_se(answer: Answer, rng: Generator) -> Steps:
    for X, y in regressions(rng):
        fit = OLS(y, X).fit()
        with case(setting(X)):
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


def _coverage_with_loud_extremes(answer: Answer, rng: Generator) -> None:
    X = np.column_stack([np.ones(200), rng.normal(size=200)])
    worlds = rng.normal(size=(300, 200)) * X[:, 1] ** 2  # The true slope is zero.
    errors = [as_array(result, (2,))[1] for result in answer.each((X, y) for y in worlds)]
    slopes = np.polyfit(X[:, 1], worlds.T, 1)[0]
    expect_coverage(slopes, np.array(errors), "where the noise grows with |x|", slack=0.04)


@chapter.exercise(points=3, banned=REGRESSIONS)
def check_robust_se(answer: Answer, rng: Generator) -> Steps:
    for X, y in regressions(rng):
        fit = OLS(y, X).fit()
        with illustrated_by(partial(_coverage_with_loud_extremes, answer, rng)), case(setting(X)):
            expect_close(
                answer.array(X, y, shape=X.shape[1:], hint=ONE_EACH),
                fit.HC1_se,
                mistakes=_robust_mistakes(X, fit),
                otherwise="Is the inverse of X'X on both sides? In the middle, is each row of `X` "
                "weighted by its own residual, squared?",
                rtol=5e-4,
            )
    yield Earned(3, "Your robust standard errors are HC1, in small samples too.")


def _given_se(X: Array, y: Array) -> Array:
    """A made-up standard error that differs from world to world."""
    return np.exp(np.asarray(X)[0]) / 5


def _coverage_mistakes(distances: Array) -> Iterator[Mistake]:
    size = np.abs(distances)
    misses = "That is how often the interval misses."
    yield Mistake(np.mean(size > 1.96, axis=0), misses, 1, name="misses")
    yield Mistake(np.mean(size < 1, axis=0), "Your interval is ±1 standard error.", name="one-se")
    for side in (distances, -distances):
        yield Mistake(np.mean(side < 1.96, axis=0), "Test both ends of it.", name="one-end")
    always = "Every interval of yours covers. Do you test `truth`, or the interval's own centre?"
    yield Mistake(1, always, name="always-covers")


@chapter.exercise(points=2)
def check_coverage(answer: Answer, rng: Generator) -> Steps:
    # Each world is built so that its estimate lies a known number of standard errors off.
    distances: list[Array] = []
    truth = np.zeros(0)

    def draw(generator: Generator) -> tuple[Array, Array]:
        X = np.column_stack([np.ones(20), generator.normal(size=(20, len(truth) - 1))])
        distance = generator.normal(size=len(truth)) * np.linspace(1.2, 3, len(truth))
        distance[np.abs(np.abs(distance) - 1.96) < 0.005] = 0  # Rounding must not decide.
        distances.append(distance)
        return X, X @ (truth + distance * _given_se(X, X))

    for planted, n_sims in [(rng.uniform(1, 3, 3), 150), (rng.integers(1, 4, 2), 400)]:
        truth = planted
        distances.clear()
        seen = answer.array(draw, _given_se, truth, rng, n_sims, shape=truth.shape, hint=ONE_EACH)
        if not n_sims <= len(distances) <= n_sims + 1:  # One more may serve to learn the shape.
            raise NotYet(
                f"Asked for {n_sims} simulations, you call `draw` {len(distances)} time(s). Each "
                "simulation needs one fresh world, for both its estimate and its standard error.",
                name="draw-count",
            )
        expect_close(
            seen,
            np.mean(np.abs(distances) < 1.96, axis=0),
            f"Over {n_sims} worlds",
            mistakes=_coverage_mistakes(np.array(distances)),
            otherwise="Does each world have its own estimate and its own `se(X, y)`? Does the "
            "interval reach 1.96 of those to each side?",
            atol=(len(distances) - n_sims) / n_sims + 1e-9,
        )
    yield Earned(1.5, "You count, for each coefficient, how often its interval holds the truth.")
    expect_uses_rng(lambda g: answer.array(draw, _given_se, truth, g, 60, shape=(2,)), rng)
    yield Earned(0.5, "A seed fixes your result.")
