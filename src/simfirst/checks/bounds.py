"""Runs an edited copy of an answer, which may do what its author never would, within bounds."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import numpy as np
import psutil

CALL_SECONDS = 0.3
MORE_BYTES = 500 * 2**20
FILE = "<edited>"  # What the copy is compiled as.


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


def bounded(function: Callable[..., Any], *args: Any) -> Any:
    deadline, previous = time.monotonic() + CALL_SECONDS, sys.gettrace()

    def watch(frame: FrameType, event: str, _: Any) -> Any:
        if time.monotonic() > deadline:
            raise SystemExit("the edit made code that does not end")  # Few handlers catch this.
        return watch if frame.f_code.co_filename == FILE else None

    # LAPACK can run for ever on an infinity.
    with _memory_capped(), np.errstate(divide="raise", over="raise"):
        sys.settrace(watch)
        try:
            return function(*args)
        finally:
            sys.settrace(previous)
