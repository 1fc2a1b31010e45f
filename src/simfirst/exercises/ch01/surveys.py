"""Sampling from a finite population."""

import math
from collections import Counter

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import stats

from simfirst import datasets
from simfirst.checks import (
    FALSE_ALARM,
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Steps,
    case,
    diagnosed,
    expect_close,
    expect_mean,
    expect_rate,
    expect_uses_rng,
    figure,
    passes,
    some_rows,
)
from simfirst.exercises.ch01 import chapter

# SDs of price for which both divisors lead to the same sample size.
PLANTED_SDS = [1200, 1600, 1700, 1900, 2200, 2400, 2600, 2800]


def _fingerprint(sample: Array) -> float:
    """A statistic that no answer could compute without calling it."""
    return float(np.sin(np.asarray(sample, dtype=float)).sum())


def _samples(answer: Answer, population: Array, rng: Generator, n: int, n_sims: int) -> Array:
    """The samples that the answer hands to its statistic, once they are known to be valid."""
    seen: list[Array] = []

    def statistic(sample: Array) -> float:
        seen.append(np.array(sample))
        if seen[-1].shape != (n,):
            raise ValueError(f"`statistic` takes one sample of shape {(n,)}, not {seen[-1].shape}")
        return _fingerprint(sample)

    hint = "Return one value of the statistic for each survey."
    once = (
        "You call `statistic` only once. Is that line after your loop, or the `return` inside it?"
    )
    with (
        diagnosed(
            "Call `statistic` on one survey's sample at a time, which holds `n` members.",
            name="sample-shape",
            when=lambda failure: failure.cause is Cause.RAISED and seen and seen[-1].shape != (n,),
        ),
        diagnosed(once, name="one-survey", when=lambda f: f.cause is Cause.FORM and len(seen) == 1),
    ):
        results = answer.array(population, statistic, rng, n, n_sims, shape=(n_sims,), hint=hint)
    if len(seen) < n_sims:
        raise NotYet(
            f"Asked for {n_sims} surveys, you call `statistic` {len(seen)} time(s). "
            "Call it on each survey's sample.",
            name="statistic-calls",
        )
    samples = np.array(seen[-n_sims:])  # An earlier call may have served to learn the type.
    if not np.isin(samples, population).all():
        strangers = "Your samples hold values that are not in `population`. Are they positions?"
        raise NotYet(strangers, name="values-not-in-population")
    repeats = sum(len(set(sample)) < n for sample in samples)
    if repeats:
        raise NotYet(
            f"In {repeats} of your {n_sims} samples a member appears twice. Draw without "
            "replacement, which is not what `rng.choice` does unless you ask.",
            name="with-replacement",
        )
    expect_close(
        results,
        [_fingerprint(sample) for sample in samples],
        f"Over {n_sims} surveys",
        otherwise="Do you return what `statistic` gave, in the order of the surveys?",
    )
    return samples


def _expect_equal_values_apart(answer: Answer, rng: Generator) -> None:
    def all_equal(sample: Array) -> float:
        return float(np.ptp(np.asarray(sample)) == 0)

    population = rng.permutation(np.repeat(rng.uniform(10, 90, 3), [4, 1, 1]))
    members = (
        "You never draw the same value twice. Members that happen to have the same value are "
        "still different members."
    )
    expect_rate(
        answer.array(population, all_equal, rng, 2, 300, shape=(300,)) == 1,
        math.comb(4, 2) / math.comb(6, 2),
        "When 4 members of 6 have the same value, the share of your pairs that hold it twice",
        mistakes=[Mistake(0, members, name="values-not-members")],
    )


def _expect_every_set(samples: Array) -> None:
    """Fail unless the samples, of 3 members out of 6, are fair and independent."""
    counts, possible = list(Counter(map(frozenset, samples)).values()), math.comb(6, 3)
    if len(counts) == 1:
        raise NotYet(
            "All your surveys pick the same members. Do you draw at random, afresh for each "
            "survey? Does a sample overwrite `population`, so that the next is drawn from it?",
            name="same-sample",
        )
    if len(counts) < possible or stats.chisquare(counts).pvalue < FALSE_ALARM:
        raise NotYet(
            f"There are {possible} ways to choose 3 members of 6, and each should be equally "
            f"likely. Your {len(samples)} surveys use {len(counts)} of them, between {min(counts)} "
            f"and {max(counts)} times each. Can any member be chosen, with any others? Or do "
            "you take a slice of neighbours from a random start?",
            name="unequal-chances",
            by_chance=True,
        )
    shared = np.array([len(set(a) & set(b)) for a, b in zip(samples[::2], samples[1::2])])
    overlap = stats.hypergeom(6, 3, 3)
    expect_mean(
        shared,
        overlap.mean(),
        "With 3 members of 6, the average number that a survey shares with the next",
        sd=overlap.std(),
        otherwise="Do you put everyone back before the next survey?",
    )


@chapter.exercise(points=2)
def check_survey(answer: Answer, rng: Generator) -> Steps:
    def prices(size: int) -> Array:
        return rng.choice(np.arange(1000, 9000), size, replace=False)

    few = prices(8) / 100
    with diagnosed(
        "Your code can make two surveys of half the population, but not six. Does every survey "
        "start from the whole population?",
        name="population-used-up",
        when=lambda f: f.error == "ValueError" and passes(_samples, answer, few, rng, 4, 2),
    ):
        _samples(answer, few, rng, 4, 6)
    for size, n, n_sims in [(30, 12, 25), (5, 5, 3), (200, 1, 8)]:
        with case(f"With {n} of {size} integers"):
            _samples(answer, prices(size), rng, n, n_sims)
    population = prices(6) / 100
    samples, many = _samples(answer, population, rng, 3, 600), np.arange(100.0, 140)
    with diagnosed(
        "You only ever pick the first `n` members. Do you shuffle `n` positions, or cut before you "
        "shuffle? Draw from the whole population.",
        name="first-members",
        when=lambda _: (
            np.isin(samples, population[:3]).all()
            and np.isin(_samples(answer, many, rng, 9, 3), many[:9]).all()
        ),
    ):
        _expect_every_set(samples)
    _expect_equal_values_apart(answer, rng)
    yield Earned(1.5, "Every survey is a fresh, fair sample without replacement.")
    expect_uses_rng(lambda g: np.sort(_samples(answer, population, g, 3, 10)), rng)
    yield Earned(0.5, "A seed fixes your results.")


def repriced(diamonds: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    """Some of the diamonds, with each cut's prices scaled to another SD."""
    rows = some_rows(diamonds, rng)
    sds = rows.groupby("cut")["price"].std()
    factors = rng.choice(PLANTED_SDS, len(sds), replace=False) / sds
    return rows.assign(price=(rows["price"] * rows["cut"].map(factors)).round().astype(int))


@chapter.exercise(points=2)
def check_stones_needed(answer: Answer, rng: Generator) -> Steps:
    def read(rows: pd.DataFrame) -> Array:
        sizes = answer.array(rows, shape=(2,), hint="Return the two sample sizes: `(fair, ideal)`.")
        if np.any(sizes % 1):
            whole = "A sample size is a whole number. Which way must you round to be safe?"
            raise NotYet(whole, name="not-rounded")
        if np.all(sizes == 1):  # Other rows would give this too, though they are not ignored.
            raise NotYet(
                "You ask for one stone of each cut. Is your σ the SD of the prices themselves, and "
                "not a standard error? Is it above the line, and the 400 below it?",
                name="one-stone",
            )
        return sizes

    diamonds = datasets.load("diamonds")
    yield figure(read, diamonds, repriced(diamonds, rng))
