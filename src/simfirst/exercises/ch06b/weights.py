"""The two estimators that use inverse-probability weights."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator
from statsmodels.regression.linear_model import WLS

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Steps,
    as_number,
    case,
    expect_close,
    expect_unbiased,
    illustrated_by,
)
from simfirst.exercises.ch06b import chapter
from simfirst.exercises.ch06b.arms import (
    draw_arms,
    expect_either_coding,
    sizes,
)

ARM_SIZES = [(7, 3), (6, 6), (1, 1), (40, 160)]
LIMITS = (0.1, 0.05, 0.025, 0.02, 0.01, 0.005, 1e-3, 1e-4, 1e-5, 1e-6)
# The smallest chance of a row's own arm, and the tolerance. The second leaves room for a guard
# against dividing by zero, such as adding 1e-12.
EXTREMES = [(0.004, 1e-6), (2e-7, 0.01)]
AS_THEY_ARE = "Do you use every row, and every propensity exactly as it is given?"


@dataclass(frozen=True)
class Rows:
    """`chance` is each row's probability of the arm that it is in.

    `lift` is what gets averaged: the outcome in `ipw`, and the weighted residual in `aipw`.
    """

    d: Array
    chance: Array
    lift: Array

    @property
    def p(self) -> Array:
        return np.abs(1 - self.d - self.chance)

    @property
    def sign(self) -> Array:
        return 2 * self.d - 1


def _rows(rng: Generator, n_treated: int, n_untreated: int) -> Rows:
    d = draw_arms(rng, n_treated, n_untreated)
    return Rows(d, rng.uniform(0.12, 0.88, len(d)).round(2), rng.normal(1 + 3 * d, 3).round(2))


def _extreme_rows(rng: Generator, least: float) -> Rows:
    """Each arm gets two very unlikely rows whose outcomes differ, and one nearly certain row."""
    rows = _rows(rng, 5, 7)
    for arm, lifts in [(1, [20, 8]), (0, [-15, -4])]:
        at = np.flatnonzero(rows.d == arm)[:3]
        rows.chance[at] = least, 4 * least, 1 - least
        rows.lift[at[:2]] = lifts + rng.random(2).round(2)
    return rows


def _limited(rows: Rows, estimate: Callable[[Array, Array], float]) -> Iterator[Mistake]:
    """`estimate` takes the chances to use, and which rows to keep."""
    clips = "You clip the propensities, which leaves some of the confounding in."
    trims = "You drop the rows with extreme propensities, so your estimand is no longer the ATE."
    for limit in LIMITS:
        clipped = rows.chance.clip(limit, 1 - limit)
        kept = clipped == rows.chance
        if not kept.all():
            yield Mistake(estimate(clipped, np.ones_like(kept)), clips, name="clipped")
            yield Mistake(estimate(rows.chance, kept), trims, name="trimmed")


def _rival_weights(rows: Rows) -> Iterator[Mistake]:
    """Each value is what a wrong weight is, as a multiple of the right one."""
    chance, p = rows.chance, rows.p
    yield Mistake(chance, "Your result takes no account of `p`.", name="no-weights")
    alike = "You weight the untreated by 1 / p too. Their arm has the probability 1 − p."
    yield Mistake(chance / p, alike, name="one-over-p-for-all")
    swapped = "You weight each row by one over the probability of the other arm, not of its own."
    yield Mistake(chance / (1 - chance), swapped, name="weights-swapped")
    times = "You multiply by the probability of the row's arm. An unlikely row should count more."
    yield Mistake(chance**2, times, name="not-inverted")
    odds = "Your weights are 1 and p / (1 − p). They give the ATT, and we want the ATE."
    yield Mistake(p, odds, name="att-weights")


def _expect_unbiased(answer: Answer, rng: Generator, *models: Array) -> None:
    old = rng.integers(2, size=(200, 400))
    p = 0.2 + 0.4 * old
    d = rng.binomial(1, p)
    y = 2 * old + d * (1 + 2 * old) + rng.normal(size=old.shape)
    results = answer.each((*study, *models) for study in zip(y, d, p))
    estimates = np.array([as_number(result) for result in results])
    worlds = "with a confounder and the true propensities"
    expect_unbiased(estimates, 2, 0.25, worlds, landmarks={"ATT": 2.5}, slack=0.01)


def _slope(y: Array, d: Array, weights: Array) -> float:
    return WLS(y, np.vander(d, 2), weights=weights).fit().params[0]


def _ipw_mistakes(y: Array, rows: Rows) -> Iterator[Mistake]:
    d, w = rows.d, 1 / rows.chance
    for rival in _rival_weights(rows):
        yield replace(rival, value=_slope(y, d, w * rival.value))
    own = "Divide each arm's weighted sum by the sum of that arm's weights."
    totals = rows.sign * w * y
    whole = f"You divide by the number of rows, which is the Horvitz-Thompson estimator. {own}"
    yield Mistake(totals.mean(), whole, 0.5, name="not-normalised")
    arm = f"You divide by the number of rows in each arm. {own}"
    yield Mistake(np.sum(totals / np.bincount(d)[d]), arm, name="arm-size")
    pooled = f"You divide by the sum of the weights of both arms together. {own}"
    yield Mistake(totals.sum() / w.sum(), pooled, name="normalised-together")
    yield Mistake(totals.sum(), f"That is the difference of two sums. {own}", name="sums")
    yield from _limited(rows, lambda chance, kept: _slope(y, d, kept / chance))


@chapter.exercise(points=2, integers=[0])
def check_ipw(answer: Answer, rng: Generator) -> Steps:
    def trial(rows: Rows, y: Array, d: Array, rtol: float = 1e-6) -> None:
        expect_close(
            answer.number(y, d, rows.p),
            _slope(y, rows.d, 1 / rows.chance),
            mistakes=_ipw_mistakes(y, rows),
            otherwise=f"Is each arm's result a weighted mean of its own outcomes? {AS_THEY_ARE}",
            rtol=rtol,
        )

    rows = _rows(rng, 2, 4)
    with illustrated_by(lambda: _expect_unbiased(answer, rng)):
        expect_either_coding(partial(trial, rows, rows.lift), rows.d)
    for rows in (_rows(rng, *arms) for arms in ARM_SIZES):
        with case(sizes(rows.d)):
            trial(rows, 2 - rows.lift, rows.d)  # A negative effect.
    yield Earned(1, "Your estimate is the difference between the arms' weighted means.")

    for least, rtol in EXTREMES:
        rows = _extreme_rows(rng, least)
        with case(f"With propensities within {least:g} of 0 and of 1"):
            trial(rows, rows.lift, rows.d, rtol)
    yield Earned(1, "It is right for propensities near 0 and 1.")


@dataclass(frozen=True)
class Planted:
    """Predictions made to measure: they differ by `effects`, and miss `y` by `lift` × `chance`."""

    rows: Rows
    y: Array
    effects: Array

    @property
    def own(self) -> Array:
        return self.y - self.rows.lift * self.rows.chance

    @property
    def predictions(self) -> tuple[Array, Array]:
        m0 = self.own - self.rows.d * self.effects
        return m0, m0 + self.effects

    @property
    def corrections(self) -> Array:
        return self.rows.sign * self.rows.lift


def _planted(rng: Generator, rows: Rows, effect: float = 2) -> Planted:
    n = len(rows.d)
    return Planted(rows, rng.normal(10, 4, n).round(2), rng.normal(effect, 2, n).round(2))


def _aipw_mistakes(world: Planted) -> Iterator[Mistake]:
    rows, effects, fixes = world.rows, world.effects, world.corrections
    d, chance, plain = rows.d, rows.chance, effects.mean()
    truth = plain + fixes.mean()
    for rival in _rival_weights(rows):
        yield replace(rival, value=plain + np.mean(fixes * rival.value))
    att = "That is the doubly robust ATT. We want the average over all the rows."
    yield Mistake(np.sum(d * effects + rows.p * fixes) / d.sum(), att, name="att")
    every = "Divide by the number of all the rows."
    scaled = f"You normalise the weights, as `ipw` does. This version doesn't. {every}"
    yield Mistake(
        plain + np.sum(fixes / np.bincount(d, 1 / chance)[d]), scaled, 1, name="normalised"
    )
    arm = f"You divide each arm's correction by that arm's size. {every}"
    yield Mistake(plain + np.sum(fixes / np.bincount(d)[d]), arm, name="arm-size")
    yield Mistake(len(d) * truth, f"That is a sum. {every}", name="sums")
    bare = "That is standardisation alone. Add the weighted residuals."
    yield Mistake(plain, bare, name="no-correction")
    alone = "That is the correction alone. Add the mean of `m1 - m0`."
    yield Mistake(fixes.mean(), alone, name="correction-only")
    for arm_signs in (rows.sign, -rows.sign, -1):
        sign = "A correction has the wrong sign. Add each to its own arm's mean, and then subtract."
        yield Mistake(plain + np.mean(fixes * arm_signs), sign, name="correction-sign")
    for corrected in (d, 1 - d):
        half = "You correct only one arm's predictions. Both need it."
        yield Mistake(plain + np.mean(fixes * corrected), half, name="one-arm")
    crossed = truth + np.mean(effects / chance)
    for value in (crossed, crossed - 2 * plain):
        swapped = "You have swapped `m0` and `m1`. A treated row's residual is `y - m1`."
        yield Mistake(value, swapped, name="models-swapped")
    whole = truth + np.mean(rows.sign * world.own / chance)
    for value in (whole, whole - plain):
        outcomes = "You weight the outcomes themselves. Weight the residuals."
        yield Mistake(value, outcomes, name="outcomes-not-residuals")
    for divisor in (np.bincount(d)[d], len(d)):
        own = "You use each model's predictions for its own arm only. Average them over all rows."
        value = np.sum(rows.sign * world.own / divisor) + fixes.mean()
        yield Mistake(value, own, name="own-arm-predictions")
    for misread in (d, 1 - d):
        one = "Both arms' residuals come from one model. Use `m1` if treated, and `m0` if not."
        yield Mistake(truth + np.mean(misread * effects / chance), one, name="one-model")
    m0, m1 = world.predictions
    unmasked = plain + np.mean((world.y - m1) / rows.p - (world.y - m0) / (1 - rows.p))
    both = "Every row enters both corrections. A row corrects only the model of its own arm."
    yield Mistake(unmasked, both, name="arms-ignored")
    yield from _limited(rows, lambda used, kept: np.mean((effects + fixes * chance / used)[kept]))


@chapter.exercise(points=3, integers=[0, 3, 4])
def check_aipw(answer: Answer, rng: Generator) -> Steps:
    def trial(world: Planted, d: Array, *y_and_models: Array, rtol: float = 1e-6) -> None:
        y, m0, m1 = y_and_models or (world.y, *world.predictions)
        expect_close(
            answer.number(y, d, world.rows.p, m0, m1),
            world.effects.mean() + world.corrections.mean(),
            mistakes=_aipw_mistakes(world),
            otherwise=f"Does each row use the residual and weight of its own arm? {AS_THEY_ARE}",
            rtol=rtol,
        )

    world, poor_models = _planted(rng, _rows(rng, 2, 4)), (np.zeros(400), np.ones(400))
    with illustrated_by(lambda: _expect_unbiased(answer, rng, *poor_models)):
        expect_either_coding(partial(trial, world), world.rows.d)
    for arms, effect in zip(ARM_SIZES, (-9, 2, 2, -9)):
        world = _planted(rng, _rows(rng, *arms), effect)
        with case(sizes(world.rows.d)):
            trial(world, world.rows.d)
    yield Earned(2, "Your estimate corrects both predictions by their weighted residuals.")

    for least, rtol in EXTREMES:
        world = _planted(rng, _extreme_rows(rng, least))
        with case(f"With propensities within {least:g} of 0 and of 1"):
            trial(world, world.rows.d, rtol=rtol)
    with case("With large residuals in unlikely rows"):
        rows = _extreme_rows(rng, 0.004)
        trial(_planted(rng, replace(rows, lift=rows.lift / rows.chance)), rows.d)
    yield Earned(1, "It is right for propensities near 0 and 1.")
