"""Keeps what an answer prints, warns or draws out of the test cell.

nbgrader pays nothing for a cell that writes to stderr, and a `print` in a function that the
check calls a thousand times would bury the verdict.
"""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout

import numpy as np
from IPython.utils.capture import capture_output

from simfirst import frameworks

KEPT_CHARACTERS = 1000


class _Beginning(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(0, KEPT_CHARACTERS - self.tell())])
        return len(text)


def _open_figures() -> set[int]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    return set(pyplot.get_fignums()) if pyplot else set()


@contextmanager
def quietly() -> Iterator[io.StringIO]:
    """Yields a buffer that holds the start of what was printed."""
    printed = _Beginning()
    figures = _open_figures()
    with (
        capture_output(stdout=False, stderr=False),
        redirect_stdout(printed),
        redirect_stderr(printed),
        frameworks.silenced(),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
    ):
        try:
            yield printed
        finally:
            for number in _open_figures() - figures:
                sys.modules["matplotlib.pyplot"].close(number)
