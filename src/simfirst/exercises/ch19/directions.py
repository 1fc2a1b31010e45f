"""The removal of a direction from word vectors."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import linalg

from simfirst.checks import Answer, Array, Earned, Mistake, Steps, expect_close
from simfirst.exercises.ch19 import chapter

# Three directions at right angles, in whole numbers.
WHOLE_BASIS = np.array([[1, 2, 2], [2, 1, -2], [2, -2, 1]])


def _unit_rows(rows: Array) -> Array:
    return rows / linalg.norm(rows, axis=1, keepdims=True)


def _mistakes(rest: Array, along: Array, direction: Array) -> Iterator[Mistake]:
    words, length = rest + along, linalg.norm(direction)
    yield Mistake(rest, "The direction is gone. Now scale each row to norm 1.", 1, name="unscaled")
    for size in (linalg.norm(rest), linalg.norm(rest, axis=0)):
        own = "Scale each row by its own norm, along `axis=1`."
        yield Mistake(rest / size, own, 1, name="wrong-axis")
    squared = "You divide each row by its squared norm. Take the root."
    yield Mistake(rest / np.sum(rest**2, axis=1, keepdims=True), squared, 1, name="squared-length")
    before = (
        "Each row is divided by the norm that it had at the start. Removing the direction "
        "shortens it: do you measure its norm afterwards?"
    )
    yield Mistake(rest / linalg.norm(words, axis=1, keepdims=True), before, 1, name="scaled-first")
    for power in (1, 2, -1):
        amount = "too much" if length**power > 1 else "too little"
        wrong = f"You remove {amount}. The projection needs a `direction` of norm 1, both times."
        yield Mistake(_unit_rows(words - length**power * along), wrong, name="direction-not-unit")
    for step in (direction, direction / length):
        same = "You subtract the same vector from every word. Each has its own lean."
        yield Mistake(_unit_rows(words - step), same, name="same-step-for-all")
    kept = "That is the component along `direction`. We want what is left without it."
    yield Mistake(_unit_rows(along), kept, name="component-kept")
    yield Mistake(_unit_rows(words + along), "You add the component. Subtract it.", name="added")
    unmoved = "Your rows are the words as they were, scaled. Do you scale what is left of them?"
    yield Mistake(_unit_rows(words), unmoved, name="nothing-removed")
    entries = "You multiply entry by entry. A word's lean is a dot product: use `@`."
    yield Mistake(_unit_rows(words * (1 - (direction / length) ** 2)), entries, name="entrywise")


def _expect_rest(answer: Answer, coordinates: Array, basis: Array) -> None:
    """The words are built from the rows of `basis`, the first of which is the direction."""
    rest, along = coordinates[:, 1:] @ basis[1:], coordinates[:, :1] @ basis[:1]
    kind = " of integers" if rest.dtype.kind == "i" else ""
    expect_close(
        answer.array(rest + along, basis[0], shape=rest.shape),
        _unit_rows(rest),
        f"With {len(rest)} word(s){kind} in {len(basis)} dimensions",
        mistakes=_mistakes(rest, along, basis[0]),
        otherwise="Does each row end with norm 1, at right angles to `direction`?",
        atol=1e-6,
    )


@chapter.exercise(points=2, integers=[0, 1])
def check_neutralise(answer: Answer, rng: Generator) -> Steps:
    whole = rng.integers(1, 6, (4, 3)) * rng.choice([-1, 1], (4, 3))
    _expect_rest(answer, 1.0 * whole, 1.0 * rng.permutation(WHOLE_BASIS))
    for n, d, length in [(4, 4, 2.5), (30, 12, 0.3), (1, 5, 1.5)]:
        _expect_rest(answer, rng.normal(size=(n, d)), length * linalg.orth(rng.normal(size=(d, d))))
    yield Earned(2, "Every word keeps all but its lean, and has norm 1.")
