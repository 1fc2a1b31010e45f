"""The power of a pre-trend test, against statsmodels' power of a chi-squared test."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import stats
from scipy.spatial.distance import mahalanobis
from statsmodels.stats.gof import chisquare_power

from simfirst.checks import Answer, Array, Earned, Mistake, Steps, case, expect_close
from simfirst.exercises.ch09b import chapter


def _distance(means: Array, V: Array) -> float:
    return float(mahalanobis(means, 0 * means, np.linalg.inv(V)))


def _power(distance: float, df: int, alpha: float) -> float:
    return float(chisquare_power(distance, nobs=1, n_bins=df + 1, alpha=alpha))


def _mistakes(seen: float, means: Array, V: Array, drift: float, alpha: float) -> Iterator[Mistake]:
    k, distance = len(means), _distance(means, V)
    missed = "That is the chance of missing the drift. The power is the chance of catching it."
    yield Mistake(1 - _power(distance, k, alpha), missed, 0.5, name="type-ii-error")
    origin = "You measure the drift from event time 0. The base year is event time −1."
    yield Mistake(_power(_distance(means - drift, V), k, alpha), origin, 0.5, name="wrong-base")
    flat = "You give every estimate the mean `drift`. A drift adds up over the years."
    yield Mistake(_power(_distance(np.full(k, drift), V), k, alpha), flat, name="constant-gap")
    apart = "You use only the diagonal of `V`. The estimates share a base year, so they covary."
    yield Mistake(_power(_distance(means, np.diag(np.diag(V))), k, alpha), apart, name="diagonal")
    upside_down = "You multiply by `V`. The formula has its inverse."
    yield Mistake(_power(np.sqrt(means @ V @ means), k, alpha), upside_down, name="not-inverted")
    for df in (k - 1, k + 1):
        count = f"You use {df} degrees of freedom for {k} estimates. Each estimate gives one."
        yield Mistake(_power(distance, df, alpha), count, 0.5, name="degrees-of-freedom")
    halved = "You halve `alpha`. The test rejects only for a large statistic, so it has one tail."
    yield Mistake(_power(distance, k, alpha / 2), halved, 0.5, name="two-tails")
    low = "Your critical value has `alpha` below it. It should have `alpha` above it."
    yield Mistake(_power(distance, k, 1 - alpha), low, name="lower-tail")
    fixed = "You test at the 5% level, whatever `alpha` is."
    yield Mistake(_power(distance, k, 0.05), fixed, 1, name="alpha-ignored")
    p_value = "That is the p-value of one study whose estimates equal their means, not the power."
    yield Mistake(stats.chi2.sf(distance**2, k), p_value, name="p-value")
    root = "You pass the root of λ. `stats.ncx2` takes λ itself."
    yield Mistake(_power(np.sqrt(distance), k, alpha), root, name="root-of-noncentrality")
    years = "You take the years to be consecutive and in order. Read them from `event_times`."
    value = _power(_distance(drift * np.arange(-k, 0), V), k, alpha)
    yield Mistake(value, years, name="consecutive-years")
    if 0.99 < seen <= 1:  # Many mistakes give such a power, so it establishes none of them.
        sure = (
            "Your test almost always rejects. Do you invert `V` as a matrix, unlike `1 / V`? Are "
            "the means on both sides of it multiplied by `drift`?"
        )
        yield Mistake(seen, sure, name="always-rejects")


@chapter.exercise(points=2)
def check_pretest_power(answer: Answer, rng: Generator) -> Steps:
    # The years from the base year, the level, and the sign of the drift.
    for steps, alpha, sign in [
        ([-3, -2, -1], 0.05, 1),
        ([-1, -6, -2, -4], 0.15, -1),
        ([-2], 0.01, 1),
        ([-2, -1], 0.2, 0),
    ]:
        years, k = np.array(steps), len(steps)
        V = (np.diag(rng.uniform(0.5, 2, k)) + rng.uniform(1, 2)).round(2) / 100
        drift = round(sign * rng.uniform(2.7, 3.1) / _distance(years, V), 4)
        with case(f"With event times {(years - 1).tolist()}, drift {drift:g} and `alpha` {alpha}"):
            seen = answer.number(years - 1, V, drift, alpha)
            expect_close(
                seen,
                _power(_distance(drift * years, V), k, alpha),
                mistakes=_mistakes(seen, drift * years, V, drift, alpha),
                otherwise="Do the means come from `event_times`? Is the critical value from the "
                "ordinary chi-squared distribution, and the power from the noncentral one?",
                atol=1e-4,
            )
    yield Earned(2, "Your power is right, and with no drift it equals the level of the test.")
