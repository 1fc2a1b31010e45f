"""Turns whatever an answer returns into plain numbers, or says why it can't be done."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simfirst.checks.failure import Cause, Mistake, NotYet
from simfirst.checks.plain import Handle

Array = NDArray[Any]


def describe(value: Any) -> str:
    """What kind of thing `value` is, to complete "Your result is ..."."""
    if value is None:
        return "`None`"
    if isinstance(value, str):
        return "text"
    if isinstance(value, tuple | list):
        return f"a {type(value).__name__} of length {len(value)}"
    if isinstance(value, np.ndarray) and value.ndim:
        return f"an array of shape `{value.shape}`"
    if isinstance(value, int | float | np.number | np.ndarray):
        return "a single number"
    return f"of type `{value.kinds[0] if isinstance(value, Handle) else type(value).__name__}`"


def _misshapen(value: Any, seen: str, question: str = "") -> NotYet:
    failure = NotYet(seen.strip(), otherwise=question, cause=Cause.FORM)
    failure.result = value
    return failure


def wrong_form(value: Any, wanted: str, what: str = "Your result", hint: str = "") -> NotYet:
    """The failure for a result of the wrong kind.

    raise wrong_form(result, "a list of pairs `(W, b)`")
    """
    text = f"{what} is {describe(value)}, but it should be {wanted}. {hint}"
    return _misshapen(value, text)


def as_floats(value: Any, what: str = "Your result", wanted: str = "an array of numbers") -> Array:
    """Floats of any shape, with NaN allowed."""
    try:
        numbers = np.array(value)
        if value is None or numbers.dtype.kind not in "biufO":
            raise TypeError
        return numbers.astype(float)
    except (TypeError, ValueError, OverflowError):
        raise wrong_form(value, wanted, what) from None


def _finite(numbers: Array, value: Any, what: str) -> Array:
    if np.isnan(numbers).any():
        raise _misshapen(
            value,
            f"{what} holds NaN (not a number).",
            "Is there a 0/0, the root or log of a negative number, a missing value, or the mean "
            "of an empty selection?",
        )
    if np.isinf(numbers).any():
        question = "Is there a division by zero, or a value that blows up?"
        raise _misshapen(value, f"{what} is infinite.", question)
    return numbers


def as_array(
    value: Any,
    shape: tuple[int, ...],
    what: str = "Your result",
    hint: str = "",
    *,
    mistakes: Iterable[Mistake] = (),
) -> Array:
    """Finite floats of exactly this shape.

        slopes = as_array(b, (k,), "`b`", "Return one slope for each column.")

    `hint` follows a complaint about the shape. A mistake's value is the shape that it gives.
    """
    wanted = f"an array of numbers of shape `{shape}`"
    numbers = as_floats(value, what, wanted)
    if numbers.shape != shape:
        seen = f"has shape `{numbers.shape}`" if numbers.ndim else "is a single number"
        if numbers.ndim > len(shape) and numbers.squeeze().shape == shape:
            hint = "It has a spare axis of length 1."
        text = f"{what} {seen}, but it should be {wanted}. {hint}"
        raise _misshapen(value, text).weigh(mistakes, lambda wrong: wrong == numbers.shape)
    return _finite(numbers, value, what)


def as_number(value: Any, what: str = "Your result", hint: str = "") -> float:
    """One finite float. `hint` follows a complaint about the shape."""
    numbers = as_floats(value, what, "a single number")
    if numbers.size != 1:
        text = f"{what} has shape `{numbers.shape}`, but it should be a single number. {hint}"
        raise _misshapen(value, text)
    return float(_finite(numbers, value, what).item())


def as_parts(value: Any, *names: str, what: str = "Your result") -> tuple[Any, ...]:
    """The items of a tuple, each still to be turned into numbers.

    a, b = as_parts(answer(X, y), "a", "b")
    """
    is_sequence = isinstance(value, tuple | list) or getattr(value, "ndim", 0) > 0
    if not is_sequence or len(value) != len(names):
        raise wrong_form(value, f"`({', '.join(names)})`", what)
    return tuple(value)


def as_numbers(value: Any, *names: str) -> Array:
    """A tuple of single numbers, as one array.

    estimate, se = as_numbers(answer(y, d), "estimate", "se")
    """
    return np.array([as_number(v, f"`{n}`") for v, n in zip(as_parts(value, *names), names)])


def as_handle(value: Any, kind: str, wanted: str, what: str = "Your result") -> Handle:
    """An object of the class called `kind`, to pass to `answer.ask`.

    network = as_handle(answer(sizes), "Module", "an `nn.Module`")
    """
    if isinstance(value, Handle) and "type" in value.kinds:
        text = f"{what} is a class itself. Call it, to make {wanted}."
        raise NotYet(text, name="class-not-instance", cause=Cause.FORM)
    if not isinstance(value, Handle) or kind not in value.kinds:
        raise wrong_form(value, wanted, what)
    return value
