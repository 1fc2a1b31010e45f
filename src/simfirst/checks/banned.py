"""The routines that an exercise rules out, and the watch that notices a call to one.

Calls are watched as they happen, so an alias or a helper function changes nothing, and neither
does an unused import or a comparison with the library elsewhere in the notebook.
"""

import cProfile
import functools
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from types import FrameType
from typing import Any


class Routine:
    """What a prompt calls a routine, and patterns over `module.function` that a call matches.

    Routine("`scipy.stats.bootstrap`", "scipy.stats.*.bootstrap")

    Only code written in Python can be seen, so not a NumPy ufunc or a method written in C.
    """

    def __init__(self, label: str, *patterns: str) -> None:
        self.label, self.patterns = label, patterns


# Conveniences such as `sm.add_constant` match none of these.
REGRESSIONS = (
    Routine(
        "a regression from statsmodels or linearmodels",
        *("statsmodels.base.*", "statsmodels.genmod.*", "statsmodels.regression.*"),
        *("statsmodels.sandbox.*", "statsmodels.stats.sandwich_covariance.*"),
        *("linearmodels.iv.*", "linearmodels.panel.*", "linearmodels.system.*"),
    ),
    Routine("`sklearn.linear_model`", "sklearn.linear_model.*"),
    Routine("`scipy.stats.linregress`", "scipy.stats.*.linregress"),
)
MODEL_SELECTION = Routine("`sklearn.model_selection`", "sklearn.model_selection.*")
BOOTSTRAP = Routine("`scipy.stats.bootstrap`", "scipy.stats.*.bootstrap")
RESAMPLING_TESTS = (
    Routine("`scipy.stats.permutation_test`", "scipy.stats.*.permutation_test"),
    Routine("`scipy.stats.monte_carlo_test`", "scipy.stats.*.monte_carlo_test"),
)
ESTIMATORS = (*REGRESSIONS, MODEL_SELECTION, BOOTSTRAP, *RESAMPLING_TESTS)


def rule(banned: Sequence[Routine]) -> str:
    """The sentence in which a prompt names what is ruled out."""
    *others, last = [routine.label for routine in banned] or [""]
    return last and f"Don't call {', '.join(others)}{' or ' if others else ''}{last}."


@functools.cache
def matches(module: str, function: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(f"{module}.{function}", pattern) for pattern in patterns)


def _is_importing(frame: FrameType | None) -> bool:
    while frame is not None and "importlib._bootstrap" not in frame.f_code.co_filename:
        frame = frame.f_back
    return frame is not None


@contextmanager
def profiled(watch: Callable[[FrameType, str, Any], None] | None) -> Iterator[None]:
    """Watch this thread and those that it starts. `None` looks away."""
    previous = sys.getprofile(), threading.getprofile()
    threading.setprofile(watch)
    sys.setprofile(watch)
    try:
        yield
    finally:
        if isinstance(previous[0], cProfile.Profile):  # As under `%%prun`. It is no function.
            previous[0].enable()
        else:
            sys.setprofile(previous[0])
        threading.setprofile(previous[1])


def watcher(patterns: tuple[str, ...], found: list[str]) -> Callable[[FrameType, str, Any], None]:
    """A profiler that adds the first matching call to `found`."""

    def watch(frame: FrameType, event: str, _: Any) -> None:
        if event != "call" or found:
            return
        module = str(frame.f_globals.get("__name__"))
        if matches(module, frame.f_code.co_name, patterns) and not _is_importing(frame):
            library = module.partition(".")[0]
            routine = frame.f_code.co_qualname.removesuffix(".__init__")
            found.append(f"`{routine}` from {library}")

    return watch
