"""Rates read from a planted table of flag against event."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Routine,
    Steps,
    case,
    diagnosed,
    expect_close,
    passes,
    show,
)
from simfirst.exercises.ch19 import chapter

METRICS = Routine("`sklearn.metrics`", "sklearn.metrics.*")

# The four cells, in the order true flag, false flag, missed, cleared.
FLAGGED = np.array([True, True, False, False])
EVENT = np.array([True, False, True, False])
CELLS = ("true flags", "false flags", "missed events", "rightly cleared")
# For each rate: its cell, the rest of its denominator, and the rest of the reversed one.
LAYOUTS = {
    "fpr": (1, 3, 0, "P(no event | flagged)", "those who had no event"),
    "fnr": (2, 0, 3, "P(event | not flagged)", "those who had the event"),
    "ppv": (0, 1, 2, "P(flagged | event)", "those who were flagged"),
}


def _cells(rng: Generator) -> Array:
    """Four head counts so far apart that no two ways of forming a rate agree."""
    return rng.permutation([101, 263, 617, 1409]) + rng.integers(20, size=4)


def _shares(cells: Array) -> Array:
    """Entry (i, j) is cell i's share of cells i and j together."""
    return cells[:, None] / (cells[:, None] + cells)


def _rate_mistakes(name: str, cells: Array, kinds: Array, count: Array) -> Iterator[Mistake]:
    """`kinds` holds the cell that each row of the table belongs to."""
    if not cells.all():  # With an empty cell, many mistakes give the same 0 or 1.
        return
    cell, rest, other, reverse, among = LAYOUTS[name]
    shares, where = _shares(cells), f"It should be a share of {among}."
    yield Mistake(shares[cell, other], f"That is {reverse}, the reverse. {where}", name="reversed")
    everybody = f"That is a share of everybody. {where}"
    yield Mistake(cells[cell] / cells.sum(), everybody, name="share-of-everybody")
    rows = "You count rows. Each row stands for `count` people."
    yield Mistake(_shares(np.bincount(kinds))[cell, rest], rows, name="rows-counted")
    for at in (0, -1):
        one_each = np.array([count[kinds == kind][at] for kind in range(4)])
        single = "You use only one row of each kind. Add up all those with the same flag and event."
        yield Mistake(_shares(one_each)[cell, rest], single, name="one-row-of-each-kind")
    other_part = "That is 1 minus the rate: you count the other part."
    yield Mistake(shares[rest, cell], other_part, name="complement")
    for outside in (cells[rest], cells.sum() - cells[cell] - cells[rest]):
        apart = f"Your denominator leaves out the people whom you count. {where}"
        yield Mistake(cells[cell] / outside, apart, name="denominator-apart")
    for another, (top, bottom, *_) in LAYOUTS.items():
        order = f"That is `{another}`. Are the definitions right, and the order `(fpr, fnr, ppv)`?"
        yield Mistake(shares[top, bottom], order, name="another-rate")
    swap = [0, 2, 1, 3]
    yield Mistake(
        shares[swap[cell], swap[rest]],
        "The false flags and the missed events have changed places. A false positive is flagged "
        "and has no event.",
        name="errors-swapped",
    )
    accuracy = f"That is the accuracy. {where}"
    yield Mistake((cells[0] + cells[3]) / cells.sum(), accuracy, name="accuracy")
    per_cent = "Return shares between 0 and 1, not percentages."
    yield Mistake(100 * shares[cell, rest], per_cent, 1, name="percentages")
    n_rows = np.bincount(kinds)
    for above, below in permutations((cells, n_rows)):
        mixed = "You count people on one side of the fraction and rows on the other. Use `count`."
        yield Mistake(above[cell] / below[[cell, rest]].sum(), mixed, name="people-and-rows")
    yield Mistake(
        shares[0, 2] / (shares[0, 2] + shares[1, 3]),
        "That would be the PPV if half of all people had the event. It ignores the base rate.",
        name="base-rate-ignored",
    )
    for one, two in permutations(range(4), 2):
        what = f"That is ({CELLS[one]}) / ({CELLS[one]} + {CELLS[two]}). {where}"
        yield Mistake(shares[one, two], what, name="other-cells")


def _expect_rates(answer: Answer, rng: Generator, cells: Array, pieces: Array) -> None:
    """Each cell's people are spread over as many rows as `pieces` says."""
    parts = [1 + rng.multinomial(n - k, np.full(k, 1 / k)) for n, k in zip(cells, pieces) if k]
    order = rng.permutation(pieces.sum())
    kinds, count = np.arange(4).repeat(pieces)[order], np.concatenate(parts)[order]
    seen = answer.numbers(FLAGGED[kinds], EVENT[kinds], count, names=list(LAYOUTS))
    for value, (name, (cell, rest, *_, among)) in zip(seen, LAYOUTS.items()):
        expect_close(
            value,
            _shares(cells)[cell, rest],
            f"For `{name}`, with {cells.sum():,} people in {len(count)} rows",
            mistakes=_rate_mistakes(name, cells, kinds, count),
            otherwise=f"Is it a share of {among}? Do you add up `count` over all their rows?",
        )


@chapter.exercise(points=2, banned=[METRICS])
def check_error_rates(answer: Answer, rng: Generator) -> Steps:
    for rows in ([1, 2, 3, 4], [2, 3, 5, 8]):
        _expect_rates(answer, rng, _cells(rng), rng.permutation(rows))
    cells, pieces = _cells(rng), np.full(4, 2)
    with diagnosed(
        "Your function needs a row of every kind. A pair of flag and event that has no row counts "
        "as 0 people.",
        name="needs-every-cell",
        when=lambda _: passes(_expect_rates, answer, rng, cells, pieces),
        credit=1.5,
    ):
        for absent in (1, 0, 2, 3):
            present = np.arange(4) != absent
            with case(f"With no row for the {CELLS[absent]}"):
                _expect_rates(answer, rng, cells * present, pieces * present)
    yield Earned(2, "Each of your rates counts people, and has the right denominator.")


def _reverse_mistakes(cells: Array, cell: int, rest: int) -> Iterator[Mistake]:
    """`cell` and `rest` make up the condition. Beside each lies the cell with the same event."""
    shares, beside_cell, beside_rest = _shares(cells), 3 - rest, 3 - cell
    error, other_error = shares[cell, beside_cell], shares[beside_rest, rest]
    itself = "That is the error rate itself. P(A | B) is not P(B | A)."
    yield Mistake(error, itself, name="not-reversed")
    half = (
        "The base rate has no effect on your result, as if half of all people had the event. Is "
        "one cell multiplied by it, and the other by 1 minus it?"
    )
    yield Mistake(error / (error + 1 - other_error), half, name="base-rate-ignored")
    everybody = "That is a share of everybody. Divide by the share who meet the condition."
    yield Mistake(cells[cell] / cells.sum(), everybody, name="joint-share")
    right = "That is how often the verdict is right. We want how often it is wrong."
    yield Mistake(shares[rest, cell], right, name="complement")
    order = "That is the other of the two shares. P(no event | flagged) comes first."
    yield Mistake(shares[beside_rest, beside_cell], order, name="order")
    yield Mistake(
        shares[cell, beside_rest],
        "Your denominator adds up the two kinds of error. Of those with the event, 1 − FNR are "
        "flagged, and of those without it, 1 − FPR are not.",
        name="errors-added",
    )
    ratio = (cells[rest] + cells[beside_rest]) / (cells[cell] + cells[beside_cell])
    yield Mistake(
        cells[cell] * ratio / (cells[cell] * ratio + cells[rest] / ratio),
        "You swap the base rate with 1 minus it. FPR is a share of those with no event.",
        name="base-rate-swapped",
    )
    odds = "That is the ratio of two cells. The denominator holds both of them."
    yield Mistake(cells[cell] / cells[rest], odds, name="odds")
    bare = "Your numerator is the bare error rate. Multiply it by the share whom it applies to."
    yield Mistake(error * cells.sum() / (cells[cell] + cells[rest]), bare, name="bare-numerator")
    other = "You divide by the share who do not meet the condition. Divide by the share who do."
    yield Mistake(
        cells[cell] / cells[[beside_cell, beside_rest]].sum(), other, name="other-condition"
    )
    kind = cells[rest] + cells[beside_rest]
    yield Mistake(
        cells[cell] / (cells[cell] + kind * (1 - error)),
        "You use one error rate for both kinds of people. FNR belongs to those with the event, "
        "and FPR to those without it.",
        name="one-error-rate",
    )
    yield Mistake(
        cells[cell] / (cells[cell] + kind),
        "Your denominator allows for only one kind of error. Of those with the event, only "
        "1 − FNR are flagged, and of those without it, only 1 − FPR are not.",
        name="other-error-ignored",
    )
    yield Mistake(
        shares[beside_cell, beside_rest],
        "That is 1 minus the other share. The two are about different people, the flagged and the "
        "unflagged, so they need not add up to 1.",
        name="one-minus-the-other",
    )
    yield Mistake(
        cells[cell] / kind,
        "You divide by the base rate, or 1 minus it. The condition is about the flag, and the "
        "share who are flagged is not the share who have the event.",
        name="divided-by-base-rate",
    )


@chapter.exercise(points=2)
def check_reverse_rates(answer: Answer, rng: Generator) -> Steps:
    worlds, names = [], ("P(no event | flagged)", "P(event | not flagged)")
    for _ in range(4):
        cells = _cells(rng)
        shares = _shares(cells)
        given = float(cells[EVENT].sum() / cells.sum()), float(shares[1, 3]), float(shares[2, 0])
        worlds.append((cells, given, answer.numbers(*given, names=names)))
    for at, (cell, rest) in enumerate([(1, 0), (2, 3)]):
        for cells, given, seen in worlds:
            with case(f"For {names[at]}, with base rate, FPR and FNR of {show(given, 3)}"):
                expect_close(
                    seen[at],
                    _shares(cells)[cell, rest],
                    mistakes=_reverse_mistakes(cells, cell, rest),
                    otherwise="Do your four cells of flag against event add up to 1? Which two "
                    "of them meet the condition?",
                )
        yield Earned(1, f"Your {names[at]} allows for the base rate.")
