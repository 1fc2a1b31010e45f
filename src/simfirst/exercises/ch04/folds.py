"""The check of `kfold`.

Nothing here depends on the order of the folds, of the rows in a fold, or on which folds are the
larger: randomness is judged by which rows end up together.
"""

import math
from collections import Counter
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from simfirst.checks import (
    FALSE_ALARM,
    MODEL_SELECTION,
    Answer,
    Array,
    Cause,
    Earned,
    NotYet,
    Steps,
    case,
    curves,
    describe,
    diagnosed,
    expect_rate,
    expect_uses_rng,
    passes,
    show,
    wrong_form,
)
from simfirst.exercises.ch04 import chapter

Rows = list[int]
Grouping = tuple[tuple[int, ...], ...]

EVEN = [(12, 3), (10, 2), (100, 10)]
# (rows, folds): few and many rows left over, nearly one row to a fold, and leave-one-out.
UNEVEN = [(13, 5), (11, 4), (10, 3), (7, 2), (103, 10), (9, 8), (59, 20), (7, 7), (2, 2), (1003, 7)]
ALL_SMALL = [(n, k) for n in range(3, 16) for k in range(2, n + 1)]
MOST_BATCHES = 20
MISSED = 2e-4  # The chance that one batch clears a biased shuffle.
SHUFFLE_ALL = "Do you shuffle all the row numbers with `rng.permutation`, before you cut them up?"


def _rows(value: Any, n: int, what: str) -> Rows:
    if isinstance(value, set | frozenset):
        text = f"{what} is a set, which can't index an array. Use `sorted` to make a list."
        raise NotYet(text, name="set-of-rows", cause=Cause.FORM)
    try:
        array = np.asarray(value)
        if array.dtype == object:
            array = np.asarray(array.tolist())
    except (TypeError, ValueError):
        array = np.asarray(None)
    if array.ndim != 1 or array.dtype.kind not in "biuf":
        raise wrong_form(value, "a flat list or array of integers", what)
    rows: Rows = array.tolist()
    if array.dtype.kind == "b":
        raise NotYet(
            f"{what} is a boolean mask, with a `True` or `False` for each row. We want the row "
            "numbers, and `np.flatnonzero(mask)` gives them.",
            name="boolean-mask",
            cause=Cause.FORM,
        )
    if rows and array.dtype.kind == "f":
        raise NotYet(
            f"{what} holds floats, which can't index an array. Do they come from `np.zeros`, "
            "`np.linspace`, or joining with an empty list?",
            name="float-rows",
            cause=Cause.FORM,
        )
    if rows and (min(rows) < 0 or max(rows) >= n):
        stray = min(rows) if min(rows) < 0 else max(rows)
        text = f"{what} holds {stray}, but the rows are numbered from 0 to {n - 1}."
        raise NotYet(text, name="row-out-of-range")
    return rows


def _pairs(result: Any, n: int, k: int) -> list[tuple[Rows, Rows]]:
    if not _length(result):
        raise wrong_form(result, f"a list of {k} pairs")
    if len(result) != k:
        raise NotYet(
            f"Your result has {len(result)} item(s), but it should have one `(train, test)` pair "
            f"for each of the {k} folds.",
            name="fold-count",
            cause=Cause.FORM,
        )
    for item in result:
        if _length(item) != 2:
            text = f"An item of your result is {describe(item)}, but each should be a pair"
            raise NotYet(f"{text} `(train, test)`.", name="not-pairs", cause=Cause.FORM)
    return [(_rows(a, n, "A training set"), _rows(b, n, "A test set")) for a, b in result]


def _length(value: Any) -> int:
    is_sequence = isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0
    return len(value) if is_sequence else 0


def _expect_tested_once(pairs: list[tuple[Rows, Rows]], n: int) -> None:
    everyone = list(range(n))
    tested = sorted(row for _, test in pairs for row in test)
    if tested == everyone:
        return
    if sorted(row for train, _ in pairs for row in train) == everyone:
        text = "Your pairs are `(test, train)`. The training rows come first."
        raise NotYet(text, name="test-first")
    if len(set(tested)) < len(tested):
        row, times = Counter(tested).most_common(1)[0]
        raise NotYet(
            f"Row {row} is tested {times} times; every row should be tested once. Is each fold "
            "drawn afresh, are rows drawn with replacement, or do your slices overlap?",
            name="tested-twice",
        )
    missing = sorted(set(everyone) - set(tested))
    seen = f"{len(missing)} row(s) are never tested: {show(missing)}."
    if len(missing) == n % len(pairs):
        left_over = "Folds of `n // k` rows leave some over, and those need a fold too."
        raise NotYet(seen, diagnosis=left_over, name="left-over-dropped")
    raise NotYet(f"{seen} Where do your slices start and end?", name="never-tested")


def _expect_complement(train: Rows, test: Rows, n: int) -> None:
    if sorted(train + test) == list(range(n)):
        return
    if both := sorted(set(train) & set(test)):
        raise NotYet(
            f"Rows {show(both)} are in both the training and the test set of one pair, which is "
            "a leak. Do you take the test rows out by their numbers, and not by their positions "
            "in the shuffled order?",
            name="trains-on-test-rows",
        )
    if len(set(train)) < len(train):
        raise NotYet("A training set holds a row more than once.")
    raise NotYet(
        f"A pair trains on {len(train)} rows and tests on {len(test)}, so it leaves some unused. "
        "The training set is every row that is not in that pair's test set.",
        name="rows-unused",
    )


def _expect_even(sizes: list[int]) -> None:
    if sizes[-1] - sizes[0] <= 1:
        return
    seen = (
        f"Your folds hold from {sizes[0]} to {sizes[-1]} rows, but their sizes should be within "
        "one of each other."
    )
    if sizes[0] == sizes[-2] == sum(sizes) // len(sizes):
        share = "One fold takes all the rows that are left over. Give them to different folds."
        raise NotYet(seen, diagnosis=share, name="left-over-in-one-fold")
    rounded = "Do you round one size up, and use it for every fold?"
    raise NotYet(seen, name="uneven-folds", diagnosis=f"Your folds are uneven. {rounded}")


def _sizes_vary(answer: Answer, rng: Generator, failure: NotYet) -> bool:
    if not any(mistake.name == "uneven-folds" for mistake in failure.suspects):
        return False
    results = answer.each([(60, 4, rng)] * 12)
    return len({max(len(test) for _, test in _pairs(result, 60, 4)) for result in results}) > 1


def _grouping(result: Any, n: int, k: int) -> Grouping:
    """The test sets in a standard order, once they are known to be valid folds."""
    with case(f"With n = {n} and k = {k}"):
        pairs = _pairs(result, n, k)
        _expect_tested_once(pairs, n)
        for train, test in pairs:
            _expect_complement(train, test, n)
        _expect_even(sorted(len(test) for _, test in pairs))
    return tuple(sorted(tuple(sorted(test)) for _, test in pairs))


def _groupings(answer: Answer, sizes: list[tuple[int, int]], rng: Generator) -> list[Grouping]:
    results = answer.each((n, k, rng) for n, k in sizes)
    return [_grouping(result, n, k) for result, (n, k) in zip(results, sizes)]


def _labels(answer: Answer, n: int, k: int, rng: Generator, calls: int = 1) -> Array:
    """For each call, the fold of each row."""
    labels = np.empty((calls, n), dtype=int)
    for call, grouping in enumerate(_groupings(answer, [(n, k)] * calls, rng)):
        for fold, rows in enumerate(grouping):
            labels[call, list(rows)] = fold
    return labels


def _expect_shuffled(answer: Answer, rng: Generator) -> None:
    folds = _labels(answer, 60, 4, rng)[0]
    if np.all(np.diff(folds) >= 0) or np.array_equal(folds[4:], folds[:-4]):
        raise NotYet(
            "Your rows are not shuffled before they are cut up: with n = 60 and k = 4, one fold "
            f"starts {show(np.flatnonzero(folds == 0)[:6])}. Do you shuffle the rows themselves, "
            "and not just the folds? `rng.permutation` returns a copy, which you have to keep.",
            name="not-shuffled",
        )


def _tally(results: list[Any], n: int, k: int, read: dict[object, Grouping]) -> Counter[Grouping]:
    """With few rows the same result comes up again and again, so `read` remembers each."""
    tally: Counter[Grouping] = Counter()
    for result in results:
        try:
            key: object = tuple([np.asarray(rows).tobytes() for pair in result for rows in pair])
        except (TypeError, ValueError):
            key = object()
        if key not in read:
            read[key] = _grouping(result, n, k)
        tally[read[key]] += 1
    return tally


def _expect_no_favourites(answer: Answer, n: int, k: int, bias: float, rng: Generator) -> None:
    """With few rows, every way to group them can be counted. All should be equally likely.

    `bias` is the least that must not pass: the mean squared relative error of the chances.
    """
    small, n_large = divmod(n, k)
    repeats = [small] * (k - n_large) + [small + 1] * n_large + [n_large, k - n_large]
    ways = math.factorial(n) // math.prod(map(math.factorial, repeats))
    seen: Counter[Grouping] = Counter()
    read: dict[object, Grouping] = {}
    # Batches go on until either that bias or fairness is ruled out.
    for _ in range(MOST_BATCHES):
        seen += _tally(answer.each([(n, k, rng)] * round(8 / bias)), n, k, read)
        counts = np.array(sorted(seen.values(), reverse=True) + [0] * (ways - len(seen)))
        # Pearson's chi-squared test, without the overhead of `scipy.stats`.
        statistic = ways * counts.var() / counts.mean()
        if special.chndtr(statistic, ways - 1, bias * counts.sum()) < MISSED:
            return
        if special.chdtrc(ways - 1, statistic) < FALSE_ALARM / MOST_BATCHES:
            shares = 100 * counts / counts.sum()
            raise NotYet(
                f"Your shuffle is not uniform. There are {ways} ways to group {n} rows into {k} "
                f"folds, and each should come up {100 / ways:.1f}% of the time. In "
                f"{counts.sum():,} calls yours range from {shares[-1]:.1f}% to {shares[0]:.1f}%. "
                f"{SHUFFLE_ALL}",
                name="biased-shuffle",
                picture=curves(
                    np.arange(1, ways + 1),
                    {"yours": shares, "expected": np.full(ways, 100 / ways)},
                    "groupings, from your commonest to your rarest",
                    "share of calls (%)",
                ),
                by_chance=True,
            )


def _expect_mixed(answer: Answer, rng: Generator) -> None:
    """A shuffle that mixes six rows may still leave traces of the order of hundreds."""
    n, k = 400, 4
    folds = _labels(answer, n, k, rng, calls=25)
    for apart in (1, k, n // k):
        with case(otherwise=f"Does the order of the rows still show in your folds? {SHUFFLE_ALL}"):
            expect_rate(
                (folds[:, apart:] == folds[:, :-apart]).ravel(),
                (n / k - 1) / (n - 1),
                f"With n = {n} and k = {k}, the rate at which rows i and i + {apart} share a fold",
            )


@chapter.exercise(points=4, banned=[MODEL_SELECTION])
def check_kfold(answer: Answer, rng: Generator) -> Steps:
    with diagnosed(
        "The sizes of your folds change from call to call. Does each row draw its own fold, as "
        "with `rng.integers`? Fix the sizes, and leave only the order of the rows to chance.",
        name="sizes-by-chance",
        when=lambda failure: _sizes_vary(answer, rng, failure),
    ):
        for size in EVEN:
            _groupings(answer, [size], rng)
    yield Earned(1, "When k divides n, each row is tested once and trained on in the other turns.")
    with diagnosed(
        "Your code runs with 15 rows in 5 folds, but not with 13. Do you use `np.split`, "
        "`reshape` or a single array for all the folds? They need folds of equal size.",
        name="needs-equal-folds",
        when=lambda failure: failure.error and passes(_groupings, answer, [(15, 5)], rng),
    ):
        _groupings(answer, UNEVEN[:1], rng)
    _groupings(answer, UNEVEN[1:] + ALL_SMALL, rng)
    yield Earned(1, "Left-over rows are shared out evenly, and k = n works.")
    _expect_shuffled(answer, rng)
    expect_uses_rng(lambda generator: _labels(answer, 60, 4, generator), rng)
    yield Earned(1, "The folds depend on `rng`, and a seed fixes them.")
    # The last bias is about that of swapping each row with any row, a well-known faulty shuffle.
    for n, k, bias in [(6, 2, 0.08), (5, 3, 0.08), (5, 4, 0.011)]:
        _expect_no_favourites(answer, n, k, bias, rng)
    _expect_mixed(answer, rng)
    yield Earned(1, "Every way of grouping the rows is equally likely.")
