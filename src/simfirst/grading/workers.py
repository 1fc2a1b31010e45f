"""Judges that work side by side, each in a process of its own, since the checks compute too."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from nbformat import NotebookNode
from threadpoolctl import threadpool_limits

from simfirst.gradebook.records import Record
from simfirst.grading.grader import Grader
from simfirst.kernels.processes import ONE_THREAD
from simfirst.submissions.intake import Chosen

START_METHOD = "fork" if sys.platform == "linux" else "spawn"

Graded = tuple[Record, dict[str, NotebookNode]]

_grader: Grader


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _take_a_core(count: int, taken: Any) -> None:
    """A judge and its kernels take turns, and wake each other far sooner on one core."""
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    if len(cores) == count:
        with taken.get_lock():
            os.sched_setaffinity(0, {cores[taken.value]})
            taken.value += 1


def _set_up(grader: Grader, count: int, taken: Any) -> None:
    global _grader
    _grader = grader
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent takes Ctrl-C, and ends the kernels.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    threadpool_limits(1)
    os.environ.update(ONE_THREAD)  # For the libraries that a model answer has yet to load.
    _take_a_core(count, taken)
    gc.freeze()


def _grade(student: str, chosen: Chosen) -> Graded:
    return _grader.grade(student, chosen)


class Workers:
    def __init__(self, grader: Grader, count: int) -> None:
        self._grader, self.count = grader, count
        self._pool: ProcessPoolExecutor | None = None

    def submit(self, student: str, chosen: Chosen) -> Future[Graded]:
        if self._pool is None:
            self._grader.start()  # Before the fork, so that the checks are loaded once.
            context = multiprocessing.get_context(START_METHOD)
            arguments = self._grader, self.count, context.Value("i")
            self._pool = ProcessPoolExecutor(self.count, context, _set_up, arguments)
        try:
            return self._pool.submit(_grade, student, chosen)
        except BrokenProcessPool:  # A judge was killed. Its students fail, and the rest go on.
            self._pool = None
            return self.submit(student, chosen)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)
        for process in multiprocessing.active_children():
            process.kill()
        self._grader.close()
