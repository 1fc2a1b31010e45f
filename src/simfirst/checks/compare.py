"""Comparisons in which chance plays no part."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from simfirst.checks.display import show
from simfirst.checks.failure import Mistake, NotYet, in_setting, on_trial
from simfirst.checks.values import Array

# A list, or a function or generator that makes one, so that a right answer does not pay for it.
Mistakes = Iterable[Mistake] | Callable[[], Iterable[Mistake]]

# Both are questions: a share such as 7/10 is round by nature, and a constant 1 fits wherever the
# truth lies between 0.5 and 2.
ROUNDED = (
    "Your result is what the right one becomes if it is rounded. Do you round it? Return every "
    "digit, and round only what you print."
)
WHOLE = (
    "Your result is in whole numbers, as if the right one had lost its decimals. Does it pass "
    "through `//`, `int` or an array of integers?"
)


def agrees(seen: Any, expected: Any, rtol: float = 1e-6, atol: float = 1e-9) -> bool:
    return bool(np.all(np.abs(np.subtract(seen, expected)) <= atol + rtol * np.abs(expected)))


def _is_too_round(seen: Array, expected: Array, rtol: float, atol: float) -> bool:
    """Whether `seen` is `expected` with fewer decimals than the tolerance always has room for."""
    if not seen.any() or agrees(seen, expected, 1e-9, 1e-12):
        return False
    fitting = (d for d in range(8, 0, -1) if agrees(seen, expected.round(d), 0, 1e-12))
    return not agrees(expected + 0.5 * 10.0 ** -next(fitting, 99), expected, rtol, atol)


def _patterns(seen: Array, expected: Array, otherwise: str) -> Iterator[Mistake]:
    """What can be said of a wrong result in any exercise. These are facts, not guesses."""

    def pattern(value: Any, fact: str, *, name: str) -> Mistake:
        return Mistake(value, f"{fact} {otherwise}".strip(), name=name)

    yield pattern(-expected, "Your result has the opposite sign.", name="opposite-sign")
    yield pattern(2 * expected, "Your result is twice the right one.", name="doubled")
    yield pattern(expected / 2, "Your result is half of the right one.", name="halved")
    yield pattern(100 * expected, "Your result is 100 times too large.", name="times-100")
    yield pattern(expected**2, "Your result is the square of the right one.", name="squared")
    yield pattern(np.sqrt(expected), "Your result is the root of the right one.", name="root")
    yield pattern(expected + 1, "Your result is too large by exactly 1.", name="one-more")
    yield pattern(expected - 1, "Your result is too small by exactly 1.", name="one-less")
    # Between 0 and 1, a choice of the likeliest class gives the same as rounding.
    for whole in (np.trunc(expected), expected.round()):
        if whole.any() and np.abs(expected).max() > 1:
            yield Mistake(whole, WHOLE, name="whole-numbers")
    if seen.shape == expected.shape and agrees(np.sort(seen, None), np.sort(expected, None)):
        yield pattern(seen, "These are the right values, in another order.", name="other-order")


def _contrast(seen: Array, expected: Array, allowed: Array) -> str:
    """Both values, at a place and to a precision at which they differ."""
    seen, expected, allowed = np.broadcast_arrays(seen, expected, allowed)
    seen, expected = (np.where(np.abs(v) < 1e-4 * allowed, 0, v) for v in (seen, expected))
    gaps = np.abs(seen - expected)
    worst = np.unravel_index(np.argmax(gaps - allowed), gaps.shape)
    place = ""
    if gaps.size > 6 or gaps.ndim > 1:
        place = f"At position {list(map(int, worst))} of your result"
        seen, expected = seen[worst], expected[worst]
    digits = next((d for d in (4, 6) if show(seen, d) != show(expected, d)), 9)
    text = f"You return {show(seen, digits)}; expected {show(expected, digits)}."
    if allowed[worst] < gaps[worst] < 0.01 * np.abs(expected).max():
        text += f" The gap is {show(gaps[worst], 2)}, and {show(allowed[worst], 1)} is allowed."
    return in_setting(place, text)


def expect_close(
    seen: Any,
    expected: Any,
    setting: str = "",
    *,
    mistakes: Mistakes = (),
    otherwise: str = "",
    rtol: float = 1e-6,
    atol: float = 1e-9,
) -> None:
    """Fail unless `seen` agrees with `expected`.

        expect_close(answer.number(x), truth, "With 20 rows", mistakes=[summed], otherwise="...?")

    `setting` opens the message, and `otherwise` holds the questions to ask if no mistake fits.
    Rounding, a flipped sign, a factor of 2 and a few other patterns are recognised unasked.
    """
    seen, expected = np.asarray(seen, dtype=float), np.asarray(expected, dtype=float)
    is_close, is_too_round = agrees(seen, expected, rtol, atol), False
    if seen.shape == expected.shape:
        is_too_round = _is_too_round(seen, expected, rtol, atol)
    if is_close and not is_too_round:
        return
    miss = np.abs(seen - expected).max()

    def fits(value: Any) -> bool:
        # Far nearer than the truth is, or a value near both would be named by coincidence.
        is_comparable = np.ndim(value) == 0 or np.shape(value) == seen.shape
        is_near = is_comparable and np.abs(seen - value).max() <= miss / 5
        return bool(is_near and np.isfinite(value).all() and agrees(seen, value, rtol, atol))

    # Too few decimals pass in some worlds only, so they are refused wherever they are certain.
    contrast = _contrast(seen, expected, atol + rtol * np.abs(expected))
    failure = NotYet(in_setting(setting, contrast), otherwise=otherwise, by_chance=is_close)
    failure.result = seen
    failure.accepts = lambda other: agrees(np.reshape(other, seen.shape), expected, rtol, atol)
    failure.weigh(mistakes() if callable(mistakes) else mistakes, fits)
    if any(suspect.name == on_trial.get() for suspect in failure.suspects):
        return
    if is_too_round:
        failure.suspects.append(Mistake(seen, ROUNDED, name="rounded"))
    raise failure.weigh(_patterns(seen, expected, otherwise), fits)
