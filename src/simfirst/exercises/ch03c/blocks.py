"""A lottery within blocks."""

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    NotYet,
    Steps,
    as_array,
    case,
    diagnosed,
    expect_uses_rng,
    expect_within_error,
    passes,
)
from simfirst.exercises.ch03c import chapter


def _labels(rng: Generator, sizes: list[int]) -> Array:
    """Not counted from 0, and with the rows of the blocks mixed."""
    labels = np.repeat(rng.choice(np.arange(20, 99), len(sizes), replace=False), sizes)
    return rng.permutation(labels)


def _lotteries(answer: Answer, block: Array, times: int) -> Array:
    """One assignment in each row, all of which treat half of each block."""
    results = answer.each([(block, answer.rng)] * times)
    hint = "Return a 0 or a 1 for each row."
    drawn = np.array([as_array(result, block.shape, hint=hint) for result in results])
    if not np.isin(drawn, (0, 1)).all():
        others = "Your result holds values other than 0 and 1."
        raise NotYet(others, name="not-zero-or-one", cause=Cause.FORM)
    for label, size in zip(*np.unique(block, return_counts=True)):
        counts = drawn[:, block == label].sum(axis=1)
        if (wrong := counts[abs(counts - size / 2) > 0.5]).size:
            raise NotYet(
                f"One of your lotteries treats {wrong[0]:g} of the {size} rows of block {label}.",
                otherwise="Do you find each block's own rows, and treat half of those?",
            )
    return drawn


def _expect_halves(answer: Answer, block: Array) -> None:
    def works(other: Array) -> bool:
        return passes(_lotteries, answer, other, 30)

    def totals(failure: NotYet) -> set[float]:
        calls = [(block, answer.rng)] * 30 if failure.cause is Cause.WRONG else []
        return {np.sum(result) for result in answer.each(calls)}

    def reached(failure: NotYet) -> Array:
        """The rows that are ever treated."""
        calls = [(block, answer.rng)] * 30 if failure.cause is Cause.WRONG else []
        return np.flatnonzero(np.any([np.ravel(result) for result in answer.each(calls)], axis=0))

    def is_nobody(failure: NotYet) -> bool:
        return totals(failure) == {0}

    def is_front(failure: NotYet) -> bool:
        return reached(failure).tolist() == list(range(np.bincount(block).max()))

    numbered = np.unique(block, return_inverse=True)[1]
    order = "Your code works only if the rows are sorted by block. Keep them in the given order."
    labels = "Your code works only if the labels count from 0. Find them with `np.unique`."
    pooled = "You treat half of all the rows, but not half of each block."
    varies = "The number that you treat varies. Do you toss a coin for each row, or draw one twice?"
    nobody = "You treat nobody. Do you assign to a copy, as `d[mask][chosen] = 1` does?"
    one = (
        "You treat rows of one block only. Is the `return` inside your loop, or `d` started there?"
    )
    front = "You treat only the first rows. Do you use positions within a block as row numbers?"
    with (
        case(f"With the labels {block.tolist()}"),
        diagnosed(order, name="needs-sorted-rows", when=lambda _: works(np.sort(block))),
        diagnosed(labels, name="needs-labels-from-zero", when=lambda _: works(numbered)),
        diagnosed(nobody, name="nobody-treated", when=is_nobody),
        diagnosed(one, name="one-block-only", when=lambda f: len(set(block[reached(f)])) == 1),
        diagnosed(front, name="positions-in-block", when=is_front),
        diagnosed(pooled, name="blocks-ignored", when=lambda f: totals(f) == {len(block) / 2}),
        diagnosed(varies, name="count-varies", when=lambda f: len(totals(f)) > 1),
    ):
        _lotteries(answer, block, 30)


def _expect_fair(block: Array, drawn: Array) -> None:
    se = 0.5 / np.sqrt(len(drawn))
    for label in np.unique(block):
        rows = drawn[:, block == label]
        if rows.shape[1] == 3 and np.ptp(rows.sum(axis=1)) == 0:
            raise NotYet(
                f"In a block of {rows.shape[1]}, you treat {rows[0].sum():g} every time.",
                diagnosis="You always round an odd block the same way, so its rows do not have a "
                "chance of one half. Let a coin decide, but not `rng.integers(0, 1)`, which is "
                "always 0.",
                name="odd-block-rounded",
            )
    alone = drawn[:, np.bincount(block)[block] == 1]
    if np.ptp(alone) == 0:
        raise NotYet(
            f"In a block of 1, you treat {alone[0, 0]:g} every time.",
            diagnosis="Your blocks of 3 get a coin, but a block of 1 does not. Is it a special "
            "case in your code? Or do you slice with `[-k:]`, which takes every row when k is 0?",
            name="single-row-fixed",
        )
    row = np.argmax(abs(drawn.mean(axis=0) - 0.5))
    what = f"The share of lotteries that treat row {row}"
    question = "Does every row have the same chance, wherever it stands in its block?"
    expect_within_error(drawn[:, row].mean(), 0.5, se, what, otherwise=question)
    # In a block of 3 or 4, a third of the fair lotteries put any two rows in the same arm.
    together = np.mean(drawn[:, :, None] == drawn[:, None, :], axis=0)
    is_within = block[:, None] == block
    fair = np.where(is_within, 1 / 3, 1 / 2)
    i, j = np.unravel_index(np.argmax(np.triu(abs(together - fair), 1)), fair.shape)
    what = f"The share of lotteries that put rows {i} and {j} in the same arm"
    pattern = "Within a block, some choices of rows are more likely than others. Shuffle them all."
    linked = "The lotteries of two blocks are related. Give each its own shuffle and its own coin."
    odd = (
        "In an odd block, the same row always gets a coin of its own, and the rest are halved. Any "
        "row should be able to be the odd one: shuffle the block first."
    )
    third = is_within[i] & (abs(together[i] - 0.5) < 0.2)
    is_set_aside = (
        together[i, j] == 0 and is_within[i, j] and is_within[i].sum() == 3 and third.any()
    )
    with (
        diagnosed(odd, name="odd-row-fixed", when=lambda _: is_set_aside),
        diagnosed(pattern, name="pattern-in-block", when=lambda _: is_within[i, j]),
        diagnosed(linked, name="blocks-linked", when=lambda _: not is_within[i, j]),
    ):
        expect_within_error(together[i, j], fair[i, j], se, what)


@chapter.exercise(points=2)
def check_assign_in_blocks(answer: Answer, rng: Generator) -> Steps:
    _expect_halves(answer, _labels(rng, [2, 4, 4, 6]))
    many = _labels(rng, [1, 2, 5, 7, 30, *[3] * 20])
    _lotteries(answer, many, 3)
    _lotteries(answer, _labels(rng, [9]), 3)
    yield Earned(0.5, "You treat half of each block.")
    expect_uses_rng(lambda generator: answer.array(many, generator, shape=many.shape), rng)
    block = _labels(rng, [4, 4, 3, 3, 1])
    with case(f"With the labels {block.tolist()}"):
        _expect_fair(block, _lotteries(answer, block, 400))
    yield Earned(1.5, "Each block has a fair lottery of its own, and a seed fixes the result.")
