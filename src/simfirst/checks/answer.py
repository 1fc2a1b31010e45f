"""The student's function, as a check calls it."""

import contextlib
import functools
import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from simfirst.checks import display
from simfirst.checks.banned import Routine, rule
from simfirst.checks.failure import Cause, NotYet
from simfirst.checks.host import Found, Host, Raised
from simfirst.checks.plain import Handle, plain
from simfirst.checks.values import Array, as_array, as_number, as_numbers
from simfirst.checks.worlds import World

# Watching slows a Python loop several times over, so a check makes its small calls first.
WATCHED_CALLS = 3
REMEMBERED_CALLS = 50
FIRST_CALLS = 3


class Void(Exception):
    """Ends a check with no points at all, whatever block the call was made in."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause, self.message = cause, message


class Answer:
    """Calls the function on copies of its arguments, and turns its faults into plain sentences.

    Arguments and results are plain values (see `plain`). A function among the arguments is called
    back with plain values too. `rng` is the check's own generator: where the check passes it on,
    the answer gets another, from which it can't work out the planted truth.
    """

    def __init__(
        self, name: str, host: Host, found: Found, banned: Sequence[Routine], world: World
    ) -> None:
        self.name = name
        self.function: Handle = found.value
        self.rng = world.generator("check")
        self.changed_argument: str | None = None
        self.has_raised = False
        self.first_calls: list[tuple[Any, ...]] = []
        self._host, self._parameters, self._banned = host, found.parameters, banned
        self._own_rng = world.generator("answer")
        self._to_watch = WATCHED_CALLS if banned else 0
        self._calls: deque[tuple[tuple[Any, ...], Any]] = deque(maxlen=REMEMBERED_CALLS)
        self._stopped: NotYet | None = None

    def __call__(self, *args: Any) -> Any:
        """What the function returns. Prefer `number`, `numbers` or `array`."""
        return self.each([args])[0]

    def each(self, calls: Iterable[tuple[Any, ...]]) -> list[Any]:
        """The result for each tuple of arguments. It is much quicker than a loop of calls.

        estimates = [as_number(result) for result in answer.each(draw(rng) for _ in range(300))]
        """
        arguments = list(calls)
        results = self._run(self.function, arguments)
        for args in (args for args, result in zip(arguments, results) if result is None):
            failure = NotYet(
                f"`{self.name}` returned `None`. Does it end in a `return`? "
                "Printing a value does not return it.",
                name="returns-none",
                cause=Cause.FORM,
            )
            failure.arguments = args
            raise failure
        return results

    def ask(self, probe: Callable[..., Any] | Handle, *args: Any) -> Any:
        """Run `probe` beside the answer, where a handle among `args` is the object itself.

            network = as_handle(answer(sizes), "Module", "an `nn.Module`")
            outputs = answer.ask(probes.forward, network, X)

        A probe is a top-level function in the chapter's `probes.py`. The student's code can
        reach it, so it reports what happened, and knows no expected value. To have it call the
        answer, pass it `answer.function`. A function that the answer returned can be asked too.
        """
        return self._run(probe, [args])[0]

    def number(self, *args: Any, hint: str = "") -> float:
        return as_number(self(*args), hint=hint)

    def numbers(self, *args: Any, names: Sequence[str]) -> Array:
        """A tuple of single numbers, such as `names=("estimate", "se")`."""
        return as_numbers(self(*args), *names)

    def array(self, *args: Any, shape: tuple[int, ...], hint: str = "") -> Array:
        return as_array(self(*args), shape, hint=hint)

    def choice(self, options: str) -> str:
        """The letter that the function returns, which must be one of `options`."""
        result = self()
        letter = result.strip(" ().").lower() if isinstance(result, str) else ""
        if len(letter) != 1 or letter not in options:
            letters = ", ".join(f'`"{option}"`' for option in options)
            text = f"`{self.name}` should return one letter, in quotes: {letters}."
            raise NotYet(text, cause=Cause.FORM)
        return letter

    def parameter(self, at: int) -> str:
        """The name that the answer gives to the argument at this place."""
        names = self._parameters[: at + 1]
        return names[-1] if names else "args"

    def failing_arguments(self, failure: NotYet) -> tuple[Any, ...]:
        """Those of the call that `failure` is about, or none if that is not known."""
        is_judged = functools.partial(_is_same, judged=failure.result)
        known = self._calls if failure.result is not None else ()
        found = [args for args, result in known if any_part(result, is_judged)]
        return found[-1] if found else failure.arguments

    def failing_call(self, failure: NotYet) -> str:
        """The same call as code that the student can run."""
        args = self.failing_arguments(failure)
        return display.call(self.name, self._parameters, args) if args else ""

    def _given(self, value: Any) -> Any:
        if isinstance(value, Handle):
            return value
        if not callable(value):
            raise TypeError(f"A check can't pass a {type(value).__name__}; build it in a probe.")

        def called_back(*args: Any, **kwargs: Any) -> Any:
            try:
                return plain(value(*args, **kwargs), self._given)
            except NotYet as failure:  # It stands, even if the answer catches what is raised.
                self._stopped = self._stopped or failure
                raise RuntimeError("the check has stopped") from None

        return called_back

    def _run(self, target: Any, calls: list[tuple[Any, ...]]) -> list[Any]:
        calls = [
            plain(tuple(self._own_rng if arg is self.rng else arg for arg in args), self._given)
            for args in calls
        ]
        watched, rest = calls[: self._to_watch], calls[self._to_watch :]
        self._to_watch -= len(watched)
        patterns = [pattern for routine in self._banned for pattern in routine.patterns]
        return self._batch(target, watched, patterns) + self._batch(target, rest, [])

    def _batch(self, target: Any, calls: list[tuple[Any, ...]], watch: list[str]) -> list[Any]:
        if not calls:
            return []
        outcome = self._host.call(target, calls, watch)
        if outcome.banned:
            raise Void(
                Cause.BANNED,
                f"Your code calls {outcome.banned[0]}, which this exercise rules out. "
                f"{rule(self._banned)} To compare with the library, use a cell of your own.",
            )
        if is_answer := target == self.function:
            self._calls.extend(zip(calls, outcome.results))
            self.first_calls += calls[: FIRST_CALLS - len(self.first_calls)]
            if outcome.changed:
                self.changed_argument = self.parameter(outcome.changed[0])
        else:
            self._calls.clear()
        if stopped := self._stopped:
            self._stopped = None
            raise stopped
        if outcome.raised:
            self.has_raised = True
            raise self._explain(outcome.raised, calls[len(outcome.results)] if is_answer else None)
        return outcome.results

    def _explain(self, raised: Raised, args: tuple[Any, ...] | None) -> Exception:
        said = " ".join(re.sub(r"\x1b\[[\d;]*m", "", raised.text).split())[:300]
        problem = f"{raised.error}: {said}".rstrip(": .,")
        question = ""
        # A library, too, may raise it.
        is_stub = raised.error == "NotImplementedError" and "raise" in (raised.source or "raise")
        if is_stub and raised.function == self.name:
            stub = f"Replace `raise NotImplementedError()` in `{self.name}` with your code."
            return Void(Cause.BLANK, stub)
        if is_stub and raised.function:
            seen = f"`{self.name}` calls `{raised.function}`, which is not written yet."
        elif raised.function:
            seen = f"Your code raised {problem}. It happened in `{raised.function}`, on line "
            seen += f"{raised.line}: `{raised.source}`." if raised.source else f"{raised.line}."
            if raised.error == "NameError":
                question = "Is the name spelt right, and is it an argument or defined in your code?"
        elif args is None:
            seen = f"Using your work raised {problem}."
        else:
            seen = f"The check calls `{self.name}` with {len(args)} argument(s), and got {problem}."
            question = "Is the `def` line as it was given?"
        failure = NotYet(seen, otherwise=question, cause=Cause(raised.cause))
        failure.error, failure.arguments = raised.error, args or ()
        return failure


def any_part(result: Any, test: Callable[[Any], object]) -> bool:
    """Whether the result passes the test, or one of its parts does."""
    for part in (result, *(result if isinstance(result, tuple | list) else ())):
        with contextlib.suppress(ValueError, TypeError):  # Parts of unlike shapes make no array.
            if test(part):
                return True
    return False


def _is_same(part: Any, judged: Any) -> bool:
    return part is judged or np.array_equal(np.squeeze(part), np.squeeze(judged))
