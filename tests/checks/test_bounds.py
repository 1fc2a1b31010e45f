"""An edited copy of an answer is stopped in time, and leaves nothing behind."""

import itertools
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from simfirst.checks import bounds
from simfirst.checks.edits import Edited, unedited

LOCKS = []
TABLE = pd.DataFrame({"x": [1.0, 2.0]})


def held():
    return len(LOCKS)


@contextmanager
def lock():
    """Like a library's switch: it takes several calls and a loop to set, and to put back."""
    LOCKS.append(1)
    for _ in range(3):
        held()
    try:
        yield
    finally:
        for _ in range(3):
            held()
        LOCKS.pop()


def library_loop():
    while True:
        with lock():
            held()


def own_loop():
    while True:
        with lock():
            held()


def own_loop_inside():
    with lock():
        while True:
            held()


def calls_the_library():
    library_loop()


class Endless:
    """Like `np.c_`, which NumPy reads as a sequence. This one gives up, so that a test ends."""

    def __getitem__(self, at):
        assert at < 10**5
        return at


def compiled_loop():
    with lock():
        sum(Endless())


def catches_everything():
    while True:
        try:
            held()
        except BaseException:
            continue


def branches(depth=60):
    return depth and branches(depth - 1) + branches(depth - 1)


@pytest.mark.parametrize(
    "endless",
    [own_loop, own_loop_inside, calls_the_library, compiled_loop, catches_everything, branches],
)
def test_a_copy_is_stopped_only_where_what_it_has_begun_is_undone(endless, monkeypatch):
    monkeypatch.setattr(bounds, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    LOCKS.clear()
    for ticks in range(60, 120):  # So that the time runs out at every step of the loop.
        monkeypatch.setattr(bounds, "CALL_SECONDS", ticks)
        with pytest.raises(SystemExit):
            unedited(endless)()
        assert not LOCKS


def test_a_helper_in_the_notebook_is_stopped_though_it_calls_nothing(monkeypatch):
    monkeypatch.setattr(bounds, "CALL_SECONDS", 0.01)
    notebook = {"__name__": "__main__"}
    exec("def helper(n):\n    while n:\n        n -= 1", notebook)
    with pytest.raises(SystemExit):
        bounds.bounded(notebook["helper"], 10**8)


def test_a_copy_cannot_leave_pytorchs_gradients_off():
    import torch

    with torch.enable_grad():
        bounds.bounded(torch.set_grad_enabled, False)
        assert torch.is_grad_enabled()


def doubled():
    table = TABLE.copy()
    table["x"] = 2 * table["x"]
    return table["x"].sum()


def test_a_copy_cannot_change_the_notebooks_data():
    results = []
    for copy, *_ in iter(Edited(doubled), None):
        try:
            results.append(copy())
        except Exception:
            continue
    assert 6 in results
    assert TABLE.to_dict("list") == {"x": [1, 2]}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_copy_cannot_take_the_computers_memory():
    with pytest.raises(MemoryError):
        bounds.bounded(np.empty, 2**27)
    assert np.empty(2**27).size and bounds.bounded(len, "ab") == 2
