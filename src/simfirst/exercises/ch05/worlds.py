"""The data that this chapter's checks run on."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from simfirst.checks import Array

# Of the second moments of [1, X]. At this value 1,000 steps of proximal gradient descent, the
# slowest method in common use, come within 0.00001 even if they never centre the columns.
WORST_CONDITION = 70


@dataclass(frozen=True)
class World:
    """A penalised regression with its solution."""

    X: Array
    y: Array
    lam: float
    a: float
    b: Array

    @property
    def setting(self) -> str:
        n, p = self.X.shape
        return f"With {n} rows, {p} column{'s' * (p != 1)} and `lam` = {self.lam:g}"


def price(rng: Generator, low: float, high: float) -> float:
    return round(float(rng.uniform(low, high)), 3)


def signed(rng: Generator, low: float, high: float, size: int) -> Array:
    return rng.uniform(low, high, size) * rng.choice([-1, 1], size)


def standardised(rng: Generator, n: int, p: int, correlation: float) -> Array:
    """Columns with exactly mean 0, SD 1 and this correlation between every pair."""
    draws = rng.normal(size=(n, p))
    basis = np.linalg.qr(draws - draws.mean(axis=0))[0] * np.sqrt(n)
    return basis @ np.linalg.cholesky(correlation + (1 - correlation) * np.eye(p)).T


def raw(rng: Generator, n: int, p: int, correlation: float) -> Array:
    """Correlated columns, none with a mean near 0 or an SD near 1."""
    while True:
        spreads = rng.uniform(1.3, 2.2, p)
        spreads[rng.integers(p)] = rng.uniform(0.6, 0.8) if correlation < 0.8 else 1.25
        X = standardised(rng, n, p, correlation) * spreads + rng.uniform(0.4, 1, p)
        X *= rng.choice([-1, 1], p)
        if np.linalg.cond(np.column_stack([np.ones(n), X])) ** 2 < WORST_CONDITION:
            return X


def counts(rng: Generator) -> Array:
    """Two columns of integers, whose means are not whole numbers."""
    return rng.permuted(np.tile(np.arange(-2, 4), (2, 4)), axis=1).T


def outcome(rng: Generator, X: Array) -> Array:
    """A noisy linear outcome whose mean is far from zero."""
    y = X @ signed(rng, 0.5, 1.5, X.shape[1]) + rng.normal(scale=0.5, size=len(X))
    return y - y.mean() + signed(rng, 2, 4, 1)


def planted_lasso(rng: Generator, X: Array, lam: float, b: Array) -> World:
    """A world whose lasso solution is exactly `b`, with no solver involved.

    At the minimum, each centred column's mean product with the residuals is `lam` times the sign
    of its coefficient, or smaller in size where that is zero. We build such residuals.
    """
    n, p = X.shape
    pulls = lam * np.where(b == 0, signed(rng, 0.3, 0.8, p), np.sign(b))
    noise = rng.normal(scale=0.3, size=n)
    design = np.column_stack([np.ones(n), X])
    residuals = noise + np.linalg.lstsq(design.T, n * np.r_[0, pulls] - design.T @ noise)[0]
    level, offset = signed(rng, 2, 4, 1).item(), float(X.mean(axis=0) @ b)
    a = level - offset if abs(level - offset) > 1 else -level - offset
    return World(X, a + X @ b + residuals, lam, a, b)
