"""The fuzzy design, in worlds where the keen choose the treatment and the effect is planted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator
from statsmodels.regression.linear_model import WLS

from simfirst.checks import Answer, Array, Earned, Mistake, Steps, case, expect_close
from simfirst.exercises.ch09c import chapter
from simfirst.exercises.ch09c.designs import SQUARED, UNIFORM, Design, coefficient, scattered, whole


@dataclass(frozen=True)
class World:
    design: Design
    d: Array
    effect: float
    errors: Array

    @property
    def y(self) -> Array:
        return np.asarray(self.design.background + self.effect * self.d + self.errors)

    def lines(self, values: Array, cov_type: str = "HC0") -> Any:
        inside, X = self.design.tent > 0, np.column_stack(self.design.columns())
        return WLS(values[inside], X[inside], self.design.tent[inside]).fit(cov_type=cov_type)


def _world(rng: Generator, design: Design, below: float, above: float) -> World:
    """`below` and `above` are the chances of treatment at the cutoff."""
    keenness = rng.random(len(design.x))
    # Sloping the same way as the jump keeps the regression's overall F far from the instrument's.
    slope = 0.1 * np.sign(above - below)
    d = keenness < below + (above - below) * design.above + slope * design.u
    errors = design.harmless(rng.normal(-6 * keenness, 2))
    return World(design, d.astype(int), rng.uniform(4, 6) * np.sign(below - above), errors)


def _estimate_mistakes(w: World) -> Iterator[Mistake]:
    design, both = w.design, np.column_stack([w.y, w.d])
    above, slope_change, one, u = design.columns()
    undivided = "That is the reduced form. The cutoff changes the treatment of only some rows."
    yield Mistake(design.jump(w.y), undivided, name="reduced-form")
    chosen = "That is least squares on `d`, which people chose. Use the cutoff as its instrument."
    yield Mistake(coefficient(w.y, [w.d, slope_change, one, u], design.tent), chosen, name="ols")
    for window in (np.abs(design.u) <= 1, np.abs(design.u) < 1):
        unweighted = design.jump(both, 1.0 * window)
        yield Mistake(np.divide(*unweighted), UNIFORM, 0.5, name="uniform-weights")
    yield Mistake(np.divide(*design.jump(both, design.tent**2)), SQUARED, name="weights-squared")
    shared = "You force one slope on both sides. Add the slope above the cutoff as a control."
    one_slope = coefficient(both, [above, one, u], design.tent)
    yield Mistake(np.divide(*one_slope), shared, 0.5, name="one-slope")
    means = "You compare means. The running variable's two slopes must be controls."
    yield Mistake(np.divide(*design.jump(both, degree=0)), means, name="local-means")
    origin = "Your model has no constant. A formula of linearmodels needs its `1 +` written out."
    through_zero = coefficient(both, [above, slope_change, u], design.tent)
    yield Mistake(np.divide(*through_zero), origin, name="no-constant")
    far = (
        "You measure both jumps at x = 0. Measure `x` from the cutoff before you form the product."
    )
    at_zero = coefficient(both, [above, above * design.x, one, u], design.tent)
    yield Mistake(np.divide(*at_zero), far, name="not-centred")
    predicted = np.column_stack(design.columns()) @ w.lines(w.d).params
    second = "You use the change in slope as a second instrument. It is a control."
    yield Mistake(
        coefficient(w.y, [predicted, one, u], design.tent), second, name="slope-as-instrument"
    )
    if np.any(design.u == 0):
        lower = replace(design, cutoff=design.cutoff + 1e-9).jump(both)
        ties = "A row exactly at the cutoff belongs to the upper side."
        yield Mistake(np.divide(*lower), ties, 1, name="cutoff-rows")


def _se_mistakes(w: World, first: float) -> Iterator[Mistake]:
    stages = (
        "Your standard error treats the first stage as known, as two separate regressions do. "
        "The residuals of 2SLS use the actual `d`, not its prediction."
    )
    yield Mistake(w.lines(w.y).bse[0] / first, stages, name="first-stage-as-known")
    classical = "That standard error is classical. Kernel weights call for a robust one."
    yield Mistake(w.lines(w.errors, "nonrobust").bse[0] / first, classical, name="classical")


def _f_mistakes(w: World) -> Iterator[Mistake]:
    robust, plain = w.lines(w.d), w.lines(w.d, "nonrobust")
    classical = "That F statistic is classical. Use the robust one."
    yield Mistake(plain.tvalues[0] ** 2, classical, name="classical-f")
    for t in (robust.tvalues[0], -robust.tvalues[0]):
        yield Mistake(t, "That is the instrument's t statistic. F is its square.", name="t-for-f")
    everything = "That F statistic tests the two slopes as well. Test the instrument alone."
    for fit in (robust, plain):
        yield Mistake(fit.fvalue, everything, name="overall-f")


@chapter.exercise(points=3, integers=[1])
def check_fuzzy_jump(answer: Answer, rng: Generator) -> Steps:
    worlds = [
        _world(rng, scattered(rng, 60, 4.5, 90), 0.15, 0.85),
        _world(rng, whole(rng, -20, 6, copies=40), 0.8, 0.25),
    ]
    for w in worlds:
        design = w.design
        with case(design.setting):
            arguments = design.x, w.y, w.d, design.cutoff, design.bandwidth
            estimate, se, f = answer.numbers(*arguments, names=("estimate", "se", "f"))
            ask = "Is being at or above the cutoff your only instrument? Is `x` measured from it?"
            mistakes = _estimate_mistakes(w)
            expect_close(
                estimate, w.effect, "for `estimate`", mistakes=mistakes, otherwise=ask, rtol=1e-4
            )
    yield Earned(1.5, "You find the planted effect, whether take-up rises or falls at the cutoff.")

    # The last world is so large that a correction for small samples is within the tolerance.
    stage = w.lines(w.d)
    first = abs(stage.params[0])
    with case(f"{design.setting}, for `se`", otherwise="Is it robust, and is it that of `d`?"):
        truth = w.lines(w.errors).bse[0] / first
        expect_close(se, truth, mistakes=_se_mistakes(w, first), rtol=0.01)
    yield Earned(1, "Your standard error allows for both jumps being estimates.")

    ask = "Does it test the instrument alone? Is it from the first stage, and not the second?"
    with case(f"{design.setting}, for `f`", otherwise=ask):
        expect_close(f, stage.tvalues[0] ** 2, mistakes=_f_mistakes(w), rtol=0.01)
    yield Earned(0.5, "Your F statistic measures the jump in take-up.")
