"""Regressions on a stack of simulated worlds, each with a planted answer."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy.linalg import null_space

from simfirst.checks import (
    REGRESSIONS,
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch10 import chapter
from simfirst.exercises.ch10.diagnosis import Shape, shaped


def _effect_mistakes(rest: Array, units: Array, periods: Array, level: Array) -> Iterator[Mistake]:
    twice = (
        "The overall mean is inside both the unit means and the period means, so you have taken "
        "it out twice."
    )
    yield Mistake(rest - level, twice, 0.5, name="mean-removed-twice")
    thrice = "You take out the overall mean three times. It should go out once in all."
    yield Mistake(rest - 2 * level, thrice, 0.5, name="mean-removed-three-times")
    kept = "Each panel's overall mean is still there. The remainder should average zero."
    yield Mistake(rest + level, kept, 0.5, name="mean-kept")
    yield Mistake(rest + periods, "The period effects are still there.", name="periods-kept")
    yield Mistake(rest + units, "The unit effects are still there.", name="units-kept")
    only = "You take out only each panel's overall mean."
    yield Mistake(rest + units + periods, only, name="only-centred")
    fitted = "Those are the effects. Return what they leave."
    yield Mistake(level + units + periods, fitted, name="fitted-values")
    pooled = "You put back one overall mean for all the worlds. Each panel has its own mean."
    yield Mistake(rest - level + level.mean(), pooled, 0.5, name="mean-pooled")
    half = "Half of each effect is left. Take out both from one panel; don't average two results."
    yield Mistake(rest + (units + periods) / 2, half, name="half-removed")
    changes = rest - rest[:, :1]
    base = "You subtract the first unit and the first period. Subtract means."
    yield Mistake(changes - changes[:, :, :1], base, name="first-as-base")


def _expect_remainder(answer: Answer, rng: Generator, shape: Shape, decimals: int = 12) -> None:
    s, n, t = shape

    def balanced(*size: int, axes: Shape) -> Array:
        """Steps that begin and end at zero add up to zero."""
        draws = rng.normal(size=size).round(decimals)
        for axis in axes:
            draws = np.diff(draws, axis=axis, prepend=0, append=0)
        return draws

    rest = balanced(s, n - 1, t - 1, axes=(1, 2))
    units, periods = 3 * balanced(s, n - 1, 1, axes=(1,)), 3 * balanced(s, 1, t - 1, axes=(2,))
    level = (2 + 3 * rng.permutation(s) + rng.random(s)).round(decimals)[:, None, None]
    panels = level + units + periods + rest

    def mixes_worlds(failure: NotYet) -> bool:
        if failure.cause is not Cause.WRONG or failure.suspects:
            return False
        others_changed = np.concatenate([panels[:1], rng.normal(size=(s - 1, n, t))])
        return not agrees(shaped(answer(others_changed), shape)[0], seen[0])

    with (
        case(f"With panels of shape `{shape}`"),
        diagnosed(
            "Your code runs when all three axes are equally long, but not here. Broadcasting lines "
            "shapes up from the right: do you hold the place of each axis that a mean removes, "
            "with `keepdims=True` or `None`?",
            name="axes-misaligned",
            when=lambda f: f.error == "ValueError" and passes(answer, rng.normal(size=(3, 3, 3))),
        ),
        diagnosed(
            "Your result for one world changes when the other worlds change. Does one of your "
            "means run over axis 0? The units are axis 1 and the periods axis 2.",
            name="worlds-mixed",
            when=mixes_worlds,
        ),
    ):
        seen = shaped(answer(panels), shape)
        mistakes = _effect_mistakes(rest, units, periods, level)
        otherwise = "Does every row and every column of each of your panels average zero?"
        expect_close(seen, rest, mistakes=mistakes, otherwise=otherwise, atol=1e-4)


@chapter.exercise(points=2, banned=REGRESSIONS)
def check_remove_effects(answer: Answer, rng: Generator) -> Steps:
    _expect_remainder(answer, rng, (2, 3, 4), decimals=2)
    _expect_remainder(answer, rng, (3, 5, 4))
    yield Earned(1.5, "Only the planted remainder is left, in every world.")
    for shape in [(4, 4, 4), (1, 3, 7), (20, 30, 8)]:
        _expect_remainder(answer, rng, shape)
    yield Earned(0.5, "Other shapes work too, a cube and a single panel among them.")


def _coefficient_shapes(s: int, n: int, k: int) -> Iterator[Mistake]:
    one = "You return one set of coefficients. Each world has coefficients of its own."
    yield Mistake((k,), one, name="one-set")
    yield Mistake((k, s), "The worlds belong in the rows.", name="transposed")
    yield Mistake((s, k, 1), "Each world's result is still a column.", name="still-columns")
    extra = "Each world has one coefficient too many. Do you add a constant?"
    yield Mistake((s, k + 1), extra, name="constant-added")
    yield Mistake((s, n), "You return a number for each row, not for each column.", name="per-row")
    for shape in [(s, k, s), (s, s, k)]:
        crossed = "You pair every world with every other world. Is there a silent broadcast?"
        yield Mistake(shape, crossed, name="silent-broadcast")


def _coefficient_mistakes(X: Array, y: Array, seen: Array) -> Iterator[Mistake]:
    s, n, k = X.shape
    residuals = y - np.einsum("snk,sk->sn", X, seen)
    # A wrong method leaves residuals that are orthogonal to the wrong thing.
    if agrees(np.einsum("skn,sn->sk", X.reshape(s, k, n), residuals), 0, atol=1e-5):
        refolded = (
            "You use reshape where a transpose is needed. `X.reshape(s, k, n)` has the right "
            "shape, but its rows are not the columns of `X`."
        )
        yield Mistake(seen, refolded, name="reshape-for-transpose")
    products = np.einsum("snk,sn->sk", X, y)
    yield Mistake(
        products, "That is X'y. The normal equations are not solved yet.", name="unsolved"
    )
    grams = X.mT @ X
    if agrees(seen @ grams.sum(axis=0), products, atol=1e-5):
        pooled = "Your X'X is summed over the worlds too. Each world needs its own."
        yield Mistake(seen, pooled, name="gram-pooled")
    apart = "You fit one column at a time, which ignores how the columns are related."
    yield Mistake(products / (X**2).sum(axis=1), apart, name="columns-fitted-apart")
    if s > 1 and agrees(seen, seen[0]):
        same = "Every world gets the same coefficients. Does each use its own `X` and its own `y`?"
        yield Mistake(seen, same, name="worlds-alike")
    entries = "You divide by X'X entry by entry. That is not the inverse of a matrix."
    yield Mistake((products[:, None] / grams).sum(axis=2), entries, name="entrywise-inverse")
    times = "You multiply X'y by X'X itself, where its inverse is needed."
    yield Mistake((products[:, None] * grams).sum(axis=2), times, name="not-inverted")


def _expect_coefficients(answer: Answer, rng: Generator, X: Array) -> None:
    s, n, k = X.shape
    planted = rng.uniform(1, 3, size=(s, k)) * rng.choice([-1, 1], size=(s, k))
    # Noise that is orthogonal to the regressors leaves the planted coefficients the best.
    y = np.array([x @ b + null_space(x.T) @ rng.normal(size=n - k) for x, b in zip(X, planted)])

    def runs_instead(failure: NotYet, X: Array, y: Array) -> bool:
        return failure.error in ("ValueError", "LinAlgError") and passes(answer, X, y)

    with (
        case(f"With `X` of shape `{X.shape}`"),
        diagnosed(
            "Your code runs only if `y` comes as a stack of columns, of shape `(s, n, 1)`. `@` "
            "multiplies the last two axes, so give `y` that last axis yourself.",
            name="y-not-columns",
            when=lambda failure: runs_instead(failure, X, y[:, :, None]),
        ),
        diagnosed(
            "Your code runs on one world, but not on a stack of them. Do you use `.T`, which "
            "reverses all three axes, or `np.linalg.lstsq`, which takes one world at a time?",
            name="only-one-world",
            when=lambda failure: runs_instead(failure, X[0], y[0]),
        ),
        diagnosed(
            "Your code runs only with as many worlds as columns, so it takes one axis for the "
            "other. If you use `np.linalg.solve`, does it get shapes `(s, k, k)` and `(s, k, 1)`?",
            name="worlds-for-columns",
            when=lambda failure: runs_instead(failure, X[:k], y[:k]),
        ),
    ):
        seen = shaped(answer(X, y), (s, k), _coefficient_shapes(s, n, k))
        mistakes = _coefficient_mistakes(X, y, seen)
        otherwise = "In each world, are the residuals orthogonal to that world's columns?"
        expect_close(seen, planted, mistakes=mistakes, otherwise=otherwise, atol=2e-4)


@chapter.exercise(points=2, banned=REGRESSIONS, integers=[0, 1])
def check_batch_ols(answer: Answer, rng: Generator) -> Steps:
    def columns(s: int, n: int, k: int) -> Array:
        X = rng.normal(size=(s, n, k)) + 0.5 * rng.normal(size=(s, n, 1))
        X[:, :, 0] = 1 if k > 2 else X[:, :, 0] + 1
        return X.round(1)

    for shape in [(4, 7, 2), (5, 24, 3)]:
        _expect_coefficients(answer, rng, columns(*shape))
    yield Earned(1.5, "Each world gets its own least-squares coefficients.")
    for X in columns(4, 30, 4), columns(1, 20, 2), columns(6, 15, 1):
        _expect_coefficients(answer, rng, X)
    _expect_coefficients(answer, rng, rng.integers(-4, 9, size=(3, 20, 2)))
    yield Earned(0.5, "So it does with one world, one column, or as many worlds as columns.")
