"""Double machine learning, with any learner and on the 401(k) data."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.random import Generator
from statsmodels.regression.linear_model import OLS

from simfirst import datasets
from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Steps,
    diagnosed,
    expect_close,
    figure,
    some_rows,
)
from simfirst.exercises.ch20 import chapter
from simfirst.exercises.ch20.learning import (
    CROSS_VAL_PREDICT,
    Folds,
    confounded,
    held_out,
    neighbours,
)


def _lines(up: Array, across: Array) -> list[Any]:
    """Without a constant and with one, which are equally sound."""
    return [OLS(up, A).fit() for A in (across, np.column_stack([across, np.ones(len(up))]))]


def _slope_mistakes(y: Array, d: Array, X: Array, folds: Folds) -> Iterator[Mistake]:
    def slopes(up: Array, across: Array) -> list[float]:
        return [fit.params[0] for fit in _lines(up, across)]

    u, v = (target - held_out(X, target, folds) for target in (y, d))
    for slope in slopes(y - neighbours(X, y, X), d - neighbours(X, d, X)):
        own = "Your residuals come from the rows that the learner was fitted to. Cross-fit them."
        yield Mistake(slope, own, name="in-sample")
    for one, other, pair in [("y", "d", (u, d)), ("d", "y", (y, v))]:
        for slope in slopes(*pair):
            single = f"You take `X` out of `{one}` alone. It has to come out of `{other}` too."
            yield Mistake(slope, single, name="one-residual")
    for slope in slopes(v, u):
        turned = "That is the treatment's residual on the outcome's. Turn it round."
        yield Mistake(slope, turned, name="d-on-y")
    for slope in slopes(y - u, d - v):
        fitted = "You regress the predictions. We want what they leave over."
        yield Mistake(slope, fitted, name="predictions-regressed")
    for slope in slopes(u, d - v) + slopes(y, d - v):
        stage = "You regress on the prediction of `d`, as in 2SLS. Use what it leaves over."
        yield Mistake(slope, stage, name="on-predicted-d")
    for slope in slopes(u, d - np.trunc(d - v)) + slopes(u, np.trunc(v)):
        cut = "Your predictions or residuals of `d` were cut to whole numbers. Store floats."
        yield Mistake(slope, cut, name="whole-numbers")
    for slope in slopes(u, d - (d - v > 0.5)) + slopes(u, d - (d - v >= 0.5)):
        rounded = (
            "You round the predictions of `d` to 0 or 1. Subtract the predicted chance itself."
        )
        yield Mistake(slope, rounded, name="chance-rounded")
    for slope in slopes(y - held_out(np.c_[X, d], y, folds), v):
        given = (
            "Your model of `y` is given `d`, and so absorbs the effect. It should see `X` alone."
        )
        yield Mistake(slope, given, name="model-sees-d")
    for slope in np.mean([slopes(u[test], v[test]) for _, test in folds], axis=0):
        apart = "You average a slope for each fold. Pool the residuals first."
        yield Mistake(slope, apart, 1, name="slope-for-each-fold")


def _error_mistakes(fit: Any, d: Array) -> Iterator[Mistake]:
    se, u, v = fit.HC0_se[0], fit.model.endog, fit.model.exog[:, 0]
    classical = "That is the classical standard error, and the noise is uneven."
    yield Mistake(fit.bse[0], classical, name="classical")
    yield Mistake(se**2, "That is the variance. Take its root.", name="variance")
    for power in (-1, -0.5, 0.5, 1):
        scale = "Your standard error is off by a factor of n or √n. Is a sum in it a mean?"
        yield Mistake(se * fit.nobs**power, scale, name="factor-of-n")
    root = "Your root covers the denominator too. Only the numerator has one."
    yield Mistake(se * np.linalg.norm(v), root, name="root-of-both")
    errors = "You use the residuals of `y` for the errors e, which are what the last slope leaves."
    yield Mistake(se * np.linalg.norm(v * u) / np.linalg.norm(v * fit.resid), errors, name="e-is-y")
    raw = "Your errors e take off the slope times `d` itself. Use the residual of `d` there too."
    ratio = np.linalg.norm(v * (u - fit.params[0] * d)) / np.linalg.norm(v * fit.resid)
    yield Mistake(se * ratio, raw, name="e-from-raw-d")


@contextmanager
def _watching(y: Array, d: Array, folds: Folds) -> Iterator[Callable[..., Array]]:
    """A learner that remembers its targets, which may explain a failure inside the block."""
    targets: list[Array] = []

    def learner(X: Array, target: Array, X_new: Array) -> Array:
        targets.append(np.ravel(target))
        return neighbours(X, target, X_new)

    def is_foreign(target: Array) -> bool:
        return not np.isclose(target[:, None], np.r_[y, d], atol=1e-5).any(axis=1).all()

    def is_unexplained(failure: NotYet) -> bool:
        return failure.cause is Cause.WRONG and not failure.suspects

    sizes = {len(train) for train, _ in folds}
    with (
        diagnosed(
            "You fit a model to other rows than a fold's `train`. Each needs all of those, treated "
            "or not, and no others.",
            name="other-training-rows",
            when=lambda f: is_unexplained(f) and any(len(t) not in sizes for t in targets),
        ),
        diagnosed(
            "You give the learner a target that holds neither `y` nor `d`. Do you write residuals "
            "into the array that later folds learn from?",
            name="other-target",
            when=lambda f: is_unexplained(f) and any(map(is_foreign, targets)),
        ),
    ):
        yield learner


@chapter.exercise(points=3, banned=CROSS_VAL_PREDICT, integers=[1, 3])
def check_double_ml(answer: Answer, rng: Generator) -> Steps:
    results = []
    for n, k in [(150, 2), (203, 5), (300, 3)]:
        y, d, X, folds = confounded(rng, n, k)
        fits = _lines(*(target - held_out(X, target, folds) for target in (y, d)))
        with _watching(y, d, folds) as learner:
            estimate, se = answer.numbers(learner, y, d, X, folds, names=("estimate", "se"))
            # The slopes are equal when the residuals of `d` sum to zero, and then `se` decides.
            fit = min(
                fits, key=lambda f: abs(f.params[0] - estimate) + 1e-9 * abs(f.HC0_se[0] - se)
            )
            expect_close(
                estimate,
                fit.params[0],
                f"For `estimate`, with {n} rows in {k} folds",
                mistakes=_slope_mistakes(y, d, X, folds),
                otherwise="Do you predict both `y` and `d` from `X` alone, with the given folds?",
            )
        results.append((se, fit, d))
    yield Earned(2, "Your estimate is the slope of one cross-fitted residual on the other.")
    for se, fit, d in reversed(results):
        expect_close(
            se,
            fit.HC0_se[0],
            "For `se`",
            mistakes=_error_mistakes(fit, d),
            otherwise="Is each row's error multiplied by its own residual of `d` before the sum?",
            rtol=0.01,  # Room for HC1.
        )
    yield Earned(1, "Your standard error is robust to uneven noise.")


@chapter.exercise(points=2)
def check_effect_by_income(answer: Answer, rng: Generator) -> Steps:
    pension = datasets.load("pension_401k")
    hint = "Return three estimates, from the lowest incomes to the highest."
    drawn = some_rows(pension, rng)
    yield figure(lambda rows: answer.array(rows, shape=(3,), hint=hint), pension, drawn)
