"""The lesson's practice exercises. They carry no marks, so they are a chapter of their own."""

import numpy as np
from numpy.random import Generator

from simfirst.checks import Answer, Chapter, Earned, Mistake, Recorded, Steps, expect_close

chapter = Chapter()
check = chapter.check


@chapter.exercise(points=2)
def check_count_switches(answer: Answer, rng: Generator) -> Steps:
    # In the first example the known mistakes give different counts, so each gets its name.
    first = rng.permutation([3, 1, 2, rng.integers(3, 6)])
    for lengths in [first, np.array([5]), rng.integers(1, 5, size=30)]:
        flips = np.repeat(np.arange(1, len(lengths) + 1) % 2, lengths)
        switches = len(lengths) - 1
        repeats = "You count the flips that repeat the one before. We want those that differ."
        extra = "That is one too many. Do you count the first flip, which is not a switch?"
        cancel = "Your switches cancel: one from 0 to 1 adds 1, and one from 1 to 0 takes 1 away."
        expect_close(
            answer.number(flips),
            switches,
            f"For {flips.tolist()}" if len(flips) < 12 else f"For {len(flips)} flips",
            mistakes=[
                Mistake(len(flips) - 1 - switches, repeats, name="counts-repeats"),
                Mistake(switches + 1, extra, 1, name="one-too-many"),
                Mistake(flips[-1] - flips[0], cancel, name="switches-cancel"),
            ],
            otherwise="Do you compare each flip with the one just before it?",
        )
    yield Earned(2, "You count every change of side, and nothing else.")


@chapter.exercise(points=1)
def check_typical_switches(answer: Answer, rng: Generator) -> Steps:
    yield Recorded(answer.number())
