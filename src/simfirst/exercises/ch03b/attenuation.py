"""Measurement error in a regressor, when there are controls."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from statsmodels.regression.linear_model import OLS

from simfirst.checks import Answer, Array, Earned, Mistake, Steps, case, expect_close
from simfirst.exercises.ch03b import chapter

ROWS = 1000  # So many that dividing by n, n - 1 or n - k makes no difference to the verdict.


def _world(rng: Generator, k: int, slope: float, variance: float) -> tuple[Array, Array, Array]:
    """The three random parts are exactly uncorrelated, so the sample holds the true slope."""
    W = np.column_stack([np.ones(ROWS, dtype=int), rng.integers(0, 10, size=(ROWS, k - 1))])
    apart = np.linalg.qr(np.column_stack([W, rng.normal(size=(ROWS, 3))]))[0]
    own, error, u = np.sqrt(ROWS) * apart[:, k:].T
    true_x = W @ rng.uniform(2.5, 3.5, k) + own * np.sqrt(variance * rng.uniform(1.4, 2))
    y = slope * true_x + W @ rng.uniform(1, 2, k) * np.sign(slope) + u
    return y, true_x + np.sqrt(variance) * error, W


def _mistakes(y: Array, x: Array, W: Array, slope: float, variance: float) -> Iterator[Mistake]:
    fit = OLS(y, np.column_stack([x, W])).fit()
    plain, *others = fit.params
    kept = plain / slope
    same = (
        "That equals the OLS coefficient, with no correction. If you do correct it, is a sum of "
        "squares where a variance belongs?"
    )
    yield Mistake(plain, same, name="uncorrected")
    again = "You multiply by the reliability, which attenuates the slope a second time."
    yield Mistake(plain * kept, again, 0.5, name="multiplied")
    share = "You divide by the share that is error. The reliability is the share that is real."
    yield Mistake(plain / (1 - kept), share, name="error-share")
    twice = "You add the error's variance to that of `x`, which holds the error already."
    yield Mistake(plain * (2 - kept), twice, 0.5, name="error-added")
    for power in (-0.5, 1):
        given = "You square `error_variance` or take its root. It is a variance already."
        yield Mistake(plain / (1 - (1 - kept) * variance**power), given, 0.5, name="as-an-sd")
    overall = 1 - variance / x.var()
    yield Mistake(
        plain / overall,
        "That is about what the reliability of `x` itself gives. The controls remove some of its "
        "real variation and none of the error, so the residuals of `x` are less reliable. Do you "
        "take their variance, and not that of `x` or of its fitted values?",
        1,
        name="reliability-without-controls",
    )
    for other in others:
        place = "You correct the coefficient of a column of `W`. Where is `x` among your columns?"
        yield Mistake(other / kept, place, name="another-coefficient")
    short = "You leave the controls out of the regression."
    for reliability in (1, overall, kept):
        yield Mistake(np.polyfit(x, y, 1)[0] / reliability, short, name="no-controls")
    root = "You use the SD of the residuals where their variance belongs."
    yield Mistake(plain / (1 - np.sqrt(variance * (1 - kept))), root, name="residual-sd")
    for spread in (fit.resid.var(), fit.scale, OLS(y, W).fit().scale):
        outcome = "You use the residuals of `y`. The reliability needs those of `x` on `W`."
        yield Mistake(plain / (1 - variance / spread), outcome, name="residuals-of-y")


@chapter.exercise(points=2)
def check_corrected_slope(answer: Answer, rng: Generator) -> Steps:
    for k, sign, size in [(2, 1, 5), (1, 1, 5), (4, -1, 0.3)]:
        slope, variance = sign * rng.uniform(0.4, 0.8), round(size * rng.uniform(0.9, 1.2), 2)
        y, x, W = _world(rng, k, slope, variance)
        with case(f"With {k - 1} control(s) and an error variance of {variance}"):
            expect_close(
                answer.number(y, x, W, variance),
                slope,
                mistakes=_mistakes(y, x, W, slope, variance),
                otherwise="Do you start from the coefficient of `x`, with all of `W` held fixed?",
                rtol=0.01,
            )
    y, x = y.round().astype(int), x.round().astype(int)
    with case("With integers and no measurement error"):
        expect_close(
            answer.number(y, x, W, 0),
            OLS(y, np.column_stack([x, W])).fit().params[0],
            otherwise="Is the reliability 1 here? Are residuals stored in an array of floats?",
            rtol=0.01,
        )
    yield Earned(2, "You recover the true slope, with and without controls.")
