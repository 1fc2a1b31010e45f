"""Reads a split from an answer, and scores it by the rows that it parts.

No check compares thresholds: every point in a gap, and every tie for the lowest loss, is right.
"""

from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.tree import DecisionTreeRegressor

from simfirst.checks import Array, Cause, NotYet, Routine, as_number, as_parts, show

Split = tuple[int | None, float | None, float]
NO_SPLIT: Split = (None, None, np.inf)

ENSEMBLES = (Routine("`sklearn.ensemble`", "sklearn.ensemble.*"),)
TREES = (Routine("`sklearn.tree`", "sklearn.tree.*"), *ENSEMBLES)

AT_MOST = "You send a row that is exactly at the threshold to the right. It goes left: use `<=`."
SWAPPED = "Your sides are swapped: small values go left."


def distinct_values(rng: Generator, n: int, p: int) -> Array:
    """Columns without repeats, in eighths, which scikit-learn's `float32` holds exactly."""
    return np.column_stack([2 + rng.choice(8 * n, n, replace=False) / 8 for _ in range(p)])


def chequerboard() -> tuple[Array, Array]:
    """Four rows that no single split helps to predict, though two in a row predict them exactly."""
    return np.array([[-1.0, -1], [-1, 1], [1, -1], [1, 1]]), np.array([1.0, 5, 5, 1])


def loss_of(y: Array, left: Array) -> float:
    """The variance of `y`, minus the part that lies between the two sides."""
    share = left.mean()
    if share in (0, 1):
        return float(y.var())
    return float(y.var() - share * (1 - share) * (y[left].mean() - y[~left].mean()) ** 2)


def library_split(X: Array, y: Array, min_leaf: int = 1) -> Split:
    stump = DecisionTreeRegressor(max_depth=1, min_samples_leaf=min_leaf, random_state=0)
    nodes = stump.fit(X, y).tree_
    if nodes.node_count == 1:
        return NO_SPLIT
    feature, threshold = int(nodes.feature[0]), float(nodes.threshold[0])
    return feature, threshold, loss_of(y, X[:, feature] <= threshold)


def as_feature(value: Any, p: int, what: str = "`feature`") -> int:
    feature = as_number(value, what)
    if feature not in range(p):
        text = f"{what} is {show(feature)}, but it should be a column, from 0 to {p - 1}."
        raise NotYet(text, cause=Cause.FORM)
    return int(feature)


def as_split(result: Any, p: int) -> tuple[int, float, float]:
    feature, threshold, loss = as_parts(result, "feature", "threshold", "loss")
    if feature is None:
        raise NotYet(
            "Your `feature` is `None`.",
            diagnosis="You report no split where there is one. Does your lowest loss start at "
            "`np.inf`? Do you test `feature is None`, since `not feature` is also true for 0?",
            name="split-not-reported",
        )
    return as_feature(feature, p), as_number(threshold, "`threshold`"), as_number(loss, "`loss`")


def expect_no_split(result: Any) -> None:
    feature, threshold, loss = as_parts(result, "feature", "threshold", "loss")
    if feature is not None or threshold is not None or not np.array_equal(loss, np.inf):
        text = "There is no split to make, so your result should be `(None, None, np.inf)`."
        raise NotYet(text, name="no-split-not-reported")
