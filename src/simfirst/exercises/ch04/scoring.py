"""Checks of the exercises that score a model: against a baseline, by AIC, and on real wages."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from statsmodels.regression.linear_model import OLS

from simfirst import datasets
from simfirst.checks import Answer, Array, Earned, Mistake, Routine, Steps, expect_close, figure
from simfirst.exercises.ch04 import chapter

READY_MADE_AIC = (
    Routine("statsmodels' `aic`", "statsmodels.*.aic"),
    Routine("`info_criteria`", "statsmodels.*.info_criteria"),
)


def _r2_mistakes(y_train: Array, y_test: Array, misses: Array, truth: float) -> Iterator[Mistake]:
    error, left = np.mean(misses**2), 1 - truth
    yield Mistake(
        1 - error / y_test.var(),
        "Your baseline predicts the mean of `y_test`, which nobody knows in advance. It has to "
        "learn from the training rows, like the model.",
        0.5,
        name="baseline-sees-test",
    )
    trained = "You score the baseline on the training rows. Score both on the test rows."
    yield Mistake(1 - error / y_train.var(), trained, 0.5, name="baseline-scored-on-train")
    remains = "That is the share of the error that remains. We want the share that is removed."
    yield Mistake(left, remains, 1, name="share-remaining")
    turned = "Your fraction is upside down. The model's error goes on top."
    yield Mistake(1 - 1 / left, turned, 0.5, name="upside-down")
    yield Mistake(1 - np.sqrt(left), "Compare the MSEs, not their roots.", 1, name="roots")
    mixed = "One of your errors is a sum of squares, and the other a mean. Treat both alike."
    for factor in (len(misses), 1 / len(misses)):
        yield Mistake(1 - factor * left, mixed, 0.5, name="sum-and-mean")
    if truth < 0:
        clipped = "You return 0 for a model that loses to the baseline. Keep a negative score."
        yield Mistake(0, clipped, 1, name="clipped-at-zero")
    level = y_train.mean()
    late = "You average the misses before you square them, so they cancel. Square first."
    yield Mistake(1 - (misses.mean() / (y_test.mean() - level)) ** 2, late, name="squared-last")
    spread = "You take the variance of the misses, which ignores their mean. Average their squares."
    yield Mistake(1 - left * misses.var() / error, spread, name="variance-of-misses")
    absolute = "You compare absolute errors. An MSE averages the squares."
    yield Mistake(1 - sum(abs(misses)) / sum(abs(y_test - level)), absolute, name="absolute")
    yield Mistake(
        np.corrcoef(y_test, y_test - misses)[0, 1] ** 2,
        "That is a squared correlation, which forgives predictions that are all too high, or on "
        "the wrong scale.",
        name="squared-correlation",
    )
    yield Mistake(
        np.sum((y_test - misses - level) ** 2) / np.sum((y_test - level) ** 2),
        "You measure how far the predictions are from the baseline, which rewards wild ones. "
        "Measure how far they are from `y_test`.",
        name="explained-spread",
    )
    pooled = np.append(y_train, y_test)
    for values, source in [(pooled, "both sets together"), (y_test - misses, "`predictions`")]:
        other = f"Your baseline predicts the mean of {source}. It learns from `y_train` alone."
        yield Mistake(1 - error / np.mean((y_test - values.mean()) ** 2), other, name="other-mean")


@chapter.exercise(points=2)
def check_holdout_r2(answer: Answer, rng: Generator) -> Steps:
    for n_train, n_test, low, high in [(6, 5, 0.2, 0.45), (12, 40, -2, -0.5), (9, 9, 0.1, 0.9)]:
        y_train = (rng.gamma(2, size=n_train) + rng.uniform(2, 9)).round(1)
        y_test = (y_train.mean() + rng.normal(rng.uniform(1, 2), 1.5, size=n_test)).round(1)
        if n_train == n_test:
            y_train, y_test = y_train.astype(int), y_test.astype(int)
        # The model's misses are given the length that plants this score.
        truth, misses = rng.uniform(low, high), rng.normal(0.5, size=n_test)
        length = np.sqrt(1 - truth) * np.linalg.norm(y_test - y_train.mean())
        misses *= length / np.linalg.norm(misses)
        expect_close(
            answer.number(y_train, y_test, y_test - misses),
            truth,
            f"With {n_train} training rows and {n_test} test rows",
            mistakes=_r2_mistakes(y_train, y_test, misses, truth),
            otherwise="Does your baseline predict the mean of `y_train` for every test row?",
        )
    yield Earned(2, "You score the model against a baseline that knows only the training rows.")


def _aic_mistakes(aic: float, X: Array, y: Array) -> Iterator[Mistake]:
    n, k = X.shape
    count = "k is the number of columns of `X`, which already holds the constant."
    yield Mistake(aic - 2, f"You charge for one coefficient too few: {count}", 1, name="k-too-low")
    many = f"You charge for one coefficient too many: {count}"
    yield Mistake(aic + 2, many, 1, name="k-too-high")
    yield Mistake(aic - 2 * k, "The charge for the coefficients is missing.", name="no-charge")
    lower = "You subtract the charge for the coefficients. Lower is better, so it is added."
    yield Mistake(aic - 4 * k, lower, name="charge-subtracted")
    yield Mistake(aic - k, "Each coefficient costs 2, not 1.", 1, name="half-charge")
    bic = "That is BIC, which charges log n for a coefficient, not 2."
    yield Mistake(aic + k * (np.log(n) - 2), bic, 1, name="bic")
    for constant in (1, np.log(2 * np.pi), 1 + np.log(2 * np.pi), np.log(2)):
        yield Mistake(
            aic - n * constant,
            "That ranks models rightly, but part of the constant is missing, so it won't agree "
            "with statsmodels. Look for the 2π and the lone n.",
            1.5,
            name="constant-missing",
        )
    for lost, written in [(k, "k"), (1, "1")]:
        divisor = f"The training error divides by n, not by n − {written}."
        yield Mistake(aic + n * np.log(n / (n - lost)), divisor, 1, name="divisor")
    summed = "You take the sum of the squared residuals. The formula needs their mean."
    yield Mistake(aic + n * np.log(n), summed, 1, name="sum-not-mean")
    first_term = aic - n - 2 * k
    base = "Your logarithm has base 10. `np.log` is the natural one."
    yield Mistake(aic - first_term * (1 - 1 / np.log(10)), base, 1, name="base-ten")
    root = "You put the root of the MSE in the logarithm. Leave the error squared."
    yield Mistake(aic - (first_term - n * np.log(2 * np.pi)) / 2, root, 1, name="root-error")
    outside = n * np.log(2 * np.pi) * np.exp(first_term / n) / (2 * np.pi)
    bracket = "Your MSE stands outside the logarithm. It belongs inside, with the 2π."
    yield Mistake(aic - first_term + outside, bracket, name="mse-outside-log")
    for charge in (0, 2) if k > 1 else ():
        origin = "Your fit has no intercept. Use all the columns of `X`, the first included."
        yield Mistake(OLS(y, X[:, 1:]).fit().aic + charge, origin, name="constant-dropped")


@chapter.exercise(points=2, banned=READY_MADE_AIC)
def check_aic(answer: Answer, rng: Generator) -> Steps:
    # With 9 rows, n - k would equal 2k, and different slips would give one value.
    for n, k in [(11, 3), (10, 1), (40, 7), (200, 2)]:
        X = np.column_stack([np.ones(n), rng.normal(0.5, 2, size=(n, k - 1)).round(1)])
        y = (X @ rng.normal(size=k) + rng.uniform(4, 8) * rng.normal(size=n)).round(1)
        if n == 40:
            X, y = X.astype(int), y.astype(int)
        truth = OLS(y, X).fit().aic
        expect_close(
            answer.number(X, y),
            truth,
            f"With {n} rows and {k} column(s)",
            mistakes=_aic_mistakes(truth, X, y),
            otherwise="Is your MSE the mean of the squared residuals of the least-squares fit? "
            "Is it inside the logarithm, together with the 2π?",
            atol=1e-3,
        )
    yield Earned(2, "Your AIC agrees with statsmodels, for any number of columns.")


@chapter.exercise(points=2)
def check_wage_contest(answer: Answer, rng: Generator) -> Steps:
    card = datasets.load("card")
    # With fewer men the rich model may have no single solution, so the wages change instead.
    drawn = card.assign(log_wage=card["log_wage"] + rng.normal(scale=0.3, size=len(card)))
    hint = "Return the three test errors: `(baseline, plain, rich)`."
    yield figure(lambda rows: answer.array(rows, shape=(3,), hint=hint), card, drawn)
