"""Codes and scaling, which must come from the training rows alone."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import stats

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Routine,
    Steps,
    agrees,
    as_array,
    as_floats,
    as_parts,
    case,
    expect_close,
)
from simfirst.exercises.ch15 import chain, chapter

N_TRAIN, N_NEW = 15, 8
# Neither list is in alphabetical order, nor in the order of the table.
CATEGORICAL, CONTINUOUS = ["shop", "month"], ["since", "level"]
EITHER_SD = (1, np.sqrt((N_TRAIN - 1) / N_TRAIN))
PREPROCESSING = Routine("`sklearn.preprocessing`", "sklearn.preprocessing.*")


def _tables(rng: Generator) -> tuple[pd.DataFrame, pd.DataFrame, Array, Array, Array]:
    """Two tables, made from the first's codes and from the codes and scores of the second."""
    towns = chain.towns(rng, 6)
    shops, months = np.array([towns.pop(2), *towns]), np.array([4, 1, 2, 3, 10, 11])
    # The new rows lack the first training category, and hold one that training lacks.
    old = np.column_stack([[3, 1, *rng.permutation(np.arange(N_TRAIN - 2) % 5 + 1)] for _ in "ab"])
    codes = np.column_stack([rng.permutation([0, 2, 3, 5] * 2) for _ in "ab"])
    old_scores = stats.zscore(rng.normal(size=(N_TRAIN, 2)))
    scores = rng.normal(1, 2, size=(N_NEW, 2))
    centre, spread = rng.uniform(5, 9, 2), rng.uniform([3, 0.2], [5, 0.6])
    train, new = (
        pd.DataFrame(centre + spread * z, columns=CONTINUOUS)
        .assign(sales=100.0, shop=shops[c[:, 0]], month=months[c[:, 1]])
        .sort_index(axis=1)
        for c, z in [(old, old_scores), (codes, scores)]
    )
    return train, new.set_axis(range(N_TRAIN, N_TRAIN + N_NEW)), old, codes, scores


def _ask(answer: Answer, train: pd.DataFrame, new: pd.DataFrame, k: int = 2) -> tuple[Array, Array]:
    """The codes and numbers for the first `k` names of each list, NaN included."""
    parts = as_parts(answer(train, new, CATEGORICAL[:k], CONTINUOUS[:k]), "codes", "numbers")

    def read(part: Any, what: str) -> Array:
        values, hint = as_floats(part, what), "It has a column for each name in its list."
        mistakes = [
            Mistake((len(train), k), "You encode `train`. Encode `new`.", name="encodes-train"),
            Mistake((k, len(new)), "Your columns have become rows.", name="transposed"),
        ]
        as_array(np.zeros_like(values), (len(new), k), what, hint, mistakes=mistakes)
        return values

    return read(parts[0], "`codes`"), read(parts[1], "`numbers`")


def _code_mistakes(old: Array, codes: Array, seen: Array) -> Iterator[Mistake]:
    minus = "Your codes start at −1. Add 1: an embedding has no row −1, and 0 is for the unseen."
    yield Mistake(codes - 1, minus, name="codes-from-minus-1")
    shared = "Unseen values share code 0 with a known category. Number those from 1."
    yield Mistake(np.maximum(codes - 1, 0), shared, name="codes-from-0")
    order = "The columns should follow the order of `categorical`."
    yield Mistake(codes[:, ::-1], order, name="code-columns-swapped")
    beside = (
        "An unseen value gets the code of its neighbour in sorted order, as from `searchsorted`. "
        "Test whether the value occurs in `train`, and give it 0 if not."
    )
    for neighbours in ([2, 3], [3, 4]):
        yield Mistake(np.where(codes == 0, neighbours, codes), beside, name="neighbours-code")
    unseen = "The known values are right, but an unseen value does not get 0."
    yield Mistake(np.where(codes == 0, seen, codes), unseen, name="unseen-not-0")
    ranks = [np.r_[0, np.argsort(pd.unique(column)) + 1] for column in old.T]
    met = "Your codes follow the order in which the values appear. Number them in sorted order."
    appearance = np.column_stack([rank[column] for rank, column in zip(ranks, codes.T)])
    yield Mistake(appearance, met, name="order-of-appearance")
    rows = "You number the training rows, repeats included. Number the distinct values."
    below, up_to = (compare(old, codes[:, None]).sum(1) for compare in (np.less, np.less_equal))
    for place in (below + 1, up_to):
        yield Mistake(place * (codes > 0), rows, name="repeats-numbered")
    as_text = np.column_stack([codes[:, 0], np.array([0, 1, 4, 5, 2, 3])[codes[:, 1]]])
    yield Mistake(as_text, "You sort numbers as text, so 10 comes before 2.", name="sorted-as-text")
    distinct = [(len(set(a)), len(set(b)), len(set(zip(a, b)))) for a, b in zip(seen.T, codes.T)]
    if np.array_equal(seen == 0, codes == 0) and np.ptp(distinct) == 0 and seen.max() <= old.max():
        other = "Each known value has a code of its own, but they are not numbered in sorted order."
        yield Mistake(seen, other, name="other-numbering")


def _number_mistakes(train: pd.DataFrame, new: pd.DataFrame, scores: Array) -> Iterator[Mistake]:
    raw, old = new[CONTINUOUS].to_numpy(), train[CONTINUOUS].to_numpy()
    spread = old.std(axis=0)
    yield Mistake(raw, "These columns are not scaled at all.", name="not-scaled")
    yield Mistake(scores * spread, "You subtract the mean, but don't divide.", name="only-centred")
    for ddof, factor in enumerate(EITHER_SD):
        right, sd = scores * factor, spread / factor
        yield Mistake(right / sd, "You divide by the variance, not the SD.", name="variance-for-sd")
        brackets = "You divide only the mean by the SD. Put brackets round the subtraction."
        yield Mistake(raw - old.mean(axis=0) / sd, brackets, name="only-the-mean-divided")
        floor = "You divide by 1 whenever the SD is below 1. Do so only if it is zero."
        yield Mistake(right * np.minimum(sd, 1), floor, name="sd-at-least-1")
        order = "The columns should follow the order of `continuous`."
        yield Mistake(right[:, ::-1], order, name="number-columns-swapped")
        pooled = "All columns share one mean and one SD. Each column needs its own."
        yield Mistake(stats.zmap(raw, old.reshape(-1, 1), ddof=ddof), pooled, name="columns-pooled")


def _expect_scores(seen: Array, scores: Array, mistakes: Iterator[Mistake]) -> None:
    if not any(agrees(seen, scores * factor, 1e-4, 1e-5) for factor in EITHER_SD):
        expect_close(
            as_array(seen, scores.shape, "`numbers`"),
            scores,
            "For `numbers`",
            mistakes=mistakes,
            otherwise="Do you subtract each column's training mean, then divide by its own SD?",
            rtol=1e-4,
            atol=1e-5,
        )


@chapter.exercise(points=2, banned=[PREPROCESSING])
def check_encode(answer: Answer, rng: Generator) -> Steps:
    train, new, old, codes, scores = _tables(rng)
    seen_codes, seen_scores = _ask(answer, train, new)
    if np.array_equal(np.isnan(seen_codes), codes == 0):
        text = "`codes` holds NaN for a value that training never saw. That gets the code 0."
        raise NotYet(text, name="nan-for-unseen")
    if not agrees(as_array(seen_codes, codes.shape, "`codes`"), codes):
        familiar = codes[:, 0] > 2
        if not agrees(_ask(answer, train, new[familiar])[0], seen_codes[familiar]):
            raise NotYet(
                "A row's codes change when we drop other rows of `new`, so one shop could be "
                "given another's embedding. Take the list of categories from `train` alone.",
                name="codes-from-new",
            )
    expect_close(
        seen_codes,
        codes,
        "For `codes`",
        mistakes=_code_mistakes(old, codes, seen_codes),
        otherwise="Do you number the training values from 1, in sorted order?",
    )
    # `new` lacks code 1, and its unseen values lie between known ones.
    outside = new[:2].assign(shop=["Acton", "Zennor"], month=[0, 12])
    with case(
        "For the training rows, and then two whose values sort before and after all of those",
        otherwise="Does the first known value get 1, and any unseen one 0, wherever it sorts?",
    ):
        seen = _ask(answer, train, pd.concat([train, outside]))[0]
        expected = np.vstack([old, np.zeros((2, 2))])
        expect_close(as_array(seen, expected.shape, "`codes`"), expected, "For `codes`")
    yield Earned(1, "Your codes come from the training rows, with 0 for the unseen.")

    as_array(seen_scores, scores.shape, "`numbers`")
    if not agrees(_ask(answer, train, new.iloc[:5])[1], seen_scores[:5], 1e-4, 1e-5):
        raise NotYet(
            "A row's `numbers` change when we drop later rows of `new`, so your scaling uses "
            "the future. Take the means and SDs from `train` alone.",
            name="scaling-from-new",
        )
    _expect_scores(seen_scores, scores, _number_mistakes(train, new, scores))
    with case("With one row, and one name in each list"):
        one_code, one_score = _ask(answer, train, new.iloc[:1], k=1)
        expect_close(as_array(one_code, (1, 1), "`codes`"), codes[:1, :1], "For `codes`")
        _expect_scores(one_score, scores[:1, :1], iter(()))
    whole = new.assign(since=15 + rng.permutation(N_NEW), level=rng.integers(5, 9, N_NEW))
    with case("For a column of integers that is always 14 in training"):
        seen = _ask(answer, train.assign(since=14), whole)[1][:, 0]
        if not np.all(np.abs(seen) < 1000):
            raise NotYet(
                "Your `numbers` are huge or undefined.",
                diagnosis="A column that is constant in training has an SD of 0. Do you divide by "
                "it, or by something very near it? Divide by 1 there.",
                name="divides-by-zero",
                credit=0.5,
            )
        zeros = "You give a constant column zeros. Subtract the mean as usual, and divide by 1."
        expect_close(
            seen,
            whole["since"].to_numpy() - 14,
            mistakes=[Mistake(0, zeros, name="constant-zeroed")],
            otherwise="Do you subtract the mean as usual, and divide by 1?",
            rtol=1e-4,
            atol=1e-5,
        )
    yield Earned(1, "Your scaling comes from the training rows, and survives a constant column.")
    if np.asarray(answer(train, new, CATEGORICAL, CONTINUOUS)[0]).dtype.kind == "f":
        raise NotYet(
            "`codes` has the right values, but holds floats, and an embedding takes only integers. "
            "Convert it with `astype(int)`.",
            name="float-codes",
            credit=-0.5,
        )
