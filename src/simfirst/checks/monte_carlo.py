"""Comparisons of a random result with a known truth, with tolerances set by its standard error.

A right answer fails one comparison with probability `FALSE_ALARM`, and a failure counts only if
a second draw fails too. With up to 50 comparisons in a check that is under one in a million.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats

from simfirst.checks.display import show
from simfirst.checks.failure import Mistake, NotYet, Picture
from simfirst.checks.values import Array

FALSE_ALARM = 1e-5
STANDARD_ERRORS = 4.5  # A normal estimate strays this far with probability 0.7e-5.


def _blurred(failure: NotYet, seen: float, mistakes: Iterable[Mistake], fits: Any) -> NotYet:
    """Noise can put a result near the wrong mistake, so the nearest leads and none is cleared."""
    failure.weigh(sorted(mistakes, key=lambda mistake: abs(seen - mistake.value)), fits)
    failure.cleared.clear()
    failure.result = seen
    return failure


def expect_within_error(
    seen: float,
    expected: float,
    se: float,
    what: str,
    *,
    slack: float = 0,
    mistakes: Iterable[Mistake] = (),
    otherwise: str = "",
    picture: Picture | None = None,
) -> None:
    """Fail if `seen` is too many standard errors from `expected`.

        expect_within_error(share, 0.5, np.sqrt(0.25 / n_sims), "Your share of heads")

    `slack` allows for a known error in `expected`, such as a small-sample bias. Whatever lands
    near a mistake's value gets its diagnosis, so keep those values many standard errors apart.
    """
    tolerance = STANDARD_ERRORS * se + slack
    if abs(seen - expected) <= tolerance:
        return
    text = f"{what} is {show(seen, 3)}; expected {show(expected, 3)}, give or take"
    failure = NotYet(
        f"{text} {show(tolerance, 2)}.", otherwise=otherwise, picture=picture, by_chance=True
    )
    raise _blurred(failure, seen, mistakes, lambda value: abs(seen - value) <= tolerance)


def expect_mean(draws: Array, expected: float, what: str, *, sd: float, **options: Any) -> None:
    """Fail unless independent `draws` average `expected`. Options as for `expect_within_error`.

        expect_mean(rolls, 3.5, "Your average roll", sd=1.71)

    `sd` is the spread of a right answer's draws. The answer's own spread would let a noisy
    answer widen its own tolerance.
    """
    expect_within_error(draws.mean(), expected, sd / np.sqrt(len(draws)), what, **options)


def expect_rate(
    hits: Array,
    expected: float,
    what: str,
    *,
    slack: float = 0,
    mistakes: Iterable[Mistake] = (),
    too_low: str = "",
    too_high: str = "",
    picture: Picture | None = None,
) -> None:
    """Fail unless the share of true `hits` fits `expected` ± `slack`, by exact binomial tails.

        expect_rate(rolls == 6, 1 / 6, "The share of sixes", too_low="Can you draw a six?")

    `too_low` and `too_high` hold the questions to ask if no mistake's rate fits either.
    """
    count, trials = int(np.sum(hits)), len(hits)

    def fits(rate: float) -> bool:
        below = stats.binom.cdf(count, trials, max(rate - slack, 0))
        above = stats.binom.sf(count - 1, trials, min(rate + slack, 1))
        return bool(min(below, above) >= FALSE_ALARM / 2)

    if not fits(expected):
        share = count / trials
        failure = NotYet(
            f"{what} is {share:.1%} in {trials:,} tries; expected about {expected:.1%}.",
            otherwise=too_low if share < expected else too_high,
            picture=picture,
            by_chance=True,
        )
        raise _blurred(failure, share, mistakes, fits)


def expect_distribution(
    draws: Array,
    cdf: Callable[[Array], Array],
    seen: str,
    picture: Picture | None = None,
    *,
    otherwise: str = "",
) -> None:
    """Fail unless independent `draws` follow the continuous `cdf`, by Kolmogorov and Smirnov.

    expect_distribution(p_values, stats.uniform.cdf, "Your p-values are not uniform.")
    """
    if stats.ks_1samp(draws, cdf, method="asymp").pvalue < FALSE_ALARM:
        raise NotYet(seen, otherwise=otherwise, picture=picture, by_chance=True)


def expect_uses_rng(run: Callable[[Generator], Any], rng: Generator) -> None:
    """Fail unless `run`, which calls the answer, takes all its randomness from its generator.

        expect_uses_rng(lambda generator: answer.array(generator, 40, shape=(40,)), rng)

    Choose a call whose result is almost never the same for two seeds.
    """
    seed, *others = rng.integers(2**63, size=6)
    first = run(np.random.default_rng(seed))
    if not np.array_equal(first, run(np.random.default_rng(seed))):
        raise NotYet(
            "Two calls with equally seeded generators gave different results, so nobody could "
            "reproduce yours. Draw from the `rng` argument, not from `np.random`, `random` or a "
            "generator of your own.",
            name="other-generator",
        )
    if all(np.array_equal(first, run(np.random.default_rng(other))) for other in others):
        raise NotYet(
            "Your result is the same whatever generator is passed in. Draw from the `rng` "
            "argument, and set no seed inside the function.",
            name="ignores-rng",
            by_chance=True,
        )
