"""The permutation test.

Where a tie matters, the groups hold whole numbers and their sizes are powers of two. Every sum
and mean is then exact, so right answers cannot differ by rounding.
"""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import stats

from simfirst.checks import (
    RESAMPLING_TESTS,
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Routine,
    Steps,
    agrees,
    as_number,
    diagnosed,
    expect_close,
    expect_rate,
    expect_uses_rng,
    expect_within_error,
    histogram,
    passes,
    show,
)
from simfirst.exercises.ch02 import chapter
from simfirst.exercises.ch02.splits import N_PERM, expect_exact

# It shuffles too, if asked to.
T_TEST = Routine("`scipy.stats.ttest_ind`", "scipy.stats.*.ttest_ind")

TWO_SIDED = "Take the absolute value of the observed difference, and of each shuffled one."
PLUS_ONE = "The observed split counts as one more shuffle, above the line and below it."


def _far_apart(rng: Generator) -> tuple[Array, Array]:
    """A low group and a high one. Only one split in 10^16 sets them as far apart."""
    start = rng.uniform(1, 9)
    return start + rng.random(23), start + 20 + rng.random(38)


def _lone_value(rng: Generator) -> tuple[Array, Array]:
    """Equal groups with one odd value between them, so that every shuffle ties."""
    values = np.full(8, rng.integers(1, 20))
    values[rng.integers(8)] += 4
    return values[:4], values[4:]


def _is_multiple(p: float | Array, denominator: int) -> bool:
    return agrees(p * denominator, np.round(p * denominator), 0, 1e-4)


def _expect_extremes(answer: Answer, rng: Generator) -> None:
    """Groups with equal means should give 1, and groups that are far apart almost 0."""
    values = rng.choice(1000, 8, replace=False).astype(float)
    equal = answer.number(values, values[::-1], rng, 60)
    if answer.number(*_lone_value(rng), rng, 400) > 1.5:
        raise NotYet(
            "You return a p-value far above 1. Do you divide, and are there brackets around both "
            "k + 1 and `n_perm` + 1?",
            name="above-one",
        )
    low, high = _far_apart(rng)
    apart = [answer.number(low, high, rng, 60), answer.number(high, low, rng, 60)]
    if max(apart) < 0.2 < equal:
        return
    seen = (
        f"For two groups that don't even overlap you return {show(apart[0], 3)}, and with the "
        f"groups swapped {show(apart[1], 3)}; both should be tiny. For groups with equal means "
        f"you return {show(equal, 3)}; expected 1."
    )
    if min(apart) < 0.04 and max(apart) > 0.96:
        signed = f"Your p-value depends on which group comes first. {TWO_SIDED}"
        raise NotYet(seen, diagnosis=signed, name="one-sided")
    if min(apart) > 0.96 and equal < 0.2:
        turned = (
            "Your p-value runs the wrong way. Do you count the shuffles that are closer together, "
            "not those at least as far apart? Or do you subtract it from 1?"
        )
        raise NotYet(seen, diagnosis=turned, name="comparison-reversed")
    if max(*apart, equal) < 0.04:
        tiny = (
            "Your p-value is tiny whatever the data. Is k a count over all the shuffles, is the "
            "`return` after the loop, and do your shuffles mix the two groups?"
        )
        raise NotYet(seen, diagnosis=tiny, name="always-tiny")
    if min(*apart, equal) > 0.96:
        unmixed = (
            "Every shuffle counts, whatever the data. Do your shuffles mix the two groups? "
            "`rng.permutation` returns a shuffled copy, which you have to keep."
        )
        raise NotYet(seen, diagnosis=unmixed, name="always-one")
    raise NotYet(
        seen,
        otherwise="Do you measure the observed difference before any shuffle, and do your shuffles "
        "mix the two groups?",
    )


def _expect_shuffles(answer: Answer, rng: Generator) -> None:
    """Name the faults that leave a p-value far from both 0 and 1 when every shuffle ties."""
    a, b = _lone_value(rng)
    n_perm = 312
    p = answer.number(a, b, rng, n_perm)
    if not 0.1 < p < 0.9:
        return
    seen = (
        f"For `a` = {show(a)} and `b` = {show(b)}, every shuffle leaves the means exactly as far "
        f"apart, so p is 1; you return {show(p)}."
    )
    if not any(_is_multiple(p, n_perm + extra) for extra in (0, 1, 2)):
        curve = (
            f"Your p-value is not a count divided by {n_perm + 1}. Count `n_perm` shuffles: use no "
            "t-test or normal curve, and don't round."
        )
        raise NotYet(seen, diagnosis=curve, name="not-a-count")
    # The 1 has to be in the first group, which a shuffle does one time in five, and not in both.
    once = "One shuffle deals out every value exactly once."
    replaced = f"You draw with replacement, as a bootstrap does. {once}"
    twice = f"You shuffle afresh for each group, so a value can be in both. {once}"
    expect_within_error(
        answer.number(np.ones(1), np.zeros(4), rng, 4000),
        0.2,
        np.sqrt(0.2 * 0.8 / 4000),
        "For `a` = [1] and `b` = [0, 0, 0, 0], your p-value",
        mistakes=[
            Mistake(0.2 * 0.8**4 + 0.8 * 0.2**4, replaced, name="with-replacement"),
            Mistake(0.2 * 0.2, twice, name="shuffle-for-each-group"),
        ],
        otherwise="Does each shuffle deal out every value once, into groups of the original sizes?",
    )
    if abs(p - 0.5) >= 0.15:
        return
    # With equal means every absolute difference counts, however the groups were made.
    values = 2.0 ** np.arange(4)
    if answer.number(values, values[::-1], rng, n_perm) < 0.9:
        raise NotYet(
            seen, diagnosis=f"You count only one tail. {TWO_SIDED}", name="signed-shuffles"
        )
    apart = (
        "About half of your shuffles don't count, though all of them tie. Do both means come from "
        "the same shuffle, or is one still that of an original group?"
    )
    raise NotYet(seen, diagnosis=apart, name="one-group-shuffled")


def _uneven_worlds(rng: Generator) -> list[tuple[Array, Array]]:
    """Outliers in unequal groups set the mean apart from ranks, medians and a doubled tail."""
    level = rng.uniform(2, 9)
    first, second = rng.normal(size=13), rng.normal(size=4)
    shift = rng.uniform(0.3, 0.5)
    worlds = [
        (np.append(rng.random(3), 30), rng.random(rng.integers(11, 15))),
        (np.append(rng.random(rng.integers(9, 12)) + 1, 30), rng.random(4)),
        (stats.zscore(first), stats.zscore(second) + shift),
        (rng.random(3) - 1, np.append(rng.random(rng.integers(9, 12)), -8)),
    ]
    return [((a + level) / 10, (b + level) / 10) for a, b in worlds]


def _even_world(rng: Generator) -> tuple[Array, Array]:
    a, b = stats.zscore(rng.normal(size=(2, 7)), axis=1)
    return a + 3, b + 3.7


def _smallest_p_mistakes(answer: Answer, rng: Generator, n_perm: int) -> Iterator[Mistake]:
    yield Mistake(0, f"A p-value from shuffles is never zero. {PLUS_ONE}", name="nothing-added")
    yield Mistake(1 / n_perm, f"You divide by `n_perm`. {PLUS_ONE}", name="over-n-perm")
    twice = "That is twice too large. Do you count the observed split twice, or double a tail?"
    yield Mistake(2 / (n_perm + 1), twice, name="counted-twice")
    fixed = "Your p-value stays the same when `n_perm` changes. Make exactly `n_perm` shuffles."
    yield Mistake(answer.number(*_far_apart(rng), rng, n_perm + 7), fixed, name="ignores-n-perm")


def _expect_plus_one(answer: Answer, rng: Generator, n_perm: int) -> None:
    question = "Do you make exactly `n_perm` shuffles, and return (k + 1)/(`n_perm` + 1)?"
    expect_close(
        answer.number(*_far_apart(rng), rng, n_perm),
        1 / (n_perm + 1),
        f"When none of {n_perm} shuffles is as extreme as the data",
        mistakes=_smallest_p_mistakes(answer, rng, n_perm),
        otherwise=question,
    )
    short = "Your count is one too few. Do you make exactly `n_perm` shuffles?"
    expect_close(
        answer.number(*_lone_value(rng), rng, n_perm),
        1,
        f"When all {n_perm} shuffles are as extreme as the data",
        mistakes=[Mistake(n_perm / (n_perm + 1), short, name="shuffle-too-few")],
        otherwise=question,
    )


def _expect_size(answer: Answer, rng: Generator) -> None:
    """With no effect and no ties, all `n_perm` + 1 possible p-values are equally likely."""
    worlds = rng.normal(size=(500, 45))
    seen = np.array([as_number(p) for p in answer.each((w[:19], w[19:], rng, 4) for w in worlds)])
    if not _is_multiple(seen, 5):
        raise NotYet("With 4 shuffles, p must be a multiple of 1/5, and one of yours is not.")
    fresh = "Is each shuffle a new, complete one?"
    for p in (0.2, 1):
        expect_rate(
            np.isclose(seen, p),
            0.2,
            f"With no real difference and 4 shuffles, the share of your p-values that equal {p}",
            too_low=fresh,
            too_high=fresh,
            picture=histogram(seen, "p-value", expected=np.arange(1, 6) / 5),
        )


@chapter.exercise(points=3, banned=(*RESAMPLING_TESTS, T_TEST))
def check_permutation_pvalue(answer: Answer, rng: Generator) -> Steps:
    def judge(worlds: list[tuple[Array, Array]], otherwise: str) -> None:
        seen = [answer.number(a, b, rng, N_PERM) for a, b in worlds]
        expect_exact(worlds, np.array(seen), otherwise)

    _expect_extremes(answer, rng)
    _expect_shuffles(answer, rng)
    worlds = _uneven_worlds(rng)
    with (
        diagnosed(
            "Your p-value is right for two groups of equal size, but not for unequal ones. Does "
            "the second group start where the first ends, at `len(a)`, and is each mean over its "
            "own size?",
            name="equal-sizes-only",
            when=lambda failure: not failure.suspects and passes(judge, [_even_world(rng)], ""),
        ),
        diagnosed(
            "Your smallest p-value is twice what it should be. Do you double it? Absolute "
            "differences count both tails already.",
            name="p-doubled",
            when=lambda failure: (
                not failure.suspects and agrees(answer.number(*_far_apart(rng), rng, 19), 2 / 20)
            ),
        ),
    ):
        judge(
            worlds,
            "Do you cut each shuffle into groups of the original sizes, with no value in both? Do "
            "you compare absolute differences of plain means?",
        )
    yield Earned(1, "Your shuffles give the right p-value, for unequal and skewed groups too.")
    p = answer.number(*_lone_value(rng), rng, 200)
    if p < 0.01:
        raise NotYet(
            f"When every shuffle ties, you return {show(p)}; expected 1.",
            diagnosis='A shuffle that ties with the observed difference counts too: "at least" '
            "means `>=`.",
            name="ties-not-counted",
        )
    # Three of the twelve integers are high, and the first group has two of them.
    values = 3 * (rng.integers(1, 9) + np.isin(np.arange(12), [1, 2, 7]))
    judge([(values[:4], values[4:])], "Do ties count? Do differences of integers keep decimals?")
    yield Earned(0.5, "Ties count as extreme.")
    for n_perm in (int(rng.integers(10, 19)), int(rng.integers(1001, 1200))):
        _expect_plus_one(answer, rng, n_perm)
    _expect_size(answer, rng)
    yield Earned(1, "You add 1 in both places, and your test has the size that it promises.")
    # Two counts can agree by luck; six in a row do not.
    expect_uses_rng(lambda g: answer.each([(*worlds[2], g, 40)] * 6), rng)
    yield Earned(0.5, "A seed fixes your result.")
