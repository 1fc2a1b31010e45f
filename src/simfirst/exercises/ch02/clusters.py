"""The bootstrap of whole clusters."""

from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import stats

from simfirst.checks import (
    BOOTSTRAP,
    FALSE_ALARM,
    Answer,
    Array,
    Earned,
    NotYet,
    Steps,
    case,
    diagnosed,
    expect_fair_resamples,
    expect_uses_rng,
    passes,
)
from simfirst.exercises.ch02 import chapter
from simfirst.exercises.ch02.resamples import Statistic, expect_spread, observe, on_a_table, spy_on
from simfirst.exercises.ch02.worlds import covariance, skewed, table, whole_numbers


def _labels(rng: Generator, sizes: Array) -> Array:
    """Clusters that are mixed up, with gaps between their labels."""
    names = rng.choice(3 * len(sizes), len(sizes), replace=False)
    return rng.permutation(np.repeat(names, sizes))


def _expect_fair_clusters(groups: Array, row_counts: Array) -> None:
    _, first_row, cluster = np.unique(groups, return_index=True, return_inverse=True)
    counts, sizes = row_counts[:, first_row], np.bincount(cluster)
    if not np.array_equal(counts[:, cluster], row_counts):
        raise NotYet(
            "Your resamples break clusters apart: they hold some rows of a cluster more often "
            "than others. Draw labels, and take all the rows of each label that is drawn.",
            name="clusters-broken",
        )
    drawn = counts.sum(axis=1)
    if (drawn != len(sizes)).any():
        seen = (
            f"The data have {len(sizes)} clusters and {len(groups)} rows, and a resample of yours "
            f"has {drawn[drawn != len(sizes)][0]} clusters."
        )
        if (drawn == 1).all():
            alone = (
                "Each call of `statistic` gets a single cluster. Do you stack the drawn clusters "
                "first? Do you draw as many labels as there are clusters, or only one?"
            )
            raise NotYet(seen, diagnosis=alone, name="one-cluster-at-a-time")
        if drawn[:3].tolist() == [1, 2, 3]:
            early = (
                "Your resamples grow by one cluster from call to call. Is `statistic` inside the "
                "loop over the drawn clusters? Call it once they are all in."
            )
            raise NotYet(seen, diagnosis=early, name="statistic-in-inner-loop")
        if counts.max() == 1:
            twice = (
                "No cluster appears twice in a resample of yours. One that is drawn twice has to "
                "go in twice, and a mask such as `np.isin` keeps it only once."
            )
            raise NotYet(seen, diagnosis=twice, name="never-twice")
        if len(counts) > 1 and (np.diff(counts, axis=0) >= 0).all():
            kept = (
                "Each resample of yours holds all of the one before it. Start a new list of "
                "clusters for each resample."
            )
            raise NotYet(seen, diagnosis=kept, name="list-not-emptied")
        raise NotYet(
            f"{seen} Do you draw as many as there are different labels?", name="cluster-count"
        )
    totals = counts.sum(axis=0)
    by_size = sizes / sizes.sum() * totals.sum()
    with diagnosed(
        "A cluster's chance grows with its size in your code. Draw among the different labels, and "
        "not from `groups` itself, to give every cluster the same chance.",
        name="drawn-by-size",
        when=lambda failure: (
            failure.by_chance
            and stats.chisquare(totals).pvalue
            < FALSE_ALARM
            < stats.chisquare(totals, by_size).pvalue
        ),
    ):
        expect_fair_resamples(counts, "cluster")


@chapter.exercise(points=3, banned=(BOOTSTRAP,))
def check_cluster_se(answer: Answer, rng: Generator) -> Steps:
    def judge(x: Array, groups: Array, formula: Statistic, name: str, n_boot: int) -> None:
        fair = partial(_expect_fair_clusters, groups)
        seen = observe(lambda spy: answer(x, groups, spy, rng, n_boot), x, formula, n_boot, fair)
        with case(f"With the {name} of {len(x)} rows"):
            expect_spread(seen, [len(x), len(set(groups))], credit=float(x.ndim == 1))

    groups = _labels(rng, rng.integers(1, 7, 26))
    x, numbered = skewed(rng, len(groups)), np.unique(groups, return_inverse=True)[1]
    with (
        diagnosed(
            "Your code is right when the rows of each cluster are next to each other. They need "
            "not be.",
            name="needs-sorted-rows",
            when=lambda failure: (
                not failure.by_chance and passes(judge, x, np.sort(groups), np.mean, "mean", 60)
            ),
        ),
        diagnosed(
            "Your code is right when the labels have no gaps. They need not be 0, 1, 2 and so on.",
            name="needs-consecutive-labels",
            when=lambda failure: (
                not failure.by_chance
                and any(passes(judge, x, numbered + start, np.mean, "mean", 60) for start in (0, 1))
            ),
        ),
    ):
        judge(x, groups, np.mean, "mean", 60)
    groups = _labels(rng, rng.integers(1, 7, 35))
    judge(whole_numbers(rng, len(groups)), groups, np.std, "SD", 100)
    with case("With clusters of equal size"):
        judge(skewed(rng, 50), _labels(rng, np.full(25, 2)), np.var, "variance", 55)
    yield Earned(2, "You resample whole clusters, of any sizes and in any order.")
    groups = _labels(rng, rng.integers(1, 7, 29))
    with on_a_table():
        judge(table(rng, len(groups), 3), groups, covariance, "covariance", 50)
    yield Earned(0.5, "It works on a table too.")
    x = skewed(rng, len(groups))
    expect_uses_rng(lambda g: answer.number(x, groups, spy_on(np.mean, x, []), g, 5), rng)
    yield Earned(0.5, "A seed fixes your result.")
