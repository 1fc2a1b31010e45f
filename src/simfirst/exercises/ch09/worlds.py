"""What the chapter's worlds are built from, and the regression that their usual mistakes run."""

import numpy as np
from scipy import linalg

from simfirst.checks import Array

EFFECT = 2.0
N_WORLDS = 200
N_SHOWN = 100  # Worlds that show what a wrong answer does, and decide nothing.


def unrelated(values: Array, *columns: Array) -> Array:
    """The part of `values` that the columns can't predict. As noise, it moves no coefficient."""
    basis = linalg.orth(np.column_stack(columns).astype(float))
    return np.asarray(values - basis @ (basis.T @ values))


def slope(y: Array, d: Array, *controls: Array, constant: float = 1) -> float:
    X = np.column_stack([d, np.full(len(d), constant), *controls]).astype(float)
    return float(np.linalg.lstsq(X, y, rcond=None)[0][0])


def indicators(labels: Array) -> Array:
    return np.asarray(labels[:, None] == np.unique(labels))


def ranks(labels: Array) -> Array:
    return np.unique(labels, return_inverse=True)[1]


def bias_report(estimates: Array, truth: float, worlds: str) -> str:
    return (
        f"In {len(estimates)} worlds {worlds}, your average estimate is {estimates.mean():.2f}, "
        f"and the truth is {truth:g}."
    )
