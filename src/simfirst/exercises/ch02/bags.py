"""The check of the bag of little bootstraps."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    expect_close,
    expect_mean,
    expect_uses_rng,
)
from simfirst.exercises.ch02 import chapter


def _weighted_square(values: Any, counts: Any) -> Any:
    return np.dot(np.square(values), counts) / np.sum(counts)


def _bags(calls: list[tuple[Array, Array]], x: Array, size: int) -> list[tuple[Array, Array]]:
    """Each different bag, in order of value, with one row of counts for each of its resamples."""
    if not calls:
        never = "You never call `statistic`. Pass it each bag with each set of counts."
        raise NotYet(never, name="statistic-not-called")
    found: dict[bytes, dict[bytes, Array]] = {}
    for values, counts in calls:
        if values.shape != (size,) or counts.shape != (size,):
            raise NotYet(
                f"With `size` = {size}, you hand `statistic` values of shape `{values.shape}` and "
                f"counts of shape `{counts.shape}`. Both should have shape `({size},)`: "
                "a value that is never drawn has the count 0.",
                name="bag-shape",
            )
        if not np.isin(values, x).all():
            raise NotYet(
                "Your bag holds values that are not in `x`. Are they positions, or do you pass the "
                "counts first?",
                name="values-not-in-data",
            )
        if len(np.unique(values)) < size:
            twice = "A bag of yours holds a row twice. Draw bags without replacement."
            raise NotYet(twice, name="bag-with-replacement")
        if counts.sum() != len(x) or (counts % 1).any():
            raise NotYet(
                f"`x` has {len(x):,} values, and your counts add up to {counts.sum():g}. They "
                "should be whole numbers that add up to n, or you measure the uncertainty of a "
                "sample of another size.",
                name="counts-total",
            )
        order = np.argsort(values)
        resamples = found.setdefault(values[order].tobytes(), {})
        resamples[counts[order].tobytes()] = counts[order]
    return [(np.frombuffer(bag), np.array(list(seen.values()))) for bag, seen in found.items()]


def _expect_random(bags: list[tuple[Array, Array]], x: Array) -> None:
    if any(np.ptp(np.searchsorted(x, values)) < len(x) / 2 for values, _ in bags):
        raise NotYet(
            "A bag of yours comes from one stretch of `x`. These data are sorted, so it is not "
            "like the whole. Draw each bag at random from all of `x`.",
            name="bag-not-random",
            by_chance=True,
        )
    counts = bags[0][1]
    size = counts.shape[1]
    share = len(x) / size
    expect_mean(
        np.mean((counts - share) ** 2, axis=1),
        share * (1 - 1 / size),
        "The variance of your counts",
        sd=share * np.sqrt(2 / size),
        otherwise="Do they tally n draws, each equally likely to fall on any value of the bag?",
    )


def _error_mistakes(results: Array, share: float) -> Iterator[Mistake]:
    """`results` has a row of statistics for each bag, and a bag is this `share` of the data."""
    for ddof in (0, 1):
        sds = results.std(axis=1, ddof=ddof)
        pooled = (
            "You take one SD over all the bags together, which adds the large differences "
            "between bags. Take an SD within each bag, then average."
        )
        yield Mistake(results.std(ddof=ddof), pooled, 0.5, name="bags-pooled")
        growing = np.mean([results[: k + 1].std(ddof=ddof) for k in range(len(results))])
        kept = "Each SD of yours includes the bags before it. Start a new list for each bag."
        yield Mistake(growing, kept, 0.5, name="list-not-emptied")
        across = (
            "That is the spread across the bags, not within a bag. Is your SD along the wrong "
            "`axis`? Or do you average within each bag before you take it?"
        )
        yield Mistake(results.std(axis=0, ddof=ddof).mean(), across, 0.5, name="across-bags")
        yield Mistake(sds[-1], "That is the last bag alone.", 0.5, name="last-bag")
        for squares in (np.sqrt(np.mean(sds**2)), np.mean(sds**2)):
            yield Mistake(squares, "Average the SDs, not their squares.", 1, name="variances")
        for outer in (0, 1):
            spread = "That is the SD of the bags' SDs. Return their mean."
            yield Mistake(sds.std(ddof=outer), spread, 0.5, name="sd-of-sds")
        rescaled = "You rescale by √(size/n). Counts that add up to n have done that already."
        yield Mistake(sds.mean() * np.sqrt(share), rescaled, 0.5, name="rescaled")
        shrunk = "You divide by √n_bags. More bags steady the SE, but don't make it smaller."
        yield Mistake(sds.mean() / np.sqrt(len(sds)), shrunk, 0.5, name="over-root-bags")
        order = "You average within each bag, and take the SD across the bags. Turn that round."
        yield Mistake(results.mean(axis=1).std(ddof=ddof), order, name="sd-of-means")


@chapter.exercise(points=2)
def check_little_bootstraps_se(answer: Answer, rng: Generator) -> Steps:
    calls: list[tuple[Array, Array]] = []

    def statistic(values: Any, counts: Any) -> Any:
        values, counts = np.array(values, dtype=float), np.array(counts, dtype=float)
        calls.append((values, counts))
        fits = values.ndim == 1 and values.shape == counts.shape
        return _weighted_square(values, counts) if fits else np.float64(0)

    # In the first case some counts are 0, and a bag drawn with replacement would repeat a row.
    # size/n is never 1/n_bags, so that a rescaling by one is not taken for the other.
    integers = np.cumsum(rng.integers(1, 9, 70))
    for x, size, n_bags, n_boot in [(integers, 30, 2, 40), (np.sort(rng.random(2500)), 47, 5, 20)]:
        calls.clear()
        seen = answer.number(x, statistic, rng, size, n_bags, n_boot)
        bags = _bags(calls, x, size)
        rounds = [len(counts) for _, counts in bags]
        if rounds != [n_boot] * n_bags:
            raise NotYet(
                f"Asked for {n_bags} bags with {n_boot} resamples each, you use {len(bags)} "
                f"different bag(s), the first with {rounds[0]}. Is each bag drawn afresh, from all "
                "of `x`? Is it kept for all its resamples, with new counts for each of them?",
                name="bag-count",
            )
        _expect_random(bags, x)
        results = np.array([[_weighted_square(bag, row) for row in counts] for bag, counts in bags])
        errors = [results.std(axis=1, ddof=ddof).mean() for ddof in (0, 1)]
        expect_close(
            seen,
            errors[np.argmin(np.abs(np.subtract(errors, seen)))],
            f"With {n_bags} bags of {size} from {len(x):,} values, for the counts that you drew",
            mistakes=_error_mistakes(results, size / len(x)),
            otherwise="Does each bag give the SD of its own statistics, and do you average those?",
        )
    yield Earned(1.5, "Each bag stands for all n rows, and you average the bags' standard errors.")
    expect_uses_rng(lambda generator: answer.number(x, statistic, generator, 20, 2, 5), rng)
    yield Earned(0.5, "A seed fixes your result.")
