"""Placebo cutoffs, each with a small planted jump, near a real cutoff with a large one."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    case,
    expect_close,
)
from simfirst.exercises.ch09c import chapter
from simfirst.exercises.ch09c.designs import Design, unrelated, whole

BANDWIDTH = 4


def _estimate(x: Any, y: Any, cutoff: Any) -> float:
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    if not x.size:
        raise NotYet(
            "You call `estimate` with no rows. Do you overwrite `x` and `y` inside the loop, so "
            "that one placebo gets only what the last one left? Or can no row pass your mask?",
            name="no-rows",
        )
    if x.ndim != 1 or x.shape != y.shape or np.ndim(cutoff):
        raise NotYet("Call `estimate` with the same rows of `x` and of `y`, and one cutoff.")
    return float(Design(x, cutoff, BANDWIDTH).jump(y))


def _mistakes(x: Array, y: Array, cutoff: int, fakes: Array) -> Iterator[Mistake]:
    def using(lower: Array, upper: Array) -> list[float]:
        chosen = [upper if fake > cutoff else lower for fake in fakes]
        return [_estimate(x[rows], y[rows], fake) for rows, fake in zip(chosen, fakes)]

    everything = np.full(len(x), True)
    leaks = "You use rows from both sides of the real cutoff, so its jump enters the placebos."
    yield Mistake(using(everything, everything), leaks, name="both-sides")
    ties = "A row exactly at the real cutoff is treated, so it belongs to the upper side only."
    for sides in [(x <= cutoff, x > cutoff), (x < cutoff, x > cutoff), (x <= cutoff, x >= cutoff)]:
        yield Mistake(using(*sides), ties, 1, name="cutoff-rows")
    for side in (x < cutoff, x >= cutoff):
        same = "You use the same side of the real cutoff for every placebo."
        yield Mistake(using(side, side), same, name="one-side")
    other = "Each placebo gets the rows on the other side of the real cutoff. Give it its own side."
    yield Mistake(using(x >= cutoff, x < cutoff), other, name="other-side")
    own = [(x >= cutoff) == (fake > cutoff) for fake in fakes]
    real = "You ask `estimate` for the jump at the real cutoff. Pass it the placebo."
    yield Mistake([_estimate(x[rows], y[rows], cutoff) for rows in own], real, name="real-cutoff")
    split = "You split the rows at the placebo, which needs rows on both sides. Split at `cutoff`."
    for lower, upper in product([np.less, np.less_equal, np.greater, np.greater_equal], repeat=2):
        kept = [(upper if fake > cutoff else lower)(x, fake) for fake in fakes]
        jumps = [_estimate(x[rows], y[rows], fake) for rows, fake in zip(kept, fakes)]
        if not agrees(jumps, 0):  # Zeros have other causes too.
            yield Mistake(jumps, split, name="split-at-placebo")
    zeros = (
        "All your jumps are 0. Do you store each estimate? Does `estimate` get rows on both sides "
        "of the placebo?"
    )
    yield Mistake(np.zeros(len(fakes)), zeros, name="no-jumps")


@chapter.exercise(points=2, integers=[1])
def check_placebo_jumps(answer: Answer, rng: Generator) -> Steps:
    sizes: set[int] = set()

    def estimate(x: Any, y: Any, cutoff: Any) -> float:
        sizes.add(np.size(x))
        return _estimate(x, y, cutoff)

    # The window round 48 reaches beyond 50, so using both sides differs from misplacing the ties.
    for cutoff, offsets in [(50, [3, -7, 8, -2]), (-20, [-2.5, 2.5]), (0, [3])]:
        sizes.clear()
        x, fakes = whole(rng, cutoff, 9).x, cutoff + np.array(offsets)
        planted = rng.uniform(1.2, 1.9, len(fakes))  # Not 0 even if cut down to integers.
        columns = []
        for fake in fakes:
            design, side = Design(x, fake, BANDWIDTH), x < cutoff if fake < cutoff else x >= cutoff
            columns += [side * design.tent * column for column in design.columns()]
        errors = unrelated(rng.normal(size=len(x)), columns)
        y = 0.5 * x + 12 * (x >= cutoff) + (x[:, None] >= fakes) @ planted + errors
        with case(f"With a real cutoff of {cutoff} and placebos at {fakes.tolist()}"):
            expect_close(
                answer.array(x, y, cutoff, fakes, estimate, shape=fakes.shape),
                planted,
                mistakes=_mistakes(x, y, cutoff, fakes),
                otherwise="Does `estimate` get all the rows of one side, and the placebo cutoff? "
                "Are your results in the order of `fakes`?",
            )
            if not sizes >= {np.sum((x < cutoff) == (fake < cutoff)) for fake in fakes}:
                raise NotYet(
                    "Your jumps are right, but `estimate` does not get exactly the rows of each "
                    "placebo's side. Do you cut a window of your own? It has its own bandwidth.",
                    name="own-window",
                    credit=1,
                )
    yield Earned(2, "Each placebo finds its own planted jump, and nothing of the real one.")
