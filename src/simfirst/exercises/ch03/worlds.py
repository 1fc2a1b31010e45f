"""The regressions that the chapter's checks try an answer on."""

import numpy as np
from numpy.random import Generator

from simfirst.checks import Array

# (rows, columns). Few rows set n, n - 1 and n - k far apart; only one size has k = 2.
SIZES = [(8, 3), (9, 2), (40, 6), (300, 4)]
ONE_EACH = "Return one number for each column of `X`, which already holds the constant."


def regression(rng: Generator, n: int, k: int) -> tuple[Array, Array]:
    """Correlated regressors that are not centred, and noise whose spread depends on them."""
    while True:
        x = rng.normal(size=(n, k - 1)) + 0.7 * rng.normal(size=(n, 1))
        X = np.column_stack([np.ones(n), x * rng.uniform(0.5, 1.5, k - 1) + 0.6]).round(2)
        if np.linalg.cond(X) < 12:  # An answer that uses an optimiser must be able to converge.
            break
    b = rng.uniform(1, 3, k) * rng.choice([-1, 1], k)
    return X, (X @ b + rng.normal(size=n) * (0.4 + np.abs(x[:, 0]))).round(2)


def in_integers(rng: Generator) -> tuple[Array, Array]:
    """Counts and dummy variables arrive as arrays of integers."""
    while True:
        X, y = (values.round().astype(int) for values in regression(rng, 30, 3))
        if np.linalg.cond(X) < 12:
            return X, y


def setting(X: Array) -> str:
    kind = " of integers" if X.dtype.kind == "i" else ""
    return f"With {X.shape[0]} rows and {X.shape[1]} column{'s' * (X.shape[1] > 1)}{kind}"


def regressions(rng: Generator) -> list[tuple[Array, Array]]:
    """Smallest first, and then what the prompts allow but an answer may not expect."""
    constant_alone = np.ones((12, 1)), rng.normal(3, 2, 12)
    return [*(regression(rng, n, k) for n, k in SIZES), in_integers(rng), constant_alone]
