"""Setting features to chosen values: row by row, and on average."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Steps,
    agrees,
    as_array,
    case,
    expect_close,
)
from simfirst.exercises.ch16 import chapter
from simfirst.exercises.ch16.models import INSPECTION, as_predict, correlated

Formula = Callable[..., Array]


def _curved(rng: Generator) -> Formula:
    """Bends in every feature, and every feature interacts with another."""
    a, b, c = rng.uniform(1, 2, 3)
    return lambda x0, x1, x2, x3: 5 + a * x0 * x1**2 + b * np.exp(x2 / 2) * x3**2 + c * x0**2 * x2


def _with(formula: Formula, X: Array, fixed: dict[int, Any]) -> Array:
    """The formula with rows down the first axis, and the fixed values along the second."""
    return formula(*(fixed.get(j, X[:, [j]]) for j in range(X.shape[1])))


def _curve_mistakes(
    formula: Formula, X: Array, column: int, grid: Array, seen: Array
) -> Iterator[Mistake]:
    own, curves = _with(formula, X, {}), _with(formula, X, {column: grid})
    ice = "Those are the ICE curves. Subtract each row's own prediction."
    yield Mistake(curves, ice, 1, name="ice-curves")
    yield Mistake(own - curves, "Your sign is reversed: new minus old.", 1, name="opposite-sign")
    first = "You measure from the first value of the grid. Measure from the row as it is."
    yield Mistake(curves - curves[:, :1], first, 1, name="from-first-value")
    last = "You measure from the last value of the grid. Do you predict `X` after overwriting it?"
    yield Mistake(curves - curves[:, -1:], last, name="from-last-value")
    for centre in (own.mean(), curves.mean(axis=1, keepdims=True), curves.mean(axis=0)):
        mean = "You subtract a mean prediction. Subtract the prediction for each row as it is."
        yield Mistake(curves - centre, mean, name="from-a-mean")
    added = "You add the grid to the feature. Set the feature to each value."
    yield Mistake(_with(formula, X, {column: X[:, [column]] + grid}) - own, added, name="added")
    same = "All your changes are 0. Do you predict one table twice? `changed = X` makes no copy."
    yield Mistake(0, same, name="no-change")
    if len(X) == len(grid):
        turned = "Your result here is transposed. Each row of `X` needs a row of the result."
        yield Mistake((curves - own).T, turned, 1, name="transposed")
        along = "You subtract the rows' own predictions along the grid. Give them shape `(n, 1)`."
        yield Mistake(curves - own.T, along, 1, name="broadcast-along-grid")
        is_hit = np.arange(len(X))[:, None] == column
        row = "You overwrite a row of `X`. A column is `X[:, column]`."
        yield Mistake(is_hit * (formula(*[grid] * 4) - own), row, name="row-overwritten")
    if len(grid) > 1 and agrees(np.diff(seen), np.diff(curves)):
        level = (
            "Each curve has the right shape, but is measured from another level. Subtract the "
            "prediction for the row as it is, whose value need not be on the grid."
        )
        yield Mistake(seen, level, name="other-level")


@chapter.exercise(points=2, banned=INSPECTION)
def check_what_if(answer: Answer, rng: Generator) -> Steps:
    formula = _curved(rng)
    # The first result is square, so that a slip of the axes gives values which show what it was.
    for n, column, size in [(3, 2, 3), (15, 0, 7), (1, 3, 3), (9, 1, 1)]:
        X, grid = correlated(rng, n, 4), rng.choice(40, size, replace=False) / 10 - 0.95
        hint = "Return one row for each row of `X`, and one column for each value of `grid`."
        with case(f"For column {column} of {n} row(s)"):
            seen = answer.array(as_predict(formula, 4), X, column, grid, shape=(n, size), hint=hint)
            expect_close(
                seen,
                _with(formula, X, {column: grid}) - _with(formula, X, {}),
                mistakes=_curve_mistakes(formula, X, column, grid, seen),
                otherwise="Do you set `X[:, column]` to one value in a copy, and leave the rest?",
            )
    yield Earned(2, "Each curve shows how its own row's prediction would change.")


def _mean_mistakes(formula: Formula, X: Array, fixed: dict[int, Any]) -> Iterator[Mistake]:
    def mean(rows: Array, values: dict[int, Any]) -> Array:
        return _with(formula, rows, values).mean(axis=0)

    for row in (X.mean(axis=0), np.median(X, axis=0)):
        typical = "You predict for one typical row. Predict for every row of `X`, then average."
        yield Mistake(mean(row[None], fixed), typical, name="typical-row")
    zeros = "That is the result with the other features set to zero. Do you keep them as observed?"
    yield Mistake(mean(0 * X, fixed), zeros, name="others-zeroed")
    curves = _with(formula, X, fixed)
    middle = "That is the median of the predictions, not the mean."
    yield Mistake(np.median(curves, axis=0), middle, name="median")
    yield Mistake(
        curves.sum(axis=0), "That is the sum of the predictions, not the mean.", name="sum"
    )
    same = "You get the mean prediction for `X` as it is. Do you predict from the changed table?"
    yield Mistake(mean(X, {})[0], same, name="nothing-set")
    centred = "You subtract the mean prediction for `X`. Partial dependence is the level itself."
    yield Mistake(mean(X, fixed) - mean(X, {}), centred, name="centred")
    order = (
        "A setting's values go to its columns from left to right, as after a sort or with a mask. "
        "They should follow `columns`, which need not be sorted."
    )
    yield Mistake(mean(X, dict(zip(sorted(fixed), fixed.values()))), order, name="columns-sorted")
    first = "You set the first columns of `X`, not those that `columns` names."
    yield Mistake(mean(X, dict(enumerate(fixed.values()))), first, name="first-columns")
    for j in fixed:
        alone = f"You set only column {j}. Set them all at once."
        yield Mistake(mean(X, {j: fixed[j]}), alone, name="one-column-set")
    singles = np.array([mean(X, {j: fixed[j]}) for j in fixed])
    for pooled in (singles.mean(axis=0), singles.sum(axis=0)):
        apart = "You set one column at a time, and combine the results. Set them all at once."
        yield Mistake(pooled, apart, name="columns-set-apart")


def _expect_dependence(answer: Answer, rng: Generator, columns: list[int], n: int, g: int) -> None:
    formula, X = _curved(rng), correlated(rng, n, 4)
    settings = rng.uniform(-1, 3, size=(g, len(columns))).round(2)
    fixed = dict(zip(columns, settings.T))
    axis = "You don't average over the rows of `X` alone. Return one mean for each setting."
    shapes = [Mistake(shape, axis, name="wrong-axis") for shape in [(), (n,), (g, n), (n, g)]]
    with case(f"For columns {columns} of {n} rows"):
        expect_close(
            as_array(answer(as_predict(formula, 4), X, columns, settings), (g,), mistakes=shapes),
            _with(formula, X, fixed).mean(axis=0),
            mistakes=_mean_mistakes(formula, X, fixed),
            otherwise="Do you put a setting's values into every row, predict, and then average?",
        )


@chapter.exercise(points=2, banned=INSPECTION)
def check_dependence(answer: Answer, rng: Generator) -> Steps:
    for column, n, g in [(2, 5, 3), (0, 250, 6), (1, 4, 1)]:
        _expect_dependence(answer, rng, [column], n, g)
    yield Earned(1, "You average the predictions over the observed rows.")
    for columns in ([1, 2], [3, 0], [2, 0, 1]):
        _expect_dependence(answer, rng, columns, 25, 3)
    yield Earned(1, "Several features move together.")
