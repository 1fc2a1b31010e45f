"""The known functions that answers are asked to explain."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from simfirst.checks import Array, Routine

Predict = Callable[[Array], Array]

INSPECTION = (Routine("`sklearn.inspection`", "sklearn.inspection.*"),)


def as_predict(formula: Callable[..., Array], p: int) -> Predict:
    """A function of `p` columns as a model's `predict`, which takes only tables."""

    def predict(rows: Array) -> Array:
        rows = np.asarray(rows, dtype=float)
        if rows.ndim != 2 or rows.shape[1] != p:
            raise ValueError(
                f"`predict` needs a table of shape (rows, {p}), even for a single row, "
                f"but got shape {rows.shape}"
            )
        return formula(*rows.T)

    return predict


def correlated(rng: Generator, n: int, p: int) -> Array:
    """Columns that share a factor, and whose means are far from zero."""
    spread = 0.7 * (rng.normal(size=(n, p)) + rng.normal(size=(n, 1)))
    return (spread + rng.uniform(1, 2, p)).round(2)
