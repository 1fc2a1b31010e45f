"""From scores to probabilities, and from scores to a loss."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import special

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Routine,
    Steps,
    agrees,
    as_array,
    as_number,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch11 import chapter
from simfirst.exercises.ch11.layers import FRAMEWORKS, losses

LOG_SOFTMAX = Routine("SciPy's `log_softmax`", "scipy.special.*.log_softmax")
SOFTMAX = Routine("a library's `softmax`", "scipy.special.*.softmax", "sklearn.*.softmax")
LOG_LOSS = Routine("scikit-learn's `log_loss`", "sklearn.metrics.*.log_loss")

TWICE = "Softmax has been applied twice, which flattens the probabilities. Apply it once."
WRONG_AXIS = "Your softmax runs down the columns, the wrong axis: each row should add up to 1."


def _softmax_mistakes(z: Array, seen: Array) -> Iterator[Mistake]:
    yield Mistake(special.softmax(special.softmax(z, axis=1), axis=1), TWICE, name="softmax-twice")
    sigmoid = "That is the sigmoid of each score, which ignores the rest of its row."
    yield Mistake(special.expit(z), sigmoid, name="sigmoid")
    logs = "Those are the logs of the probabilities."
    yield Mistake(special.log_softmax(z, axis=1), logs, name="logs")
    negated = "You make the lowest score the most probable. Is a subtraction the wrong way round?"
    yield Mistake(special.softmax(-z, axis=1), negated, name="scores-negated")
    for raw in (z, z - z.max(axis=1)[:, None]):
        no_exp = "You divide without exponentiating first."
        yield Mistake(raw / raw.sum(axis=1)[:, None], no_exp, name="no-exp")
    # The rest are read off the result, so they hold whichever way the scores were shifted first.
    offset = np.log(seen) - z
    by_column = offset - offset[:, :1]  # In a true softmax this is zero.
    if len(z) == 1 or not np.isfinite(offset).all() or agrees(seen, seen[0, 0]):
        return
    if agrees(seen.sum(axis=0), 1, 1e-5):
        yield Mistake(seen, WRONG_AXIS, name="wrong-axis")
    elif agrees(seen.sum(), 1, 1e-5):
        whole = "Your whole array adds up to 1, but each row should. Give the sum an `axis`."
        yield Mistake(seen, whole, name="no-axis")
    elif agrees(by_column, 0, atol=1e-5):
        ratios = "The ratios within each row are right, but its total is not 1. Do you divide by"
        yield Mistake(seen, f"{ratios} the sum of those same exponentials?", name="not-normalised")
    elif agrees(by_column, by_column[0], atol=1e-5):
        crossed = (
            "You shift or divide each column by a number of its own, where each row needs one. Is "
            "it a silent broadcast? A maximum or a sum of shape `(n,)` lines up with the columns: "
            "take both along `axis=1`, with `keepdims=True`."
        )
        yield Mistake(seen, crossed, name="silent-broadcast")
    else:
        stretch = np.ptp(np.log(seen), axis=1) / np.ptp(z, axis=1)
        scaled = "You rescale the scores, which changes the probabilities. Only a shift is safe."
        yield Mistake(special.softmax(z * stretch[:, None], axis=1), scaled, name="scores-rescaled")


def _expect_softmax(answer: Answer, z: Array, rtol: float = 1e-5) -> None:
    with case(f"For scores of shape `{z.shape}`"):
        seen = answer.array(z, shape=z.shape, hint="Each score gets its own probability.")
        expect_close(
            seen,
            special.softmax(z, axis=1),
            mistakes=_softmax_mistakes(z, seen) if np.abs(z).max() < 100 else (),
            otherwise="Do you exponentiate the scores, and divide by each row's sum and no more?",
            rtol=rtol,
            atol=1e-7,
        )


def _levels(rng: Generator) -> Array:
    """Shifts for six rows, too far apart for any one shift to serve, even in long doubles.

    They stay below 2**14, where float32 still holds a score to within 0.0005.
    """
    return rng.permutation([-15_000, -900, 0, 30, 900, 15_000])[:, None]


@chapter.exercise(points=3, banned=(SOFTMAX, LOG_SOFTMAX, *FRAMEWORKS))
def check_softmax(answer: Answer, rng: Generator) -> Steps:
    def expect(z: Array) -> None:
        _expect_softmax(answer, z, rtol=2e-3)

    # A square comes first: there a slip of axis raises no error, and can be named.
    for shape in [(4, 4), (7, 3), (2, 6), (40, 2), (1, 4), (3, 1)]:
        _expect_softmax(answer, rng.normal(scale=1.5, size=shape).round(1))
    yield Earned(1, "Ordinary scores become probabilities, row by row.")
    tied = np.repeat(rng.integers(-3, 4, size=(6, 3)), [2, 1, 2], axis=1)
    with diagnosed(
        "Your code is right for floats, but not for the same scores as integers. The result must "
        "hold floats: do you store it in an array like `z`?",
        name="integer-scores",
        when=lambda _: passes(_expect_softmax, answer, tied.astype(float)),
    ):
        _expect_softmax(answer, tied)
    yield Earned(0.5, "Integer scores and ties work too.")
    # Eighths survive a shift exactly, in float32 too.
    small = rng.integers(-24, 25, size=(6, 4)) / 8
    with diagnosed(
        "Your code is right for scores near 0, but not once the same large number is added to all "
        "of them. `np.exp` overflows above about 709 and vanishes below about −745, and clipping "
        "the scores changes the answer. Which shift of a row makes its largest score 0?",
        name="overflow",
        when=lambda _: passes(expect, small),
    ):
        for level in (1000, 720, -800):
            with case(f"With every score near {level:,}"):
                expect(small + level)
    yield Earned(0.5, "Large scores don't overflow.")
    uneven = small + _levels(rng)
    with (
        case("With rows at levels from −15,000 to 15,000"),
        diagnosed(
            "Your code is right for each row alone, but not for all together. Do you use one "
            "maximum for the whole array? Each row needs its own maximum, or a low row has "
            "nothing but zeros after `np.exp`.",
            name="one-maximum",
            when=lambda _: all(passes(expect, row[None]) for row in uneven),
        ),
    ):
        expect(uneven)
    apart = rng.permuted(np.tile([-30_000, 2000, 2000, 0], (6, 1)), axis=1)
    with diagnosed(
        "Your code fails when the scores within a row are thousands apart. Only the row's maximum "
        "is a safe shift: do you use its mean, its minimum or its largest size?",
        name="unsafe-shift",
        when=lambda _: passes(expect, small + apart / 1000),
    ):
        expect(small + apart)
    expect(tied + _levels(rng))
    yield Earned(1, "Each row is safe, whatever the other rows hold.")


def _loss_mistakes(z: Array, y: Array) -> Iterator[Mistake]:
    (n, k), each, p = z.shape, losses([], z, y), special.softmax(z, axis=1)
    loss, top, own = each.mean(), z.max(axis=1).mean(), np.trace(z[:, y]) / n
    yield Mistake(n * loss, "That is the sum over the rows. Take their mean.", 0.5, name="sum")
    yield Mistake(-loss, "The minus sign is missing: a loss is positive.", 0.5, name="no-minus")
    entries = "You average over all n × k entries. Divide by n alone."
    yield Mistake(loss / k, entries, 0.5, name="divided-by-entries")
    for base in (2, 10):
        yield Mistake(loss / np.log(base), "Use the natural logarithm.", 0.5, name="log-base")
    yield Mistake(losses([], p, y).mean(), TWICE, name="softmax-twice")
    by_column = special.log_softmax(z, axis=0)
    yield Mistake(-np.trace(by_column[:, y]) / n, WRONG_AXIS, name="wrong-axis")
    whole = "You divide by one total for the whole array. Each row needs its own: give an `axis`."
    for table in (z, z - z.max(axis=1)[:, None]):
        yield Mistake(-np.trace(special.log_softmax(table)[:, y]) / n, whole, name="no-axis")
    every_pair = (
        "You pair every row with every label, in an `(n, n)` array: a silent broadcast. "
        "`[:, y]` picks whole columns; each row needs only its own label's entry."
    )
    for divisor in (n * n, n):
        yield Mistake(-np.log(p[:, y]).sum() / divisor, every_pair, name="whole-columns")
    by_label = "`[y]` picks whole rows. Each row needs only its own label's entry."
    yield Mistake(-np.log(p[y % n]).mean(), by_label, name="whole-rows")
    likeliest = "That is the loss of each row's likeliest class. Do you use the score of its label?"
    yield Mistake(losses([], z, z.argmax(axis=1)).mean(), likeliest, name="likeliest-class")
    before = "You score the class before the true one. The labels start at 0."
    yield Mistake(losses([], z, y - 1).mean(), before, name="label-minus-one")
    last = "You average the probabilities and then take the log. Take the logs first."
    yield Mistake(-np.log(np.exp(-each).mean()), last, name="log-last")
    yield Mistake(-np.exp(-each).mean(), "The logarithm is missing.", name="no-log")
    for score in (own, own - top):
        unscaled = "You use the true class's score, but leave out the log of the row's total."
        yield Mistake(-score, unscaled, name="no-denominator")
    for sign in (1, -1):
        half = "You shift the scores in only one of the two terms. Shift them in both."
        yield Mistake(loss + sign * top, half, name="shifted-once")
    for shift in (np.zeros(n), z.max(axis=1)):
        totals = np.exp(z - shift[:, None]).sum(axis=1)
        bare = "You use each row's total of exponentials, where its logarithm is needed."
        yield Mistake(np.mean(totals + shift) - own, bare, name="total-without-log")


def _expect_loss(answer: Answer, z: Array, y: Array, rtol: float = 1e-5) -> None:
    n, k = z.shape
    with case(f"With {n} row(s) and {k} classes"):
        result = answer(z, y)
        with diagnosed(
            "You return a loss for each row. Take their mean.",
            name="per-row",
            when=lambda _: passes(as_array, result, (n,)),
        ):
            seen = as_number(result)
        expect_close(
            seen,
            losses([], z, y).mean(),
            mistakes=_loss_mistakes(z, y) if np.abs(z).max() < 100 else (),
            otherwise="Does each row give minus the log of the probability of its own class, and "
            "has each of your arrays the shape that you expect?",
            rtol=rtol,
        )


@chapter.exercise(points=2, banned=(LOG_SOFTMAX, LOG_LOSS, *FRAMEWORKS))
def check_cross_entropy(answer: Answer, rng: Generator) -> Steps:
    def draw(labels: list[int], k: int) -> tuple[Array, Array]:
        z = rng.normal(size=(len(labels), k)) + rng.normal(1, size=(len(labels), 1))
        return z.round(2), rng.permutation(labels)

    def takes_probabilities() -> None:
        expect_close(answer.number(special.softmax(z, axis=1), y), losses([], z, y).mean())

    z, y = draw([0, 0, 0, 1, 1, 2, 2], 3)
    with (
        diagnosed(
            "Your code is right if it is given probabilities, but `z` holds scores.",
            name="scores-as-probabilities",
            when=lambda _: passes(takes_probabilities),
        ),
        diagnosed(
            "Your code runs only with as many rows as classes. An array of shape `(n,)` lines up "
            "with the columns: do you need `keepdims=True`, or use the labels as if one-hot?",
            name="rows-for-columns",
            when=lambda f: f.error == "ValueError" and passes(answer, *draw([0, 1, 2], 3)),
        ),
    ):
        _expect_loss(answer, z, y)
    for labels, k in [([0, 1, 2, 3], 4), ([0, 1] * 15, 2)]:
        _expect_loss(answer, *draw(labels, k))
    yield Earned(0.5, "Your loss is the mean of −log(probability of the true class).")
    with diagnosed(
        "Your code is right only if every class occurs in `y`. Here some never occur: `z` says "
        "how many classes there are.",
        name="absent-class",
        when=lambda _: passes(_expect_loss, answer, *draw([0, 1, 2, 2, 3, 4], 5)),
    ):
        _expect_loss(answer, *draw([0, 2, 2, 0, 2, 3], 5))
    _expect_loss(answer, *draw([1], 5))
    yield Earned(0.5, "A class may be absent.")
    z, y = draw([0, 0, 1, 1, 2, 2], 3)
    with diagnosed(
        "Your code is right for scores near 0, but not once the rows lie at levels from −15,000 "
        "to 15,000. Do you shift each row by its own maximum, so that `np.exp` is safe?",
        name="overflow",
        when=lambda _: passes(_expect_loss, answer, z, y),
    ):
        _expect_loss(answer, z + _levels(rng), y, rtol=5e-3)
    gaps = (y[:, None] == np.arange(3)) * rng.uniform(800, 3000, size=(6, 1))
    with diagnosed(
        "Your code fails when the true class scores a thousand or so below the others. Do you "
        "form its probability, which rounds to 0? Clipping or adding a small number only hides "
        "that: work out the log from the scores. Or is a row's shift not its maximum?",
        name="probability-underflows",
        when=lambda _: passes(_expect_loss, answer, z - gaps / 1000, y, 1e-3),
    ):
        _expect_loss(answer, z - gaps, y)
    with case("For scores that are integers"):
        _expect_loss(answer, rng.integers(-3, 4, size=(6, 3)), y)
    yield Earned(1, "It stays right for huge scores and for confident mistakes.")
