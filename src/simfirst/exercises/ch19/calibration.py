"""Whether a score means the same in two groups."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Steps,
    case,
    diagnosed,
    expect_close,
    passes,
    show,
)
from simfirst.exercises.ch19 import chapter


@dataclass(frozen=True)
class Table:
    """`sizes` and `events` have a row for members, a row for the others, and a column a score."""

    levels: Array
    sizes: Array
    events: Array

    def people(self, rng: Generator) -> tuple[Array, Array, Array]:
        counts = np.array([self.events, self.sizes - self.events])
        cells = rng.permutation(np.arange(counts.size).repeat(counts.ravel()))
        outcome, side, at = np.unravel_index(cells, counts.shape)
        return self.levels[at], outcome == 0, side == 0

    def shared(self) -> "Table":
        both = self.sizes.all(axis=0)
        return Table(self.levels[both], self.sizes[:, both], self.events[:, both])


def _planted(rng: Generator, k: int) -> Table:
    """Members gather at the high scores, where the gap is widest. At the lowest it is reversed."""
    levels = np.sort(rng.choice(np.arange(1, 11), k, replace=False))
    sizes = np.array([np.linspace(10, 50, k), np.linspace(25, 10, k)]).astype(int)
    sizes += rng.integers(8, size=sizes.shape)
    risk = np.linspace(0.35, 0.55, k)
    lift = rng.choice([-1, 1]) * np.linspace(-0.15, 0.35, k)
    return Table(levels, sizes, np.rint(sizes * np.array([risk + lift, risk])).astype(int))


def _mistakes(table: Table, gaps: Array, truth: float) -> Iterator[Mistake]:
    shared = table.shared()
    sizes, events, people = shared.sizes, shared.events, shared.sizes.sum(axis=0)

    def average(values: Array, weights: Array = people) -> float:
        return float(values @ weights / weights.sum())

    yield Mistake(
        np.subtract(*(events.sum(axis=1) / sizes.sum(axis=1))),
        "That is the gap in base rates, which a calibrated score can have too. Compare people who "
        "have the same score.",
        name="base-rates",
    )
    alike = "You weight every score alike, however few people have it."
    yield Mistake(gaps.mean(), alike, 1, name="unweighted")
    for side in sizes:
        alone = "You weight by one group alone. Count everyone who has the score."
        yield Mistake(average(gaps, side), alone, 1, name="one-groups-weights")
    turned = "The sign is wrong. Take the members' share minus the others'."
    yield Mistake(-truth, turned, 1, name="others-minus-members")
    sign = "You take absolute values. Keep the sign of each difference."
    yield Mistake(average(np.abs(gaps)), sign, 1, name="absolute-gaps")
    everyone = "You compare members with everyone. Compare them with the non-members."
    yield Mistake(average(gaps * sizes[1] / people), everyone, name="against-everyone")
    joint = "You divide by everyone who has the score. Divide by that group's own people."
    yield Mistake(average(np.subtract(*events) / people), joint, name="joint-shares")
    for divisor in (1, len(gaps)):
        total = "Your weights don't add up to 1. Divide by the sum of the head counts."
        yield Mistake(truth * people.sum() / divisor, total, 1, name="weights-not-scaled")
    yield Mistake(
        truth * people.sum() / table.sizes.sum(),
        "You skip the scores that only one group has, but still divide by all the people, so "
        "your weights add up to less than 1.",
        name="lost-weight",
    )
    yield Mistake(
        average(np.subtract(*(table.events / table.sizes.clip(1))), table.sizes.sum(axis=0)),
        "You give a group a share of 0 at a score that none of its people has. Leave it out.",
        name="absent-as-zero",
    )
    skipped = "You skip a score at which a group has people but no events. Its share is 0."
    yield Mistake(average(gaps, people * events.all(axis=0)), skipped, name="zero-share-skipped")
    whole = "You divide by the size of the whole group. Divide by its people who have that score."
    spread = events / table.sizes.sum(axis=1, keepdims=True)
    yield Mistake(average(np.subtract(*spread)), whole, name="shares-of-whole-group")


def _expect_gap(answer: Answer, rng: Generator, table: Table) -> None:
    shared = table.shared()
    gaps = np.subtract(*(shared.events / shared.sizes))
    truth = gaps.repeat(shared.sizes.sum(axis=0)).mean()
    expect_close(
        answer.number(*table.people(rng)),
        truth,
        mistakes=_mistakes(table, gaps, truth),
        otherwise="At each score, do you compare the shares of the two groups who had the event? "
        "Do you weight by all the people who have that score?",
    )


def _tied_to_deciles(
    answer: Answer, rng: Generator, control: Table
) -> AbstractContextManager[None]:
    return diagnosed(
        "Your function is right for some sets of scores only. Scores need not run from 1 to 10: "
        "use those that occur in `score`.",
        name="assumes-deciles",
        when=lambda failure: not failure.suspects and passes(_expect_gap, answer, rng, control),
    )


@chapter.exercise(points=3)
def check_calibration_gap(answer: Answer, rng: Generator) -> Steps:
    few, deciles = _planted(rng, 3), _planted(rng, 10)
    even = Table(
        few.levels, np.array([[10, 20, 50], [30, 20, 10]]), np.array([[4, 10, 35], [3, 4, 4]])
    )
    with (
        case(f"With scores of {show(few.levels)}"),
        diagnosed(
            "Your result is right when the gap is the same at every score, so look at how you "
            "combine the gaps. Is each weighted by the number of people with that score?",
            name="other-weights",
            when=lambda failure: not failure.suspects and passes(_expect_gap, answer, rng, even),
        ),
        _tied_to_deciles(answer, rng, deciles),
    ):
        _expect_gap(answer, rng, few)
    with case("With scores from 1 to 10"):
        _expect_gap(answer, rng, deciles)
    yield Earned(2, "You compare like with like, and weight each score by its people.")

    lopsided = _planted(rng, 6)
    for counts in (lopsided.sizes, lopsided.events):
        counts[0, 0] = counts[1, -1] = 0
    lopsided.events[1, 0], lopsided.events[0, -1] = 3, 30  # Equal counts would cancel if kept.
    with (
        case("When the lowest score has no members and the highest has only members"),
        diagnosed(
            "Your function is right until there are scores that only one group has. Leave such "
            "scores out of both the differences and the weights.",
            name="no-overlap",
            when=lambda f: not f.suspects and passes(_expect_gap, answer, rng, lopsided.shared()),
        ),
    ):
        _expect_gap(answer, rng, lopsided)

    # Scores on another scale, a share of zero, and a gap below zero.
    levels, events = np.array([0, 4, 7, rng.integers(11, 30)]), [[9, 0, 12, 15], [2, 11, 26, 35]]
    wide = Table(levels, rng.integers(40, 60, size=(2, 4)), np.array(events))
    narrow = replace(wide, levels=np.array([1, 4, 7, 10]))
    with case(f"With scores of {show(levels)}"), _tied_to_deciles(answer, rng, narrow):
        _expect_gap(answer, rng, wide)
    yield Earned(1, "You use every score that allows a comparison, and no other.")
