"""Names the faults that all array code shares: shapes and dtypes."""

from collections.abc import Callable, Iterable
from typing import Any

from simfirst.checks import Array, Mistake, NotYet, as_array, diagnosed, passes

Shape = tuple[int, ...]


def shaped(value: Any, shape: Shape, mistakes: Iterable[Mistake] = ()) -> Array:
    """`value` as floats of this shape. A mistake's value is the shape that it gives."""
    squeezed = Mistake(
        tuple(size for size in shape if size != 1),
        "Your result has lost an axis of length 1. Do you call a bare `squeeze()`, which drops "
        "every such axis?",
        name="squeezed",
    )
    return as_array(value, shape, mistakes=[squeezed, *mistakes])


def expect_safe_from_overflow(trial: Callable[[str], None], credit: float = 0) -> None:
    """Run `trial("uint8")`. If it fails only because of that dtype, say so."""

    def is_overflow(failure: NotYet) -> bool:
        is_known = any(suspect.name == "int16-overflow" for suspect in failure.suspects)
        return not is_known and passes(trial, "float64")

    with diagnosed(
        "Your code is right when the pixels arrive as floats, so the fault is the dtype. `uint8` "
        "overflows: it holds only whole numbers from 0 to 255, and 10 - 20 wraps round to 246. "
        "Convert before you subtract, square, add up or store a result, not afterwards.",
        name="uint8-overflow",
        when=is_overflow,
        credit=credit,
    ):
        trial("uint8")
