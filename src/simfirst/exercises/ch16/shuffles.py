"""Permutation importance, worked out exactly from the rows that the answer has predicted."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    case,
    expect_close,
    expect_uses_rng,
)
from simfirst.exercises.ch16 import chapter
from simfirst.exercises.ch16.models import INSPECTION, as_predict

N, P = 30, 6


class World:
    """A model that ignores column 4, and has the wrong sign for column 3.

    No column repeats a value, so every value tells which row it came from. The last column is in
    no group, so it tells whose outcome a predicted row belongs to.
    """

    def __init__(self, rng: Generator) -> None:
        self.X = np.column_stack([rng.choice(400, N, replace=False) / 100 - 2 for _ in range(P)])
        self.weights = np.array([2, 3, -4, 1.5, 0, 1]) * rng.uniform(1, 2)
        self.residuals = rng.normal(size=N) - 2 * self.weights[3] * self.X[:, 3]
        self.y = self.predict(self.X) + self.residuals
        self.asked: list[Array] = []

    def predict(self, rows: Array) -> Array:
        """The product lets a shuffle move the mean error, which parts the MSE from the variance."""
        return rows @ self.weights + 2 * rows[:, 1] * rows[:, -1]

    def ask(self, answer: Answer, groups: list[list[int]], rng: Generator, n_repeats: int) -> Array:
        def formula(*columns: Array) -> Array:
            self.asked.append(np.column_stack(columns))
            return self.predict(self.asked[-1])

        self.asked = [np.empty((0, P))]
        arguments = as_predict(formula, P), self.X, self.y, groups, rng, n_repeats
        hint = "Return one number for each group, averaged over the repeats."
        return answer.array(*arguments, shape=(len(groups),), hint=hint)


@dataclass(frozen=True)
class Moves:
    """The predicted rows in which one group had moved. A row that stays put changes no error."""

    before: Array  # Each row's error, as it is and as it was predicted.
    after: Array
    table: Array  # Which of the predicted tables it was in.

    @property
    def n_shuffles(self) -> int:
        """A shuffle leaves one row in place on average, so a few shuffles never leave N."""
        return -(-len(self.after) // N)

    def mean(self, changes: Array) -> float:
        return float(changes.sum() / N / self.n_shuffles)

    def rises(self, power: int = 2) -> Array:
        """The rise in the mean of that power of the error, in each table."""
        changes = self.after**power - self.before**power
        return np.bincount(self.table, changes)[np.unique(self.table)] / N


def _sources(world: World, groups: list[list[int]]) -> Array:
    """The row of `X` from which each predicted value came."""
    rows = np.vstack(world.asked)
    copies = np.repeat(np.sort(world.X, axis=0), len(rows) // N, axis=0)
    if not np.array_equal(np.sort(rows, axis=0), copies):
        raise NotYet(
            "The columns that you predict from are not rearrangements of those of `X`. A shuffle "
            "uses each value once, in its own column: no means, zeros or draws with replacement.",
            name="not-a-shuffle",
        )
    sources = (rows[:, None, :] == world.X).argmax(axis=1)
    moved = sources != sources[:, -1:]
    if not moved.any():
        raise NotYet(
            "You only ever predict from rows of `X` as they are. Do you reorder the group's "
            "columns alone, and assign them? `changed[:, group]` makes a copy, so shuffling that "
            "in place does nothing.",
            name="nothing-shuffled",
        )
    for columns in (np.flatnonzero(row).tolist() for row in np.unique(moved, axis=0)[::-1]):
        if len(columns) > 1 and not any(set(columns) <= set(group) for group in groups):
            raise NotYet(
                f"You predict with columns {columns} out of place, and no group holds them all.",
                diagnosis="While you shuffle one group, other columns are shuffled too. Is an "
                "earlier group still shuffled? Start from a fresh copy of `X` each time.",
                name="not-restored",
            )
    if (np.diff(np.sort(sources), axis=1).astype(bool).sum(axis=1) > 1).any():
        raise NotYet(
            "You shuffle a group's columns apart, which makes rows that could not exist. Draw one "
            "order of the rows, and use it for every column in the group.",
            name="columns-shuffled-apart",
        )
    return sources


def _moves(world: World, sources: Array, group: list[int], n_repeats: int) -> Moves:
    moved = sources != sources[:, -1:]
    at = np.flatnonzero((moved == np.isin(range(P), group)).all(axis=1))
    if not len(at):
        raise NotYet(
            f"You never predict with the columns {group} shuffled, all at once. A group is a list "
            "of column numbers, and all of them move together.",
            name="group-never-shuffled",
        )
    owner, predicted = sources[at, -1], world.predict(np.vstack(world.asked)[at])
    moves = Moves(world.residuals[owner], world.y[owner] - predicted, at // N)
    if moves.n_shuffles < n_repeats:
        raise NotYet(
            f"You predict {moves.n_shuffles} time(s) with the group {group} shuffled. One shuffle "
            "is noisy: shuffle and predict `n_repeats` times.",
            name="too-few-shuffles",
        )
    n_distinct = len(np.unique(sources[at], axis=0))
    if n_distinct > N * n_repeats:
        raise NotYet(
            f"You predict from more than {n_repeats} different shuffle(s) of the group {group}. "
            "Does `n_repeats` set their number?",
            name="too-many-shuffles",
        )
    if n_distinct <= N < len(at) and n_repeats > 1:
        raise NotYet(
            "Every repeat uses the same shuffle, so their mean is as noisy as one. Draw a new "
            "order from `rng` inside the loop, and set no seed there.",
            name="same-shuffle",
        )
    return moves


def _mistakes(world: World, moves: list[Moves], rise: Array, n_repeats: int) -> Iterator[Mistake]:
    before = np.mean(world.residuals**2)
    level = "That is the error after the shuffle. Subtract the error before it."
    yield Mistake(rise + before, level, 0.5, name="no-baseline")
    yield Mistake(-rise, "Your sign is reversed: after minus before.", 0.5, name="opposite-sign")
    for positive in (np.abs(rise), rise.clip(0)):
        keep = "A shuffle can lower the error. Return that change too, with its sign."
        yield Mistake(positive, keep, 0.5, name="never-negative")
    for ratio in (rise / before, 1 + rise / before, rise / world.y.var()):
        relative = "Your importances are ratios. Return the difference of two mean squared errors."
        yield Mistake(ratio, relative, name="ratio")
    roots = np.array([np.sqrt(before + m.rises()).mean() for m in moves]) - np.sqrt(before)
    yield Mistake(roots, "You take the root of each error. Use the MSE itself.", name="root")
    absolute = np.array([m.mean(np.abs(m.after) - np.abs(m.before)) for m in moves])
    yield Mistake(absolute, "You use absolute errors. Square them.", name="absolute")
    bias = world.residuals.mean()
    yield Mistake(
        rise - np.array([np.mean((bias + m.rises(1)) ** 2) - bias**2 for m in moves]),
        "That is the rise in the errors' variance, which leaves out their mean. Use the MSE.",
        name="variance",
    )
    for total in (N * rise, n_repeats * rise, n_repeats * (rise + before) - before):
        yield Mistake(total, "You take a sum where we want a mean.", 0.5, name="sum")
    shift = np.array([m.mean((m.after - m.before) ** 2) for m in moves])
    for value in (shift, shift - before):
        yield Mistake(
            value,
            "You measure how far the predictions move from the first ones. Measure both errors "
            "against `y`.",
            name="against-the-predictions",
        )
    last = "Only your last shuffle counts. Average over all the repeats."
    yield Mistake(np.array([m.rises()[-1] for m in moves]), last, name="last-shuffle")
    running = np.cumsum(rise)
    for value in (
        running,
        running / np.arange(1, len(rise) + 1),
        np.cumsum(rise + before) - before,
    ):
        over = "Each importance holds those of the earlier groups. Start afresh for each group."
        yield Mistake(value, over, name="carried-over")


def _expect_importance(
    answer: Answer, world: World, groups: list[list[int]], rng: Generator, n_repeats: int
) -> None:
    with case(f"With the groups {groups} and `n_repeats={n_repeats}`"):
        seen = world.ask(answer, groups, rng, n_repeats)
        sources = _sources(world, groups)
        moves = [_moves(world, sources, group, n_repeats) for group in groups]
        rise = np.array([m.mean(m.after**2 - m.before**2) for m in moves])
        expect_close(
            seen,
            rise,
            "For the shuffles that you made",
            mistakes=_mistakes(world, moves, rise, n_repeats),
            otherwise="Do you measure both errors against `y`, and average over the repeats?",
        )


@chapter.exercise(points=3, banned=INSPECTION)
def check_group_importance(answer: Answer, rng: Generator) -> Steps:
    world = World(rng)
    _expect_importance(answer, world, [[1], [4], [3], [0]], rng, 3)
    _expect_importance(answer, world, [[2]], rng, 1)
    yield Earned(1.5, "A column's importance is the mean rise in error when it is shuffled.")
    _expect_importance(answer, world, [[1, 2], [4, 0, 3]], rng, 5)
    _expect_importance(answer, world, [[0], [1], [0, 1]], rng, 2)
    yield Earned(1, "The columns of a group move together.")
    expect_uses_rng(lambda generator: world.ask(answer, [[0], [3]], generator, 2), rng)
    yield Earned(0.5, "A seed fixes your result.")
