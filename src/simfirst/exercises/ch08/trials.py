"""Simulated trials in which the check knows every person's type and both potential outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from simfirst.checks import Array

ALWAYS, COMPLIER, NEVER, DEFIER = range(4)

# For `mirrored`: people of each type, and their copies without and with the offer.
Design = tuple[tuple[int, ...], tuple[int, int]]
TWO_SIDED: list[Design] = [((3, 8, 4), (2, 1)), ((19, 13, 9), (1, 4)), ((12, 14, 21), (1, 1))]
ONE_SIDED: list[Design] = [((0, 22, 15), (5, 2)), ((13, 18, 0), (2, 1)), ((0, 9, 0), (2, 1))]

# By type. The gaps are wide, so that no comparison of the wrong groups comes near the truth.
_LEVELS = np.array([13.0, 10.0, 8.0, 11.0])
_EFFECTS = np.array([6.0, 3.5, -2.0, 8.0])
_COVARIATE = np.array([29.0, 36.0, 50.0, 42.0])
# The compliers' effects vary most, which makes the offered arm the noisier one.
_EFFECT_SPREADS = np.array([1.0, 8.0, 1.0, 1.0])


@dataclass(frozen=True)
class Trial:
    """One entry for each row. `x` is a covariate and `w` a stratum; neither reacts to `z`."""

    kind: Array
    x: Array
    w: Array
    y0: Array
    y1: Array
    z: Array

    @property
    def d0(self) -> Array:
        return np.array([1, 0, 0, 1])[self.kind]

    @property
    def d1(self) -> Array:
        return np.array([1, 1, 0, 0])[self.kind]

    @cached_property
    def d(self) -> Array:
        return np.array([[1, 0, 0, 1], [1, 1, 0, 0]])[self.z, self.kind]

    @property
    def y(self) -> Array:
        return np.where(self.d, self.y1, self.y0)

    @property
    def effect(self) -> Array:
        return self.y1 - self.y0

    @property
    def late(self) -> float:
        return float(self.effect[self.kind == COMPLIER].mean())

    @property
    def shares(self) -> Array:
        return np.bincount(self.kind, minlength=3) / len(self.kind)

    def rows(self, which: Array) -> "Trial":
        return Trial(*(getattr(self, column.name)[which] for column in fields(self)))

    def sample(self, rng: Generator, n: int) -> "Trial":
        """An ordinary trial, luck included, with this one as its population."""
        return self.rows(rng.integers(len(self.z), size=n))

    def harmful(self) -> "Trial":
        """The same trial with every effect reversed. A 0/1 outcome stays 0/1."""
        return replace(self, y0=1 - self.y0, y1=1 - self.y1)

    def strata(self) -> list["Trial"]:
        return [self.rows(self.w == label) for label in np.unique(self.w)]


def mirrored(
    rng: Generator, counts: Sequence[int], copies: tuple[int, int], *, binary: bool = False
) -> Trial:
    """A trial without luck: both arms hold copies of the very same people.

    `counts` gives the people of each type, and `copies` how often each appears without and with
    the offer. Any estimator that is right in large samples hits the truth here exactly.
    """
    kind = np.repeat(np.arange(len(counts)), counts)

    def around(centres: Array, spread: Array | float) -> Array:
        noise = rng.normal(size=len(kind)) * spread
        for members in (kind == k for k in np.unique(kind)):
            noise[members] -= noise[members].mean()
        return (centres + rng.uniform(-0.4, 0.4, size=4))[kind].round(1) + noise.round(1)

    y0 = around(_LEVELS, 1.0)
    y1 = y0 + around(_EFFECTS, _EFFECT_SPREADS[kind])
    if binary:
        y0, y1 = (_some_ones(rng, kind, rates) for rates in ([0.5, 0.2, 0.3], [0.8, 0.7, 0.4]))
    people = Trial(kind, around(_COVARIATE, 6.0), np.zeros_like(kind), y0, y1, np.zeros_like(kind))
    trial = people.rows(np.repeat(np.arange(len(kind)), sum(copies)))
    trial = replace(trial, z=np.tile(np.repeat([0, 1], copies), len(kind)))
    return trial.rows(rng.permutation(len(trial.z)))


def _some_ones(rng: Generator, kind: Array, rates: Sequence[float]) -> Array:
    """A 0/1 outcome whose mean is near each type's rate, and never 0 or 1."""
    outcome = np.zeros_like(kind)
    for k in np.unique(kind):
        members = np.flatnonzero(kind == k)
        ones = round(len(members) * (rates[k] + rng.uniform(-0.05, 0.05)))
        outcome[rng.choice(members, ones, replace=False)] = 1
    return outcome


def stratified(rng: Generator, n_strata: int) -> Trial:
    """Mirrored trials side by side, unlike in size, compliance, offer rate, level and effect."""
    designs = [
        # People of each type, copies, and what is added to the level and to the effect.
        ((1, 7, 2), (4, 1), 0.0, 4.0),
        ((4, 4, 5), (2, 3), 5.0, -2.0),
        ((0, 4, 2), (1, 4), 3.0, 1.0),
        ((2, 4, 3), (3, 2), -2.0, 0.0),
        ((1, 5, 0), (1, 4), 6.0, -1.0),
    ]
    labels = rng.choice(np.arange(10, 60), n_strata, replace=False)
    parts = []
    for label, ((always, compliers, never), copies, level, gain) in zip(labels, designs):
        part = mirrored(rng, (always, compliers + int(rng.integers(2)), never), copies)
        parts.append(replace(part, w=part.w + label, y0=part.y0 + level, y1=part.y1 + level + gain))
    trial = Trial(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Trial)))
    return trial.rows(rng.permutation(len(trial.z)))
