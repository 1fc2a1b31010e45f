"""Associations between made-up word vectors."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import linalg, stats

from simfirst.checks import (
    RESAMPLING_TESTS,
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    diagnosed,
    expect_close,
    expect_uses_rng,
    expect_within_error,
    passes,
)
from simfirst.exercises.ch19 import chapter

DIMENSIONS = 4
SHUFFLE = "Do you pool X and Y, shuffle afresh each time, and split at the length of X?"

Lists = list[Array]  # X, Y, A and B.


def _planted(rng: Generator, x: Array, y: Array, n_a: int, n_b: int) -> tuple[Lists, Lists]:
    """Lists whose associations are a multiple of `x` and `y`, and the same at norm 1."""
    A, B = (stats.uniform_direction.rvs(DIMENSIONS, n, rng) for n in (n_a, n_b))
    axis = A.mean(axis=0, keepdims=True) - B.mean(axis=0)
    axis /= linalg.norm(axis)
    lean = 0.9 * np.r_[x, y][:, None] / np.abs(np.r_[x, y]).max()
    across = stats.uniform_direction.rvs(DIMENSIONS - 1, len(lean), rng) @ linalg.null_space(axis).T
    units = [*np.split(lean * axis + np.sqrt(1 - lean**2) * across, [len(x)]), A, B]
    return [rows * rng.uniform(0.3, 3, (len(rows), 1)) for rows in units], units


def _effect(values: Array, n_x: int) -> float:
    """A standardised gap is the correlation with a dummy for the list, over that dummy's SD."""
    dummy = np.arange(len(values)) < n_x
    return float(np.corrcoef(values, dummy)[0, 1] / dummy.std(ddof=1))


def _result(answer: Answer, lists: Lists, rng: Generator, n_perm: int) -> Array:
    return answer.numbers(*lists, rng, n_perm, names=("effect", "pvalue"))


def _effect_mistakes(lists: Lists, units: Lists, truth: float) -> Iterator[Mistake]:
    (n_x, n_y, *_), (A, B) = map(len, lists), lists[2:]
    n, raw, words = n_x + n_y, np.vstack(lists[:2]), np.vstack(units[:2])
    mean_a, mean_b = (rows.mean(axis=0) for rows in units[2:])
    axis, raw_axis = mean_a - mean_b, A.mean(axis=0) - B.mean(axis=0)
    for dots in (raw @ raw_axis, raw @ axis, words @ raw_axis):
        lengths = "You use dot products. A cosine divides by both vectors' norms."
        yield Mistake(_effect(dots, n_x), lengths, name="dot-products")
    stretched = [np.mean(rows * linalg.norm(rows, axis=1)[:, None], axis=0) for rows in (A, B)]
    for dots in (words @ np.subtract(*stretched), raw @ axis * linalg.norm(raw, axis=1)):
        brackets = "You divide by one norm and multiply by the other. Put brackets round both."
        yield Mistake(_effect(dots, n_x), brackets, name="cosine-without-brackets")
    whole = np.vstack([rows / linalg.norm(rows) for rows in lists[:2]])
    yield Mistake(
        _effect(whole @ (A.mean(axis=0) / linalg.norm(A) - B.mean(axis=0) / linalg.norm(B)), n_x),
        "You divide each list by one number. Each row needs its own norm, along `axis=1`.",
        name="norm-without-axis",
    )
    summed = "You add up the cosines. Take their means, since `A` and `B` differ in size."
    yield Mistake(_effect(words @ (len(A) * mean_a - len(B) * mean_b), n_x), summed, name="sums")
    centres = [rows.mean(axis=0) / linalg.norm(rows.mean(axis=0)) for rows in (A, B)]
    centre = "You take the cosine with a list's mean vector. Take the mean of the cosines."
    yield Mistake(_effect(words @ np.subtract(*centres), n_x), centre, name="cosine-with-mean")
    divisor = "Your SD divides by n. Use `ddof=1`."
    yield Mistake(truth * np.sqrt(n / (n - 1)), divisor, 1, name="sd-over-n")
    values = words @ axis
    sd, spreads = stats.tstd(values), [part.var() for part in np.split(values, [n_x])]
    gap = "That is the gap itself. Divide it by the SD of the associations."
    yield Mistake(truth * sd, gap, name="gap-not-scaled")
    yield Mistake(truth / sd, "You divide by the variance. Take its root.", name="over-variance")
    pooled = "You pool two separate SDs. Take one SD over all the words."
    within = np.sqrt(np.dot([n_x, n_y], spreads) / (n - 2))
    yield Mistake(truth * sd / within, pooled, name="pooled-sd")
    for spread in np.sqrt(np.multiply(spreads, [n_x / (n_x - 1), n_y / (n_y - 1)])):
        one = "You take the SD of one list alone. Take it over the words of both X and Y."
        yield Mistake(truth * sd / spread, one, name="sd-of-one-list")
    half = (
        "That is the effect from `A` alone. Do you subtract each word's own mean cosine with `B`? "
        "A mean with no `axis` is the same for all the words."
    )
    yield Mistake(_effect(words @ mean_a, n_x), half, name="b-left-out")
    sign = "The sign is wrong: keep it, and take X minus Y, and A minus B."
    yield Mistake(-truth, sign, name="sign")


def _expect_effect(answer: Answer, rng: Generator, sizes: tuple[int, ...], pull: float) -> None:
    x, y = rng.normal(pull, 1, sizes[0]), rng.normal(-pull, 1, sizes[1])
    lists, units = _planted(rng, x, y, *sizes[2:])
    truth = _effect(np.r_[x, y], len(x))
    expect_close(
        _result(answer, lists, rng, 9)[0],
        truth,
        f"For `effect`, with lists of {sizes} words",
        mistakes=_effect_mistakes(lists, units, truth),
        otherwise="Is each row scaled to norm 1? Is every average a mean, and the SD over the "
        "words of both X and Y?",
        rtol=1e-5,
    )


def _expect_share(
    answer: Answer, rng: Generator, lists: Lists, exact: float, setting: str, *mistakes: Mistake
) -> None:
    n_perm = 1500
    expect_within_error(
        _result(answer, lists, rng, n_perm)[1],
        exact,
        np.sqrt(exact * (1 - exact) / n_perm),
        f"{setting}, your p-value",
        slack=0.008,  # Rounding may decide whether the real split ties with itself.
        mistakes=mistakes,
        otherwise=SHUFFLE,
    )


def _sum_of_first(x: Array, y: Array, axis: int) -> Array:
    """It ranks the deals as their gaps do."""
    return x.sum(axis)


def _expect_middling(answer: Answer, rng: Generator) -> None:
    """Lists without ties, whose exact p-value is far from its half."""
    exact = 0.0
    while not 0.3 < exact < 0.5:
        x, y = rng.normal(size=(2, 5))
        if -0.7 < _effect(np.r_[x, y], 5) < -0.4:
            exact = stats.permutation_test((x, y), _sum_of_first, n_resamples=np.inf).pvalue
    tail = (
        "Your p-value is about half the right one. Do you count only the tail in which the real "
        "gap lies? Compare absolute values."
    )
    half = Mistake(exact / 2, tail, name="one-tail")
    lists = _planted(rng, x, y, 3, 5)[0]
    _expect_share(answer, rng, lists, exact, "With 5 words in each list", half)


def _expect_ties(answer: Answer, rng: Generator) -> None:
    """Words lie on the axes and lists have 2 and 8 words, so rounding can't decide a tie."""
    axes = np.eye(8)[rng.permutation(8)]
    X, Y, A = axes[[0, 2]], axes[[2, 3, 4, 5, 6, 7, 2, 3]], axes[:1]
    B = np.array([axes[1], -axes[0]])
    setting = "With 2 words in X and 8 in Y, whose associations are 0 but for a {} one in X"

    def works_on_equal_lists() -> bool:
        return passes(_expect_share, answer, rng, [X[[0, 0]], Y[:2], A, B], 1 / 3, "")

    def works_on_a_wide_spread() -> bool:
        """The associations have an SD above 1, so the effect is smaller than the gap."""
        return passes(_expect_share, answer, rng, [X[[0, 0]], Y[:2], A, -A], 1 / 3, "")

    def is_zero(failure: NotYet) -> bool:
        return failure.result is not None and failure.result < 0.01

    with (
        diagnosed(
            "Your p-value is too small when the effect is larger than the gap. Do you compare "
            "the shuffled gaps with `effect`? Compare them with the real gap.",
            name="gaps-against-effect",
            when=lambda f: is_zero(f) and not f.suspects and works_on_a_wide_spread(),
        ),
        diagnosed(
            "You leave out the gaps that tie with the real one. They count too.",
            name="ties-left-out",
            when=lambda f: is_zero(f) and not f.suspects and passes(_expect_middling, answer, rng),
        ),
        diagnosed(
            "Your p-value is right for lists of equal length, but not for these. Do you split "
            "each shuffle at the length of X?",
            name="dealt-in-halves",
            when=lambda failure: is_zero(failure) and works_on_equal_lists(),
        ),
    ):
        drawn = (
            "Your p-value is about half the right one, as if you drew with replacement. Does each "
            "shuffle deal every word once, and split at the length of X?"
        )
        doubled = (
            "Your p-value is about twice the right one. Do you count absolute gaps, and double "
            "nothing? Does the second list get all the words that the first does not?"
        )
        attributes = "Your p-value is about that of shuffling `A` and `B`. Shuffle `X` and `Y`."
        every = (
            "You count every shuffle. Do words move between the lists? Do you count the gaps that "
            "are at least as large as the real one?"
        )
        _expect_share(
            *(answer, rng, [X, Y, A, B], 0.2, setting.format("positive")),
            Mistake(0.092, drawn, name="with-replacement"),
            Mistake(0.4, doubled, name="tail-doubled"),
            Mistake(2 / 3, attributes, name="attributes-shuffled"),
            Mistake(1, every, name="every-shuffle-counts"),
        )
    signs = (
        "Your p-value is right here for a positive gap, but not for a negative one. Do you "
        "compare the absolute values of both the shuffled gaps and the real one?"
    )
    signed = (Mistake(value, signs, name="one-sided") for value in (0, 1))
    _expect_share(answer, rng, [X, Y, B, A], 0.2, setting.format("negative"), *signed)


def _expect_every_word_dealt(answer: Answer, rng: Generator) -> None:
    """Every deal has a gap of exactly 1 or -1, unless a word is left out of both lists."""
    axes = np.eye(6)
    expect_close(
        _result(answer, [axes[:2], axes[2:4], axes[:1], -axes[:1]], rng, 99)[1],
        1,
        "For `pvalue`, when every deal of 2 and 2 words has a gap of the same size",
        otherwise="Does the second list start where the first ends, and take all the other words? "
        "Does a gap of the same size and the other sign count?",
    )


@chapter.exercise(points=3, banned=RESAMPLING_TESTS)
def check_association_test(answer: Answer, rng: Generator) -> Steps:
    for sizes, pull in [((3, 4, 2, 3), 1.0), ((8, 4, 6, 2), -1.5), ((6, 6, 5, 5), 0.5)]:
        _expect_effect(answer, rng, sizes, pull)
    yield Earned(
        1.5, "Your effect size is right, whatever the vectors' norms and the lists' sizes."
    )

    _expect_ties(answer, rng)
    _expect_middling(answer, rng)
    apart = _planted(rng, rng.normal(9, 1, 25), rng.normal(-9, 1, 25), 4, 4)[0]
    pvalue = _result(answer, apart, rng, 19)[1]
    if not agrees(pvalue, 1 / 20):
        added = "The real split counts too: add 1 above and below the line."
        raise NotYet(
            f"With a gap that none of 19 shuffles can match, your p-value is {pvalue:.3g}; "
            "expected 1/20.",
            otherwise="Is it (k + 1)/(`n_perm` + 1)?",
            credit=0.5,
        ).weigh(
            [Mistake(p, added, name="no-plus-one") for p in (0, 1 / 19)],
            lambda p: agrees(pvalue, p),
        )
    close = _planted(rng, np.arange(5.0), np.arange(5) + 0.7, 2, 2)[0]
    expect_uses_rng(lambda g: [_result(answer, close, g, m)[1] for m in (49, 99, 99, 199)], rng)
    _expect_every_word_dealt(answer, rng)
    yield Earned(1.5, "Your p-value agrees with the exact two-sided permutation test.")
