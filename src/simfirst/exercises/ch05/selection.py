"""Checks of what follows a choice among columns: inference on other rows, and real data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from simfirst import datasets
from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_array,
    as_floats,
    as_parts,
    case,
    diagnosed,
    expect_close,
    expect_uses_rng,
    figure,
    show,
)
from simfirst.exercises.ch05 import chapter
from simfirst.exercises.ch05.worlds import outcome, raw


def _rows_given(X_given: Array, y_given: Array, X: Array, y: Array) -> Array:
    half = len(y) // 2
    if X_given.shape != (half, X.shape[1]) or y_given.shape != (half,):
        raise NotYet(
            f"`select` should get {half} of the {len(y)} rows, with all {X.shape[1]} columns. You "
            f"give it shapes `{X_given.shape}` and `{y_given.shape}`.",
            name="not-half",
        )
    rows = np.abs(y_given[:, None] - y).argmin(axis=1)
    if not agrees(y_given, y[rows]) or not agrees(X_given, X[rows]):
        text = "What you give `select` is not rows of `X` as they are, each with its own `y`."
        raise NotYet(text, name="outcomes-misaligned")
    if len(set(rows)) < half:
        text = "`select` gets some rows twice. Draw them without replacement."
        raise NotYet(text, name="with-replacement")
    return rows


def _splits(
    answer: Answer, X: Array, y: Array, columns: Array, rng: Generator, calls: int = 1
) -> list[tuple[Array, object]]:
    """For each call, the rows that the answer gives to `select`, and what it returns."""
    halves: list[Array] = []

    def select(X: Array, y: Array) -> Array:
        halves.append(_rows_given(np.asarray(X), np.asarray(y), *data))
        return columns

    data = X, y
    results = answer.each([(select, X, y, rng)] * calls)
    if len(halves) != calls:
        text = f"You call `select` {len(halves) / calls:g} times. Call it once, on half the rows."
        raise NotYet(text, name="select-count")
    return list(zip(halves, results))


@dataclass(frozen=True)
class _Regression:
    """Its rows, the columns whose slopes are reported, and the others. 0 is the constant."""

    rows: Array
    reported: Sequence[int]
    others: Sequence[int] = (0,)

    def parts(self, design: Array, y: Array, estimates: Array) -> tuple[Array, Array]:
        """The reported columns, and what `estimates` leave of `y`, both free of the others."""
        table = np.column_stack([design[:, self.reported], y])[self.rows]
        basis = np.linalg.qr(design[self.rows][:, list(self.others)])[0]
        table -= basis @ (basis.T @ table)
        return table[:, :-1], table @ np.append(-estimates, 1)

    def is_solved_by(self, design: Array, y: Array, estimates: Array) -> bool:
        """At the least-squares slopes, no column explains any of the residuals."""
        columns, residuals = self.parts(design, y, estimates)
        return agrees(residuals @ columns / np.sum(columns**2, axis=0), 0, atol=4e-4)


def _rivals(right: _Regression, chose: Array, n: int, p: int) -> Iterator[Mistake]:
    luck = "The luck that chose the columns is then in the estimates."
    everyone = replace(right, rows=np.arange(n))
    yield Mistake(everyone, f"You fit on all the rows. {luck}", name="fitted-to-all-rows")
    same = f"You fit on the rows that `select` saw. {luck}"
    yield Mistake(replace(right, rows=chose), same, name="fitted-to-choosing-rows")
    flipped = "You use `~` on row numbers. It gives the other rows only for a Boolean mask."
    yield Mistake(replace(right, rows=~chose), flipped, name="negated-row-numbers")
    bare = "Your regression has no constant."
    yield Mistake(replace(right, others=()), bare, 0.5, name="no-constant")
    *first, last = right.reported
    kept = "You keep the constant and drop the last slope. The constant comes first."
    yield Mistake(
        _Regression(right.rows, [0, *first], [last]), kept, 0.5, name="last-slope-dropped"
    )
    long = replace(right, others=sorted(set(range(p + 1)) - set(right.reported)))
    yield Mistake(long, "You regress on every column. Use only the chosen.", name="every-column")
    for at in range(len(right.rows)):
        odd = "You leave one row out. When n is odd, the second half is the larger by one."
        yield Mistake(replace(right, rows=np.delete(right.rows, at)), odd, 1, name="odd-row-lost")


def _error_mistakes(se: Array, columns: Array, residuals: Array) -> Iterator[Mistake]:
    n, k = columns.shape
    for lost in {0, 1, k}:
        yield Mistake(
            se * np.sqrt((n - k - 1) / (n - lost)),
            "Your residual variance has the wrong divisor. It is the number of rows minus the "
            "number of coefficients, the constant included.",
            1,
            name="divisor",
        )
    robust = np.linalg.norm(np.linalg.pinv(columns) * residuals, axis=1)
    for factor in (1, np.sqrt(n / (n - k - 1))):
        yield Mistake(
            factor * robust, "Those are robust; we want classical ones.", 1, name="robust"
        )


def _reuses_outcomes(answer: Answer, X: Array, y: Array, columns: Array) -> bool:
    """Whether, with one seed, the estimates move with the outcomes that `select` gets."""
    seed = answer.rng.integers(2**32)
    [(chose, before)] = _splits(answer, X, y, columns, np.random.default_rng(seed))
    other_y = y + np.isin(np.arange(len(y)), chose) * answer.rng.normal(size=len(y))
    [(again, after)] = _splits(answer, X, other_y, columns, np.random.default_rng(seed))
    first, second = (as_floats(as_parts(r, "estimates", "se")[0]) for r in (before, after))
    return set(chose) == set(again) and not agrees(first, second)


def _expect_split(answer: Answer, X: Array, y: Array, columns: Array, rng: Generator) -> None:
    (n, p), k = X.shape, len(columns)
    [(chose, result)] = _splits(answer, X, y, columns, rng)
    estimates, se = as_parts(result, "estimates", "se")
    hint = "Return one number for each chosen column, and none for the constant."
    extra = [Mistake((k + 1,), "You return one number too many.", name="constant-reported")]
    estimates = as_array(estimates, (k,), "`estimates`", hint, mistakes=extra)
    se = as_array(se, (k,), "`se`", hint, mistakes=extra)
    design = np.column_stack([np.ones(n), X])
    right = _Regression(np.setdiff1d(np.arange(n), chose), list(1 + columns))
    if not right.is_solved_by(design, y, estimates):
        failure = NotYet(
            f"Your estimates, {show(estimates)}, are not the least-squares slopes of the chosen "
            f"columns on the {len(right.rows)} rows that `select` did not get.",
            otherwise="Do you fit on all those rows, and on no others? Do you shuffle just once?",
        )
        rivals = _rivals(right, chose, n, p)
        with diagnosed(
            "Your estimates move with the outcomes of rows that `select` saw. Do you draw or "
            "shuffle a second time, or cut the second half from rows that are not shuffled?",
            name="halves-overlap",
            when=lambda _: not failure.suspects and _reuses_outcomes(answer, X, y, columns),
        ):
            raise failure.weigh(rivals, lambda rival: rival.is_solved_by(design, y, estimates))
    # A slope's partial correlation with the outcome fixes its classical t statistic.
    precision = np.linalg.inv(np.corrcoef(X[right.rows][:, columns].T, y[right.rows]))
    explained = precision[-1, :-1] ** 2 / (precision[-1, -1] * precision.diagonal()[:-1])
    expected = np.abs(estimates) / np.sqrt(explained / (1 - explained) * (len(right.rows) - k - 1))
    expect_close(
        se,
        expected,
        "For `se`",
        mistakes=_error_mistakes(expected, *right.parts(design, y, estimates)),
        otherwise="Are they the classical standard errors of the regression that gave `estimates`?",
        rtol=1e-3,
    )


@chapter.exercise(points=2)
def check_split_fit(answer: Answer, rng: Generator) -> Steps:
    for n, p, n_chosen in [(41, 6, 3), (24, 4, 1), (31, 5, 2)]:
        X = raw(rng, n, p, 0.4)
        y, columns = outcome(rng, X), np.sort(1 + rng.choice(p - 1, n_chosen, replace=False))
        with case(f"With {n} rows"):
            _expect_split(answer, X, y, columns, rng)
    yield Earned(1.5, "One half chooses, and the other half estimates.")
    halves = [rows for rows, _ in _splits(answer, X, y, columns, rng, calls=40)]
    if all(set(half) == set(halves[0]) for half in halves):
        raise NotYet(
            "The same rows choose every time. Data often come sorted, so draw the half from "
            "`rng`, and set no seed inside the function.",
            name="fixed-halves",
        )
    if not set(np.bincount(np.concatenate(halves), minlength=n)).isdisjoint({0, len(halves)}):
        raise NotYet(
            f"In {len(halves)} calls, some row always fell on the same side. Every row should "
            "have the same chance of going to `select`.",
            name="row-never-drawn",
            by_chance=True,
        )
    expect_uses_rng(lambda generator: _splits(answer, X, y, columns, generator)[0][0], rng)
    yield Earned(0.5, "The halves are random, and a seed fixes them.")


@chapter.exercise(points=2)
def check_prostate_products(answer: Answer, rng: Generator) -> Steps:
    prostate = datasets.load("prostate")
    # The training rows change little, so that an SD with n and one with n - 1 still agree.
    lpsa = 1.01 * prostate["lpsa"] - rng.uniform(0.4, 0.9) * (prostate["train"] == 0)
    hint = "Return the two test errors: `(ols_error, lasso_error)`."
    drawn = prostate.assign(lpsa=lpsa)
    yield figure(lambda rows: answer.array(rows, shape=(2,), hint=hint), prostate, drawn)
