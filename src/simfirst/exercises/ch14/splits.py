"""The search for the best split."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    case,
    diagnosed,
    expect_close,
    passes,
    show,
)
from simfirst.exercises.ch14 import chapter
from simfirst.exercises.ch14.reading import (
    AT_MOST,
    TREES,
    as_split,
    chequerboard,
    distinct_values,
    expect_no_split,
    library_split,
    loss_of,
)


def _loss_mistakes(column: Array, y: Array, left: Array, is_best: bool) -> Iterator[Mistake]:
    n, real, sides = len(y), loss_of(y, left), (y[left], y[~left])
    summed = "Your loss is the sum of the squared errors. Divide by n."
    yield Mistake(n * real, summed, int(is_best), name="sum-not-mean")
    fall = "That is the fall in the loss, not the loss that is left."
    yield Mistake(y.var() - real, fall, int(is_best), name="fall-in-loss")
    for weight in (1, 0.5):
        yield Mistake(
            weight * sum(side.var() for side in sides),
            "You count the two sides' variances equally, so a side of one row looks perfect. "
            "Weight each side by its number of rows.",
            name="sides-unweighted",
        )
    yield Mistake(
        sum(len(side) * side.var(ddof=1) for side in sides) / n,
        "You divide each side's squared errors by its rows minus 1. The loss is a plain mean.",
        name="ddof",
    )
    unsplit = (
        "Your loss is the variance of `y`, as if there were no split. Does each side hold only "
        "its own rows, and is it predicted by its own mean?"
    )
    yield Mistake(y.var(), unsplit, name="one-mean")
    absolute = sum(np.abs(side - side.mean()).sum() for side in sides) / n
    yield Mistake(absolute, "That is the mean absolute error. Square the errors.", name="absolute")
    spreads = "You average the two sides' SDs. The loss needs their variances."
    yield Mistake(
        sum(len(side) * side.std() for side in sides) / n, spreads, name="sd-for-variance"
    )
    crossed = "You weight each side's variance by the other side's number of rows."
    yield Mistake(sum(side.var() for side in sides) - real, crossed, name="weights-crossed")
    own = "You measure the spread of the feature. The loss is about the outcome, `y`."
    yield Mistake(loss_of(column, left), own, name="loss-of-feature")


def _not_the_best(X: Array, y: Array, min_leaf: int, j: int, threshold: float, seen: str) -> NotYet:
    column, real = X[:, j], loss_of(y, X[:, j] <= threshold)
    middle = "Your threshold is the mean or the median of its column. Try one in every gap."
    if agrees(threshold, column.mean()) or agrees(threshold, np.median(column)):
        return NotYet(seen, diagnosis=middle, name="middle-threshold")
    if agrees(real, library_split(X, y, min_leaf + 1)[2]):
        return NotYet(
            seen,
            diagnosis="You miss the split that leaves exactly `min_leaf` rows on one side, which "
            "is allowed. Is there a `>` for a `>=`, or a loop that skips the first or last gap?",
            name="edge-split-missed",
        )
    if agrees(real, library_split(X[:, [j]], y, min_leaf)[2]):
        one = "Your split is the best for its feature. Keep the best over all the features."
        return NotYet(seen, diagnosis=one, name="one-feature")
    if np.sum(column <= threshold) in (1, len(y) - 1):
        return NotYet(
            seen,
            diagnosis="You return a split at the very end of a column. Do you "
            "update the lowest loss so far, and is your `return` after both loops?",
            name="first-or-last-split",
        )
    return NotYet(seen, otherwise="Do you try every gap between a column's sorted values?")


def _expect_best(answer: Answer, X: Array, y: Array, min_leaf: int = 1) -> None:
    n, p = X.shape
    feature, threshold, loss = as_split(answer(X, y, min_leaf), p)
    best, column = library_split(X, y, min_leaf)[2], X[:, feature]
    left, real = column <= threshold, loss_of(y, column <= threshold)
    yours = f"You split {n} rows on feature {feature} at {show(threshold)}"
    if not agrees(loss, real):
        seen = f"{yours}, which has a loss of {show(real)}, and you report {show(loss)}."
        if threshold in column and agrees(loss, loss_of(y, column < threshold)):
            raise NotYet(seen, diagnosis=AT_MOST, credit=0.5, name="strictly-below")
        if agrees(loss, best):
            raise NotYet(
                seen,
                diagnosis="You find the lowest loss, but return another split with it. Do you "
                "store the feature and threshold with the loss, as a value and not a position?",
                name="loss-of-another-split",
            )
        if loss < best and np.sum(column == threshold) > 1:
            equal = "You cut between equal values. Rows that share a value must go the same way."
            raise NotYet(seen, diagnosis=equal, name="cuts-between-equals")
    if (smaller := min(left.sum(), (~left).sum())) < min_leaf:
        raise NotYet(
            f"{yours}, which leaves {smaller} row(s) on one side; `min_leaf` is {min_leaf}. "
            "Count the rows on both sides of each threshold.",
            name="side-too-small",
        )
    expect_close(
        loss,
        real,
        f"For the loss of your split of {n} rows on feature {feature} at {show(threshold)}",
        mistakes=_loss_mistakes(column, y, left, agrees(real, best)),
        otherwise="Do you predict each side by its own mean, and average over all the rows?",
    )
    if not agrees(real, best):
        seen = f"{yours}, for a loss of {show(real)}; the best is {show(best)}."
        raise _not_the_best(X, y, min_leaf, feature, threshold, seen)


def _reports_none(failure: NotYet) -> bool:
    return any(suspect.name == "split-not-reported" for suspect in failure.suspects)


def _expect_large_sides(answer: Answer, X: Array, y: Array) -> None:
    with diagnosed(
        "You find a split when `min_leaf` is 1, but none when it is 5. Do you `break` or "
        "`return` at a side that is too small? Later thresholds may still be allowed.",
        name="gives-up-at-small-side",
        when=lambda failure: _reports_none(failure) and passes(_expect_best, answer, X, y),
    ):
        _expect_best(answer, X, y, 5)


@chapter.exercise(points=3, banned=TREES)
def check_best_split(answer: Answer, rng: Generator) -> Steps:
    # An odd number of rows can't be halved, so sides that are not weighted always show.
    for n, p, column, shift in [(9, 1, 0, 0), (25, 3, 1, 0), (31, 4, 3, -40), (41, 3, 0, -20)]:
        X = distinct_values(rng, n, p) + shift
        cliff = np.quantile(X[:, column], rng.uniform(0.26, 0.37))
        _expect_best(answer, X, (5 + 9 * (X[:, column] > cliff) + rng.normal(size=n)).round(2))
    for end in (np.argmin, np.argmax):
        X, y = distinct_values(rng, 60, 1), rng.normal(size=60)
        y[end(X)] += 40
        _expect_best(answer, X, y)
    yield Earned(1.5, "You find the split with the lowest loss, whichever feature it is on.")

    for kind in (float, float, int):
        # In this order of rows, a cut inside a run of equal values would beat any real split.
        grade = np.repeat([2, 3, 4], [8, 14, 8])
        X = np.column_stack([np.full(30, 7), grade, 9 - grade, rng.integers(2, 5, size=30)])
        y = 60 * (np.arange(30) >= 15) + rng.normal(scale=10, size=30)
        with case(f"With columns of {kind.__name__}s that repeat their values"):
            _expect_best(answer, X.astype(kind), y.astype(kind))
    yield Earned(0.5, "Repeated values, constant columns and ties do not trouble you.")

    for side in (1, -1):
        for n_odd in (2, 5):
            X, y = distinct_values(rng, 30, 1), rng.normal(size=30)
            y[np.argsort(side * X[:, 0])[:n_odd]] += 40
            _expect_large_sides(answer, X, y)
    with diagnosed(
        "You report no split for a column of 4 values, though 30 rows share them and `min_leaf` "
        "is 5. Do you count distinct values? `min_leaf` counts rows.",
        name="counts-values",
        when=_reports_none,
    ):
        _expect_best(answer, np.repeat([1.0, 2, 3, 4], [3, 9, 12, 6])[:, None], np.sort(y), 5)
    with diagnosed(
        "You report no split for 8 rows and a `min_leaf` of 4. Do you give up too soon? Exactly "
        "`min_leaf` rows on each side are allowed.",
        name="even-halves-refused",
        when=_reports_none,
    ):
        _expect_best(answer, X[:8], y[:8], 4)
    yield Earned(0.5, "Each side keeps at least `min_leaf` rows.")

    for setting, arguments in {
        "With 7 rows and a `min_leaf` of 4": (X[:7], y[:7], 4),
        "When every column is constant": (np.full((7, 2), 3.0), y[:7], 1),
        "With a single row": (X[:1], y[:1], 1),
    }.items():
        with case(setting):
            expect_no_split(answer(*arguments))
    X, y = chequerboard()
    with diagnosed(
        "Your code is right when a split helps, but not when none does. Do you give up there? "
        "Return the best allowed split even if it lowers the loss by nothing.",
        name="needs-a-gain",
        when=lambda _: passes(_expect_best, answer, X, y + X[:, 0]),
    ):
        _expect_best(answer, X, y)
    yield Earned(0.5, "You report no split only when none is allowed.")
