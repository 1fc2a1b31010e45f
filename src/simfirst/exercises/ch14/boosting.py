"""Boosting: against scikit-learn for squared error, and against a planted path for another loss."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.tree import DecisionTreeRegressor

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Steps,
    as_array,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch14 import chapter
from simfirst.exercises.ch14.bagging import Predict
from simfirst.exercises.ch14.reading import ENSEMBLES

M = 5


def _fit_tree(X: Array, target: Array) -> Predict:
    return DecisionTreeRegressor(max_depth=2).fit(X, target).predict


def _squared(y: Array, fitted: Array) -> Array:
    return np.subtract(fitted, y)


def _stages(
    answer: Answer, gradient: Callable, X: Array, y: Array, X_new: Array, rate: float, n: int
) -> Array:
    one = (
        "Your result has the shape of one round's predictions. Do you keep each round as a row of "
        "its own, and return after the loop?"
    )
    extra = "You have a row too many. Do you include the start, or run one round too many?"
    shapes = [
        *(Mistake(shape, one, name="one-round") for shape in [(M,), (1, M)]),
        Mistake((n + 1, M), extra, name="start-included"),
        Mistake((M, n), "Your result is transposed: each round is a row.", name="transposed"),
        Mistake((n, len(X)), "You report predictions for `X`, not `X_new`.", name="reports-x"),
    ]
    return as_array(answer(_fit_tree, gradient, X, y, X_new, rate, n), (n, M), mistakes=shapes)


def _first_round_mistakes(y: Array, step: Array, rate: float) -> Iterator[Mistake]:
    start = y.mean()
    yield Mistake(
        start - step,
        "Your first round goes uphill. Fit to minus `gradient(y, fitted)`, with the arguments in "
        "that order, and add the model.",
        name="uphill",
    )
    whole = "You take whole steps. Multiply each model's predictions by `rate`."
    yield Mistake(start + step / rate, whole, name="no-rate")
    twice = "You multiply by `rate` twice. Once is enough."
    yield Mistake(start + step * rate, twice, name="rate-twice")
    zero = "You start from zero. Start from the mean of `y`."
    yield Mistake(step + rate * start, zero, 1, name="starts-at-zero")
    lost = "Your predictions for `X_new` lack the start, which is the mean of `y`."
    yield Mistake(step, lost, 1, name="start-left-out")
    yield Mistake(
        start + step + rate * start,
        "Your first model is fitted to `y` itself. Do the predictions for `X` start at the mean, "
        "and do you fit to minus the gradient?",
        name="fits-y",
    )
    behind = (
        "Your first row is still the start. Do you move the predictions for `X_new` too, and "
        "record them after each step?"
    )
    yield Mistake(start, behind, name="round-behind")
    blend = "You shrink the old predictions by 1 − `rate`. Keep them whole, and add the step."
    yield Mistake((1 - rate) * start + step, blend, name="blended")


def _later_mistakes(
    path: Callable[[float], Array], start: float, rate: float, seen: Array
) -> Iterator[Mistake]:
    expected = path(rate)
    steps = np.diff(expected, axis=0, prepend=start)
    yield Mistake(
        start + rate * (path(1) - start),
        "You shrink the steps for `X_new` but not for `X`. Both must move by the same rate.",
        1,
        name="no-rate-for-x",
    )
    yield Mistake(
        start + np.arange(1, len(steps) + 1)[:, None] * steps[0],
        "Every round takes the same step. Update the predictions for `X` too, and work out the "
        "gradient afresh.",
        name="stale-gradient",
    )
    yield Mistake(
        np.tile(expected[-1], (len(steps), 1)),
        "All your rows show the last round. Does your list hold one array many times? `+=` "
        "changes an array in place. Store a copy.",
        1.5,
        name="one-array-many-times",
    )
    yield Mistake(
        start + np.cumsum((1 - rate) ** np.arange(len(steps)))[:, None] * steps[0],
        "You move the predictions for `X` by the gradient itself. Move them by what the fitted "
        "model predicts for `X`, so that the next model can learn what this one missed.",
        name="moves-by-the-gradient",
    )
    alone = "Each row holds the start and one round's step. Add up the steps of all rounds so far."
    yield Mistake(start + steps, alone, 1, name="steps-not-added")
    afresh = "Your second round drops the first round's step. Add to the running predictions."
    yield Mistake(np.vstack([start + steps[:2], seen[2:]]), afresh, name="restarts-from-mean")


def _expect_squared_error_path(answer: Answer, rng: Generator, n: int, n_rounds: int) -> None:
    # With one feature no two splits tie, so the library must grow the same trees.
    X, X_new = rng.uniform(0, 6, size=(n, 1)), rng.uniform(0, 6, size=(M, 1))
    y = 5 + 2 * np.sin(X[:, 0]) + rng.normal(size=n)
    rate = round(rng.uniform(0.2, 0.45), 2)

    def path(rate: float) -> Array:
        model = GradientBoostingRegressor(learning_rate=rate, n_estimators=n_rounds, max_depth=2)
        return np.array(list(model.fit(X, y).staged_predict(X_new)))

    with case(f"After {n_rounds} round(s) at rate {rate}"):
        expect_close(
            seen := _stages(answer, _squared, X, y, X_new, rate, n_rounds),
            expected := path(rate),
            mistakes=_later_mistakes(path, y.mean(), rate, seen)
            if n_rounds > 1
            else _first_round_mistakes(y, expected - y.mean(), rate),
            otherwise="Do the predictions for `X` and for `X_new` both start at the mean of `y`, "
            "and both move in each round?",
        )


@chapter.exercise(points=3, banned=ENSEMBLES)
def check_boost(answer: Answer, rng: Generator) -> Steps:
    for n, n_rounds in [(8, 1), (30, 3), (40, 8)]:
        _expect_squared_error_path(answer, rng, n, n_rounds)
    yield Earned(2, "With squared error you match scikit-learn's boosting, round for round.")

    # One split fits this world exactly, and five steps are too few to reach either outcome.
    X = rng.permutation(12)[:, None]
    rows = np.argsort(X[:, 0])[[0, 11, 2, 7, 8]]
    high, pull = X[:, 0] >= 5, rng.uniform(0.7, 0.9)
    y, rounds = rng.integers(9) + 20 * high, np.arange(1, 6)[:, None]
    halving = y[rows] - (y[rows] - y.mean()) / 2**rounds

    def lopsided(y: Array, fitted: Array) -> Array:
        return np.where(np.greater(y, fitted), -pull, 1 - pull)

    residuals = "You fit the residuals, which are the way down only for squared error. Call "
    order = "You call `gradient(fitted, y)`. The outcome comes first."
    backwards = y.mean() + rounds / 2 * np.where(high[rows], 1 - pull, -pull)
    expect_close(
        _stages(answer, lopsided, 1.0 * X, 1.0 * y, 1.0 * X[rows], 0.5, 5),
        y.mean() + rounds / 2 * np.where(high[rows], pull, pull - 1),
        "With a loss that punishes low guesses more than high ones",
        mistakes=[
            Mistake(halving, f"{residuals}`gradient(y, fitted)`.", name="residuals"),
            Mistake(backwards, order, name="arguments-swapped"),
        ],
        otherwise="Do you call `gradient(y, fitted)` in every round, and step against it?",
    )

    def trial(kind: type) -> None:
        tables: tuple[Array, Array, Array]
        tables = X.astype(kind), y.astype(kind), X[rows].astype(kind)
        expect_close(_stages(answer, _squared, *tables, 0.5, 5), halving)

    with diagnosed(
        "Your code is right for floats, but not for the same numbers as integers. `np.full_like` "
        "and `np.zeros_like` copy the type of their argument: keep the predictions as floats.",
        name="integer-predictions",
        when=lambda _: passes(trial, float),
    ):
        trial(int)
    yield Earned(1, "You descend whatever loss you are given.")
