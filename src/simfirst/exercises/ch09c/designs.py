"""A running variable with its cutoff, from which the chapter's worlds are built."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import linalg
from statsmodels.regression.linear_model import WLS

from simfirst.checks import Array

SQUARED = (
    "Your weights act as the squares of the triangular ones. `np.polyfit` multiplies each residual "
    "by `w` before it squares, and multiplying the rows by a weight does the same, so both need "
    "the weight's square root."
)
UNIFORM = "All your rows within the bandwidth count equally. Give them triangular weights."


def coefficient(y: Array, columns: list[Array], weights: Array) -> Any:
    """That of the first column, for each column of `y`."""
    return WLS(y, np.column_stack(columns), weights, hasconst=True).fit().params[0]


def unrelated(values: Array, columns: list[Array]) -> Array:
    """The part of `values` that the columns can't predict. As an error, it moves no coefficient."""
    basis = linalg.orth(np.column_stack(columns))
    return np.asarray(values - basis @ (basis.T @ values))


@dataclass(frozen=True)
class Design:
    x: Array
    cutoff: float
    bandwidth: float

    @property
    def setting(self) -> str:
        return f"With a cutoff of {self.cutoff:g} and a bandwidth of {self.bandwidth:g}"

    @property
    def u(self) -> Array:
        """The distance from the cutoff, in bandwidths."""
        return (self.x - self.cutoff) / self.bandwidth

    @property
    def above(self) -> Array:
        return 1.0 * (self.u >= 0)

    @property
    def tent(self) -> Array:
        return np.interp(self.u, [-1, 0, 1], [0, 1, 0])

    @property
    def background(self) -> Array:
        """Straight on each side within the bandwidth, and bending away outside it."""
        u = self.u
        return 20 + 2 * u + 7.8 * u.clip(0) + 9 * np.sign(u) * np.maximum(np.abs(u) - 1, 0)

    def columns(self, degree: int = 1) -> list[Array]:
        return [side * self.u**power for side in (self.above, 1) for power in range(degree + 1)]

    def harmless(self, errors: Array) -> Array:
        """Errors that move no line with triangular weights, but do move any other fit."""
        return unrelated(errors, [self.tent * column for column in self.columns()])

    def jump(self, y: Array, weights: Array | None = None, degree: int = 1) -> Any:
        return coefficient(y, self.columns(degree), self.tent if weights is None else weights)


def scattered(rng: Generator, cutoff: float, bandwidth: float, n: int = 20) -> Design:
    """Unsorted, with more rows above the cutoff than below, and some outside the bandwidth."""
    sides = [(-1.4, n * 2 // 5), (1.4, n * 3 // 5)]
    u = np.concatenate([end * (np.arange(k) + rng.uniform(0.2, 0.8, k)) / k for end, k in sides])
    return Design(rng.permutation(cutoff + bandwidth * u).round(3), cutoff, bandwidth)


def whole(rng: Generator, cutoff: int, bandwidth: int, copies: int = 1) -> Design:
    """Integers, in unequal numbers, with rows on the cutoff and on both ends of the bandwidth."""
    scores = cutoff + np.arange(-bandwidth - 1, bandwidth + 3)
    x = np.repeat(scores, copies * rng.integers(2, 5, len(scores)))
    return Design(rng.permutation(x), cutoff, bandwidth)
