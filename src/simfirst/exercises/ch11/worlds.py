"""The simulator that the assignment imports."""

import numpy as np
from numpy.random import Generator

from simfirst.checks import Array


def spiral(rng: Generator, n: int) -> tuple[Array, Array]:
    """`n` simulated points and their classes, on four arms that overlap by about 3%."""
    y = rng.permutation(n) % 4
    radius = rng.uniform(0.4, 2.2, n)
    angle = y * np.pi / 2 + 1.8 * radius + rng.normal(scale=0.36, size=n)
    return radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]), y
