"""Marks the right and wrong answers in each chapter's `tests/exercises/chNN/samples.py`.

Each is a function as a student might hand it in. It runs with nothing but its own module's
imports, through the real test cell of the assignment in `source/`.
"""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Sample:
    exercise: str
    function: Callable
    is_right: bool = True
    says: str = ""  # Words that the message must hold.
    score: float | None = None
    mistake: str | None = None  # The name that it must be given; None if it must get none.


def right(exercise):
    return lambda function: Sample(exercise, function)


def wrong(exercise, says="", score=None, *, mistake=None):
    return lambda function: Sample(exercise, function, False, says, score, mistake)
