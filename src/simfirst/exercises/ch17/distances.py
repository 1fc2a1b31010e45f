"""The distance between two data sets, and the null that shuffling gives it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import stats
from scipy.spatial.distance import cityblock

from simfirst.checks import (
    RESAMPLING_TESTS,
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_array,
    as_number,
    as_parts,
    case,
    diagnosed,
    expect_close,
    expect_mean,
    expect_uses_rng,
    histogram,
    passes,
    show,
)
from simfirst.exercises.ch17 import chapter


def _run(answer: Answer, a: Array, b: Array, rng: Generator, n_perm: int) -> tuple[float, Array]:
    distance, null = as_parts(answer(a, b, rng, n_perm), "distance", "null")
    return as_number(distance, "`distance`"), as_array(null, (n_perm,), "`null`")


def _rows(rng: Generator, counts: Array) -> Array:
    return rng.permutation(np.arange(len(counts)).repeat(counts))


def _distance_mistakes(p: Array, q: Array, truth: float) -> Iterator[Mistake]:
    twice = "Your distance is twice the right one. Halve the sum, or a moved row counts twice."
    yield Mistake(2 * truth, twice, 0.5, name="not-halved")
    counts = "You compare counts. The sizes differ, so use shares."
    yield Mistake(cityblock(p, q) / 2, counts, name="counts")
    for total in (p.sum(), q.sum(), p.sum() + q.sum()):
        shared = "One divisor serves both of your sets. Divide each one's counts by its own size."
        yield Mistake(cityblock(p, q) / 2 / total, shared, name="one-size-for-both")
    mean = "You average over the cells. Add the differences up."
    yield Mistake(truth / len(p), mean, name="mean-over-cells")
    zero = "Your distance is 0. Do you take each difference's absolute value before you add them?"
    yield Mistake(0, zero, name="zero")
    # With three cells the largest difference is the distance, so halving twice fits too.
    for share, part in [(1, ""), (0.5, "half of ")]:
        one = (
            f"Your distance is {part}the largest difference in any one cell. Do you add up those "
            "of all the cells, and halve the sum just once?"
        )
        yield Mistake(share * np.abs(p / p.sum() - q / q.sum()).max(), one, name="largest-cell")


def _judge_distance(answer: Answer, rng: Generator, p: Array, q: Array) -> None:
    truth = cityblock(p / p.sum(), q / q.sum()) / 2
    with case(f"With {p.sum()} and {q.sum()} rows in cells 0 to {len(p) - 1}"):
        expect_close(
            _run(answer, _rows(rng, p), _rows(rng, q), rng, 3)[0],
            truth,
            "as `distance`",
            mistakes=_distance_mistakes(p, q, truth),
            otherwise="Do you compare the shares in every cell that either data set uses?",
        )


def _moments(totals: Array, n: int) -> tuple[float, float]:
    """The null's mean, and a bound on its SD. A cell's count after a shuffle is hypergeometric."""
    size, counts = totals.sum(), np.arange(n + 1)[:, None]
    chances = stats.hypergeom.pmf(counts, size, totals, n)
    gaps = np.abs(counts - n * totals / size) * size / (2 * n * (size - n))
    means = np.sum(chances * gaps, axis=0)
    variance = np.sum(chances * (gaps - means) ** 2)
    # The cells' gaps are weakly correlated, which adds about a tenth to the SD.
    return float(means.sum()), 1.15 * float(np.sqrt(variance))


def _judge_null(answer: Answer, rng: Generator, p: Array, q: Array) -> None:
    distance, null = _run(answer, _rows(rng, p), _rows(rng, q), rng, 600)
    if agrees(null, null[0]):
        unmixed = (
            "Every null distance equals the observed one. Do you pool the two sets, and use the "
            "shuffled rows? Shuffling within a data set leaves its shares alone."
        )
        if agrees(null, distance):
            raise NotYet(unmixed, name="never-mixed")
        raise NotYet(
            "Your null distances are all the same. Do you shuffle afresh each time, and compare "
            "the two parts of that shuffle?",
            name="constant-null",
        )
    _expect_no_row_in_both(answer, rng)
    mean, sd = _moments(p + q, p.sum())
    halves = (
        "Your null is near that of two equal halves. Do you split at the length of `a`? The bias "
        "depends on the sizes, so keep them."
    )
    twice = "Your null is twice as large as it should be. Is it halved, as `distance` is?"
    with diagnosed(
        "Your null lies around the observed distance, as a bootstrap of each set does. Do you pool "
        "the two sets before you shuffle?",
        name="not-pooled",
        when=lambda _: abs(null.mean() - distance) < 0.1,
    ):
        expect_mean(
            null,
            mean,
            f"With {p.sum()} and {q.sum()} rows, the mean of your null",
            sd=sd,
            slack=0.03 * sd,
            mistakes=[
                Mistake(_moments(p + q, (p + q).sum() // 2)[0], halves, name="equal-halves"),
                Mistake(2 * mean, twice, name="null-not-halved"),
            ],
            otherwise="Do you pool the rows, shuffle, and split at the length of `a`?",
            picture=histogram(null, "distance after a shuffle", truth=mean),
        )


def _expect_no_row_in_both(answer: Answer, rng: Generator) -> None:
    _, null = _run(answer, np.arange(5), np.arange(5, 12), rng, 30)
    if not agrees(null, null[0]):
        raise NotYet(
            "When every row has a cell of its own, any deal gives a distance of 1, but yours run "
            f"from {show(null.min(), 2)} to {show(null.max(), 2)}. Can a row land in both sets? Do "
            "you draw with replacement, or draw each set from the pool separately? Shuffle the "
            "pool once for each deal, and cut it in two.",
            name="rows-in-both-sets",
            credit=1,
        )
    if agrees(null, 1 - 5 / 7):
        raise NotYet(
            "When every row has a cell of its own, any deal gives a distance of 1. Yours fits "
            "a set that lies inside the other. Does your second slice start where the first ends?",
            name="one-set-inside-the-other",
        )


def _judge_deals(answer: Answer, rng: Generator) -> None:
    """On rows so few that every distance which a deal can give is known."""
    _, null = _run(answer, np.array([0, 1]), np.array([0, 0, 1]), rng, 60)
    if not np.isclose(null[:, None], [1 / 6, 2 / 3, 1]).any(axis=1).all():
        raise NotYet(
            "With 2 and 3 rows, your null holds a distance that no deal can give. Each row goes "
            "to exactly one of the two sets: look at where your slices start and end.",
            name="impossible-deal",
            credit=1,
        )


@chapter.exercise(points=3, banned=RESAMPLING_TESTS)
def check_distance_and_null(answer: Answer, rng: Generator) -> Steps:
    trial = partial(_judge_distance, answer, rng)
    trial(1 + rng.multinomial(4, [0.7, 0.3, 0]), 1 + rng.multinomial(8, [0, 0.2, 0.8]))
    p = rng.integers([12, 8, 1, 1, 1, 1], [15, 11, 3, 3, 3, 3])
    q = rng.integers([5, 5, 40, 40, 40, 40], [10, 10, 60, 60, 60, 60])
    trial(p, q)
    lacking, gap = np.r_[p[:-1], 0], [1, 1]
    with diagnosed(
        "Your distance fails when a data set has no row in some cell. Count both over the same "
        "cells, up to the largest that either uses.",
        name="empty-cell",
        when=lambda _: passes(trial, q, p) and passes(trial, np.r_[p, 1, 1], np.r_[q, 1, 1]),
    ):
        trial(lacking, q)
        trial(q, lacking)
        trial(np.insert(p, gap, 0), np.insert(q, gap, 0))
    yield Earned(1, "Your distance is the total variation between the shares.")

    _judge_null(answer, rng, p, q)
    many, more = rng.integers(1, 4, 130), rng.integers(1, 9, 130)
    with diagnosed(
        "Your distance fails when there are many cells. There need not be 20 cells: work out their "
        "number from the two arrays.",
        name="fixed-cell-count",
        when=lambda _: passes(trial, many[:8], more[:8]),
    ):
        trial(many, more)
    _judge_deals(answer, rng)
    a, b = _rows(rng, p), _rows(rng, q)
    expect_uses_rng(lambda g: _run(answer, a, b, g, 10)[1], rng)
    yield Earned(2, "Your null is what dealing the pooled rows gives.")
