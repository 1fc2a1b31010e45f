"""Synthetic weights, in worlds built so that planted weights meet the conditions for a minimum."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import optimize, stats

from simfirst import datasets
from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    as_array,
    case,
    diagnosed,
    expect_close,
    passes,
    show,
)
from simfirst.exercises.ch09b import chapter

WITHIN = 0.001
CALIFORNIA = {
    "Colorado": 0.015,
    "Connecticut": 0.109,
    "Montana": 0.232,
    "Nevada": 0.205,
    "New Hampshire": 0.045,
    "Utah": 0.394,
}
ADVICE = (
    "Are both constraints part of the minimisation itself? Is it the sum of squared gaps that you "
    "minimise? Does the optimiser report success, and is its tolerance tight enough?"
)


@dataclass(frozen=True)
class World:
    target: Array
    donors: Array
    best: Array


def _world(
    rng: Generator, periods: int, units: int, used: int, miss: float = 3, lift: float = 0.5
) -> World:
    """The target lies `miss` from the best mix, in a direction that `lift` tilts up or down.

    The used donors reach equally far in that direction, and the others less far. So moving weight
    to any donor takes the mix no nearer, which for a convex problem makes it the minimum.
    """
    best = np.zeros(units)
    best[:used] = rng.uniform(1, 4, used)
    best = rng.permutation(best / best.sum())
    direction = stats.zscore(rng.normal(size=periods)) + lift
    direction /= np.linalg.norm(direction)
    donors = 10 + rng.normal(scale=2, size=(periods, units))
    reach = direction @ donors
    wanted = reach.mean() - rng.uniform(1, 3, units) * (best == 0)
    donors += np.outer(direction, wanted - reach)
    return World(donors @ best + miss * direction, donors, best)


def _is_best_with_an_intercept(weights: Array, world: World) -> bool:
    donors = world.donors - world.donors.mean(axis=0)
    slopes = donors.T @ (donors @ weights - world.target)
    is_mix = weights.min() > -WITHIN and abs(weights.sum() - 1) < WITHIN
    return bool(is_mix and slopes @ weights - slopes.min() < WITHIN * np.mean(donors**2) * 5)


def _expect_unmoved(answer: Answer, weights: Array, world: World) -> None:
    for factor in (0.25, 4):
        moved = _weights(answer, replace(world, target=factor * world.target))
        expect_close(moved, weights, rtol=0, atol=0.01)


def _expect_gaps_to_cancel(answer: Answer, world: World) -> None:
    """With a target that a mix matches exactly, the gaps are large and yet add up to nothing."""
    target = world.donors @ world.best
    gaps = target - world.donors @ _weights(answer, replace(world, target=target))
    if abs(gaps.sum()) > 0.01 or np.abs(gaps).sum() < 0.2:
        raise NotYet("Your gaps do not cancel.")


def _mistakes(answer: Answer, weights: Array, world: World) -> Iterator[Mistake]:
    def rescaled(values: Array) -> Array:
        return np.maximum(values, 0) / (np.maximum(values, 0).sum() or 1)

    target, donors, n = world.target, world.donors, len(weights)
    ols = np.linalg.lstsq(donors, target, rcond=None)[0]
    nnls = optimize.lsq_linear(donors, target, (0, np.inf), method="bvls").x
    rest = np.linalg.lstsq(donors[:, 1:] - donors[:, :1], target - donors[:, 0], rcond=None)[0]
    summing = np.append(1 - rest.sum(), rest)
    yield Mistake(ols, "That is ordinary least squares, with neither constraint.", name="ols")
    yield Mistake(nnls, "Nothing makes your weights sum to one.", name="sum-is-free")
    yield Mistake(summing, "Nothing keeps your weights from being negative.", name="negative")
    again = "The other weights must adjust to a constraint, so impose it while you minimise."
    for clipped in (np.maximum(ols, 0), rescaled(ols), rescaled(summing)):
        yield Mistake(
            clipped, f"You set negative weights to zero afterwards. {again}", name="clipped"
        )
    yield Mistake(rescaled(nnls), f"You divide by the sum afterwards. {again}", name="rescaled")
    alike = "Your weights are all equal. If that is your starting point, the optimiser never moved."
    yield Mistake(np.full(n, 1 / n), alike, name="equal-weights")
    if passes(_expect_gaps_to_cancel, answer, world):
        cancel = (
            "Where a mix can match the target exactly, your gaps only add up to zero. Do you "
            "square their sum? Square each gap first."
        )
        yield Mistake(weights, cancel, name="sum-before-square")
    if passes(_expect_unmoved, answer, weights, world):
        apart = (
            "Your weights stay the same when `target` alone is multiplied by 4. Do you rescale it "
            "by its own size? Then divide `target` and `donors` by the same number. Or is it "
            "missing from your loss?"
        )
        yield Mistake(weights, apart, name="scaled-apart")
    nearest = np.eye(n)[np.argmin(np.linalg.norm(donors.T - target, axis=1))]
    yield Mistake(nearest, "That is the nearest single donor. A mix is nearer.", name="nearest")
    if _is_best_with_an_intercept(weights, world):
        shifted = (
            "Your weights are the best ones for a fit with an intercept, or for series with their "
            "means removed. A synthetic control must match the level too."
        )
        yield Mistake(weights, shifted, 1, name="intercept")


def _weights(answer: Answer, world: World) -> Array:
    periods, units = world.donors.shape
    turned = Mistake((periods,), "You return a weight for each period.", name="transposed")
    result = answer(world.target, world.donors)
    return as_array(result, (units,), hint="Each donor is a column.", mistakes=[turned])


def _expect_best(answer: Answer, world: World) -> None:
    weights = _weights(answer, world)
    mistakes = _mistakes(answer, weights, world)
    expect_close(weights, world.best, mistakes=mistakes, otherwise=ADVICE, rtol=0, atol=WITHIN)


def _expect_one_of_the_best(answer: Answer, world: World) -> None:
    """All the best weights give the same mix, so look for such weights close to the answer's."""
    weights, mix = _weights(answer, world), world.donors @ world.best
    near = np.column_stack([np.maximum(weights - WITHIN, 0), weights + WITHIN])
    same_mix = {"A_eq": np.vstack([world.donors, np.ones(len(weights))]), "b_eq": [*mix, 1]}
    if (
        weights.min() < -WITHIN
        or not optimize.linprog(0 * weights, bounds=near, **same_mix).success
    ):
        yours, least = (np.sum((world.target - fit) ** 2) for fit in (world.donors @ weights, mix))
        failure = NotYet(
            f"Several sets of weights are best, and yours is not within {WITHIN} of any. Your "
            f"smallest weight is {show(weights.min())}, their sum is {show(weights.sum())}, and "
            f"your squared distance is {show(yours)}, where {show(round(least, 9))} is possible.",
            otherwise=ADVICE,
        )
        failure.result = weights
        raise failure


def _california() -> World:
    sales = datasets.load("prop99").pivot(index="year", columns="state", values="packs_per_capita")
    donors = sales.loc[:1988].drop(columns="California")
    best = np.array([CALIFORNIA.get(state, 0) for state in donors])
    return World(sales.loc[:1988, "California"].to_numpy(), donors.to_numpy(), best)


def _expect_near(answer: Answer, world: World) -> None:
    """Real donors are so alike that a sound optimiser may stop early. This finds one that fails."""
    expect_close(_weights(answer, world), world.best, otherwise=ADVICE, rtol=0, atol=0.1)


def _special_worlds(rng: Generator) -> Iterator[tuple[str, World]]:
    yield "With as many donors as periods", _world(rng, 7, 7, 3)
    yield "With one donor that deserves all the weight", _world(rng, 6, 3, 1)
    yield "With a single donor", _world(rng, 4, 1, 1)
    world = _world(rng, 16, 7, 7)
    best = np.append(0.996 * world.best[1:] / world.best[1:].sum(), 0.004)
    target = world.target + world.donors @ (best - world.best)
    yield "With a donor that deserves a very small weight", World(target, world.donors, best)
    # The last donor is nearly in line with the first two, so a free fit misjudges the second.
    world = _world(rng, 20, 4, 4)
    miss = world.target - world.donors @ world.best
    donors = np.column_stack([world.donors, world.donors @ [2.5, -1.5, 0, 0] - miss])
    setting = "With a useful donor whose weight would be negative without the constraint"
    yield setting, World(world.target, donors, np.append(world.best, 0))
    world = _world(rng, 10, 4, 3)
    yield "With negative values", World(world.target - 11, world.donors - 11, world.best)
    donors, tenths = (
        10 * rng.integers(0, 3, size=(12, 3)) + 10 * np.eye(12, 3, dtype=int),
        [2, 5, 3],
    )
    yield "With integers", World(donors @ tenths // 10, donors, np.divide(tenths, 10))


@chapter.exercise(points=4)
def check_synthetic_weights(answer: Answer, rng: Generator) -> Steps:
    ordinary = _world(rng, 10, 5, 3, miss=5)
    with case("With 10 periods and 5 donors"):
        _expect_best(answer, ordinary)
    for side, lift in [("above", 3), ("below", -3)]:
        with case(f"With a target far {side} the donors"):
            _expect_best(answer, _world(rng, 9, 5, 3, miss=20, lift=lift))
    yield Earned(2, "Your weights are the best mix, even for a target outside the donors' range.")

    for setting, world in _special_worlds(rng):
        with case(setting):
            _expect_best(answer, world)
    yield Earned(1, "They are right for one donor, small weights, negative values and integers.")

    with case("With 15 periods and 20 donors"):
        for _ in range(2):
            _expect_best(answer, _world(rng, 15, 20, 5, miss=2))
    with case("With 3 periods and 12 donors"):
        _expect_one_of_the_best(answer, _world(rng, 3, 12, 12, miss=0))
    with case("With two identical donors"):
        twins = np.column_stack([ordinary.donors, ordinary.donors[:, ordinary.best.argmax()]])
        _expect_one_of_the_best(answer, World(ordinary.target, twins, np.append(ordinary.best, 0)))
    yield Earned(0.5, "They are right with more donors than periods, and when several mixes tie.")

    california = _california()
    smaller = World(california.target / 30, california.donors / 30, california.best)
    units = (
        "You are right when the same sales are divided by 30. An optimiser can fail on a large "
        "loss, without raising an error. So divide `target` and `donors` by one number first."
    )
    with (
        case("With California's sales up to 1988, and the 38 other states as donors"),
        diagnosed(units, name="large-values", when=lambda _: passes(_expect_near, answer, smaller)),
    ):
        _expect_near(answer, california)
    yield Earned(0.5, "They work on California's sales too.")
