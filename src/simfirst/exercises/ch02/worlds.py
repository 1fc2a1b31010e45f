"""Data in which no two rows start with the same value, so that a resample can be traced."""

from typing import Any

import numpy as np
from numpy.random import Generator

from simfirst.checks import Array


def skewed(rng: Generator, n: int) -> Array:
    values = np.sort(rng.lognormal(0, 0.7, n) * rng.uniform(1, 3) + rng.uniform(1, 5))
    return rng.permutation(values.round(2) + np.arange(n) / 100).round(2)


def whole_numbers(rng: Generator, n: int) -> Array:
    """Integers, whose statistic an answer must not store as an integer."""
    return rng.permutation(np.cumsum(rng.integers(1, 2 + np.arange(n) ** 2 // 40))) + 100


def table(rng: Generator, n: int, k: int) -> Array:
    """The last column falls as the first rises, so that `covariance` is negative."""
    x = np.column_stack([skewed(rng, n) for _ in range(k)])
    x[:, -1] -= 2 * x[:, 0]
    return x.round(2)


def covariance(rows: Array) -> Any:
    first, last = rows[:, 0], rows[:, -1]
    return (first - first.mean()) @ last / len(rows)
