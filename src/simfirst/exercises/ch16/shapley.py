"""Shapley values, of a model for which they are known without listing any set of features."""

import functools
import itertools
import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Routine,
    Steps,
    agrees,
    case,
    expect_close,
    show,
)
from simfirst.exercises.ch16 import chapter
from simfirst.exercises.ch16.models import as_predict, correlated


class Product:
    """The model prod(a + b x²), whose Shapley values are an integral and need no coalitions.

    Let each feature be known with probability t. By Owen's theorem, a feature's Shapley value is
    its expected gain, averaged over t from 0 to 1. A `b` of zero makes a feature idle.
    """

    def __init__(self, rng: Generator, p: int) -> None:
        self.a, self.b = rng.uniform(0.5, 1, p), rng.uniform(0.2, 0.5, p) * (np.arange(p) != 3)
        self.predict = as_predict(lambda *x: self.factors(np.column_stack(x)).prod(axis=1), p)

    def factors(self, rows: Array) -> Array:
        return self.a + self.b * rows**2

    def gains(self, row: Array, background: Array, t: float) -> Array:
        change = self.factors(row) - self.factors(background)
        blend = self.factors(background) + t * change
        return np.mean(change * blend.prod(axis=1, keepdims=True) / blend, axis=0)

    def rises(self, row: Array, background: Array, step: int) -> Array:
        """Each feature's gain when they join from the left, or with a `step` of -1 the right."""
        known = np.tri(len(row) + 1, len(row), -1, dtype=bool)[:, None, ::step]
        worth = self.factors(np.where(known, row, background)).prod(axis=2).mean(axis=1)
        return np.diff(worth)[::step]

    def shares(self, row: Array, background: Array) -> Array:
        points, weights = np.polynomial.legendre.leggauss(4)  # Exact for up to eight features.
        return weights / 2 @ [self.gains(row, background, (x + 1) / 2) for x in points]


def _mistakes(model: Product, row: Array, background: Array, seen: Array) -> Iterator[Mistake]:
    (n, p), expected = background.shape, model.shares(row, background)
    yield Mistake(
        model.shares(row, background.mean(axis=0)[None]),
        "You fill unknown features with their means. Predict for every background row, and "
        "average the predictions.",
        0.5,
        name="mean-row",
    )
    zeros = "You fill unknown features with zeros. Take them from the background rows."
    yield Mistake(model.shares(row, np.zeros((1, p))), zeros, name="zeros")
    for t, place in enumerate(["first", "last"]):
        end = f"That is each feature's gain when it is {place}. Average over all its places."
        yield Mistake(model.gains(row, background, t), end, name="first-or-last-gain")
    yield Mistake(
        model.gains(row, background, 0.5),
        "You weight every set equally. It is the orders that are equally likely, and very small "
        "and very large sets occur in more of them.",
        name="sets-weighted-equally",
    )
    yield Mistake(
        -expected,
        "Your signs are reversed. Is each rise with the feature minus without it, and do the "
        "features in the set come from `row`?",
        name="opposite-sign",
    )
    total = (
        f"Your shares are {math.factorial(p)} times the right ones. We want the rises' mean over "
        "the orders: do you divide by their number? If you weight sets, do the weights add up to 1?"
    )
    yield Mistake(expected * math.factorial(p), total, name="sum-of-rises")
    rows = "You add up the background rows' predictions. Average them."
    yield Mistake(expected * n, rows, name="sum-of-rows")
    empty = "You count the empty set as 0. Its value is the background's mean prediction."
    yield Mistake(expected + model.predict(background).mean() / p, empty, name="empty-set-is-zero")
    ends = (
        "You average each feature's gains when first and when last. The places between count too."
    )
    both = (model.gains(row, background, 0) + model.gains(row, background, 1)) / 2
    yield Mistake(both, ends, name="first-and-last-gains")
    rises = [model.rises(row, background, step) for step in (1, -1)]
    for rise in rises:
        single = "You add the features in one order only. Average over every order."
        yield Mistake(rise, single, name="one-order")
    two = "You use only the forward and the backward order. Average over every order."
    yield Mistake(np.mean(rises, axis=0), two, name="two-orders")
    # The coefficient of t^k in the product of (unknown + t known) sums over the sets of size k.
    pairs = np.stack(np.broadcast_arrays(model.factors(background), model.factors(row)), axis=2)
    sums = np.mean([functools.reduce(np.convolve, each) for each in pairs], axis=0)
    placed = "You credit each rise to its place in the order. Credit it to the feature that joined."
    by_size = sums / [math.comb(p, k) for k in range(p + 1)]
    yield Mistake(np.diff(by_size), placed, name="credited-to-the-place")
    if agrees(seen.sum(), expected.sum()):
        yield Mistake(
            seen,
            "Your shares add up to the right total, but divide it differently. Do you use every "
            "order, and credit each rise to the feature that joined, not to its place?",
            name="other-division",
        )


def _control_mistakes(answer: Answer, p: int, seen: Array) -> Iterator[Mistake]:
    """What the answer makes of a model that returns feature 0, which is 1 above its background."""
    shares = answer.array(as_predict(lambda *x: x[0], p), np.ones(p), np.zeros((2, p)), shape=(p,))
    fresh = "Does every set start from a fresh copy of `background`?"
    if not agrees(shares[1:], 0):
        yield Mistake(
            seen,
            "When we try a model that ignores a feature, you still give that feature a share. Is "
            f"each rise between two sets that differ only in the feature that joins? {fresh}",
            name="idle-feature-paid",
        )
    elif not agrees(shares[0], 1):
        yield Mistake(
            seen,
            f"When we try a model that uses one feature, you give it {shares[0]:.0%} of the gap, "
            "not all of it. Do its weights add up to 1, over all sets of the other features, the "
            f"empty and the full one included? {fresh}",
            name="gap-not-covered",
        )


def _expect_shapley(answer: Answer, rng: Generator, p: int, n: int) -> None:
    model, background = Product(rng, p), correlated(rng, n, p)
    row, hint = rng.uniform(2.5, 4, p).round(1), "Return one value for each feature."
    expected = model.shares(row, background)
    with case(f"With {p} feature(s) and {n} background row(s)"):
        seen = answer.array(model.predict, row, background, shape=(p,), hint=hint)
        expect_close(
            seen,
            expected,
            mistakes=itertools.chain(
                _mistakes(model, row, background, seen), _control_mistakes(answer, p, seen)
            ),
            otherwise=f"Do your shares add up to {show(expected.sum())}, the prediction minus the "
            "background's mean prediction? Does every set start from a fresh copy of `background`?",
        )


@chapter.exercise(points=3, banned=[Routine("the `shap` library", "shap.*")])
def check_shapley(answer: Answer, rng: Generator) -> Steps:
    for p, n in [(2, 5), (2, 1), (1, 5)]:
        _expect_shapley(answer, rng, p, n)
    yield Earned(1, "With two features, you average the two orders.")
    for p, n in [(3, 10), (4, 4), (5, 12)]:
        _expect_shapley(answer, rng, p, n)
    yield Earned(2, "Your shares are exact, add up to the gap, and give an idle feature nothing.")
