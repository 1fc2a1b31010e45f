"""Methods that take any learner: uplift and cross-fitting."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Routine,
    Steps,
    as_array,
    case,
    diagnosed,
    expect_close,
)
from simfirst.exercises.ch20 import chapter

Folds = list[tuple[Array, Array]]

CROSS_VAL_PREDICT = [Routine("`cross_val_predict`", "sklearn.model_selection.*.cross_val_predict")]
NEIGHBOURS = 4


def _parabolas(X: Array, target: Array, X_new: Array) -> Array:
    """A learner that is exact in the noiseless worlds of `check_predict_uplift`."""
    known, new = (np.column_stack([np.ones(len(A)), A, np.square(A)]) for A in (X, X_new))
    return new @ np.linalg.lstsq(known, target, rcond=None)[0]


def _uplift_mistakes(
    off: Array, truth: Array, y: Array, d: Array, X: Array, X_new: Array
) -> Iterator[Mistake]:
    pooled = _parabolas(X, y, X_new)
    backwards = "The sign is reversed: uplift is treated minus untreated."
    yield Mistake(-truth, backwards, 1, name="opposite-sign")
    for arm, level in [("treated", off + truth), ("untreated", off)]:
        yield Mistake(level, f"That is the outcome if {arm}, not the change in it.", name="level")
    for value in (off + truth - pooled, pooled - off):
        everybody = "One of your models is fitted to everybody. Each should see one arm only."
        yield Mistake(value, everybody, name="fitted-to-everybody")
    zeros = (
        "You set the other arm's outcomes to 0, and the learner fits them. Leave those rows out."
    )
    yield Mistake(_parabolas(X, y * (2 * d - 1), X_new), zeros, name="other-arm-zeroed")
    flat = "You subtract one mean for all the untreated. They need a model of their own."
    yield Mistake(off + truth - y[d == 0].mean(), flat, name="untreated-mean")
    same = "All your uplifts are 0. Do both of your models see the same rows?"
    yield Mistake(0, same, name="same-model-twice")


def _expect_uplift(answer: Answer, rng: Generator, n: int, k: int, m: int) -> None:
    X, X_new = rng.normal(size=(n, k)).round(2), rng.normal(size=(m, k)).round(2)
    d = rng.permutation(np.arange(n) < 0.4 * n).astype(int)
    base, extra = rng.uniform(1, 3, size=(2, k)).round(1)
    y, tables = 20 + X @ base + d * (X**2 @ extra - 2), []

    def learner(X: Array, target: Array, X_new: Array) -> Array:
        tables.append(np.asarray(X))
        return _parabolas(X, target, X_new)

    result = answer(learner, y, d, X, X_new)
    if not tables:
        raise NotYet("You never call `learner`. Fit both models through it.", name="learner-unused")
    if tables[0].shape == (n, k + 1):
        raise NotYet(
            "You give the learner a column more than `X` has. One model with `d` as a column may "
            "not let the effect vary: fit one model to each arm.",
            name="one-model",
        )
    if any(len(table) == n and len(np.unique(table, axis=0)) <= 2 for table in tables):
        raise NotYet(
            f"You give the learner {n} rows, which are copies of just two.",
            diagnosis="You select rows with integers. `X[d]` takes rows number 0 and 1, again and "
            "again; a mask is `d == 1`.",
            name="integer-index",
        )
    shapes = [
        Mistake((n,), "You predict for `X`. We want the rows of `X_new`.", name="predicts-x"),
        Mistake((), "You return one effect. Each row has an uplift of its own.", name="one-effect"),
    ]
    expect_close(
        as_array(result, (m,), mistakes=shapes),
        truth := X_new**2 @ extra - 2,
        "In a world without noise, which the learner can fit exactly",
        mistakes=_uplift_mistakes(20 + X_new @ base, truth, y, d, X, X_new),
        otherwise="Does each model see the features and the outcomes of one arm only?",
        atol=1e-6,
    )


@chapter.exercise(points=2, integers=[1, 3, 4])
def check_predict_uplift(answer: Answer, rng: Generator) -> Steps:
    for n, k, m in [(15, 1, 4), (80, 2, 1), (120, 4, 120)]:
        _expect_uplift(answer, rng, n, k, m)
    yield Earned(2, "Your two models recover each person's uplift.")


def neighbours(X: Array, target: Array, X_new: Array) -> Array:
    """A learner that leans heavily on a row's own value, if it is allowed to see it."""
    return KNeighborsRegressor(NEIGHBOURS).fit(X, target).predict(X_new)


def confounded(rng: Generator, n: int, k: int) -> tuple[Array, Array, Array, Folds]:
    """`y`, `d`, `X` and k folds. The noise is loudest where the treatment is a surprise."""
    X = rng.normal(size=(n, 2))
    d = (X[:, 0] + rng.normal(size=n) > 0).astype(int)
    noise = rng.normal(size=n) * np.where(d == (X[:, 0] > 0), 0.3, 3)
    y = rng.uniform(3, 5) * d + 2 * X[:, 0] + X[:, 1] ** 2 + noise
    splits = KFold(k, shuffle=True, random_state=rng.integers(2**31)).split(X)
    return y, d, X, [(rng.permutation(train), rng.permutation(test)) for train, test in splits]


def held_out(X: Array, target: Array, folds: Folds) -> Array:
    return cross_val_predict(KNeighborsRegressor(NEIGHBOURS), X, target, cv=folds)


def _fold_mistakes(X: Array, target: Array, folds: Folds, truth: Array) -> Iterator[Mistake]:
    own = "Your learner has seen the rows that it predicts. Fit it on `train` alone."
    yield Mistake(neighbours(X, target, X), own, name="in-sample")
    order = "These are in the order of the folds, not of the rows."
    yield Mistake(truth[np.concatenate([test for _, test in folds])], order, 1, name="fold-order")
    rows = np.concatenate([test for _, test in folds])
    twice = (
        "You index the joined predictions by the joined test rows, which shuffles them again. "
        "Assign them to those rows instead."
    )
    yield Mistake(truth[rows][rows], twice, name="shuffled-twice")
    rest = "Those are the residuals. Return the predictions."
    yield Mistake(target - truth, rest, 1, name="residuals")
    yield Mistake(
        np.trunc(truth),
        "Your predictions were cut to whole numbers. `np.zeros_like(target)`, for one, is an array "
        "of integers when the target is.",
        1,
        name="whole-numbers",
    )
    for _, test in (folds[0], folds[-1]):
        one = "Only one fold is filled in. Is the `return`, or the new array, inside your loop?"
        yield Mistake(truth * np.isin(np.arange(len(X)), test), one, name="one-fold")
    votes = [neighbours(X[train], target[train], X) for train, _ in folds]
    mixed = "You average all the models, and most of them saw the row. Use the one that did not."
    yield Mistake(np.mean(votes, axis=0), mixed, name="models-averaged")
    saw = np.array([np.isin(np.arange(len(X)), train) for train, _ in folds])
    last = np.where(saw[-1], votes[-1], votes[-2])
    for value in (np.average(votes, axis=0, weights=saw), last):
        back = "Each model predicts its own `train` rows. It should predict its fold's test rows."
        yield Mistake(value, back, name="predicts-train")
    for vote in (votes[0], votes[-1]):
        same = "One fold's model predicts all the rows. Each fold needs a fit to its own `train`."
        yield Mistake(vote, same, name="one-model-for-all")


def _expect_cross_fit(answer: Answer, X: Array, target: Array, folds: Folds) -> None:
    sizes = []

    def learner(X: Array, target: Array, X_new: Array) -> Array:
        sizes.append(len(X))
        return neighbours(X, target, X_new)

    with diagnosed(
        "You fit on a fold's test rows. Each pair is `(train, test)`: fit on the first.",
        name="fitted-on-test",
        when=lambda _: len(folds) > 2 and sizes == [len(test) for _, test in folds],
    ):
        hint = "Return one prediction for each row of `X`."
        expect_close(
            answer.array(learner, X, target, folds, shape=target.shape, hint=hint),
            truth := held_out(X, target, folds),
            mistakes=_fold_mistakes(X, target, folds, truth),
            otherwise="Do you use the given folds, and store each prediction at its own row?",
        )


@chapter.exercise(points=2, banned=CROSS_VAL_PREDICT, integers=[1, 2])
def check_cross_fit(answer: Answer, rng: Generator) -> Steps:
    for n, k, is_binary in [(15, 3, False), (40, 2, False), (53, 5, False), (61, 3, True)]:
        y, d, X, folds = confounded(rng, n, k)
        with case(f"With {n} rows in {k} folds" + is_binary * " and a target of 0s and 1s"):
            _expect_cross_fit(answer, X, d if is_binary else y, folds)
    yield Earned(2, "Every row is predicted by a model that never saw it.")
