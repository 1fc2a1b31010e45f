"""A figure of an interaction, judged by what it plots."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats
from statsmodels.regression.linear_model import OLS

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Plot,
    Steps,
    as_plot,
    diagnosed,
    show,
)
from simfirst.exercises.ch03b import chapter


@dataclass(frozen=True)
class Drawing:
    """The student's plot, and the library's fit of constant, d, x and d times x."""

    plot: Plot
    grid: Array
    fit: Any

    def combined(self, b1: Any, b3: Any, V: Array | None = None) -> tuple[Array, Array]:
        """The library's estimates and standard errors, for these weights on two coefficients."""
        weights = np.column_stack(np.broadcast_arrays(0 * self.grid, b1, 0, b3))
        test = self.fit.t_test(weights, cov_p=self.fit.cov_HC1 if V is None else V)
        return test.effect, test.sd

    def heights(self, value: Any, with_ranges: bool) -> Array:
        """Of all that is drawn above one value of the grid."""
        x = self.plot.xticks.get(str(value), value)  # pandas puts bars at 0, 1, 2 and so on.
        ends = self.plot.ranges.reshape(-1, 2)[: None if with_ranges else 0]
        points = np.concatenate([self.plot.points, ends])
        lines = [line[np.argsort(line[:, 0])].T for line in self.plot.lines if len(line)]
        crossings = [np.interp(x, *line) for line in lines if line[0, 0] < x < line[0, -1]]
        return np.r_[points[np.isclose(points[:, 0], x), 1], crossings]

    def absent(self, wanted: Array, with_ranges: bool) -> list[int]:
        """The places in the grid at which one of the rows of `wanted` is not drawn."""
        within = 0.001 * np.sqrt(self.fit.scale / self.fit.nobs)
        return [
            at
            for at, (value, heights) in enumerate(zip(self.grid, np.atleast_2d(wanted).T))
            if not (abs(heights[:, None] - self.heights(value, with_ranges)) < within).any(1).all()
        ]

    def failure(self, what: str, wanted: Array, with_ranges: bool, ask: str) -> NotYet:
        at = self.absent(wanted, with_ranges)[0]
        drawn = np.unique(self.heights(self.grid[at], with_ranges).round(4))
        found = f"only {show(drawn)}" if len(drawn) else "nothing"
        text = f"At x = {self.grid[at]} the {what} is {show(wanted[..., at])}, but there you plot"
        return NotYet(f"{text} {found}.", otherwise=ask)


def _gap_mistakes(drawing: Drawing, gap: Array) -> Iterator[Mistake]:
    fit, grid = drawing.fit, drawing.grid
    b0, b1, b2, b3 = fit.params
    main = "You draw the main effect at every x. It is the gap only at x = 0."
    yield Mistake(b1 + 0 * grid, main, name="main-effect-only")
    yield Mistake(b3 * grid, "You leave out the main effect of `d`.", name="no-main-effect")
    parallel = OLS(fit.model.endog, fit.model.exog[:, :3]).fit().params[1]
    yield Mistake(parallel + 0 * grid, "Your model has no interaction.", name="no-interaction")
    yield Mistake(-gap, "You draw group 0 minus group 1.", name="reversed")
    level = "You draw a group's fitted line. The gap is the difference between the two lines."
    for line in (b0 + b2 * grid + gap, b0 + b2 * grid):
        yield Mistake(line, level, name="fitted-line")
    flat = "You add the interaction's coefficient as it is. Its weight is the value of x."
    yield Mistake(b1 + b3 + 0 * grid, flat, name="interaction-unweighted")
    shared = "Your gap holds a term that both groups share, the intercept or the slope of `x`."
    for term in (b0, b2 * grid):
        yield Mistake(gap + term, shared, name="shared-term")
    place = "Your line is made of the wrong coefficients. In which order are your columns?"
    for i, j in permutations(range(4), 2):
        yield Mistake(fit.params[i] + fit.params[j] * grid, place, name="wrong-coefficients")


def _reach_mistakes(drawing: Drawing, se: Array) -> Iterator[Mistake]:
    """Each value is the standard errors, which are then multiplied by 1.96."""
    fit, grid = drawing.fit, drawing.grid
    classical = "Your intervals use classical standard errors."
    yield Mistake(drawing.combined(1, grid, fit.cov_params())[1], classical, name="classical")
    for V in (fit.cov_HC0, fit.cov_HC2, fit.cov_HC3):
        other = "Your intervals are robust, but not HC1."
        yield Mistake(drawing.combined(1, grid, V)[1], other, 0.5, name="not-hc1")
    for times in (1, 2, 0.98, 3.92):
        reach = f"Your intervals reach {times} standard error(s) to each side, in place of 1.96."
        yield Mistake(se * times / 1.96, reach, name="multiplier")
    apart = "You leave out the covariance of the two coefficients."
    yield Mistake(np.hypot(fit.HC1_se[1], grid * fit.HC1_se[3]), apart, name="no-covariance")
    same = "You use the standard error of the main effect at every x."
    yield Mistake(fit.HC1_se[1] + 0 * grid, same, name="one-standard-error")
    ends = "You combine the two coefficients' own intervals, which adds up standard errors."
    yield Mistake(fit.HC1_se[1] + grid * fit.HC1_se[3], ends, name="adds-standard-errors")
    yield Mistake(se**2, "You use the gap's variance. Take its root.", name="variance")
    V = fit.cov_HC1
    once = "You count the covariance once. The variance of a sum holds it twice."
    yield Mistake(np.sqrt(se**2 - grid * V[1, 3]), once, name="covariance-once")
    square = "The interaction's variance is multiplied by x, where the square of x belongs."
    unsquared = se**2 + (grid - grid**2) * V[3, 3]
    yield Mistake(np.sqrt(abs(unsquared)), square, name="weight-not-squared")
    outside = "You use the standard error of the interaction alone. The main effect has one too."
    for weight in (grid, 1):
        yield Mistake(drawing.combined(0, weight)[1], outside, name="interaction-error-only")


def _expect_gap(drawing: Drawing) -> None:
    gap, _ = drawing.combined(1, drawing.grid)
    if drawing.absent(gap, with_ranges=False):
        ask = "Is `grid` across, and the gap up, as a line, markers or bars?"
        failure = drawing.failure("gap", gap, False, ask)
        counted = replace(drawing, grid=np.arange(len(gap)))
        with diagnosed(
            "Your gaps are right, but stand at 0, 1, 2 and so on. Plot them with `grid` across.",
            name="against-positions",
            when=lambda _: not counted.absent(gap, False),
        ):
            raise failure.weigh(_gap_mistakes(drawing, gap), lambda v: not drawing.absent(v, False))


def _expect_interval(drawing: Drawing) -> None:
    gap, se = drawing.combined(1, drawing.grid)
    sides = np.array([[-1], [1]])

    def fits(errors: Array) -> bool:
        factors = (1.96, stats.t.isf(0.025, drawing.fit.df_resid))
        return any(not drawing.absent(gap + sides * c * errors, True) for c in factors)

    if not fits(se):
        ask = "Do you draw both ends? If you use `errorbar`, is `yerr` the distance to an end?"
        failure = drawing.failure("interval", gap + sides * 1.96 * se, True, ask)
        raise failure.weigh(_reach_mistakes(drawing, se), fits)


def _has_zero_line(plot: Plot) -> bool:
    flat: list[Any] = [*plot.horizontals]
    flat += [line[:, 1] for line in plot.lines if len(line) > 1]
    flat += [ends[1::2] for ends in plot.ranges if ends[0] != ends[2]]
    return any(np.allclose(heights, 0) for heights in flat)


@chapter.exercise(points=3)
def check_plot_gap(answer: Answer, rng: Generator) -> Steps:
    drawings = []
    for n, grid in [(40, np.array([6, 9, 12, 15, 18])), (90, np.array([-1.5, 0, 0.75, 4.5]))]:
        x = rng.uniform(grid[0], grid[-1], n).round(1).astype(grid.dtype)
        d = rng.permutation(np.arange(n) < 0.35 * n).astype(int)
        X = np.column_stack([np.ones(n), d, x, d * x])
        y = X @ (rng.uniform(1, 2, 4) * [2, 2, 0.3, -0.4]) + rng.normal(size=n) * (1 + d)
        drawings.append(Drawing(as_plot(answer, answer(y, d, x, grid)), grid, OLS(y, X).fit()))
        _expect_gap(drawings[-1])
    yield Earned(1, "You draw the gap at each value of the grid.")

    for drawing in drawings:
        _expect_interval(drawing)
    yield Earned(1, "You draw its robust 95% interval.")

    for plot in (drawing.plot for drawing in drawings):
        if not _has_zero_line(plot):
            raise NotYet("Your figure has no horizontal line at zero.", name="no-zero-line")
    yield Earned(0.5, "A line marks zero.")

    for plot in (drawing.plot for drawing in drawings):
        if not (plot.xlabel.strip() and plot.ylabel.strip()):
            raise NotYet("Both axes need a label.", name="no-labels")
    yield Earned(0.5, "Both axes are labelled.")
