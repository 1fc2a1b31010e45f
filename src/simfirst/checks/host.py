"""The side of a check on which the student's code runs. It reports facts, and judges nothing."""

import inspect
import linecache
import random
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from simfirst.checks import banned, lookup
from simfirst.checks.failure import Cause
from simfirst.checks.plain import Handle, is_unchanged, plain
from simfirst.checks.quiet import quietly

_PYTHONS: Any = random.getstate.__self__  # type: ignore[attr-defined]


@dataclass(frozen=True)
class Found:
    """What the notebook holds under an exercise's name, and the names of its parameters.

    `broken` says why the latest cell that tried to define it could not run. `is_live` says that a
    person runs the cells, so that memory may hold code which they have since edited.
    """

    value: Any
    parameters: list[str]
    broken: str
    is_live: bool = False


@dataclass(frozen=True)
class Raised:
    """An exception, and the deepest line of the student's own that it passed through, if any."""

    error: str
    text: str
    function: str = ""
    line: int = 0
    source: str = ""
    cause: str = Cause.RAISED.value


def raised_by(error: BaseException, module: str | None = "__main__") -> Raised:
    """`module` is where the student's own code lives."""
    chain = (error, error.__cause__, error.__context__)
    cause = Cause.LIMIT if isinstance(error, MemoryError) else Cause.RAISED
    if any(isinstance(link, ImportError | OSError) for link in chain):
        cause = Cause.ABSENT
    kind, text = type(error).__name__, str(error)[:2000]
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__") == module:
            source = linecache.getline(frame.f_code.co_filename, line).strip()
            return Raised(kind, text, frame.f_code.co_name, line, source, cause.value)
    return Raised(kind, text, cause=cause.value)


@dataclass
class Outcome:
    """Of a run of calls, which stops at an exception. `changed` holds positions of arguments."""

    results: list[Any] = field(default_factory=list)
    changed: list[int] = field(default_factory=list)
    banned: list[str] = field(default_factory=list)
    raised: Raised | None = None


class Host(Protocol):
    """What a check needs of the place where an answer lives. All between `open` and `close`."""

    def open(self, name: str, others: list[str]) -> Found:
        """Ready the notebook for the check of `name`. `others` names the chapter's answers."""

    def seed(self, entropy: int) -> None:
        """Seed the global generators, so that an answer which uses one is judged repeatably."""

    def call(self, target: Any, calls: Sequence[tuple[Any, ...]], watch: list[str]) -> Outcome:
        """Call a handle or a probe with each tuple of arguments, watching for banned patterns."""

    def restore_tools(self) -> bool:
        """Put back the built-ins, imports and answers whose names were reused, if any were."""

    def close(self) -> str:
        """Leave the notebook as it was, and return the start of what was printed."""


class Notebook:
    """The host that a notebook's own namespace makes."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._objects: list[Any] = []
        self._undo = ExitStack()

    def open(self, name: str, others: list[str]) -> Found:
        self._printed = self._undo.enter_context(quietly())
        self._others = others
        self._swap(lookup.reused_answers([name], self._namespace))
        # `np.random.seed = 42` is a common slip, and must not stop the check.
        for module, seed in [(np.random, np.random.mtrand.seed), (random, _PYTHONS.seed)]:
            self._undo.enter_context(lookup.swapped(vars(module), {"seed": seed}))
        self._undo.callback(random.setstate, random.getstate())
        self._undo.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):  # TensorFlow has no way to put its state back.
            self._undo.enter_context(torch.random.fork_rng(devices=[]))
        value = self._namespace.get(name)
        self._module = getattr(value, "__module__", None)
        broken = lookup.why_not_defined(name, value)
        if not callable(value):
            return Found(plain(value, self._keep), [], broken)
        is_function = inspect.isfunction(value)
        parameters = list(inspect.signature(value).parameters) if is_function else []
        return Found(
            Handle(self._keep(value).number, ("function",)), parameters, broken, lookup.is_live()
        )

    def _swap(self, values: dict[str, Any]) -> bool:
        self._undo.enter_context(lookup.swapped(self._namespace, values))
        return bool(values)

    def seed(self, entropy: int) -> None:
        shared = np.random.default_rng(entropy)
        names = [k for k, v in self._namespace.items() if isinstance(v, np.random.Generator)]
        self._swap(dict.fromkeys(names, shared))
        python_seed, numpy_seed = (int(shared.integers(2**32)) for _ in range(2))
        if torch := sys.modules.get("torch"):
            torch.default_generator.manual_seed(python_seed)
        if keras := sys.modules.get("keras"):
            keras.utils.set_random_seed(python_seed)
        random.seed(python_seed)
        np.random.seed(numpy_seed)

    def restore_tools(self) -> bool:
        answers = lookup.reused_answers(self._others, self._namespace)
        return self._swap(lookup.reused_tools(self._namespace) | answers)

    def close(self) -> str:
        self._objects.clear()
        self._undo.close()
        return self._printed.getvalue()

    def _keep(self, value: Any) -> Handle:
        self._objects.append(value)
        return Handle(len(self._objects) - 1, tuple(kind.__name__ for kind in type(value).__mro__))

    def _live(self, value: Any) -> Any:
        """The object behind a handle, or a check's function as the answer gets it."""
        if isinstance(value, Handle):
            return self._objects[value.number]

        def given_function(*args: Any, **kwargs: Any) -> Any:
            # What the check's own function does is not the student's doing, and is not watched.
            tracer = sys.gettrace()
            sys.settrace(None)
            try:
                with banned.profiled(None) if sys.getprofile() else nullcontext():
                    args, kwargs = plain((args, kwargs), self._keep)
                    return plain(value(*args, **kwargs), self._live)
            finally:
                sys.settrace(tracer)

        return given_function

    def call(self, target: Any, calls: Sequence[tuple[Any, ...]], watch: list[str]) -> Outcome:
        function: Callable[..., Any] = self._live(target) if isinstance(target, Handle) else target
        outcome = Outcome()
        watcher = banned.watcher(tuple(watch), outcome.banned)
        for args in calls:
            copies = plain(args, self._live)
            try:
                with banned.profiled(watcher) if watch else nullcontext():
                    outcome.results.append(plain(function(*copies), self._keep))
            except (Exception, SystemExit) as error:
                outcome.raised = raised_by(error, self._module)
                break
            if not outcome.changed:
                pairs = enumerate(zip(args, copies))
                outcome.changed = [at for at, pair in pairs if not is_unchanged(*pair)]
        return outcome
