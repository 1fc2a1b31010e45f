"""The loss, and the way down to its minimum."""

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
    agrees,
    case,
    diagnosed,
    expect_close,
    show,
)
from simfirst.exercises.ch03 import chapter
from simfirst.exercises.ch03.worlds import ONE_EACH, regressions, setting


def _loss_mistakes(b: Array, X: Array, misses: Array, truth: float) -> Iterator[Mistake]:
    (n, k), fitted = X.shape, X @ b
    yield Mistake(n * truth, "That is the sum of the squares. We want their mean.", 1, name="sum")
    yield Mistake(truth / 2, "Some books halve the loss; ours has no 1/2.", 1, name="halved")
    yield Mistake(np.sqrt(truth), "That is the root of the loss. Leave it squared.", 1, name="root")
    for divisor in (n - k, n - 1, k):
        rows = f"You divide by {divisor}. The loss divides by the number of rows."
        yield Mistake(truth * n / divisor, rows, 1, name="divisor")
    root = "That is the root of the sum of squares, over n. Do you use `np.linalg.norm` unsquared?"
    yield Mistake(np.sqrt(truth / n), root, 1, name="norm")
    first = "Square first, then average, or the residuals cancel."
    for times in (1, n):
        yield Mistake(times * misses.mean() ** 2, first, name="squared-last")
    yield Mistake(misses.mean(), "That is the mean residual. Square each one.", name="no-square")
    for power in (1, 2):
        brackets = "You square before you subtract. Put brackets round the whole residual."
        yield Mistake(np.mean((fitted + misses) ** power - fitted**2), brackets, name="brackets")
    for shift in (-b[0], b[0]):
        once = "The intercept should count once. `X` holds the constant, so `X @ b` includes it."
        yield Mistake(truth + shift * (2 * misses.mean() + shift), once, name="intercept-count")
    own = "That is the smallest possible loss. Use the `b` that you are given, and fit nothing."
    yield Mistake(OLS(misses, X).fit().ssr / n, own, name="fits-its-own")
    absolute = "That is the mean absolute residual. Square them."
    yield Mistake(np.abs(misses).mean(), absolute, name="absolute")
    centred = "A variance takes off the mean residual; the loss keeps it."
    yield Mistake(misses.var(), centred, name="variance")
    for miss in misses[[0, -1]]:
        one = "Only one row counts. Do you overwrite your total, or return inside the loop?"
        yield Mistake(miss**2 / n, one, name="one-row-only")


@chapter.exercise(points=2, integers=[0, 1, 2])
def check_loss(answer: Answer, rng: Generator) -> Steps:
    for X, _ in regressions(rng):
        n, k = X.shape
        b = (rng.uniform(0.5, 2, k) * rng.choice([-1, 1], k)).round(1)
        misses = rng.normal(0.5, 2, size=n).round(1)
        truth = misses.var() + misses.mean() ** 2
        with case(setting(X)):
            expect_close(
                answer.number(b, X, X @ b + misses, hint="Average over the rows."),
                truth,
                mistakes=_loss_mistakes(b, X, misses, truth),
                otherwise="Is each residual `y` minus the prediction that `b` makes for that row?",
            )
    yield Earned(2, "Your loss is the mean squared residual, for any `b`.")


def _after_descent(X: Array, y: Array, rate: float, n_steps: int) -> Array:
    """On a quadratic loss, every step shrinks the gap to the minimum by the same matrix."""
    best = OLS(y, X).fit().params
    shrink = np.eye(len(best)) - 2 * rate * X.T @ X / len(y)
    return best - np.linalg.matrix_power(shrink, n_steps) @ best


def _descent_mistakes(
    answer: Answer, X: Array, y: Array, rate: float, n: int, seen: Array
) -> Iterator[Mistake]:
    def after(factor: float, steps: int = n) -> Array:
        return _after_descent(X, y, factor * rate, steps)

    half = "Your steps are half as long: the square brings down a 2."
    yield Mistake(after(0.5), half, 1.5, name="half-steps")
    long = "Your steps are n times too long: the loss is a mean."
    yield Mistake(after(len(y)), long, 1, name="sum-gradient")
    yield Mistake(after(len(y) / 2), "Your gradient lacks its 2/n.", 1, name="no-factor")
    columns = "You divide the gradient by the number of columns. Divide by the number of rows."
    yield Mistake(after(len(y) / X.shape[1]), columns, 1, name="divided-by-columns")
    short = "Your steps are n times too short. Do you take a mean and divide by n as well?"
    yield Mistake(after(1 / len(y)), short, 1, name="gradient-over-n-twice")
    for factor in (-1, -0.5):
        uphill = "You are walking uphill. Step against the gradient, and mind its own minus sign."
        yield Mistake(after(factor), uphill, name="uphill")
    yield Mistake(after(1, n - 1), "That is one step too few.", 1.5, name="step-too-few")
    yield Mistake(after(1, n + 1), "That is one step too many.", 1.5, name="step-too-many")
    single = (
        "That is a single step. Is the `return` inside your loop, or the line that starts `b` at "
        "zero? Or is the update after the loop?"
    )
    yield Mistake(after(1, 1), single, name="single-step")
    stale = "Every step of yours is the same. Work out the residuals afresh at each new `b`."
    yield Mistake(n * after(1, 1), stale, name="stale-residuals")
    # Small steps leave an array of integers at zero, but those towards a far larger `y` move it.
    if not (seen.any() or answer.array(X, 1000 * y, rate, n, shape=seen.shape).any()):
        still = "Your coefficients stay at zero. Is each step stored? Does your gradient use `y`?"
        yield Mistake(0, still, name="never-moves")
    elif not (seen % 1).any():
        whole = "Your coefficients are whole numbers. Do you keep them in an array of floats?"
        yield Mistake(seen, whole, name="whole-numbers")
    if len(seen) > 1:
        same = "All your coefficients are equal. Does your gradient have one entry for each column?"
        yield Mistake(seen.mean(), same, name="one-gradient-for-all")
    best, pull = OLS(y, X).fit().params, 2 * rate * X.T @ X / len(y)
    minimum = "That is the minimum, which so few steps can't reach."
    yield Mistake(best, minimum, name="jumps-to-minimum")
    one = np.eye(len(best))
    in_turn = np.linalg.solve(one + np.tril(pull, -1), one - np.triu(pull))
    yield Mistake(
        best - np.linalg.matrix_power(in_turn, n) @ best,
        "You move one coefficient before you work out the next one's derivative. Work out the "
        "whole gradient first, and then move them all.",
        1.5,
        name="one-at-a-time",
    )
    yield Mistake(
        sum(np.linalg.matrix_power(-pull, power) for power in range(n)) @ pull @ best,
        "Each step replaces your coefficients. It should be subtracted from them.",
        name="step-replaces-b",
    )


def _expect_descent(answer: Answer, X: Array, y: Array, rate: float, n_steps: int) -> None:
    def run(rate: float, n_steps: int) -> Array:
        return answer.array(X, y, rate, n_steps, shape=X.shape[1:], hint=ONE_EACH)

    seen = run(rate, n_steps)
    with (
        diagnosed(
            "At a rate of 0, your coefficients are not zero. Do you start from zeros? Does "
            "`rate` multiply the whole gradient?",
            name="start-not-zero",
            when=lambda failure: not failure.suspects and run(0.0, 1).any(),
        ),
        diagnosed(
            "Your result is the same at another `rate`. Multiply the gradient by that argument.",
            name="rate-ignored",
            when=lambda failure: not failure.suspects and agrees(run(rate / 2, n_steps), seen),
        ),
    ):
        expect_close(
            seen,
            _after_descent(X, y, rate, n_steps),
            mistakes=_descent_mistakes(answer, X, y, rate, n_steps, seen),
            otherwise="Is each entry of your gradient the derivative of the loss for that "
            "coefficient? Does each step start where the last one ended?",
            rtol=1e-4,
            atol=1e-6,
        )


@chapter.exercise(points=3, banned=REGRESSIONS)
def check_gradient_descent(answer: Answer, rng: Generator) -> Steps:
    for (X, y), n_steps in zip(regressions(rng), [3, 1, 8, 400, 4, 2]):
        rate = float(rng.uniform(0.1, 0.3) * len(y) / np.linalg.norm(X, 2) ** 2)
        with case(f"{setting(X)}, after {n_steps} step(s) at rate {show(rate, 2)}"):
            _expect_descent(answer, X, y, rate, n_steps)
    yield Earned(3, "Your descent follows the gradient step for step, down to the minimum.")
