"""A threshold that allows for several looks at the data."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator, default_rng
from scipy import optimize, special, stats

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    case,
    diagnosed,
    expect_uses_rng,
    expect_within_error,
    show,
)
from simfirst.exercises.ch03c import chapter

N_SIMS = 20_000
NODES, WEIGHTS = special.roots_legendre(100)


def chance_of_stopping(threshold: float, looks: Array) -> float:
    """With no effect. It integrates over the sums that have stayed inside, from look to look."""
    sums, inside = np.zeros(1), np.ones(1)
    for n, added in zip(looks, np.diff(looks, prepend=0)):
        edge = np.clip(threshold, 0, 5) * np.sqrt(n)
        moves = np.exp(-((edge * NODES[:, None] - sums) ** 2) / (2 * added))
        sums, inside = edge * NODES, edge * WEIGHTS * (moves @ inside) / np.sqrt(2 * np.pi * added)
    return round(float(np.clip(1 - inside.sum(), 0, 1)), 4)


def _mistakes(looks: Array, alpha: float) -> Iterator[Mistake]:
    if len(looks) == 1:
        sides = "Your threshold allows for one tail only. Do you take the absolute value of t?"
        yield Mistake(2 * alpha, sides, name="one-tail")
        twice = "About half of `alpha` stop. Do you halve it? |t| has already joined both tails."
        yield Mistake(alpha / 2, twice, name="alpha-halved")
        end = "You take the wrong end: a share `alpha` should lie above the threshold."
        yield Mistake(1 - alpha, end, name="wrong-end")
        yield Mistake(0.05, "That is for the 5% level. Use `alpha`.", name="alpha-ignored")
        percent = (
            "Nearly every experiment stops. Do you give `np.percentile` a share, not per cent? "
            "Does your threshold come from the upper end of |t|?"
        )
        yield Mistake(1 - (1 - alpha) / 100, percent, name="percentile-of-a-share")
        always = np.arange(1, looks[0] + 1)
        high = optimize.brentq(lambda c: chance_of_stopping(c, always) - alpha, 1, 4, xtol=0.005)
        every = "Your threshold suits a test after every observation. Do you test only at `looks`?"
        yield Mistake(chance_of_stopping(high, looks), every, name="every-observation")
        scale = "Your threshold is far too high. Does your t have an SD of 1 at each look?"
        yield Mistake(0, scale, name="not-standardised")
    else:
        once = "That is the threshold for one look. An experiment stops if its largest |t| crosses."
        yield Mistake(chance_of_stopping(stats.norm.isf(alpha / 2), looks), once, name="one-look")
        apart = "That is about right for unrelated tests. Each look also holds all the older data."
        strict = stats.norm.isf(alpha / 2 / len(looks))
        yield Mistake(chance_of_stopping(strict, looks), apart, name="looks-unrelated")
        order = "About twice `alpha` stop. Do you take the absolute value before the maximum?"
        yield Mistake(2 * alpha, order, name="maximum-before-absolute")


def _expect_level(answer: Answer, looks: Array, alpha: float) -> None:
    with case(f"With looks at {looks.tolist()} and `alpha` {alpha}"):
        threshold = answer.number(looks, alpha, answer.rng, N_SIMS)
        expect_within_error(
            chance_of_stopping(threshold, looks),
            alpha,
            np.sqrt(alpha * (1 - alpha) / N_SIMS),
            f"Your threshold is {show(threshold, 3)}, so the chance of a type I error",
            slack=0.003,
            mistakes=_mistakes(looks, alpha),
            otherwise="Is t at each look the sum of all the observations so far, over the root of "
            "their number? Do you keep the largest |t| of each experiment?",
        )


@chapter.exercise(points=2)
def check_peeking_threshold(answer: Answer, rng: Generator) -> Steps:
    even, late = rng.integers(5, 10) * np.arange(1, 9), rng.integers(50, 60) + 4 * np.arange(8)

    def run(looks: Array, generator: Generator, n_sims: int) -> float:
        return answer.number(looks, 0.1, generator, n_sims)

    with diagnosed(
        "With one look, your threshold falls as the look comes later. Do you take the mean, or "
        "divide by n, where t is the sum over √n?",
        name="mean-for-t",
        when=lambda _: 0 < 2 * run(np.array([64]), rng, N_SIMS) < run(np.array([4]), rng, N_SIMS),
    ):
        _expect_level(answer, even[3:4], 0.2)
    _expect_level(answer, even, 0.1)
    yield Earned(1, "With evenly spaced looks, your threshold keeps the promised level.")
    with diagnosed(
        "Your threshold hardly depends on when the looks are. Looks that are close together share "
        "more of their data.",
        name="spacing-ignored",
        when=lambda _: abs(run(late, rng, N_SIMS) - run(even, rng, N_SIMS)) < 0.08,
    ):
        _expect_level(answer, late, 0.1)
    _expect_level(answer, np.array([1, 4, 16, 64]), 0.05)
    expect_uses_rng(lambda generator: run(even, generator, 200), rng)
    if len({run(even, default_rng(1), n_sims) for n_sims in (30, 100, 300, 1000)}) == 1:
        unused = "With the same seed, your result is the same for any `n_sims`. Use that argument."
        raise NotYet(unused, name="n-sims-ignored")
    yield Earned(1, "It does so with uneven looks too, and a seed fixes it.")
