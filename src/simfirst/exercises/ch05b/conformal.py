"""The check of the conformal radius."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    case,
    diagnosed,
    expect_rate,
    illustrated_by,
    show,
)
from simfirst.exercises.ch05b import chapter
from simfirst.exercises.ch05b.common import expect_all, number_or_infinity

# Each is (n, alpha, the rank of the radius), worked out by hand.
ORDINARY = [(8, 0.3, 7), (12, 0.45, 8), (30, 0.1, 28), (52, 0.2, 43), (20, 0.7, 7), (64, 0.05, 62)]
# (n + 1)(1 - alpha) is a whole number, and is exact in floating point, as is rank / n * n.
WHOLE = [(7, 0.25, 6), (15, 0.125, 14), (9, 0.5, 5), (19, 0.75, 5)]
EXTREME = [(10, 0.1, 10), (3, 0.25, 3), (1, 0.5, 1), (1000, 0.001, 1000), (4, 0.85, 1)]
NO_RANK = [(5, 0.1), (18, 0.05), (2, 0.25), (1, 0.4), (998, 0.001)]


@dataclass(frozen=True)
class Planted:
    """`sizes` are the residuals' absolute values, from the smallest up."""

    residuals: Array
    sizes: Array
    alpha: float
    rank: int

    @property
    def setting(self) -> str:
        return f"With n = {len(self.sizes)} and `alpha` = {self.alpha:g}"


def _planted(rng: Generator, n: int, alpha: float, rank: int, repeats: int = 1) -> Planted:
    sizes = np.cumsum(rng.uniform(0.1, 0.9, n)).round(3).repeat(repeats)[:n]
    signs = (-1) ** (np.arange(n) + rank)  # The residual that sets the radius is negative.
    return Planted(rng.permutation(signs * sizes), sizes, alpha, rank)


def _mistakes(worlds: list[Planted]) -> Iterator[Mistake]:
    def moved(by: int) -> Array:
        return np.array([w.sizes[np.clip(w.rank + by, 1, len(w.sizes)) - 1] for w in worlds])

    def at_level(level: Callable[[float], float]) -> Array:
        ranks = [int((len(w.sizes) + 1) * level(w.alpha)) for w in worlds]
        return np.array([w.sizes[min(at, len(w.sizes) - 1)] for w, at in zip(worlds, ranks)])

    def quantiles(method: Any) -> Array:
        return np.array([np.quantile(w.sizes, 1 - w.alpha, method=method) for w in worlds])

    high = (
        "Your rank is one too high. The k-th smallest is at position k − 1, and rounding up "
        "leaves a whole number as it is."
    )
    yield Mistake(moved(1), high, name="rank-above")
    low = "Your rank is one too low, so the interval covers too little. Do you round it up?"
    yield Mistake(moved(-1), low, name="rank-below")
    nearest = np.array([w.sizes[round((len(w.sizes) + 1) * (1 - w.alpha)) - 1] for w in worlds])
    up = "You round the rank to the nearest whole number. Round it up."
    yield Mistake(nearest, up, name="rounded-to-nearest")
    plain = "Your rank uses n in place of n + 1. The new row takes a place in the order too."
    yield Mistake(quantiles("inverted_cdf"), plain, name="no-plus-one")
    for method in ("linear", "higher", "lower", "nearest"):
        usual = "That is an ordinary quantile at 1 − alpha. Use the rank in the prompt."
        yield Mistake(quantiles(method), usual, name="plain-quantile")
    between = np.array([np.quantile(w.sizes, w.rank / len(w.sizes)) for w in worlds])
    mixed = "You interpolate between two residuals, as `np.quantile` does. Pick one by its rank."
    yield Mistake(between, mixed, name="interpolated")
    signed = np.array([np.sort(w.residuals)[w.rank - 1] for w in worlds])
    for values in (signed, np.abs(signed)):
        sign = "You rank the residuals with their signs. Take absolute values first."
        yield Mistake(values, sign, name="signed")
    as_given = np.abs([w.residuals[w.rank - 1] for w in worlds])
    yield Mistake(as_given, "You take the k-th residual as given. Sort first.", name="unsorted")
    top = np.array([w.sizes[-w.rank] for w in worlds])
    yield Mistake(top, "You count from the largest. Count from the smallest.", name="from-the-top")
    yield Mistake(-moved(0), "You return the residual with its sign. Return its size.", name="sign")
    sides = "Your rank uses half of `alpha`. Absolute values take care of both sides already."
    yield Mistake(at_level(lambda alpha: 1 - alpha / 2), sides, name="alpha-halved")
    other = "Your rank uses `alpha` where 1 − alpha belongs. `alpha` is the share left outside."
    yield Mistake(at_level(lambda alpha: alpha), other, name="alpha-as-coverage")


def _expect_radii(answer: Answer, worlds: list[Planted], question: str) -> None:
    seen = []
    for world in worlds:
        with case(world.setting):
            if np.isinf(radius := number_or_infinity(answer(world.residuals, world.alpha))):
                early = "Your radius is infinite too soon. It is finite up to a rank of exactly n."
                found = f"You return infinity, but the rank is {world.rank}."
                raise NotYet(found, diagnosis=early, name="infinite-too-soon")
        seen.append(radius)
    right = np.array([w.sizes[w.rank - 1] for w in worlds])
    expect_all(np.array(seen), right, [w.setting for w in worlds], _mistakes(worlds), question)


def _expect_coverage(answer: Answer, rng: Generator) -> None:
    """The radius is the 7th of 8, so a ninth residual falls within it 7 times in 9."""
    residuals = rng.normal(size=(1500, 9))
    radii = [number_or_infinity(r) for r in answer.each((row[:8], 0.3) for row in residuals)]
    what = "For 70% intervals from 8 residuals, the share of new rows that your radius covers"
    expect_rate(np.abs(residuals[:, 8]) <= radii, 7 / 9, what)


@chapter.exercise(points=3)
def check_conformal_radius(answer: Answer, rng: Generator) -> Steps:
    rank = "Is your rank (n + 1)(1 − alpha), rounded up, and counted from 1?"
    with illustrated_by(lambda: _expect_coverage(answer, rng)):
        _expect_radii(answer, [_planted(rng, *row) for row in ORDINARY], rank)
    yield Earned(1, "Your radius is the right one of the absolute residuals.")

    whole = "Does a whole number stay as it is when you round up?"
    _expect_radii(answer, [_planted(rng, *row) for row in WHOLE], whole)
    ends = "Does your code allow for a rank of exactly n, and for a rank of 1?"
    _expect_radii(answer, [_planted(rng, *row) for row in EXTREME], ends)
    tied = [_planted(rng, *row, repeats=3) for row in ORDINARY]
    merged = "Your code fails only with ties. Each of several equal sizes keeps a rank of its own."
    with case("For tied residuals"), diagnosed(merged, name="ties-merged", when=lambda _: True):
        _expect_radii(answer, tied, rank)
    residuals, sizes = (np.round(10 * v).astype(int) for v in (tied[0].residuals, tied[0].sizes))
    with case("For integers"):
        _expect_radii(answer, [replace(tied[0], residuals=residuals, sizes=sizes)], rank)
    yield Earned(1, "It is right for whole-number ranks, at both ends, and with ties.")

    beyond = "Your code looks for a rank above n. Test for that first, and return `np.inf`."
    for n, alpha in NO_RANK:
        world = _planted(rng, n, alpha, n)
        with (
            case(world.setting),
            diagnosed(beyond, name="no-such-rank", when=lambda f: f.error == "IndexError"),
        ):
            radius = number_or_infinity(answer(world.residuals, alpha))
            if radius != np.inf:
                largest = "You fall back on the largest residual, which covers too little."
                failure = NotYet(
                    f"You return {show(radius)}. The rank is above n, so the radius is infinite.",
                    otherwise="Do you compare the rank with n, and return `np.inf`?",
                )
                fallback = Mistake(world.sizes[-1], largest, name="largest-instead")
                raise failure.weigh([fallback], partial(agrees, radius))
    yield Earned(1, "It is infinite when there are too few rows for the promise.")
