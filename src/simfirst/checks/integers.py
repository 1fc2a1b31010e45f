"""Data often come as integers, and an answer must treat them as it treats the same floats."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from simfirst.checks.answer import Answer
from simfirst.checks.failure import NotYet
from simfirst.checks.values import Array

SPREAD = 99
CREDIT = -0.5
QUESTION = (
    "Do you store decimals in a copy of an argument, or in an array made by `zeros_like` or "
    "`full_like`? Such an array holds integers too. `astype(float)` makes one that holds floats."
)


def _whole(data: Array) -> Array:
    """Floats with no decimals. Columns are stretched first, so that their rows stay unlike."""
    data = data.astype(float)
    spread = np.ptp(data, axis=0)
    stretched = SPREAD * data / np.where(spread, spread, 1)
    return np.where((data == data.round()).all(axis=0), data, stretched.round())


def _numbers(result: Any) -> Iterator[float]:
    if isinstance(result, dict):
        result = list(result.values())
    if isinstance(result, list | tuple):
        for part in result:
            yield from _numbers(part)
    elif (array := np.asarray(result)).dtype.kind in "biuf":
        yield from array.astype(float).flat


def _is_same(first: Array, second: Array) -> bool:
    return first.shape == second.shape and np.allclose(first, second, atol=1e-6, equal_nan=True)


def _fault(answer: Answer, args: tuple[Any, ...], places: Sequence[int]) -> str:
    """What goes wrong in this call with integers at `places`, if it works with floats there."""

    def result(kind: type) -> Array:
        given = [copy.deepcopy(a) if isinstance(a, np.random.Generator) else a for a in args]
        for at in places:
            given[at] = _whole(args[at]).astype(kind)
        return np.array(list(_numbers(answer(*given))))

    try:
        expected = result(float)
    except NotYet:  # Rounding can make data that the prompt rules out, such as a singular matrix.
        return ""
    try:
        seen = result(int)
    except NotYet as failure:
        return failure.seen
    # An answer with randomness of its own differs from call to call, whatever it is given.
    if _is_same(seen, expected) or not _is_same(result(float), expected):
        return ""
    return "The two results differ."


def expect_same_for_integers(answer: Answer, places: Sequence[int]) -> None:
    """Repeat the first calls with integers at each of `places`, and then at all of them."""
    choices = dict.fromkeys([*((at,) for at in places), tuple(places)])
    for args in list(answer.first_calls):
        for chosen in choices:
            if fault := _fault(answer, args, chosen):
                names = " and ".join(f"`{answer.parameter(at)}`" for at in chosen)
                raise NotYet(
                    f"Your code is right for floats in {names}, but not for the same numbers as "
                    f"integers. {fault} {QUESTION}",
                    name="integer-arrays",
                    credit=CREDIT,
                )
