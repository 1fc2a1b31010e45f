"""Outcome models, and what an unseen confounder does to a coefficient. Both are planted."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import OLS, RegressionResults

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Steps,
    as_array,
    as_parts,
    case,
    expect_close,
)
from simfirst.exercises.ch06b import chapter
from simfirst.exercises.ch06b.arms import (
    draw_arms,
    expect_either_coding,
    sizes,
)


def _fit(y: Array, *regressors: Array) -> RegressionResults:
    return OLS(y, np.column_stack(regressors).astype(float)).fit()


def _design(rng: Generator, d: Array, k: int) -> Array:
    return np.column_stack([np.ones(len(d)), rng.normal(2 + d[:, None], 1, (len(d), k - 1))])


def _lines(rng: Generator, d: Array, k: int) -> tuple[Array, Array, Array]:
    """`y`, `X` and both arms' lines at every row. The noise can't move either line."""
    X = _design(rng, d, k).round(2)
    truth, y = rng.normal(0, 2, (2, k)) @ X.T, np.zeros(len(d))
    for arm in (0, 1):
        y[d == arm] = (
            truth[arm, d == arm] + _fit(rng.normal(size=len(d))[d == arm], X[d == arm]).resid
        )
    return y, X, truth


def _prediction_mistakes(y: Array, d: Array, X: Array, truth: Array) -> Iterator[Mistake]:
    yield Mistake(truth[::-1], "Return `m0` first, and `m1` second.", 0.5, name="models-swapped")
    pooled = _fit(y, X, d)
    shifted = pooled.fittedvalues + pooled.params[-1] * np.array([-d, 1 - d])
    same = "You fit one regression with `d` as a regressor, so both arms get the same slopes."
    yield Mistake(shifted, same, name="common-slopes")
    both = "You fit all the rows both times. Each model should see only its own arm."
    yield Mistake(np.array([_fit(y, X).fittedvalues] * 2), both, name="all-rows")
    own = np.array([d == 0, d == 1])
    kept = "You keep each row's observed outcome for its own arm. Return the prediction there too."
    yield Mistake(np.where(own, y, truth), kept, 0.5, name="observed-kept")
    zeros = "You set the other arm's outcomes to 0 and fit them too. Leave those rows out."
    yield Mistake(np.array([_fit(y * arm, X).fittedvalues for arm in own]), zeros, name="zeroed")
    blank = "You predict each row only for its own arm. The other arm is the one that we can't see."
    yield Mistake(truth * own, blank, name="own-arm-only")
    for line in truth:
        one = "Both results come from one arm's model. Does the second fit overwrite the first?"
        yield Mistake(np.array([line, line]), one, name="one-model")
    if X.shape[1] > 1:
        origin = "Your lines pass through the origin. Keep the first column of `X`, the constant."
        slopes = np.array([_fit(y[arm], X[arm, 1:]).params for arm in own])
        yield Mistake(slopes @ X[:, 1:].T, origin, name="no-constant")


@chapter.exercise(points=2, integers=[0, 2])
def check_predicted_outcomes(answer: Answer, rng: Generator) -> Steps:
    def trial(truth: Array, y: Array, X: Array, d: Array) -> None:
        short = "You predict each arm's own rows only. Give each model all the rows of `X`."
        shapes = [Mistake((np.sum(d == arm),), short, name="own-rows-only") for arm in (0, 1)]
        fitted = "That is one value for each column of `X`. Do you return the coefficients?"
        shapes.append(Mistake(X.shape[1:], fitted, name="coefficients"))
        parts = zip(as_parts(answer(y, d, X), "m0", "m1"), ("`m0`", "`m1`"))
        expect_close(
            [as_array(m, y.shape, name, mistakes=shapes) for m, name in parts],
            truth,
            mistakes=_prediction_mistakes(y, d.astype(int), X, truth),
            otherwise="Is `m0` fitted to the untreated rows alone, and `m1` to the treated? Are "
            "the predictions in the order of the rows?",
            atol=1e-6,
        )

    d = draw_arms(rng, 3, 5)
    y, X, truth = _lines(rng, d, 2)
    expect_either_coding(partial(trial, truth, y, X), d)
    for *arms, k in [(12, 12, 4), (20, 9, 3), (3, 4, 1)]:
        d = draw_arms(rng, *arms)
        y, X, truth = _lines(rng, d, k)
        with case(f"{sizes(d)}, and {k} column(s)"):
            trial(truth, y, X, d)
    yield Earned(2, "Each arm's own regression predicts every row.")


def _range_mistakes(y: Array, d: Array, X: Array, r2: Array, bias: float) -> Iterator[Mistake]:
    short, (r2_d, r2_y) = _fit(y, X, d), r2

    def around(size: float, centre: float = short.params[-1]) -> Array:
        return centre + np.array([-size, size])

    yield Mistake(around(-bias), "Return the lower end first.", 1, name="ends-reversed")
    alone = "Those are the bounds of the bias. Add the coefficient of `d`."
    yield Mistake(around(bias, 0), alone, 0.5, name="bias-only")
    naive = "Your range is centred on the difference in means. The regression needs `X` too."
    yield Mistake(around(bias, _fit(y, X[:, 0], d).params[-1]), naive, name="no-controls")
    lost = "You leave out the division by `1 - r2_d`."
    yield Mistake(around(bias * np.sqrt(1 - r2_d)), lost, name="no-denominator")
    other = "You divide by `1 - r2_y`. The denominator belongs to the treatment."
    yield Mistake(around(bias * np.sqrt((1 - r2_d) / (1 - r2_y))), other, name="shares-swapped")
    root = "You leave out the square root of the shares."
    yield Mistake(around(bias * np.sqrt(r2_y * r2_d / (1 - r2_d))), root, name="no-root")
    ratio = bias / np.sqrt(r2_y * r2_d / (1 - r2_d))
    squares = "You divide the two sums of squares. A norm is the root of such a sum."
    yield Mistake(around(bias * ratio), squares, name="squared-norms")
    wide = "Your residuals of `y` come from a regression on `X` alone. Include `d`."
    yield Mistake(around(bias * np.sqrt(_fit(y, X).ssr / short.ssr)), wide, name="d-left-out")
    raw = "You use the spread of `d` itself. Use that of its residuals on `X`."
    yield Mistake(around(bias * np.sqrt(1 - _fit(d, X).rsquared)), raw, name="raw-treatment")
    for coefficient in short.params[:-1]:
        place = "Your range is centred on the coefficient of a column of `X`. Which is that of `d`?"
        yield Mistake(around(bias, coefficient), place, name="other-coefficient")
    again = "You square `r2_d` and `r2_y`. They are squares already."
    factor = r2_y * r2_d / np.sqrt(1 - r2_d**2)
    yield Mistake(around(ratio * factor), again, name="shares-squared")
    freedom = "You divide the sums of squares by their degrees of freedom. Use the plain norms."
    yield Mistake(around(bias * np.sqrt(1 + 1 / short.df_resid)), freedom, name="residual-sds")
    error = "You use the coefficient's standard error in place of the ratio of the two norms."
    yield Mistake(around(bias / np.sqrt(short.df_resid)), error, name="standard-error")
    logit = "Your residuals of `d` come from a logit. The formula needs OLS, even for 0s and 1s."
    misses = d - GLM(d, X, Binomial()).fit().fittedvalues
    yield Mistake(around(bias * np.sqrt(_fit(d, X).ssr / (misses @ misses))), logit, name="logit")


@chapter.exercise(points=2, integers=[0, 2])
def check_effect_range(answer: Answer, rng: Generator) -> Steps:
    def trial(unseen: Array, y: Array, X: Array, d: Array) -> None:
        """One end of the range is the coefficient of a regression that does see the confounder."""
        ones = d.astype(int)
        short, long = _fit(y, X, ones), _fit(y, X, unseen, ones)
        r2 = 1 - np.array([_fit(ones, X, unseen).ssr / _fit(ones, X).ssr, long.ssr / short.ssr])
        ends = sorted([long.params[-1], 2 * short.params[-1] - long.params[-1]])
        expect_close(
            answer.numbers(y, d, X, *r2.tolist(), names=("low", "high")),
            ends,
            mistakes=_range_mistakes(y, ones, X, r2, np.ptp(ends) / 2),
            otherwise="Is your range centred on the coefficient of `d`? Do you divide one norm by "
            "the other, with no degrees of freedom? Are both residuals from least squares, with no "
            "logit for `d`?",
        )

    def world(n_treated: int, n_untreated: int, k: int, effect: float) -> tuple[Array, ...]:
        d = draw_arms(rng, n_treated, n_untreated)
        X, unseen = _design(rng, d, k).round(2), rng.normal(1.5 * d)
        return unseen, rng.normal(effect * d + X.sum(axis=1) + unseen).round(2), X, d

    *rest, d = world(4, 6, 2, 3)
    expect_either_coding(partial(trial, *rest), d)
    for design in [(25, 15, 4, -6), (8, 8, 1, -1)]:
        unseen, y, X, d = world(*design)
        with case(f"{sizes(d)}, and {X.shape[1]} column(s)"):
            trial(unseen, y, X, d)
    yield Earned(1.5, "Your range ends where a regression that saw the confounder would.")

    _, y, X, d = world(9, 14, 3, 2)
    for r2 in [(0.0, 0.5), (0.5, 0.0)]:
        with case(f"With shares of {r2[0]} and {r2[1]}", otherwise="Is that a confounder at all?"):
            ends = answer.numbers(y, d, X, *r2, names=("low", "high"))
            expect_close(ends, [_fit(y, X, d).params[-1]] * 2)
    yield Earned(0.5, "It is right for a variable that is no confounder.")
