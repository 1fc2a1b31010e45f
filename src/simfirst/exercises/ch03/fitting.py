"""The loss, and three ways to its minimum."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from statsmodels.regression.linear_model import OLS

from simfirst.checks import (
    REGRESSIONS,
    Answer,
    Array,
    Earned,
    Mistake,
    Steps,
    as_array,
    as_number,
    as_parts,
    case,
    expect_close,
    show,
)
from simfirst.exercises.ch03 import chapter
from simfirst.exercises.ch03.worlds import ONE_EACH, SIZES, regression, regressions, setting


def _loss_mistakes(misses: Array, truth: float, k: int) -> Iterator[Mistake]:
    n = len(misses)
    yield Mistake(n * truth, "That is the sum of the squares. We want their mean.", 1, name="sum")
    yield Mistake(truth / 2, "Some books halve the loss; ours has no 1/2.", 1, name="halved")
    yield Mistake(np.sqrt(truth), "That is the root of the loss. Leave it squared.", 1, name="root")
    for divisor in (n - k, n - 1):
        yield Mistake(truth * n / divisor, "The loss divides by n itself.", 1, name="divisor")
    first = "Square first, then average, or the residuals cancel."
    yield Mistake(misses.mean() ** 2, first, name="squared-last")
    absolute = "That is the mean absolute residual. Square them."
    yield Mistake(np.abs(misses).mean(), absolute, name="absolute")
    centred = "A variance takes off the mean residual; the loss keeps it."
    yield Mistake(misses.var(), centred, name="variance")


@chapter.exercise(points=2)
def check_loss(answer: Answer, rng: Generator) -> Steps:
    for X, _ in regressions(rng):
        n, k = X.shape
        b, misses = rng.normal(size=k).round(1), rng.normal(0.5, 2, size=n).round(1)
        truth = misses.var() + misses.mean() ** 2
        with case(setting(X)):
            expect_close(
                answer.number(b, X, X @ b + misses, hint="Average over the rows."),
                truth,
                mistakes=_loss_mistakes(misses, truth, k),
                otherwise="Is each residual `y` minus the prediction that `b` makes for that row?",
            )
    yield Earned(2, "Your loss is the mean squared residual, for any `b`.")


def _after_descent(X: Array, y: Array, rate: float, n_steps: int) -> Array:
    """On a quadratic loss, every step shrinks the gap to the minimum by the same matrix."""
    best = OLS(y, X).fit().params
    shrink = np.eye(len(best)) - 2 * rate * X.T @ X / len(y)
    return best - np.linalg.matrix_power(shrink, n_steps) @ best


def _descent_mistakes(X: Array, y: Array, rate: float, n: int, seen: Array) -> Iterator[Mistake]:
    def after(factor: float, steps: int = n) -> Array:
        return _after_descent(X, y, factor * rate, steps)

    half = "Your steps are half as long: the square brings down a 2."
    yield Mistake(after(0.5), half, 1.5, name="half-steps")
    long = "Your steps are n times too long: the loss is a mean."
    yield Mistake(after(len(y)), long, 1, name="sum-gradient")
    yield Mistake(after(len(y) / 2), "Your gradient lacks its 2/n.", 1, name="no-factor")
    yield Mistake(after(-1), "You are walking uphill. Step against the gradient.", name="uphill")
    yield Mistake(after(1, n - 1), "That is one step too few.", 1.5, name="step-too-few")
    yield Mistake(after(1, n + 1), "That is one step too many.", 1.5, name="step-too-many")
    single = "That is a single step. Is the `return` inside your loop?"
    yield Mistake(after(1, 1), single, name="single-step")
    stale = "Every step of yours is the same. Work out the residuals afresh at each new `b`."
    yield Mistake(n * after(1, 1), stale, name="stale-residuals")
    whole = "Your coefficients are whole numbers. Is each step stored, and in an array of floats?"
    yield Mistake(np.round(seen), whole, name="whole-numbers")
    minimum = "That is the minimum, which so few steps can't reach."
    yield Mistake(OLS(y, X).fit().params, minimum, name="jumps-to-minimum")


@chapter.exercise(points=3, banned=REGRESSIONS)
def check_gradient_descent(answer: Answer, rng: Generator) -> Steps:
    for (X, y), n_steps in zip(regressions(rng), [3, 1, 8, 400, 4, 2]):
        rate = float(rng.uniform(0.1, 0.3) * len(y) / np.linalg.norm(X, 2) ** 2)
        with case(f"{setting(X)}, after {n_steps} step(s) at rate {show(rate, 2)}"):
            seen = answer.array(X, y, rate, n_steps, shape=X.shape[1:], hint=ONE_EACH)
            expect_close(
                seen,
                _after_descent(X, y, rate, n_steps),
                mistakes=_descent_mistakes(X, y, rate, n_steps, seen),
                otherwise="Do you start from zeros, and move all the coefficients in each step?",
                rtol=1e-4,
                atol=1e-6,
            )
    yield Earned(3, "Your descent follows the gradient step for step, down to the minimum.")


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
    yield Mistake(best[::-1], "These are the right numbers in reverse order.", 1, name="reversed")
    last = "The constant's coefficient should come first."
    yield Mistake(np.roll(best, -1), last, 1, name="constant-last")
    lost = "The slopes are right, but the intercept is 0. Centring takes it away."
    yield Mistake(np.r_[0, best[1:]], lost, 1, name="intercept-lost")


@chapter.exercise(points=3, banned=REGRESSIONS)
def check_ols(answer: Answer, rng: Generator) -> Steps:
    # An iteration of fixed length converges on some regressions only. Columns in unlike units
    # stop it in every world, so that it gets one verdict at home and in grading.
    alike, outcome = regression(rng, 40, 3)
    for X, y in [*regressions(rng), (alike * [1, 12, 1], outcome)]:
        best = OLS(y, X).fit().params
        with case(setting(X)):
            seen = answer.array(X, y, shape=best.shape, hint=ONE_EACH)
            expect_close(
                seen,
                best,
                mistakes=_ols_mistakes(X, y, best, seen),
                otherwise="Is there a `*` in place of `@`, a penalty, or an iteration that stops "
                "before the gradient is zero?",
                rtol=1e-4,
                atol=2e-4,
            )
    yield Earned(3, "Your coefficients minimise the loss, whatever the number of columns.")


def _remainder_mistakes(column: Array, other: Array, W: Array, long: Array) -> Iterator[Mistake]:
    fit = OLS(column, W).fit()
    yield Mistake(column, "Nothing has been taken out of it.", name="not-partialled")
    fitted = "That is what `W` explains. We want what is left."
    yield Mistake(fit.fittedvalues, fitted, name="fitted-values")
    yield Mistake(-fit.resid, "A residual is the value minus its fit.", name="fit-minus-value")
    yield Mistake(column - column.mean(), "That takes out the constant alone.", name="only-centred")
    yield Mistake(OLS(other, W).fit().resid, "`y_rest` comes first, then `d_rest`.", name="swapped")
    yield Mistake(long, "Regress on `W` alone, without `d`.", name="long-residuals")


def _slope_mistakes(truth: float, y_rest: Array, d_rest: Array) -> Iterator[Mistake]:
    r = np.corrcoef(y_rest, d_rest)[0, 1]
    yield Mistake(r**2 / truth, "That is `d_rest` on `y_rest`. Turn it round.", name="d-on-y")
    yield Mistake(r, "That is the correlation, which has no units.", name="correlation")
    for power in (-1, 1):
        yield Mistake(
            truth * (1 - 1 / len(y_rest)) ** power,
            "The covariance and the variance need the same divisor: `np.cov` uses n − 1, and "
            "`np.var` uses n.",
            name="two-divisors",
        )


@chapter.exercise(points=2, banned=REGRESSIONS)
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
        slopes.append((as_number(slope, "`slope`"), long.params[-1], *rests))
    yield Earned(1, "Both remainders are free of the controls.")
    for slope, truth, y_rest, d_rest in slopes:
        expect_close(
            slope,
            truth,
            "For `slope`",
            mistakes=_slope_mistakes(truth, y_rest, d_rest),
            otherwise="Do you regress one remainder on the other, with no part for `d` itself?",
            rtol=1e-3,
            atol=2e-4,
        )
    yield Earned(1, "Their slope is the coefficient of `d` in the long regression.")
