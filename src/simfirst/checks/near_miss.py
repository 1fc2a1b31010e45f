"""Looks for one small edit that makes the student's answer pass.

It changes only the message. So it may stop after a time, and may trust what the kernel offers.
"""

import contextlib
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from simfirst.checks.answer import Answer, Void, any_part
from simfirst.checks.edits import Edited
from simfirst.checks.failure import NotYet, is_diagnosing
from simfirst.checks.plain import Handle

SECONDS_AT_HOME = 3.0
SECONDS_IN_GRADING = 1.2


def _is_data(value: Any) -> bool:
    return not (callable(value) or isinstance(value, Handle | np.random.Generator))


def near_miss(
    answer: Answer, failure: NotYet, passes: Callable[[Handle], bool], seconds: float
) -> str:
    """A sentence that says where to look, if an edit was found that `passes` the whole check."""
    deadline = time.monotonic() + seconds
    args = answer.failing_arguments(failure)
    # The failing call alone rejects most edits, and far sooner than the check would.
    accepts = failure.accepts if args and all(map(_is_data, args)) else None
    token = is_diagnosing.set(False)
    try:
        copies = answer.ask(Edited, answer.function)
        while time.monotonic() < deadline and (edit := answer.ask(copies)):
            copy, line, text, advice = edit
            with contextlib.suppress(Exception):  # An edit can misuse the check's functions too.
                if (not accepts or any_part(answer.ask(copy, *args), accepts)) and passes(copy):
                    found = f"One small change makes your answer pass, at line {line}: `{text}`."
                    return f"{found} {advice}"[:500]
    except (NotYet, Void):  # Code that the edits did not foresee must not cost the diagnosis.
        pass
    finally:
        is_diagnosing.reset(token)
    return ""
