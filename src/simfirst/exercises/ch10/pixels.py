"""Images for the checks to hand over."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from simfirst import datasets
from simfirst.checks import Array


def noise(rng: Generator, *shape: int) -> Array:
    return rng.integers(0, 256, size=shape, dtype=np.uint8)


def rows(images: Array) -> Array:
    return images.reshape(len(images), -1).astype(float)


@dataclass(frozen=True)
class Inked:
    """A stack of images, with the count and the mean of the ink that was planted in each."""

    images: Array
    threshold: int
    counts: Array
    means: Array


def inked(rng: Generator, h: int, w: int, threshold: int, counts: list[int]) -> Inked:
    """Beside its ink, each image has a pixel of 0 and one that equals the threshold."""
    images, means = [], []
    for count in counts:
        ink = rng.integers(threshold + 1, 256, count)
        ink[:1] = 255
        paper = rng.integers(0, threshold + 1, h * w - count - 2)
        images.append(rng.permutation(np.r_[ink, paper, 0, threshold]).reshape(h, w))
        means.append(ink.mean() if count else 0.0)
    return Inked(np.array(images, np.uint8), threshold, np.array(counts), np.array(means))


@functools.cache
def _mnist() -> tuple[Array, Array]:
    arrays = datasets.load_arrays("mnist")
    return arrays["x_test"], arrays["y_test"]


def digits(rng: Generator, n: int) -> tuple[Array, Array]:
    """`n` different handwritten digits, and their labels."""
    images, labels = _mnist()
    chosen = rng.choice(len(labels), n, replace=False)
    return images[chosen], labels[chosen]
