"""Runs an edited copy of an answer, which may do what its author never would, within bounds."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from types import FrameType
from typing import Any

import numpy as np
import psutil

CALL_SECONDS = 0.3
MORE_BYTES = 500 * 2**20
FILE = "<edited>"  # What the copy is compiled as.
_ENDLESS = "the edit made code that does not end"  # As a `SystemExit`, which few handlers catch.


@contextmanager
def _memory_capped() -> Iterator[None]:
    if sys.platform != "linux":  # The others have no such limit, or don't enforce it.
        yield
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    cap = psutil.Process().memory_info().data + MORE_BYTES
    resource.setrlimit(resource.RLIMIT_DATA, (cap if soft < 0 else min(cap, soft), hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


def _loop_watch(deadline: float) -> Callable[[FrameType, str, Any], Any]:
    """Stops one frame at the head of a loop that has lasted, which is no loop that tidies up.

    A loop in compiled code has no head here. It shows as one line that calls a function for ever.
    """
    heads: dict[int, float] = {}
    callees: dict[Any, float] = {}
    last = -1

    def note(begun: dict[Any, float], key: Any) -> None:
        now = time.monotonic()
        if now > deadline and now - begun.setdefault(key, now) > CALL_SECONDS / 3:
            raise SystemExit(_ENDLESS)

    def watch(frame: FrameType, event: str, code: Any) -> Any:
        nonlocal last
        if event == "callee":
            note(callees, (frame.f_lasti, code))
        elif event == "line":
            callees.clear()
            if frame.f_lasti <= last:
                note(heads, frame.f_lasti)
            last = frame.f_lasti
        return watch

    return watch


def bounded(function: Callable[..., Any], *args: Any) -> Any:
    """An exception at any moment could cut short a library that is putting a switch back, and so
    break later answers. It comes only in a loop, or as one of the student's functions starts."""
    deadline, previous, top = time.monotonic() + CALL_SECONDS, sys.gettrace(), sys._getframe()

    def watch(frame: FrameType, event: str, _: Any) -> Any:
        is_late = time.monotonic() > deadline
        if frame.f_code.co_filename == FILE or frame.f_globals.get("__name__") == "__main__":
            if is_late:
                raise SystemExit(_ENDLESS)
            return _loop_watch(deadline)
        outer: FrameType | None = frame
        while is_late and outer and outer is not top:  # Sooner, this would slow every library.
            outer.f_trace = outer.f_trace or _loop_watch(deadline)
            if outer is frame.f_back:
                outer.f_trace(outer, "callee", frame.f_code)
            outer = outer.f_back
        return None

    torch = sys.modules.get("torch")
    gradients = torch.set_grad_enabled(torch.is_grad_enabled()) if torch else nullcontext()
    # LAPACK can run for ever on an infinity.
    with _memory_capped(), np.errstate(divide="raise", over="raise"), gradients:
        sys.settrace(watch)
        try:
            return function(*args)
        finally:
            sys.settrace(previous)
