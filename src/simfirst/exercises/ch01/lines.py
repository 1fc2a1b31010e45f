"""Many regressions at once."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import stats

from simfirst.checks import (
    REGRESSIONS,
    Answer,
    Array,
    Earned,
    Mistake,
    Steps,
    as_array,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch01 import chapter


def _lines(rng: Generator, n_sims: int, n: int) -> tuple[Array, Array]:
    """Every row has its own x, centre, scale and line. No two x of a row are nearly equal."""
    grid = np.linspace(-1.5, 1.5, n) + rng.uniform(-1, 1, (n_sims, n)) / n
    centre, scale = rng.uniform(0.5, 2.5, (2, n_sims, 1))
    x = centre + scale * rng.permuted(grid, axis=1)
    a, b = rng.uniform(1, 3, (2, n_sims, 1))
    b[1::2] *= -1
    return x.round(2), (a + b * x + rng.normal(size=(n_sims, n))).round(2)


def _fits(x: Array, y: Array) -> Array:
    """Slopes, intercepts and correlations, from the library."""
    return np.array([stats.linregress(*row)[:3] for row in zip(x, y)]).T


def _through_zero(x: Array, y: Array) -> Array:
    """With their mirror images added, the points have a best line that goes through zero."""
    return _fits(np.hstack([x, -x]), np.hstack([y, -y]))[0]


def _slope_mistakes(x: Array, y: Array) -> Iterator[Mistake]:
    slope, intercept, correlation = _fits(x, y)
    n, variance = x.shape[1], x.var(axis=1)
    for power in (-1, 1):
        yield Mistake(
            slope * (1 - 1 / n) ** power,
            "The covariance and the variance need the same divisor: `np.cov` uses n − 1, and "
            "`np.var` uses n.",
            1.5,
            name="two-divisors",
        )
        for count in (n, n - 1):
            mixed = "You divide a sum by a mean, or a mean by a sum. Use two of the same kind."
            yield Mistake(slope * float(count) ** power, mixed, name="sum-and-mean")
    origin = "Those lines go through the origin: they have no intercept."
    yield Mistake(_through_zero(x, y), origin, name="no-intercept")
    yield Mistake(_fits(y, x)[0], "That is x on y. We regress y on x.", 0.5, name="backwards")
    units = "Those are correlations, which have no units; a slope has."
    yield Mistake(correlation, units, name="correlations")
    first = "Those are the intercepts. `np.polyfit` puts the slope first."
    yield Mistake(intercept, first, 0.5, name="intercepts")
    for axis in (None, 0):
        own = "Centre each row on its own mean. Look at the `axis` of your means."
        yield Mistake(
            _through_zero(x - x.mean(axis), y - y.mean(axis)), own, 0.5, name="shared-mean"
        )
    shared = "You use the first row of `x` for all. Each row has its own x."
    yield Mistake(_fits(np.broadcast_to(x[0], x.shape), y)[0], shared, 0.5, name="first-x")
    for factor in (1, n / (n - 1)):
        for left in (np.sqrt(factor * variance), factor * variance):
            divisor = "You divide the covariance by the SD of x, or by nothing. Use its variance."
            yield Mistake(slope * left, divisor, name="not-over-variance")
    for whole in (x.var(), x.var(ddof=1) * (n - 1) / n, variance.sum()):
        pooled = "You divide by the spread of all the rows together. Give that an `axis` too."
        yield Mistake(slope * variance / whole, pooled, 0.5, name="pooled-variance")
    raw = "Your denominator squares x itself. Square its deviations from the row's mean."
    yield Mistake(slope * variance / np.mean(x**2, axis=1), raw, name="uncentred-denominator")
    rows = np.arange(len(x))
    for i, j in [(0, -1), (x.argmin(axis=1), x.argmax(axis=1))]:
        ends = "You join two points of each row. The least-squares line uses all of them."
        yield Mistake(
            (y[rows, j] - y[rows, i]) / (x[rows, j] - x[rows, i]), ends, name="two-points"
        )
    ratios = "You divide point by point, and then average. Add up first, and divide once."
    each = np.ma.masked_invalid((y.T - y.mean(1)) / (x.T - x.mean(1)))
    yield Mistake(each.mean(axis=0).filled(), ratios, name="mean-of-ratios")
    squared = "You scale the correlation by the ratio of the variances, not of the SDs."
    yield Mistake(correlation * y.var(axis=1) / variance, squared, name="variance-ratio")
    spreads = "That is the ratio of the two SDs. It leaves out how x and y move together."
    yield Mistake(slope / correlation, spreads, name="sd-ratio")
    levels = "You divide the mean of y by the mean of x. A slope is made of deviations from them."
    yield Mistake(y.mean(axis=1) / x.mean(axis=1), levels, name="ratio-of-means")
    squares, summed = np.sum(x**2, axis=1), x.sum(axis=1) ** 2
    for wrong in ((n - 1) * squares, (n - 1) * summed, squares - summed, n * (squares - summed)):
        order = (
            "Your numerator is right, but not your denominator. Do you mix up the sum of the "
            "squares with the square of the sum, or leave out an n?"
        )
        yield Mistake(slope * n**2 * variance / wrong, order, name="square-and-sum")


def _expect_slopes(answer: Answer, x: Array, y: Array) -> None:
    n_sims, n = x.shape
    axis = "You have one number for each column, not each row. Is it the wrong `axis`?"
    single = "You return one slope for all the rows together."
    shapes = [Mistake((n,), axis, name="wrong-axis"), Mistake((), single, name="one-number")]
    hint = "Return one slope for each row."
    with case(f"With {n_sims} sample(s) of {n} points"):
        expect_close(
            as_array(answer(x, y), (n_sims,), hint=hint, mistakes=shapes),
            _fits(x, y)[0],
            mistakes=_slope_mistakes(x, y),
            otherwise="Is each slope made from that row's own x and y, and their own means?",
            rtol=1e-4,
            atol=2e-4,
        )


@chapter.exercise(points=3, banned=REGRESSIONS, integers=[0, 1])
def check_slopes(answer: Answer, rng: Generator) -> Steps:
    x, y = _lines(rng, 3, 5)
    with diagnosed(
        "Your code is right for one row, but stops on several. Do your rows' means have the shape "
        "`(n_sims, 1)`, as `keepdims=True` gives them?",
        name="means-do-not-broadcast",
        when=lambda f: f.error == "ValueError" and passes(_expect_slopes, answer, x[:1], y[:1]),
    ):
        _expect_slopes(answer, x, y)
    # The square case catches a mean that broadcasts along the wrong axis without an error.
    for n_sims, n in [(6, 6), (1, 5), (9, 3), (5, 2), (12, 60)]:
        _expect_slopes(answer, *_lines(rng, n_sims, n))
    yield Earned(3, "You find the least-squares slope of every row.")
