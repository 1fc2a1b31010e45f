"""A figure from real data, whose value only a hidden test may judge."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from simfirst.checks.cases import case
from simfirst.checks.failure import NotYet
from simfirst.checks.verdict import Recorded

_drawn_only = ContextVar("drawn_only", default=False)


@contextmanager
def drawn_rows_only() -> Iterator[None]:
    """For the model answer, whose figure for the whole table the hidden test holds already."""
    token = _drawn_only.set(True)
    try:
        yield
    finally:
        _drawn_only.reset(token)


def some_rows(table: pd.DataFrame, rng: Generator, share: float = 0.7) -> pd.DataFrame:
    """A random share of the rows, in their order, and numbered afresh."""
    return table[rng.random(len(table)) < share].reset_index(drop=True)


def figure(read: Callable[[Any], Any], table: Any, drawn: Any) -> Recorded:
    """Record what `read`, which calls the answer, gives for `table` and for rows `drawn` afresh.

        yield figure(lambda rows: answer.array(rows, shape=(2,)), card, some_rows(card, rng))

    In grading, the result for `drawn` must agree with the model answer's, to the hidden test's
    tolerance. So draw rows that move the figure by many times that tolerance.
    """
    if _drawn_only.get():
        return Recorded(None, read(drawn))
    value = read(table)
    with case("Given other rows of the same kind"):
        again = read(drawn)
    if np.array_equal(value, again):
        raise NotYet(
            "Your result stays the same when the function is given other rows. Does it come from "
            "the argument, or from a table in another cell or a figure that you typed in? Do you "
            "subtract something from itself?",
            name="ignores-the-table",
        )
    return Recorded(value, again)
