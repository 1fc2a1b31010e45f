"""A forest's contributions, in trees that are built around a planted path."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    Steps,
    as_array,
    as_number,
    as_parts,
    case,
    diagnosed,
    expect_close,
)
from simfirst.exercises.ch16 import chapter

P = 5


class Path:
    """A tree that asks `row` about `features` in turn, while its value moves by `steps`.

    Each threshold is `gap` away from the row. The other side is a leaf, `detours` away in value.
    """

    def __init__(self, rng: Generator, row: Array, features: list[int], gap: float) -> None:
        self.features = np.array(features, dtype=int)
        self.steps = (rng.uniform(0.3, 2, len(features)) * np.resize([1, -1], len(features))).round(
            3
        )
        self.detours = (-self.steps * rng.uniform(1.3, 2)).round(3)
        self.values = np.cumsum([rng.uniform(5, 9), *self.steps]).round(3)
        self.tree: dict[str, Any] = {"value": float(self.values[-1])}
        self.sides = np.ones(len(features))  # −1 where the row goes left.
        for at, feature in reversed(list(enumerate(features))):
            goes_left = gap == 0 or rng.random() < 0.5
            self.sides[at] = -1 if goes_left else 1
            other = {"value": round(float(self.values[at] + self.detours[at]), 3)}
            self.tree = {
                "value": float(self.values[at]),
                "feature": feature,
                "threshold": float(row[feature] + (gap if goes_left else -gap)),
                "left": self.tree if goes_left else other,
                "right": other if goes_left else self.tree,
            }

    def credit(self, amounts: Array) -> Array:
        """Totals by feature, of an amount for each of the first steps."""
        return np.bincount(self.features[: len(amounts)], amounts, minlength=P)


def _tree_mistakes(path: Path) -> Iterator[Mistake]:
    steps, features, credit = path.steps, path.features, path.credit
    backwards = "Your signs are reversed: a step is the child's value minus its parent's."
    yield Mistake(-credit(steps), backwards, name="opposite-sign")
    yield Mistake(credit(abs(steps)), "You drop the steps' signs. Keep them.", name="absolute")
    swapped = "Your sides are swapped: small values go left."
    yield Mistake(credit(path.detours[:1]), swapped, name="sides-swapped")
    level = "You credit the child's value itself. Credit the change from its parent's."
    yield Mistake(credit(path.values[1:]), level, name="values-not-steps")
    root = "You measure every step from the root. Measure it from the node that asked."
    yield Mistake(credit(np.cumsum(steps)), root, name="steps-from-root")
    for count in range(1, len(steps)):
        yield Mistake(
            credit(steps[:count]),
            f"You stop after {count} of {len(steps)} steps. Do you go on for as long as the node "
            'has a `"left"`, and count the step into the leaf?',
            name="stops-early",
        )
    late = "You credit each step to the child's feature. It belongs to the node that asked."
    yield Mistake(np.bincount(features[1:], steps[:-1], minlength=P), late, name="childs-feature")
    uses = "You average a feature's steps. Add them up, and divide only by the number of trees."
    yield Mistake(credit(steps) / credit(np.ones(len(steps))).clip(1), uses, name="mean-of-steps")
    latest = np.zeros(P)
    latest[features] = steps
    twice = "A feature can be asked about twice, and you keep its last step. Use `+=`, not `=`."
    yield Mistake(latest, twice, name="overwritten")
    for sign in (1, path.sides, -path.sides):
        siblings = "You compare the two children. A step is the chosen child minus its parent."
        yield Mistake(credit(sign * (steps - path.detours)), siblings, name="children-compared")


def _forest_mistakes(paths: list[Path], gap: float) -> Iterator[Mistake]:
    each = np.array([path.credit(path.steps) for path in paths])
    summed = "That is the sum over the trees. A forest is their mean."
    yield Mistake(each.sum(axis=0), summed, name="sum-over-trees")
    for one in (each[0], each[-1], each[0] / len(each), each[-1] / len(each)):
        alone = "Only one of the trees counts. Add up the credit from all of them."
        yield Mistake(one, alone, name="one-tree")
    users = "You average only over the trees that use a feature. The others give it 0."
    yield Mistake(
        each.sum(axis=0) / np.count_nonzero(each, axis=0).clip(1), users, name="users-only"
    )
    if gap == 0:
        yield Mistake(
            np.mean([path.credit(path.detours[:1]) for path in paths], axis=0),
            "You send a row that is exactly at the threshold to the right. It goes left: use `<=`.",
            name="strictly-below",
        )


def _expect_shares(
    answer: Answer, rng: Generator, asked: list[list[int]], gap: float = 0.5
) -> None:
    row = 10.0 * rng.permutation(P) - 20
    paths = [Path(rng, row, features, gap) for features in asked]
    roots, leaves = (np.array([path.values[at] for path in paths]) for at in (0, -1))
    with case(f"With {len(paths)} tree(s)"):
        start, shares = as_parts(answer([path.tree for path in paths], row), "start", "shares")
        expect_close(
            as_array(shares, (P,), "`shares`", "Every feature has a share, even if it is zero."),
            np.mean([path.credit(path.steps) for path in paths], axis=0),
            "For `shares`",
            mistakes=_forest_mistakes(paths, gap) if paths[1:] else _tree_mistakes(paths[0]),
            otherwise="Does each step, the child's value minus the parent's, go to the parent's "
            "feature? Do you then divide by the number of trees?",
        )
        ended = "Your `start` is the value at the leaves. Read it at the root, before you walk."
        expect_close(
            as_number(start, "`start`"),
            roots.mean(),
            "For `start`",
            mistakes=[
                Mistake(leaves.mean(), ended, name="start-at-leaves"),
                *(
                    Mistake(value, "Your `start` is not averaged over the trees.", name="one-start")
                    for value in (roots.sum(), roots[0], roots[-1])
                ),
            ],
            otherwise="Is it the mean, over the trees, of the root's value?",
        )


@chapter.exercise(points=3)
def check_contributions(answer: Answer, rng: Generator) -> Steps:
    for features in ([3, 0, 2], [1, 4, 1, 0, 1]):
        _expect_shares(answer, rng, [features])
    yield Earned(1.5, "In one tree, each step goes to the feature that was asked about.")
    _expect_shares(answer, rng, [[0, 1], [2, 2, 4, 0], [1]])
    with diagnosed(
        "Your code takes for granted that every root is split. A tree may be a single leaf.",
        name="root-must-be-split",
        when=lambda failure: failure.cause is Cause.RAISED and failure.error == "KeyError",
    ):
        _expect_shares(answer, rng, [[0, 1], [], [3, 1], [1]])
    yield Earned(1, "A forest's contributions are the means of its trees'.")
    with case("For a row that lies on thresholds"):
        _expect_shares(answer, rng, [[2, 0], [4, 1]], gap=0)
    yield Earned(0.5, "A row on a threshold goes left.")
