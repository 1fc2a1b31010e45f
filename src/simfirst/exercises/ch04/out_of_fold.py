"""Checks of out-of-fold predictions. Both look for a leak by watching how the answer behaves."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.feature_selection import SelectKBest, f_regression, r_regression
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from simfirst.checks import (
    MODEL_SELECTION,
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Routine,
    Steps,
    agrees,
    as_array,
    case,
    diagnosed,
    expect_close,
    histogram,
    illustrated_by,
    show,
)
from simfirst.exercises.ch04 import chapter

Folds = list[tuple[Array, Array]]

FEATURE_SELECTION = Routine("`sklearn.feature_selection`", "sklearn.feature_selection.*")
ONE_EACH = "Return one prediction for each row of `X`, not a score."
ROW_ORDER = "Your predictions come fold after fold. Put each at the position of its own row."


def _folds(rng: Generator, sizes: list[int]) -> Folds:
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    pairs = PredefinedSplit(labels).split()
    return [(rng.permutation(train), rng.permutation(test)) for train, test in pairs]


def _fold_after_fold(folds: Folds) -> Array:
    return np.concatenate([test for _, test in folds])


def _expect_each_fitted(shown: list[list[int]], folds: Folds, n: int) -> None:
    """`shown` holds the rows that each call of `fit` was given."""
    unused = sum(sorted(train) not in shown for train, _ in folds)
    if unused == 0:
        return
    if shown and all(len(rows) == n for rows in shown):
        raise NotYet(
            f"You fit to all {n} rows, so each row helps to predict itself. That is a leak. Call "
            "`fit` in every turn, on the training rows alone.",
            name="fitted-to-all-rows",
        )
    if all(sorted(test) in shown for _, test in folds):
        text = "You fit to the test rows. Each pair is `(train, test)`: fit to its first half."
        raise NotYet(text, name="fitted-to-test-rows")
    raise NotYet(
        f"Of the {len(folds)} training sets, {unused} never reach `fit`. Every turn needs a fit of "
        "its own. Is the call to `fit`, or the `return`, on the wrong side of the loop?",
        name="turns-missing",
    )


def _expect_out_of_fold(answer: Answer, rng: Generator, sizes: list[int], y: Array) -> None:
    """The model's predictions carry the marks of the rows that it was fitted to."""
    n, folds = len(y), _folds(rng, sizes)
    X = rng.normal(2, size=(n, int(rng.integers(2, 5))))
    weights, marks = rng.normal(size=X.shape[1]), rng.normal(size=n)
    row_of = {value: row for row, value in enumerate(X[:, 0].tolist())}
    shown: list[list[int]] = []

    def fit(X_train: Any, y_train: Any) -> Callable[[Any], Array]:
        rows = [row_of.get(value, -1) for value in np.atleast_2d(X_train)[:, 0].tolist()]
        if -1 in rows or not np.array_equal(X_train, X[rows]):
            text = "The first argument that you give `fit` is not made of rows of `X`."
            raise NotYet(text, name="not-rows-of-x")
        if not np.array_equal(y_train, y[rows]):
            text = "The outcomes that you give `fit` are not those of the rows beside them."
            raise NotYet(text, name="outcomes-misaligned")
        shown.append(sorted(rows))
        return lambda X_new: np.asarray(X_new) @ weights + marks[rows].sum()

    seen = answer.array(fit, X, y, folds, shape=(n,), hint=ONE_EACH)
    _expect_each_fitted(shown, folds, n)
    expected, in_sample = X @ weights, np.zeros(n)
    for train, test in folds:
        expected[test] += marks[train].sum()
        in_sample[train] = X[train] @ weights + marks[train].sum()
    last_train, last_test = folds[-1]
    order, by_masks = _fold_after_fold(folds), np.concatenate([np.sort(t) for _, t in folds])
    mistakes = [
        *(Mistake(expected[o], ROW_ORDER, 0.5, name="fold-after-fold") for o in (order, by_masks)),
        Mistake(
            expected[order][order],
            "You index the joined predictions by their row numbers, which shuffles them again. "
            "The row numbers say where each prediction goes, not where it comes from.",
            name="order-not-inverted",
        ),
        Mistake(in_sample, "You predict the training rows, not the test rows.", name="in-sample"),
        Mistake(y - expected, "Those are residuals. Return the predictions.", name="residuals"),
        Mistake(
            X @ weights + marks[last_train].sum(),
            "All your predictions come from the last turn's model, which has seen most of the "
            "rows. In each turn, predict that turn's test rows, and keep the result.",
            name="last-model-only",
        ),
        Mistake(
            X @ weights + np.mean([marks[train].sum() for train, _ in folds]),
            "You average the predictions of every turn's model, though all but one have seen the "
            "row. Use only the turn in which it is a test row.",
            name="models-averaged",
        ),
        Mistake(
            expected * np.isin(np.arange(n), last_test),
            "Only the last turn's predictions are kept. Do you make the array inside the loop, "
            "or fill it after the loop?",
            name="last-fold-only",
        ),
    ]
    question = "Does each row's prediction come from the turn in which it is a test row?"
    setting = f"With {n} rows in {len(sizes)} folds"
    expect_close(seen, expected, setting, mistakes=mistakes, otherwise=question)


@chapter.exercise(points=2, banned=[MODEL_SELECTION])
def check_cv_predict(answer: Answer, rng: Generator) -> Steps:
    for sizes in ([4, 4, 4], [7, 4], [5, 9, 1, 6, 6, 3], [1] * 12):
        _expect_out_of_fold(answer, rng, sizes, rng.normal(size=sum(sizes)))
    yield Earned(1.5, "Each row is predicted by a model that never saw it.")
    with case("When `y` holds integers"):
        _expect_out_of_fold(answer, rng, [5, 5, 4], rng.integers(50, size=14))
    yield Earned(0.5, "Predictions keep their decimals when the outcomes have none.")


def _features(rng: Generator, n: int, p: int) -> tuple[Array, Array]:
    """Columns in unlike units, and an outcome that two of them drive, in opposite directions."""
    z = rng.normal(size=(n, p)) + 0.3 * rng.normal(size=(n, 1))
    up, down = rng.choice(p, size=2, replace=False)
    y = 5 + z[:, up] - 1.5 * z[:, down] + rng.normal(size=n)
    return (z + rng.uniform(-2, 4, p)) * np.exp(rng.uniform(-1.5, 1.5, p)), y


def _by_library(
    X: Array, y: Array, m: int, folds: Folds, score: Any = f_regression, constant: bool = True
) -> Array:
    model = make_pipeline(SelectKBest(score, k=m), LinearRegression(fit_intercept=constant))
    return cross_val_predict(model, X, y, cv=folds)


def _expect_no_skill_on_noise(answer: Answer, rng: Generator) -> None:
    n, n_worlds = 40, 40
    outcomes, folds = rng.normal(size=(n_worlds, n)), _folds(rng, [10] * 4)
    results = answer.each((rng.normal(size=(n, 100)), y, 5, folds) for y in outcomes)
    errors = np.mean((outcomes - [as_array(result, (n,)) for result in results]) ** 2, axis=1)
    if errors.mean() < 0.9:
        raise NotYet(
            f"In {n_worlds} worlds of pure noise, where no method can really have an MSE below 1, "
            f"yours claims {show(errors.mean(), 2)} on average.",
            picture=histogram(errors, "your cross-validated error, on pure noise", truth=1),
            by_chance=True,
        )


def _screens_once(answer: Answer) -> bool:
    """On many columns of noise, no two sets of rows choose the same ones by chance."""
    rng = answer.rng
    X, y, folds = rng.normal(size=(24, 60)), rng.normal(size=24), _folds(rng, [8, 8, 8])
    kept = SelectKBest(f_regression, k=6).fit_transform(X, y)
    seen = answer.array(X, y, 6, folds, shape=y.shape)
    return agrees(seen, _by_library(kept, y, 6, folds), 1e-4, 1e-3)


def _expect_unmoved(
    answer: Answer, X: Array, y: Array, m: int, folds: Folds, test: Array, before: Array
) -> None:
    """`y` differs in the `test` rows alone from the outcomes that gave `before`."""
    after = answer.array(X, y, m, folds, shape=y.shape)
    still = np.isclose(after, before, rtol=1e-5, atol=1e-5)
    if still[test].all():
        return
    # No leak, if these predictions lie elsewhere and just the other folds' have moved.
    if np.array_equal(still, np.isin(_fold_after_fold(folds), test)):
        moved = "When the check changed one fold's outcomes, the wrong rows' predictions moved."
        raise NotYet(moved, diagnosis=ROW_ORDER, credit=1.5, name="fold-after-fold")
    once = "You choose the columns on all the rows, test rows included."
    with diagnosed(once, name="screened-on-all-rows", when=lambda _: _screens_once(answer)):
        raise NotYet(
            "The check changed only the outcomes of one fold's test rows, and your predictions "
            f"for those rows moved by up to {show(np.abs(after - before)[test].max(), 2)}. That "
            "is a leak: both the choice of columns and the fit have to be redone in each turn of "
            "`folds`, from its training rows alone.",
            name="outcome-leak",
        )


def _expect_no_leak(answer: Answer, rng: Generator) -> None:
    """Nothing about a fold's test rows, but a row's own features, may move its prediction."""
    n, p, m = 24, 12, 3
    (X, y), folds = _features(rng, n, p), _folds(rng, [8, 8, 8])
    before = answer.array(X, y, m, folds, shape=(n,), hint=ONE_EACH)
    if not agrees(answer.array(X, y, m, folds, shape=(n,)), before):
        raise NotYet(
            "Two equal calls gave different predictions. Do you draw folds of your own, or return "
            "places of an `np.empty` that you never fill?",
            name="not-repeatable",
        )
    for _, test in folds:
        for column in rng.choice(p, size=2, replace=False):
            other_y = y.copy()
            other_y[test] += 50 * (X[test, column] - X[:, column].mean()) / X[:, column].std()
            with illustrated_by(lambda: _expect_no_skill_on_noise(answer, rng)):
                _expect_unmoved(answer, X, other_y, m, folds, test, before)
        other_X = X.copy()
        other_X[test[1:]] *= np.exp(rng.normal(scale=2, size=p))
        after = answer.array(other_X, y, m, folds, shape=(n,))
        if not agrees(after[test[0]], before[test[0]], 1e-4, 1e-4):
            raise NotYet(
                "The check changed only the features of some test rows, and your prediction for "
                "another row of the same fold moved. That is a leak. Does every mean, SD and "
                "correlation come from the training rows alone?",
                name="feature-leak",
            )


def _screening_mistakes(X: Array, y: Array, m: int, folds: Folds) -> Iterator[Mistake]:
    def ranked_by(score: Callable[[Array, Array], Array]) -> Array:
        return _by_library(X, y, m, folds, lambda X, y: score(r_regression(X, y), X.std(axis=0)))

    no_constant = _by_library(X, y, m, folds, constant=False)
    yield Mistake(no_constant, "Your fit has no intercept.", 1.5, name="no-intercept")
    signed = "You rank by signed correlation. A strong negative correlation is useful too."
    yield Mistake(ranked_by(lambda r, _: r), signed, 1.5, name="signed-correlation")
    weakest = "You keep the weakest columns. `argsort` puts the smallest values first."
    yield Mistake(ranked_by(lambda r, _: -abs(r)), weakest, 1.5, name="weakest-columns")
    units = "to rank the columns, which depends on their units. Use the correlation."
    covariance, slope = ranked_by(lambda r, sd: abs(r) * sd), ranked_by(lambda r, sd: abs(r) / sd)
    yield Mistake(covariance, f"You use covariance {units}", 1.5, name="ranked-by-covariance")
    yield Mistake(slope, f"You use the slope {units}", 1.5, name="ranked-by-slope")
    raw = _by_library(X, y, m, folds, lambda X, y: abs(r_regression(X, y, center=False)))
    yield Mistake(raw, "Your correlations don't take off the means.", 1.5, name="not-centred")
    unscaled = np.zeros(len(y))
    for train, test in folds:
        model = make_pipeline(SelectKBest(f_regression, k=m), StandardScaler(), LinearRegression())
        model.fit(X[train], y[train])
        unscaled[test] = model[-1].predict(model[0].transform(X[test]))
    alike = "You standardise the training rows, but not the test rows. Treat both alike."
    yield Mistake(unscaled, alike, 1.5, name="test-rows-not-scaled")
    for count in {m - 1, m + 1, 1} & set(range(1, X.shape[1] + 1)):
        kept = f"You keep {count} column(s), not {m}. Check the ends of your slice."
        yield Mistake(_by_library(X, y, count, folds), kept, 1.5, name="column-count")
    yield Mistake(
        _by_library(X, y, m, folds, lambda X, y: abs(np.linalg.lstsq(X, y)[0])),
        "You rank the columns by their coefficients in one regression on all of them. Use each "
        "column's own correlation with `y`.",
        name="ranked-by-joint-fit",
    )


def _expect_screened(answer: Answer, X: Array, y: Array, m: int, folds: Folds) -> None:
    with case(f"Keeping {m} of {X.shape[1]} columns"):
        expect_close(
            answer.array(X, y, m, folds, shape=y.shape, hint=ONE_EACH),
            _by_library(X, y, m, folds),
            mistakes=_screening_mistakes(X, y, m, folds),
            otherwise="In each turn, do you fit the best `m` columns together, with a constant? "
            "Do the test rows get the same columns, in the same order and units?",
            rtol=1e-4,
            atol=1e-3,
        )


@chapter.exercise(points=3, banned=[MODEL_SELECTION, FEATURE_SELECTION], integers=[0, 1])
def check_screened_predict(answer: Answer, rng: Generator) -> Steps:
    _expect_no_leak(answer, rng)
    for sizes, p, m in [([10] * 4, 30, 4), ([12, 9, 10], 60, 1), ([15, 14], 3, 3), ([9] * 5, 9, 6)]:
        _expect_screened(answer, *_features(rng, sum(sizes), p), m, _folds(rng, sizes))
    X, y = _features(rng, 16, 4)
    with case("When `y` holds integers", credit=2.5):
        _expect_screened(answer, X, (10 * y).astype(int), 2, _folds(rng, [8, 8]))
    yield Earned(3, "Nothing leaks from the test rows, and each turn keeps its own best columns.")
