"""Blocks that add to whatever failure happens inside them, a crash or a wrong shape included."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from simfirst.checks.failure import Mistake, NotYet, Picture, in_setting, is_diagnosing


@contextmanager
def case(
    setting: str = "", *, otherwise: str = "", credit: float = 0, picture: Picture | None = None
) -> Iterator[None]:
    """Say what the input was like. The options serve a failure that has none of its own.

    with case("With an empty cell", otherwise="What does a cell with no rows add?"):
        expect_close(answer.number(p, q), truth)
    """
    try:
        yield
    except NotYet as failure:
        failure.seen = in_setting(setting, failure.seen)
        failure.otherwise = failure.otherwise or otherwise
        failure.credit = failure.credit or credit
        failure.picture = failure.picture or picture
        raise


def passes(trial: Callable[..., object], *args: Any) -> bool:
    """Whether `trial(*args)` ends without a failure. It makes a control for `diagnosed`."""
    try:
        trial(*args)
    except NotYet:
        return False
    return True


@contextmanager
def diagnosed(
    diagnosis: str, *, name: str, when: Callable[[NotYet], object], credit: float = 0
) -> Iterator[None]:
    """Suspect a mistake whose wrong value can't be foreseen, `when` an experiment points to it.

    with diagnosed("It overflows.", name="overflow", when=lambda _: passes(trial, floats)):
        trial(pixels)

    `when` is given the failure, whose `cause` and `error`, such as "IndexError", it may read.
    """
    try:
        yield
    except NotYet as failure:
        if is_diagnosing.get() and when(failure):
            failure.suspects.insert(0, Mistake(None, diagnosis, credit, name=name))
        raise


@contextmanager
def illustrated_by(trial: Callable[[], object]) -> Iterator[None]:
    """Show what a wrong answer does to its user. `trial` runs once, and only after a failure.

    with illustrated_by(lambda: expect_unbiased(estimates(), effect, sd, "with a confounder")):
        expect_close(answer.number(y, d, z), effect, mistakes=rivals)

    If the trial fails a Monte Carlo comparison, its figures and its picture join the message.
    """
    try:
        yield
    except NotYet as failure:
        failure.illustration = failure.illustration or trial
        raise
