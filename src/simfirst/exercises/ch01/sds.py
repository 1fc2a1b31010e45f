"""The SDs of uniform samples."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import stats

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    diagnosed,
    expect_close,
    expect_distribution,
    expect_mean,
    histogram,
    passes,
    show,
)
from simfirst.exercises.ch01 import chapter
from simfirst.exercises.ch01.uniform import (
    VARIANCE,
    expect_spread,
    expect_uses_n,
    reproducible_and_independent,
    simulate,
)

FOURTH_MOMENT = 1 / 80  # Of one U(0, 1) draw, about its mean.


def _sd_of_variance(n: int) -> float:
    """How much s² varies between uniform samples of size n."""
    return float(np.sqrt((FOURTH_MOMENT - VARIANCE**2 * (n - 3) / (n - 1)) / n))


def _square_mistakes(n: int) -> Iterator[Mistake]:
    """The average square of what each mistake returns."""
    over_n = "You divide by n, as NumPy does unless told otherwise. We want n − 1."
    yield Mistake(VARIANCE * (n - 1) / n, over_n, 1, name="over-n")
    if n != 5:  # Elsewhere the rest lie too close to each other, or to the first.
        return
    for factor in (1, (n - 1) / n):
        variances = "Your results are as small as variances. An SD is the square root of one."
        square = factor**2 * (VARIANCE**2 + _sd_of_variance(n) ** 2)
        yield Mistake(square, variances, 0.5, name="variances")
        error = (
            "Your results are as small as a standard error, s/√n. We want the SD of the draws "
            "themselves. Do you divide by √n, or divide a mean of squares once more?"
        )
        yield Mistake(factor * VARIANCE / n, error, name="standard-errors")
    outside = "Your SDs are √(n − 1) times too small. Is the divisor inside the root?"
    yield Mistake(VARIANCE / (n - 1), outside, name="divisor-outside-root")
    yield Mistake(
        VARIANCE * n / (n - 1),
        "The squares of your SDs are n/(n − 1) times too large. Do you correct for n − 1 "
        "outside the root?",
        name="overcorrected",
    )


def _large_square_mistakes(n: int) -> Iterator[Mistake]:
    undivided = (
        "Your sum of squares is not divided by n − 1. Note that NumPy's `ddof` is what is taken "
        "from n, and not the divisor itself."
    )
    yield Mistake(VARIANCE * (n - 1), undivided, name="no-divisor")
    normal = "Your draws have an SD of 1. Are they normal? Draw uniform numbers between 0 and 1."
    yield Mistake(1, normal, name="normal-draws")
    means = "Your results are as large as the samples' means. Do you return their SDs?"
    yield Mistake(0.25 + VARIANCE / n, means, name="means")
    raw = "Your squares are as large as those of the draws themselves. Is the mean taken off first?"
    yield Mistake(n / (n - 1) / 3, raw, name="not-centred")


def _sd_spread_mistakes(n: int) -> Iterator[Mistake]:
    many = "Your SDs vary as those of n + 1 draws do. Does each sample hold exactly `n`?"
    yield Mistake(_sd_of_variance(n + 1), many, name="draw-too-many")
    few = "Your SDs vary as those of n − 1 draws do. Does each sample hold exactly `n`?"
    yield Mistake(_sd_of_variance(n - 1), few, name="draw-too-few")
    centre = "Your SDs vary too little. Do you measure from 0.5, not from each sample's own mean?"
    yield Mistake(np.sqrt((FOURTH_MOMENT - VARIANCE**2) / n), centre, name="about-the-true-mean")


def _judge_sds(sds: Array, n: int, rng: Generator) -> None:
    if sds.min() < 0:
        raise NotYet(f"With n = {n}, you return {show(sds.min(), 3)}, but no SD is negative.")
    what = f"With n = {n}, the average square of your SDs"
    shape = "Does each sample hold exactly `n` uniform draws, measured from their own mean?"
    # Large results are noisy in proportion, so they are compared by their ratio.
    if (square := np.mean(sds**2)) > 2 * VARIANCE:
        failure = NotYet(f"{what} is {show(square, 3)}; expected 0.0833.", otherwise=shape)
        raise failure.weigh(_large_square_mistakes(n), lambda wrong: agrees(square, wrong, 0.06))
    expect_mean(
        sds**2,
        VARIANCE,
        what,
        sd=_sd_of_variance(n),
        mistakes=_square_mistakes(n),
        otherwise=f"{shape} Is the divisor n − 1?",
        picture=histogram(sds, f"SD of {n} draws", truth=np.sqrt(VARIANCE)),
    )
    if n == 2:
        # The SD of two numbers is their distance over √2, which has a triangular density.
        exact = stats.triang(0, scale=np.sqrt(0.5))
        expect_distribution(
            sds,
            exact.cdf,
            "With n = 2, your SDs have the wrong distribution.",
            histogram(sds, "SD of 2 draws", expected=exact.rvs(20_000, random_state=rng)),
            otherwise=shape,
        )
    else:
        what = f"With n = {n}, the spread of the squares of your SDs"
        mistakes = _sd_spread_mistakes(n) if n == 5 else ()
        expect_spread(sds**2, _sd_of_variance(n), what, shape, mistakes)


def _expect_sds(answer: Answer, rng: Generator, n: int, n_sims: int) -> None:
    sds = simulate(answer, rng, n, n_sims)

    def is_absolute(_: NotYet) -> bool:
        return (
            n == 5
            and agrees(np.mean(sds**2), VARIANCE, 0.08)
            and passes(lambda: expect_close(pair_square(), 2 * VARIANCE, rtol=0.1))
        )

    def pair_square() -> float:
        return float(np.mean(simulate(answer, rng, 2, 4000) ** 2))

    def has_one_centre(failure: NotYet) -> bool:
        """Two draws have an SD of at most 0.71 about 0.5. An overcorrected SD reaches 1."""
        is_too_large = any(mistake.name == "overcorrected" for mistake in failure.suspects)
        return is_too_large and simulate(answer, rng, 2, 4000).max() < 0.75

    centre = (
        "Your SDs are as large as if all were measured from one centre. Do you use 0.5, or the "
        "mean of all the samples together? Each sample needs its own mean."
    )
    with (
        diagnosed(centre, name="one-centre", when=has_one_centre),
        diagnosed(
            "Your results are about the right size for n = 5, but √2 times too large for n = 2. "
            "Do you add up absolute deviations? Square them, and take the root last.",
            name="absolute-deviations",
            when=is_absolute,
        ),
    ):
        _judge_sds(sds, n, rng)


@chapter.exercise(points=3)
def check_sample_sds(answer: Answer, rng: Generator) -> Steps:
    expect_uses_n(answer, rng)
    # Five comes first because at n = 2 dividing by n and taking s/√n are the same slip.
    # At 31 it takes 2,200 samples to put the divisor n nine standard errors from n − 1.
    for n, n_sims in [(5, 4000), (2, 4000), (3, 2000), (10, 1000), (31, 2200), (400, 100)]:
        _expect_sds(answer, rng, n, n_sims)
    yield Earned(1.5, "Your SDs have the right distribution, from two draws to many.")
    yield from reproducible_and_independent(
        answer, rng, lambda sds, n: (sds**2 - VARIANCE) / _sd_of_variance(n)
    )
