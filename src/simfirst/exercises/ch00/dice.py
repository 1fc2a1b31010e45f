"""Rolling a die, and counting the share of values in a range."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    as_array,
    case,
    curves,
    diagnosed,
    expect_close,
    expect_rate,
    expect_uses_rng,
    passes,
)
from simfirst.exercises.ch00 import chapter

FACES = np.arange(1, 7)


def _rolls(answer: Answer, rng: Generator, n: int) -> Array:
    single = Mistake((), "You return one number for all the rolls.", name="one-number")
    one = "You keep only one roll. Is the `return` inside your loop, or the list started there?"
    short = "You are one roll short. Where does your loop start, and where does it stop?"
    shapes = [
        single,
        Mistake((1,), one, name="one-roll"),
        Mistake((n - 1,), short, name="roll-too-few"),
    ]
    hint = "Return one number for each of the `n` rolls."
    with case(f"With `n` = {n}"):
        return as_array(answer(rng, n), (n,), hint=hint, mistakes=shapes)


def _expect_faces(rolls: Array) -> None:
    faces = np.unique(rolls)
    if np.array_equal(faces, FACES):
        return
    if len(faces) == 1:
        same = (
            f"All {len(rolls):,} of your rolls are {faces[0]:g}. Do you draw `n` numbers, or one?"
        )
        raise NotYet(same, name="same-roll")
    if np.any(faces % 1):
        decimals = f"You roll a {faces[faces % 1 > 0][0]:g}, but a die shows whole numbers only."
        raise NotYet(decimals, name="decimals")
    no_six = "There is never a six. Note that `rng.integers` stops before its upper limit."
    zero = "Your die has a face 0. Python counts from 0, but a die starts at 1."
    seven = "Your die has a face 7. Is your upper limit one too high?"
    raise NotYet(
        f"In {len(rolls):,} rolls your die shows {len(faces)} faces, from {faces[0]:g} to "
        f"{faces[-1]:g}; expected 6 faces, from 1 to 6.",
        otherwise="Which limits do you draw between?",
    ).weigh(
        [
            Mistake(range(1, 6), no_six, 0.5, name="no-six"),
            *(Mistake(range(stop), zero, name="from-zero") for stop in (6, 7)),
            Mistake(range(1, 8), seven, name="face-seven"),
        ],
        lambda wrong: np.array_equal(faces, wrong),
    )


@chapter.exercise(points=2)
def check_roll_dice(answer: Answer, rng: Generator) -> Steps:
    for n in (4, 1):
        _rolls(answer, rng, n)
    without = "Your code can roll 4 dice, but not 8. Can a face come up twice in it?"
    with diagnosed(without, name="no-repeats", when=lambda failure: failure.error == "ValueError"):
        _rolls(answer, rng, 8)
    rolls = _rolls(answer, rng, 12_000)
    _expect_faces(rolls)
    shares = {"yours": np.mean(rolls[:, None] == FACES, axis=0), "a fair die": np.full(6, 1 / 6)}
    rounded = (
        "The six faces are not equally likely. Do you round decimals between 1 and 6? That gives "
        "the two ends only half a share."
    )
    binomial = (
        "A 1 is as rare as five tails in a row. A binomial favours its middle; a die does not."
    )
    ones = [
        Mistake(0.1, rounded, name="rounded-decimals"),
        Mistake(1 / 32, binomial, name="binomial"),
    ]
    with case(otherwise="Has every face the same chance?"):
        for face in FACES:
            expect_rate(
                rolls == face,
                1 / 6,
                f"The share of {face}s",
                mistakes=ones if face == 1 else [],
                picture=curves(FACES, shares, "face", "share of rolls"),
            )
    yield Earned(1, "Your die has six equally likely faces.")
    if np.all(np.diff(rolls) >= 0):
        unsort = "Your rolls are sorted, but a die has no memory. Leave them in the order drawn."
        raise NotYet(unsort, name="sorted")
    with case(otherwise="Is every roll drawn afresh, whatever came before?"):
        for gap in (1, 6):
            what = f"The share of rolls that match the one {gap} before"
            expect_rate(rolls[gap:] == rolls[:-gap], 1 / 6, what)
    yield Earned(0.5, "One roll says nothing about the next.")
    expect_uses_rng(lambda generator: _rolls(answer, generator, 40), rng)
    yield Earned(0.5, "A seed fixes your rolls.")


def _share_mistakes(parts: list[Array]) -> Iterator[Mistake]:
    counts = np.array([len(part) for part in parts])
    below, on_low, inside, on_high, above = counts / counts.sum()
    share = on_low + inside + on_high
    yield Mistake(counts[1:4].sum(), "That is the count. Turn it into a share.", 1, name="count")
    percentage = "That is a percentage. A share lies between 0 and 1."
    yield Mistake(100 * share, percentage, 1, name="percentage")
    for end in (0, on_low, on_high):
        ends = "A value equal to `low` or to `high` counts too."
        yield Mistake(inside + end, ends, 1, name="limit-left-out")
    yield Mistake(below + above, "That is the share outside the limits.", name="outside")
    yield Mistake(share + above, "You test only the lower limit.", name="lower-limit-only")
    yield Mistake(share + below, "You test only the upper limit.", name="upper-limit-only")
    yield Mistake(
        1 / counts.sum(),
        "That is the share of a single value. Do you take `len` of what `np.where` returns, which "
        "is a tuple of one array? Or does your count never get past 1?",
        name="one-counted",
    )
    everything = (
        "Your share is 1. Must a value meet both limits in your test, or only one of them? Do you "
        "count with `len`, which counts the falses too?"
    )
    yield Mistake(1, everything, name="all-pass")
    nothing = "Your share is 0. Does each comparison point the right way, and do you divide by `/`?"
    yield Mistake(0, nothing, name="none-pass")
    if share:
        for side in (below, above):
            divisor = "You divide by the values that meet one limit. Divide by all the values."
            yield Mistake(share / (share + side), divisor, name="filtered-divisor")
        average = "That is the average of the values within the limits. We want their share."
        yield Mistake(np.concatenate(parts[1:4]).mean(), average, name="average-value")
        added = "You add up the values. Count them: each is worth 1, whatever its size."
        total = np.concatenate(parts).sum()
        yield Mistake(np.concatenate(parts[1:4]).sum() / total, added, name="values-added")
    product = "You multiply the shares that meet each limit. Test both limits on each value."
    yield Mistake((share + above) * (share + below), product, name="shares-multiplied")


def _share(answer: Answer, values: Array, low: float, high: float) -> float:
    with diagnosed(
        "Your code runs on an array of one value, but not on a longer one. Do you use `and`, `if` "
        "or `a < x < b` on the array? Join two comparisons with `&`, each in its own brackets.",
        name="array-as-one-truth",
        when=lambda fault: fault.error == "ValueError" and passes(answer, values[:1], low, high),
    ):
        return answer.number(values, low, high, hint="Turn the trues and falses into one share.")


def _expect_share(
    answer: Answer, parts: list[Array], values: Array, low: float, high: float
) -> None:
    def gives(share: float, *args: object) -> bool:
        return passes(lambda: expect_close(answer.number(*args), share))

    seen, truth = _share(answer, values, low, high), sum(map(len, parts[1:4])) / len(values)
    with (
        diagnosed(
            "Only the first value counts in your share. Is the `return` inside your loop?",
            name="first-value-only",
            when=lambda _: (
                gives(1 / (len(values) + 1), np.r_[(low + high) / 2, values], low, high)
                and gives(0, np.r_[high + 1, values], low, high)
            ),
        ),
        diagnosed(
            "Your share stays the same when the values within the limits are repeated. Every value "
            "counts. Do you use a `set`, or measure the width of the range?",
            name="repeats-ignored",
            when=lambda _: (
                len(parts[2]) and 0 < seen < 1 and gives(seen, np.r_[values, parts[2]], low, high)
            ),
        ),
        diagnosed(
            "Your code is right for whole numbers, but not for decimals. Do you look the values up "
            "in a range, or round them? Compare them with the limits as they are.",
            name="whole-numbers-only",
            when=lambda _: low % 1 and gives(truth, 4 * values, 4 * low, 4 * high),
        ),
    ):
        expect_close(
            seen,
            truth,
            f"With {len(values)} values and limits {low:g} and {high:g}",
            mistakes=_share_mistakes(parts),
            otherwise="Do you count the values within the limits, and divide by all the values?",
        )


@chapter.exercise(points=2)
def check_share_between(answer: Answer, rng: Generator) -> Steps:
    # How many values lie below, on the lower limit, inside, on the upper limit and above.
    first = (rng.integers(3, 5), 1, rng.integers(4, 6), 2, rng.integers(10, 12))
    for counts, width, step, low in [
        (first, 4, 1, int(rng.integers(3, 9))),
        ((31, 9, 50, 17, 6), 7, 0.25, -1.25 - int(rng.integers(3))),
        ((3, 0, 0, 0, 2), 3, 1, -1),
        ((2, 3, 0, 0, 6), 0, 1, 0),
    ]:
        high = low + width * step
        levels = [low - step, low, low + step, high, high + step]
        parts = [np.full(count, level) for level, count in zip(levels, counts)]
        _expect_share(answer, parts, rng.permutation(np.concatenate(parts)), low, high)
    yield Earned(2, "Your share is right, with both limits included.")
