"""Regression discontinuity, sharp and fuzzy, in worlds where every jump is planted."""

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
    Routine,
    Steps,
    as_number,
    case,
    diagnosed,
    expect_close,
    expect_unbiased,
    illustrated_by,
    passes,
)
from simfirst.exercises.ch09 import chapter
from simfirst.exercises.ch09.worlds import EFFECT, N_SHOWN, N_WORLDS, bias_report, slope, unrelated

IV = Routine(
    "an instrumental-variables routine (such as `IV2SLS`)",
    *("linearmodels.iv.*", "linearmodels.system.*", "statsmodels.sandbox.regression.gmm.*"),
)
COPIES = 12  # Of each score, so that a whole number of them can be treated.
# The change in the outcome's slope at the cutoff, per bandwidth. Per unit of x it must not come to
# 1, which unrelated slips give too.
KINK = 7.8


@dataclass(frozen=True)
class Design:
    """A running variable with its cutoff."""

    x: Array
    cutoff: float
    bandwidth: float

    @property
    def distance(self) -> Array:
        """From the cutoff, in bandwidths."""
        return (self.x - self.cutoff) / self.bandwidth

    @property
    def above(self) -> Array:
        return self.distance >= 0

    @property
    def near(self) -> Array:
        return np.abs(self.distance) <= 1

    @property
    def background(self) -> Array:
        """Straight on each side within the window, and bending away outside it."""
        u = self.distance
        return 20 + 2 * u + KINK * u.clip(0) + 9 * np.sign(u) * np.maximum(np.abs(u) - 1, 0)

    def noise(self, rng: Generator) -> Array:
        """Noise that moves neither line."""
        sides = [self.near & self.above, self.near & ~self.above]
        return unrelated(rng.normal(size=len(self.x)), *sides, *(self.distance * sides))


@dataclass(frozen=True)
class World:
    """`columns` is `y`, or `y` and `d`. `first_stage` is the jump in the treatment."""

    columns: Array
    design: Design
    effect: float
    first_stage: float = 1

    def arguments(self) -> tuple[Any, ...]:
        y, *d = self.columns
        design = self.design
        return y, *(v.astype(int) for v in d), design.x, design.cutoff, design.bandwidth

    def redesigned(self, **changes: Any) -> "World":
        return replace(self, design=replace(self.design, **changes))


Builder = Callable[[Generator, Design, float], World]


def _design(rng: Generator, cutoff: float, bandwidth: float) -> Design:
    """The window has 3 scores below and 6 above. With like sides, one slope would pass for two."""
    below, above = rng.integers(2, 9, size=2) / 10
    u = np.r_[-(np.arange(5) + below) / 3, (np.arange(9) + above) / 6]
    return Design(rng.permutation(np.repeat(cutoff + bandwidth * u, COPIES)), cutoff, bandwidth)


def _sharp(rng: Generator, design: Design, effect: float) -> World:
    """Keeps one to three rows of each score."""
    scores = np.unique(design.x)
    design = replace(design, x=rng.permutation(np.repeat(scores, rng.integers(1, 4, len(scores)))))
    y = design.background + effect * design.above + design.noise(rng)
    return World(np.array([y]), design, effect)


def _fuzzy(rng: Generator, design: Design, effect: float) -> World:
    """Take-up follows a line on each side. The keen choose treatment, but keenness doesn't jump."""
    d, keenness, gaps = np.zeros(len(design.x)), np.zeros(len(design.x)), np.abs(design.distance)
    at_cutoff = []
    for side, nearest in [(~design.above, 5), (design.above, 11)]:
        scores = np.unique(gaps[side])
        counts = np.where(scores <= 1, nearest - np.arange(len(scores)), 14 - nearest)
        counts[:3] += [-1, 2, -1]  # This moves no straight line, but it does move any other fit.
        for score, count in zip(scores, counts):
            rows = side & (gaps == score)
            d[rows] = rng.permutation(COPIES) < count
            keenness[rows] = 3 * (d[rows] - count / COPIES)
        at_cutoff.append((nearest + scores[0] / (scores[1] - scores[0])) / COPIES)
    first_stage = at_cutoff[1] - at_cutoff[0]
    if design.cutoff < 0:  # One design in which crossing the cutoff lowers take-up.
        d, first_stage = 1 - d, -first_stage
    y = design.background + effect * d + keenness + design.noise(rng)
    return World(np.array([y, d]), design, effect, first_stage)


def _fuzzy_mistakes(world: World) -> Iterator[Mistake]:
    design, first = world.design, world.first_stage
    (y, d), above = world.columns[:, design.near], design.above[design.near]
    reduced = world.effect * first
    yield Mistake(
        reduced,
        "That is the raw jump in `y`, an intention to treat, or reduced form. The cutoff changes "
        "the treatment of only some of the rows.",
        name="reduced-form",
    )
    yield Mistake(first, "That is the first stage, the jump in `d`.", name="first-stage")
    yield Mistake(1 / world.effect, "Your ratio is upside down.", name="upside-down")
    product = "You multiply by the jump in `d`. Divide by it."
    yield Mistake(reduced * first, product, name="times-first-stage")
    distance = design.distance[design.near]
    lines = [(), (distance,), (distance, distance * d), (distance, distance * above)]
    for value in (*(slope(y, d, *controls) for controls in lines), slope(*world.columns)):
        yield Mistake(
            value,
            "You compare the treated with the untreated, who chose for themselves and differ. "
            "That is what OLS on `d` does.",
            name="as-treated",
        )
    kept = d == above
    if min(len(set(distance[kept & side])) for side in (above, ~above)) > 1:
        yield Mistake(
            slope(y[kept], *np.array([above, distance, distance * above])[:, kept]),
            "That is the jump among the rows that followed the rule, a per-protocol estimate. They "
            "are not the compliers: some would do the same on the other side. Keep all the rows.",
            name="per-protocol",
        )
    share = (
        "You divide by a mean of `d`, or a gap in means. Find its jump from two lines, as for `y`."
    )
    for divisor in (slope(d, above), d[above].mean()):
        yield Mistake(reduced / divisor, share, 0.5, name="first-stage-from-means")


def _reading_mistakes(world: World) -> Iterator[Mistake]:
    """The lines are right, but the wrong thing is read from them."""
    design, x = world.design, world.design.x - world.design.cutoff
    sides = design.near & ~design.above, design.near & design.above
    lower, upper = (np.polyfit(x[rows], world.columns.T[rows], 1) for rows in sides)

    def effect(jumps: Array) -> float:
        return float(jumps[0] / np.prod(jumps[1:]))

    kinks, jumps = upper - lower
    slopes = "You take the difference in slopes. We want the lines' heights at the cutoff."
    yield Mistake(effect(kinks), slopes, name="slopes-not-heights")
    twice = "You measure `x` from the cutoff, and still read the lines at `cutoff`. It is now at 0."
    yield Mistake(effect(jumps + design.cutoff * kinks), twice, 0.5, name="centred-twice")
    single = (
        "You take one line's height at the cutoff. Which coefficient is the gap between the two?"
    )
    for line in (lower, upper):
        yield Mistake(effect(line[1]), single, name="one-height")
    gaps = [x[sides[1]].min(), 1] @ upper - [x[sides[0]].max(), 1] @ lower
    nearest = "You read each line at its nearest row. Extend both to the cutoff itself."
    yield Mistake(effect(gaps), nearest, name="read-at-nearest-rows")
    if len(jumps) > 1:
        level = "You divide by take-up on one side of the cutoff. Divide by the jump in take-up."
        for take_up in (upper[1, 1], lower[1, 1]):
            yield Mistake(jumps[0] / take_up, level, name="divided-by-take-up")


def _mistakes(world: World) -> Iterator[Mistake]:
    design, is_fuzzy = world.design, len(world.columns) > 1

    def step(rows: Array, *controls: Array) -> float:
        y, *d = (slope(v[rows], design.above[rows], *controls) for v in world.columns)
        return float(np.divide(y, d[0])) if is_fuzzy else y

    means = "You compare the two sides' means, which counts the slope as part of the jump."
    for rows in (design.near, np.ones_like(design.near)):
        yield Mistake(step(rows), means, name="means-not-lines")
    shared = "You force one slope on both sides. Each side needs its own."
    yield Mistake(step(design.near, design.distance[design.near]), shared, 0.5, name="one-slope")
    yield Mistake(
        -world.effect,
        "The sign is reversed. Do you take the lower side from the upper, and do all jumps keep "
        "their signs?",
        1,
        name="wrong-sign",
    )
    if is_fuzzy:
        yield from _fuzzy_mistakes(world)
    yield from _reading_mistakes(world)


def _expect_effect(answer: Answer, world: World) -> None:
    design = world.design
    with case(f"With a cutoff of {design.cutoff:g} and a bandwidth of {design.bandwidth:g}"):
        expect_close(
            answer.number(*world.arguments()),
            world.effect,
            mistakes=_mistakes(world),
            otherwise="Is every line straight, unweighted, and fitted to one side of the window? "
            "Do you read it at the cutoff itself?",
            rtol=1e-5,
        )


def _expect_window(answer: Answer, world: World) -> None:
    design, is_right = world.design, partial(passes, _expect_effect, answer)
    inside = replace(world, columns=world.columns[:, design.near])
    with (
        diagnosed(
            "Your window is half as wide as it should be: it reaches one bandwidth to each side.",
            name="half-window",
            when=lambda _: is_right(world.redesigned(bandwidth=2 * design.bandwidth)),
            credit=1,
        ),
        diagnosed(
            "Rows outside the window change your result, and the curve far away bends the lines. "
            "Do you fit them to all the rows, or limit only one side?",
            name="rows-outside-window",
            when=lambda _: is_right(inside.redesigned(x=design.x[design.near])),
        ),
        diagnosed(
            "Your code is right only when the cutoff is 0. Do you read the lines, split the sides "
            "or measure the window at x = 0? Centre `x` on the cutoff first, and only once.",
            name="not-centred",
            when=lambda failure: (
                all(suspect.name != "centred-twice" for suspect in failure.suspects)
                and is_right(world.redesigned(x=design.x - design.cutoff, cutoff=0))
            ),
            credit=0.5,
        ),
    ):
        _expect_effect(answer, world)


def _expect_ties(answer: Answer, world: World) -> None:
    is_right = partial(passes, _expect_effect, answer)
    wider = world.redesigned(bandwidth=world.design.bandwidth + 1e-6)
    with (
        case("With scores in whole numbers"),
        diagnosed(
            "A row exactly one bandwidth away belongs in the window.",
            name="edges-left-out",
            when=lambda _: is_right(wider),
        ),
        diagnosed(
            "A row exactly at the cutoff belongs to the upper side, and to that side alone.",
            name="cutoff-row-misplaced",
            when=lambda _: is_right(wider.redesigned(cutoff=world.design.cutoff - 1e-9)),
        ),
    ):
        _expect_effect(answer, world)


def _bias(answer: Answer, rng: Generator, build: Builder, kind: str, n_worlds: int) -> str:
    world = build(rng, _design(rng, 60, 6), EFFECT)
    design, (y, *rest) = world.design, world.arguments()
    results = answer.each((y + noise, *rest) for noise in rng.normal(size=(n_worlds, len(y))))
    estimates, u = np.array([as_number(result) for result in results]), design.distance[design.near]
    # The variance of a line's height at the cutoff, on each side.
    variances = [np.mean(v**2) / v.var() / len(v) for v in (u[u < 0], u[u >= 0])]
    expect_unbiased(estimates, EFFECT, np.sqrt(sum(variances)) / world.first_stage, kind)
    return bias_report(estimates, EFFECT, kind)


def _steps(answer: Answer, rng: Generator, build: Builder, kind: str) -> Steps:
    with illustrated_by(partial(_bias, answer, rng, build, kind, N_SHOWN)):
        for cutoff, bandwidth, sign in [(60, 6, 1), (7.5, 2.5, -1), (-1.5, 0.4, 1)]:
            design = _design(rng, cutoff, bandwidth)
            _expect_window(answer, build(rng, design, sign * rng.uniform(1.5, 3)))
    yield Earned(1.5, _bias(answer, rng, build, kind, N_WORLDS))
    # Many rows sit exactly on the cutoff, and exactly on the window's edges.
    whole = Design(rng.permutation(np.repeat(np.arange(43, 59), COPIES)), 50, 5)
    _expect_ties(answer, build(rng, whole, rng.uniform(1.5, 3)))
    yield Earned(0.5, "Rows on the cutoff and on the window's edges go where they should.")


@chapter.exercise(points=2, integers=[0])
def check_rd_jump(answer: Answer, rng: Generator) -> Steps:
    yield from _steps(answer, rng, _sharp, "with a sloping outcome")


@chapter.exercise(points=2, banned=[IV], integers=[0])
def check_fuzzy_rd(answer: Answer, rng: Generator) -> Steps:
    yield from _steps(answer, rng, _fuzzy, "where the keen choose treatment")
