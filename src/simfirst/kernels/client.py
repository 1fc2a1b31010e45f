"""The judge's end of one kernel. Nothing that comes back is believed before its form is checked."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from simfirst.checks.failure import Cause
from simfirst.checks.host import Found, Outcome, Raised
from simfirst.checks.plain import Handle
from simfirst.kernels import wire
from simfirst.kernels.channel import Channel, Closed, TooLarge
from simfirst.kernels.watchdog import OverLimit, Watchdog

_SECONDS_BETWEEN_WAKES = 0.25
_MOST_ITEMS = 50


class KernelLost(BaseException):
    """The kernel can't go on. `reason` completes "The cell ...". No check's handler may stop it."""

    def __init__(self, reason: str, cause: Cause) -> None:
        super().__init__(reason)
        self.reason, self.cause = reason, cause


@dataclass(frozen=True)
class Failed:
    """A statement that raised, and the names that it would have set; `*` if those are unknown."""

    raised: Raised
    names: frozenset[str]


@dataclass(frozen=True)
class Executed:
    outputs: list[Any]  # As in a notebook file, and as little to be trusted.
    failures: list[Failed]


def _text(value: Any, length: int = 300) -> str:
    return str.encode(value[:length], errors="replace").decode()


def _raised(fields: Any) -> Raised:
    error, text, function, line, source, cause = fields
    if cause not in (Cause.RAISED, Cause.ABSENT, Cause.LIMIT):
        raise ValueError("no such cause")
    line = min(int.__index__(line), 10**9)
    return Raised(_text(error), _text(text, 2000), _text(function), line, _text(source), cause)


class Kernel:
    """Runs cells, and is the `Host` at which a check finds the answers."""

    def __init__(self, connection: socket.socket, watchdog: Watchdog) -> None:
        connection.settimeout(_SECONDS_BETWEEN_WAKES)
        self.watchdog = watchdog
        self._channel = Channel(connection, wire.Shared(), {"call": self._call_back}, watchdog.look)
        self._is_lost = False

    def _call_back(self, number: int, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self._channel.shared.functions[number](*args, **kwargs)

    @contextmanager
    def _reply(self, name: str, *arguments: Any) -> Iterator[Any]:
        """Yields the reply. If the block can't read it, the kernel is given up."""
        try:
            yield self._channel.request(name, *arguments)
        except OverLimit as excess:
            self._is_lost = True
            raise KernelLost(str(excess), Cause.LIMIT) from None
        except TooLarge:
            self._is_lost = True
            raise KernelLost("returned more data than can be checked", Cause.LIMIT) from None
        except (Closed, TypeError, ValueError, LookupError) as error:
            self._is_lost = True
            if isinstance(error, Closed) and not error.args:
                raise KernelLost("crashed Python or ran it out of memory", Cause.LIMIT) from None
            reason = f"left Python unable to reply ({str(error)[:200]})"
            raise KernelLost(reason, Cause.UNFINISHED) from None

    def start(self, folder: str, private: list[str] | None) -> str:
        """Move to `folder`, and be confined unless `private` is None. Returns any obstacle."""
        with self._reply("start", folder, private) as obstacle:
            return _text(obstacle)

    def execute(self, source: str) -> Executed:
        with self._reply("execute", source) as (outputs, failures):
            failed = [
                Failed(_raised(raised), frozenset(map(_text, names[:_MOST_ITEMS])))
                for raised, names in failures[:_MOST_ITEMS]
            ]
            return Executed(list(outputs), failed)

    def evaluate(self, source: str) -> tuple[float | None, Raised | None]:
        """Run an instructor's own test cell. Its last value if that is a number, or its error."""
        with self._reply("evaluate", source) as (number, raised):
            return number if number is None else float.__float__(number), raised and _raised(raised)

    def open(self, name: str, others: list[str]) -> Found:
        with self._reply("open", name, others) as (value, parameters, broken):
            return Found(value, [_text(parameter) for parameter in parameters], _text(broken))

    def seed(self, entropy: int) -> None:
        with self._reply("seed", entropy):
            pass

    def call(self, target: Any, calls: Sequence[tuple[Any, ...]], watch: list[str]) -> Outcome:
        named = target if isinstance(target, Handle) else (target.__module__, target.__qualname__)
        with self._reply("call", named, list(calls), watch) as (results, changed, banned, raised):
            if len(results) > len(calls) or (len(results) < len(calls)) != (raised is not None):
                raise ValueError("there is one result for each call")
            return Outcome(
                list(results),
                [int.__index__(position) for position in changed],
                [_text(routine) for routine in banned],
                None if raised is None else _raised(raised),
            )

    def restore_tools(self) -> bool:
        with self._reply("restore_tools") as were_any:
            return were_any is True

    def close(self) -> str:
        if self._is_lost:
            return ""
        with self._reply("close") as printed:
            self._channel.shared = wire.Shared()
            return _text(printed, 1000)
