"""Compares a penalised fit with the solution, and names what was minimised instead."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import Lasso, LinearRegression, Ridge

from simfirst.checks import (
    Answer,
    Array,
    Mistake,
    NotYet,
    agrees,
    as_array,
    as_floats,
    as_number,
    as_parts,
    case,
    curves,
    expect_close,
)
from simfirst.exercises.ch05.worlds import World

# The prompts ask for 0.0001. The slack spares an optimiser that stops at its default tolerance.
TOLERANCE = 3e-4


def as_line(result: object, p: int) -> tuple[float, Array]:
    a, b = as_parts(result, "a", "b")
    if not np.all(np.abs(as_floats(b, "`b`")) < 1e8):
        raise NotYet(
            "Your slopes are huge or not finite, as if they grew without limit. Is there a "
            "division by zero? If you iterate, does each update use the newest values of the "
            "other slopes, and add its own column's part back to the residual?",
            name="diverges",
        )
    a = as_number(a, "`a`", "The intercept comes first, then the slopes.")
    return a, as_array(b, (p,), "`b`", "It has one slope for each column of `X`, and no intercept.")


@dataclass(frozen=True)
class Method:
    """A library estimator, the slips that are peculiar to it, and what to ask if none fits."""

    estimator: Callable[..., Ridge | Lasso]
    own_slips: Callable[[World, Array], Iterator[Mistake]]
    questions: str

    def slopes(self, X: Array, y: Array, lam: float, intercept: bool = True) -> Array:
        model = self.estimator(lam) if lam else LinearRegression()
        return model.set_params(fit_intercept=intercept).fit(X, y).coef_

    def _slope_slips(self, world: World, seen: Array) -> Iterator[Mistake]:
        X, y, lam = world.X, world.y, world.lam
        plain = "Those are the OLS slopes, with no shrinkage at all."
        yield Mistake(self.slopes(X, y, 0), plain, name="not-shrunk")
        for target in (y, y - y.mean()):
            yield Mistake(
                self.slopes(X, target, lam, intercept=False),
                "You fit the slopes with no intercept, which is right only if the columns have "
                "mean zero. Centre the columns of `X`, as well as `y`.",
                name="not-centred",
            )
        yield Mistake(
            self.slopes(X - X.mean(), y - y.mean(), lam, intercept=False),
            "You subtract one mean from the whole of `X`. Each column needs its own: `axis=0`.",
            name="one-mean",
        )
        for spread in (X.std(axis=0), X.std(axis=0, ddof=1)):
            per_sd = self.slopes(X / spread, y, lam)
            for slopes in (per_sd, per_sd / spread):
                yield Mistake(
                    slopes,
                    "You standardise the columns, which changes what each slope pays. Here the "
                    "penalty is on the slopes of `X` as it is given: centre, but don't scale.",
                    0.5,
                    name="standardised",
                )
        yield from self.own_slips(world, seen)

    def _intercept_slips(self, world: World) -> Iterator[Mistake]:
        level = world.y.mean()
        lost = "Your intercept is 0. If you centre the data, you have to put it back afterwards."
        yield Mistake(0, lost, 0.5, name="intercept-lost")
        mean = "Your intercept is the mean of `y`, which suits only centred columns."
        mean += " Do you correct it with the means that `X` had before you centred it?"
        yield Mistake(level, mean, 0.5, name="intercept-is-mean")
        design = np.column_stack([np.ones(len(world.y)), world.X])
        charged = self.slopes(design, world.y, world.lam, intercept=False)[0]
        free = "You penalise the intercept. Only the slopes should pay."
        yield Mistake(charged, free, 0.5, name="intercept-penalised")
        sign = "Your intercept's correction for the means of the columns has the wrong sign."
        yield Mistake(2 * level - world.a, sign, 0.5, name="intercept-sign")

    def expect_solution(self, answer: Answer, world: World, question: str = "") -> Array:
        """Fail unless the answer solves `world`. Returns its slopes."""
        with case(world.setting):
            a, b = as_line(answer(world.X, world.y, world.lam), len(world.b))
            lines = {"yours": b, "expected": world.b}
            picture = curves(np.arange(len(b)), lines, "column of X", "slope")
            with case("For `b`", picture=picture if len(b) > 3 else None):
                expect_close(
                    b,
                    world.b,
                    mistakes=self._slope_slips(world, b),
                    otherwise=f"{question} {self.questions}".strip(),
                    rtol=0,
                    atol=TOLERANCE,
                )
            expect_close(
                a,
                world.a,
                "For `a`",
                mistakes=self._intercept_slips(world),
                otherwise="Does your line pass through the means of the original `X` and `y`?",
                rtol=0,
                # An error that is allowed in a slope reaches the intercept through its mean.
                atol=TOLERANCE * (1 + np.abs(world.X.mean(axis=0)).sum()),
            )
        return b


def _ridge_slips(world: World, seen: Array) -> Iterator[Mistake]:
    X, y, lam, n = world.X, world.y, world.lam, len(world.y)
    prices = {"n times": n * lam, "1/n of": lam / n, "twice": 2 * lam, "half": lam / 2}
    prices |= {"the square of": lam**2, "the root of": lam**0.5, "2n times": 2 * n * lam}
    for size, price in prices.items():
        yield Mistake(
            RIDGE.slopes(X, y, price),
            f"Your penalty is {size} `lam`. Ridge adds `lam` times the squared slopes to the sum "
            "of the squared residuals, with no other factor.",
            0.5,
            name="penalty-size",
        )
    # That mistake charges for the sum of the slopes, as one more row would.
    longer = np.vstack([X - X.mean(axis=0), np.full(len(seen), np.sqrt(lam))])
    yield Mistake(
        RIDGE.slopes(longer, np.append(y, 0), 0, intercept=False),
        "You add `lam` to every entry of X'X. It belongs on the diagonal alone.",
        name="not-only-diagonal",
    )
    yield Mistake(
        np.ravel([RIDGE.slopes(column[:, None], y, lam) for column in X.T]),
        "Those are the slopes of each column on its own. They are correlated, so fit them "
        "together. Do the entries off the diagonal of X'X reach your equations?",
        name="columns-fitted-apart",
    )
    for factor in (1 / (1 + lam), n / (n + lam)):
        yield Mistake(
            factor * RIDGE.slopes(X, y, 0),
            "You shrink each OLS slope by a factor, which works only for uncorrelated columns. Put "
            "the penalty into the equations before you solve them.",
            name="ols-scaled",
        )


def _lasso_slips(world: World, seen: Array) -> Iterator[Mistake]:
    X, y, lam, n = world.X, world.y, world.lam, len(world.y)
    kept, variances = seen != 0, X.var(axis=0)
    if not kept.any():
        empty = "All your slopes are zero. Is your threshold too high, or is no update stored? "
        empty += "Is `b` an array of integers, which cuts off decimals?"
        yield Mistake(seen, empty, name="all-zero")
        return
    prices = {"1/n of": lam / n, "1/(2n) of": lam / 2 / n, "twice": 2 * lam, "half": lam / 2}
    prices |= {"n/(n − 1) times": lam * n / (n - 1), "(n − 1)/n of": lam * (n - 1) / n}
    for size, price in prices.items():
        yield Mistake(
            LASSO.slopes(X, y, price),
            f"Your penalty is {size} `lam`. The squared residuals are divided by 2n, and their "
            "derivative by n.",
            0.5,
            name="penalty-size",
        )
    refitted = np.zeros(len(seen))
    refitted[kept] = LASSO.slopes(X[:, kept], y, 0)
    hard = "The slopes that you keep are not shrunk. Soft thresholding both drops and shrinks."
    yield Mistake(refitted, hard, name="not-shrunk")
    yield Mistake(
        LASSO.slopes(X / variances, y, lam) / variances,
        "You threshold after dividing by the column's variance. Threshold first, then divide.",
        0.5,
        name="thresholded-after-dividing",
    )
    unit = "Your update is right only for a column of variance 1. Allow for its spread."
    yield Mistake(world.b * variances, unit, 0.5, name="unit-variance")
    if np.any((world.b != 0) & ~kept) and agrees(seen[kept], world.b[kept], 0, TOLERANCE):
        small = "You set a small but real slope to zero. Do you round, or cut small slopes off?"
        yield Mistake(seen, small, name="small-slope-lost")
    narrower = np.zeros(len(seen))
    narrower[kept] = LASSO.slopes(X[:, kept], y, lam)
    yield Mistake(
        narrower,
        "Your slopes are the best for the columns that you keep, but you leave out a column that "
        "belongs in the solution. Can a slope that is zero in one sweep return later?",
        name="column-shut-out",
    )
    for slopes in (LASSO.slopes(X, y, 0), np.array([np.polyfit(x, y, 1)[0] for x in X.T])):
        yield Mistake(
            slopes - np.clip(slopes, -lam, lam),
            "You threshold OLS slopes once, which works only for uncorrelated columns. Each "
            "slope has to answer to the others: sweep until nothing moves.",
            name="thresholded-once",
        )
    # After one sweep, each slope answers to the earlier ones alone.
    yield Mistake(
        np.ravel([LASSO.slopes(X[:, [j]], y - X[:, :j] @ seen[:j], lam) for j in range(len(seen))]),
        "You stop after one sweep. Is the `return` inside the loop, or do you keep the old slopes "
        "without a `copy`? Go on until every slope has stopped moving.",
        name="one-sweep",
    )
    if agrees(seen, world.b, 0, 0.1) and kept.all() and not world.b.all():
        yield Mistake(
            seen,
            "You are near the minimum, but with no exact zeros. Do you use a smooth optimiser or "
            "plain gradient descent? They miss the corner of |b|, and soft thresholding does not.",
            0.5,
            name="no-exact-zeros",
        )
    if agrees(seen, world.b, 0, 0.01):
        yield Mistake(
            seen,
            "You are close, but not within 0.0001. Do you stop before every slope has stopped "
            "moving, or round the result?",
            0.5,
            name="close-but-inexact",
        )
    for sweeps in range(2, 12):
        with warnings.catch_warnings(action="ignore"):  # That it has not converged is the point.
            early = Lasso(lam, max_iter=sweeps, tol=0).fit(X, y).coef_
        yield Mistake(
            early,
            f"Your updates are right, but you stop after {sweeps} sweeps. Go on until every slope "
            "has stopped moving, whether up or down.",
            name="stops-early",
        )


RIDGE = Method(
    lambda lam: Ridge(lam, solver="svd"),
    _ridge_slips,
    "Do you centre `X` and `y`, and add `lam` down the diagonal of X'X?",
)
LASSO = Method(
    lambda lam: Lasso(lam, tol=1e-12, max_iter=100_000),
    _lasso_slips,
    "Does each update use the newest values of the other slopes, and leave its own column out of "
    "the partial residual? Do you go on until every slope has stopped moving?",
)
