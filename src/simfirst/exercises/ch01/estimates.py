"""A simulated chance with its error, and the rate at which an error shrinks."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import linalg, stats

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_number,
    as_parts,
    case,
    diagnosed,
    expect_close,
    expect_uses_rng,
)
from simfirst.exercises.ch01 import chapter


def _chance_mistakes(below: int, on: int, above: int, se: float) -> Iterator[Mistake]:
    count = below + on + above
    ties = "A result equal to the cutoff is not below it."
    yield Mistake((below + on) / count, ties, 0.5, name="ties-counted")
    yield Mistake(below, "That is the count. Turn it into a share.", name="count")
    percentage = "That is a percentage. A share lies between 0 and 1."
    yield Mistake(100 * below / count, percentage, name="percentage")
    for other in (above, above + on):
        yield Mistake(other / count, "That is the share above the cutoff.", name="share-above")
    yield Mistake(se, "The chance comes first, and then its standard error.", name="swapped")
    every = "Your chance is 1. Do you count with `len`, which counts the falses too?"
    yield Mistake(1, every, name="all-counted")


def _minds_distances(answer: Answer, results: Array, cutoff: float, failure: NotYet) -> bool:
    if failure.suspects or failure.cause is not Cause.WRONG:
        return False
    chance, _ = as_parts(answer(cutoff + (results - cutoff) ** 3, cutoff), "chance", "se")
    return not agrees(as_number(chance), failure.result)


def _se_mistakes(results: Array, hits: Array, se: float) -> Iterator[Mistake]:
    yield Mistake(se**2, "That is a variance. Take its root.", name="variance")
    half = "That is half the variance. Python reads `v ** 1 / 2` as `(v ** 1) / 2`; use `np.sqrt`."
    yield Mistake(se**2 / 2, half, name="half-for-root")
    one = "That is the SD of one yes or no. More results should make the error smaller."
    yield Mistake(hits.std(), one, name="no-m")
    divisor = "The formula in the prompt divides by m, not m − 1."
    yield Mistake(stats.sem(hits), divisor, 0.5, name="m-minus-1")
    margin = "That is the margin of a 95% interval: 1.96 standard errors."
    yield Mistake(1.96 * se, margin, 0.5, name="margin")
    outside = "You divide by m after taking the root. The root covers the whole fraction."
    yield Mistake(hits.std() / len(hits), outside, name="m-outside-root")
    root = "You take the root of m alone. The root covers the whole fraction."
    yield Mistake(hits.var() / np.sqrt(len(hits)), root, name="root-of-m-only")
    brackets = "Your m divides only the last p. Are the brackets around 1 − p missing?"
    yield Mistake(np.sqrt(hits.mean() * (1 - 1 / len(hits))), brackets, name="no-brackets")
    below = (
        "That is the root of (1 − p)/m. Is the factor p missing? Or does your m count only the "
        "results below the cutoff, and not all of them?"
    )
    yield Mistake(hits.std() / np.sqrt(hits.sum()), below, name="m-counts-hits")
    for ddof in (0, 1):
        mean = "That is the error of their mean, not of the share."
        yield Mistake(stats.sem(results, ddof=ddof), mean, name="error-of-the-mean")


@chapter.exercise(points=2)
def check_chance_below(answer: Answer, rng: Generator) -> Steps:
    errors = []
    # How many results lie below the cutoff, on it and above it, and their number of decimals.
    first = (int(rng.integers(3, 5)), 2, int(rng.integers(7, 11)), 1)
    for below, on, above, decimals in [first, (170, 0, 41, 6), (9, 4, 30, 0), (0, 1, 5, 1)]:
        sides = rng.permutation(np.repeat([-1, 0, 1], [below, on, above]))
        unit = 10**decimals
        cutoff = int(rng.integers(-2 * unit, 2 * unit))
        results = cutoff + sides * rng.integers(1, 3 * unit, len(sides))
        results, limit = (results / unit, cutoff / unit) if decimals else (results, cutoff)
        truth = stats.sem(sides < 0, ddof=0)
        setting = f"With {len(sides)} results, of which {below} lie below the cutoff"
        with (
            case(setting),
            diagnosed(
                "Your chance changes when results move without crossing the cutoff. Count them. Do "
                "you add up their values, or fit a normal curve?",
                name="not-a-count",
                when=partial(_minds_distances, answer, results, limit),
            ),
        ):
            chance, se = as_parts(answer(results, limit), "chance", "se")
            expect_close(
                as_number(chance, "`chance`"),
                below / len(sides),
                "For `chance`",
                mistakes=_chance_mistakes(below, on, above, truth),
                otherwise="Do you count the results themselves, with no normal curve?",
            )
        errors.append((setting, se, truth, _se_mistakes(results, sides < 0, truth)))
    yield Earned(1, "Your chance is the share of results below the cutoff.")
    for setting, se, truth, mistakes in errors:
        with case(setting, otherwise="Are the brackets of your formula where the prompt has them?"):
            expect_close(as_number(se, "`se`"), truth, "For `se`", mistakes=mistakes)
    yield Earned(1, "Its Monte Carlo standard error is right.")


def _rate_mistakes(sizes: Array, sds: Array, rate: float) -> Iterator[Mistake]:
    x, y = np.log(sizes), np.log(sds)
    sign = "Keep the sign: a spread that shrinks has a slope below 0."
    yield Mistake(-rate, sign, 1, name="sign-dropped")
    twice = "That is twice the rate, and so the rate of the variance. Do you use the SD, and log n?"
    yield Mistake(2 * rate, twice, 1, name="variance")
    again = "You divide by √n. The SD of the results is the standard error already."
    yield Mistake(rate - 0.5, again, name="over-root-n")
    backwards = stats.linregress(y, x).slope
    yield Mistake(backwards, "You regress log n on log SD. Turn it round.", name="backwards")
    ends = "You join the first point to the last. Fit a line to every size."
    yield Mistake((y[-1] - y[0]) / (x[-1] - x[0]), ends, 1, name="two-ends")
    for pair in [(sizes, sds), (x, sds), (sizes, y)]:
        both = "Take logarithms of both the sizes and the SDs."
        yield Mistake(stats.linregress(*pair).slope, both, name="logarithm-missing")
    for power in (-1, 1):
        bases = "Your two logarithms have different bases."
        yield Mistake(rate * np.log(10) ** power, bases, 1, name="two-bases")
        divisors = (
            "Your slope is off by the ratio of two divisors. Do you divide `np.cov` by `np.var`? "
            "By default the first divides by one fewer than the second."
        )
        yield Mistake(rate * (1 - 1 / len(sizes)) ** power, divisors, 1, name="two-divisors")
    intercept = "That is the intercept. `np.polyfit` puts the slope first."
    yield Mistake(y.mean() - rate * x.mean(), intercept, name="intercept")
    origin = "Your line goes through the origin. Give it an intercept."
    yield Mistake(x @ y / (x @ x), origin, name="no-intercept")
    flat = "Your line is flat. Do you take the SD of each size's own results, and not their mean?"
    yield Mistake(0, flat, name="flat")
    correlation = "That is the correlation of the two logarithms. We want the slope."
    yield Mistake(stats.pearsonr(x, y)[0], correlation, name="correlation")
    steps = "You average the slopes between neighbouring sizes. Fit one line to all of them."
    yield Mistake(np.mean(np.diff(y) / np.diff(x)), steps, name="steps-averaged")


def _minds_level(
    answer: Answer, simulators: list[Callable[..., Array]], sizes: Array, failure: NotYet
) -> bool:
    """Both get the same draws, since any spread but the SD changes with those too."""
    slopes = (answer.number(each, sizes, np.random.default_rng(0), 60) for each in simulators)
    return not failure.suspects and not agrees(next(slopes), next(slopes), 1e-3)


@chapter.exercise(points=2)
def check_shrink_rate(answer: Answer, rng: Generator) -> Steps:
    spreads: dict[int, float] = {}
    asked: list[tuple[int, int]] = []

    def planted(rng: Generator, n: int, n_sims: int) -> Array:
        if np.ndim(n) or np.ndim(n_sims):
            single = "You give `simulate` an array. It takes one `n` at a time, and then `n_sims`."
            raise NotYet(single, name="array-as-size")
        asked.append((n, n_sims))
        # The shape and the mean change with n, so only the SD follows the planted spreads.
        mean = 5 if n < 100 else 6
        return mean + spreads.get(n, 1) * stats.zscore(rng.gamma(n / 10, size=n_sims))

    def lifted(rng: Generator, n: int, n_sims: int) -> Array:
        return planted(rng, n, n_sims) + 50

    for sizes, n_sims in [(np.array([4, 10, 50, 90]), 60), (np.array([7, 150, 12, 400, 20]), 35)]:
        # The points miss the line in a way that no line can follow, so its slope is the best fit.
        rate, misses = -rng.uniform(0.6, 0.9), linalg.null_space([sizes**0, np.log(sizes)])
        sds = 3 * sizes**rate * np.exp(misses @ misses[1] / 2)
        spreads.update(zip(sizes.tolist(), sds))
        asked.clear()
        seen = answer.number(planted, sizes, rng, n_sims, hint="Return only the slope.")
        if set(asked) != {(n, n_sims) for n in sizes}:
            calls = ", ".join(f"({n}, {count})" for n, count in asked[:6]) or "nothing"
            raise NotYet(
                f"With sizes {sizes.tolist()} and `n_sims` = {n_sims}, you ask `simulate` for "
                f"{calls}. Call `simulate(rng, n, n_sims)` for each `n` in `sizes`.",
                name="simulate-calls",
            )
        with diagnosed(
            "Your slope changes when 50 is added to every result, which leaves their SD as it is. "
            "Do you take the SD of the results first, and only then its logarithm?",
            name="not-the-sd",
            when=partial(_minds_level, answer, [planted, lifted], sizes),
        ):
            expect_close(
                seen,
                rate,
                f"With sizes {sizes.tolist()}",
                mistakes=_rate_mistakes(sizes, sds, rate),
                otherwise="Do you fit a line with an intercept to log SD against log n?",
                rtol=1e-4,
                atol=2e-4,
            )
    yield Earned(1.5, "You find the power of n at which a spread shrinks.")

    def noisy(rng: Generator, n: int, n_sims: int) -> Array:
        return rng.normal(size=n_sims) / n

    expect_uses_rng(lambda generator: answer.number(noisy, sizes, generator, 10), rng)
    yield Earned(0.5, "A seed fixes your result.")
