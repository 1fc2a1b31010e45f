"""How often t intervals miss, on each side.

Each sample is built so that its mean lies a known number of standard errors from the truth.
"""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import stats

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Routine,
    Steps,
    case,
    diagnosed,
    expect_close,
)
from simfirst.exercises.ch01 import chapter

FINISHED_INTERVALS = (
    Routine("`scipy.stats.ttest_1samp`", "scipy.stats.*.ttest_1samp"),
    Routine("`statsmodels.stats.weightstats`", "statsmodels.stats.weightstats.*"),
)


def _beyond(distances: Array, reach: float | Array) -> Array:
    return np.array([np.mean(distances < -reach), np.mean(distances > reach)])


def _miss_mistakes(distances: Array, sds: Array, n: int, tail: float) -> Iterator[Mistake]:
    def reaching(multiplier: float | Array) -> Array:
        return _beyond(distances, multiplier)

    n_sims, t = len(distances), stats.t.isf(tail, n - 1)
    swap = "Swap the two shares: too low means wholly below the truth."
    yield Mistake(reaching(t)[::-1], swap, 2, name="swapped")
    yield Mistake(reaching(t) * n_sims, "Those are counts. Return shares.", 2, name="counts")
    never = (
        "Your intervals never miss. Do you use s where s/√n belongs? Or the spread of the means "
        "across the rows, where each row should have its own s? Or is your t NaN, because `ppf` "
        "gets a probability above 1?"
    )
    yield Mistake(0, never, name="never-miss")
    ends = (
        "You compare the wrong end of each interval with the truth. Too low means that even the "
        "upper end is below it. Is your t negative, which swaps the ends?"
    )
    yield Mistake(reaching(-t), ends, 1, name="wrong-ends")
    divisor = "Your s divides by n. We want n − 1."
    yield Mistake(reaching(t * np.sqrt((n - 1) / n)), divisor, 1.5, name="s-over-n")
    freedom = "Your t has n degrees of freedom. It should have n − 1."
    yield Mistake(reaching(stats.t.isf(tail, n)), freedom, 1.5, name="n-degrees-of-freedom")
    for normal in (stats.norm.isf(tail), stats.t.isf(tail, n_sims - 1)):
        yield Mistake(
            reaching(normal),
            "Your multiplier is that of the normal curve, or close to it. Use Student's t, where n "
            "is the length of one row.",
            1,
            name="normal-multiplier",
        )
    half = "You leave all of 1 − `level` in each tail. Leave half of it."
    yield Mistake(reaching(stats.t.isf(2 * tail, n - 1)), half, 1, name="tail-not-halved")
    fixed = "That is a 95% interval. Use `level`."
    yield Mistake(reaching(stats.t.isf(0.025, n - 1)), fixed, 1.5, name="ignores-level")
    rows = "Your n is the number of rows. It should be the length of one row."
    yield Mistake(
        reaching(stats.t.isf(tail, n_sims - 1) * np.sqrt(n / n_sims)), rows, name="n-rows"
    )
    narrow = (
        "Your intervals are √n times too narrow. Do you divide s by n? Or do you divide "
        "`stats.sem`, which is s/√n already, by √n again?"
    )
    yield Mistake(reaching(t / np.sqrt(n)), narrow, name="no-root")
    yield Mistake(reaching(t * sds), "You use the variance where s belongs.", name="variance")
    cdf = "Your t is a probability, from `cdf`. `ppf` turns a probability into a value of t."
    yield Mistake(reaching(stats.t.cdf(1 - tail, n - 1)), cdf, name="cdf-for-ppf")
    misses = "Your shares are out of the intervals that miss. They should be out of all the rows."
    yield Mistake(reaching(t) / reaching(t).sum(), misses, name="share-of-misses")


def _expect_misses(
    answer: Answer, rng: Generator, widths: Array, sds: Array, n: int, level: float
) -> None:
    """`widths` says how far each mean is from the truth, in half-widths of its interval."""
    reach = stats.t.interval(level, n - 1)[1]
    distances = reach * np.where(np.abs(np.abs(widths) - 1) < 3e-4, 0, widths)  # No close calls.
    truth = round(rng.uniform(-9, 9), 1)
    noise = stats.zscore(rng.exponential(size=(len(widths), n)), axis=1, ddof=1)
    samples = truth + sds[:, None] * (noise + distances[:, None] / np.sqrt(n))
    samples = samples.round(2 if len(samples) < 20 else 12)

    def misses(rows: Array) -> Array:
        return answer.array(rows, truth, level, shape=(2,), hint="Return `(too_low, too_high)`.")

    with case(f"With {len(samples)} samples of {n} and level {level}"):
        seen = misses(samples)
        with diagnosed(
            "An interval of yours that misses on its own no longer misses among other rows. Has "
            "each row its own mean and its own s? Look at the `axis` of both.",
            name="rows-pooled",
            when=lambda _: not seen.any() and misses(samples[[widths.argmin()]]).any(),
        ):
            expect_close(
                seen,
                _beyond(distances, reach),
                mistakes=_miss_mistakes(distances, sds, n, (1 - level) / 2),
                otherwise="Has each row its own mean and its own s? Is each share out of all rows?",
            )


@chapter.exercise(points=3, banned=FINISHED_INTERVALS, integers=[0])
def check_interval_misses(answer: Answer, rng: Generator) -> Steps:
    # A few plain misses first. A multiplier that is only a little off takes many rows to show.
    plain = np.repeat([-1.2, 0.1, 1.2], [rng.integers(3, 5), rng.integers(3, 5), 2])
    _expect_misses(answer, rng, rng.permutation(plain), np.ones(len(plain)), 4, 0.95)
    for n, level, n_sims in [(4, 0.95, 900), (7, 0.8, 500), (45, 0.99, 700)]:
        widths = rng.permutation(np.linspace(-1.8, 1.3, n_sims) + rng.uniform(0, 0.1))
        _expect_misses(answer, rng, widths, rng.uniform(0.5, 3, n_sims), n, level)
    yield Earned(3, "You count the misses on each side, at any level and sample size.")
