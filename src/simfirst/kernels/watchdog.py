"""Caps what a kernel and its children use between them, which no limit on one process can."""

import contextlib
import os
import time
from pathlib import Path

import psutil

from simfirst.kernels.sandbox import MEMORY_BYTES

DISK_BYTES = 500 * 2**20
TRAFFIC_BYTES = 1024 * 2**20
PROCESSES = 32
# A busy computer may stretch a cell's time on the clock this many times, and it still passes.
CLOCK_FACTOR = 10
_SECONDS_BETWEEN_LOOKS = 0.5


class OverLimit(BaseException):
    """The message completes "The cell ..."."""


def _cpu_seconds(process: psutil.Process) -> float:
    with contextlib.suppress(psutil.Error):
        return float(sum(process.cpu_times()[:4]))
    return 0


class Watchdog:
    def __init__(self, process: psutil.Process, scratch: Path) -> None:
        self._process, self._scratch = process, scratch
        self._family = [process]
        self._at_birth = self._work()
        self.allow(0)

    def _work(self) -> float:
        """The judge's share counts, since an answer can keep it busy with calls."""
        return time.thread_time() + sum(map(_cpu_seconds, self._family))

    @property
    def seconds_used(self) -> float:
        return self._work() - self._at_birth

    def allow(self, seconds: float) -> None:
        """Start a cell or a test, which may use this much of a processor's time."""
        self._seconds, self.traffic = seconds, 0
        self._work_before, self._start = self._work(), time.monotonic()
        self._next_look = self._start + _SECONDS_BETWEEN_LOOKS

    def _disk_is_full(self) -> bool:
        room = DISK_BYTES
        for folder, folders, files in os.walk(self._scratch):
            for name in folders + files:
                with contextlib.suppress(OSError):  # Even an empty file costs the disk something.
                    room -= max(os.lstat(os.path.join(folder, name)).st_size, 32 * 2**10)
                if room < 0:
                    return True
        return False

    def look(self, traffic: int = 0) -> None:
        """Raise `OverLimit` if the running cell has done too much, and it is time to look."""
        self.traffic += traffic
        if self.traffic > TRAFFIC_BYTES:
            raise OverLimit("passed more data to and from the check than it can hold")
        if time.monotonic() < self._next_look:
            return
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        with contextlib.suppress(psutil.Error):
            self._family = [self._process, *self._process.children(recursive=True)]
            if self._process.status() == psutil.STATUS_ZOMBIE:  # A child may keep the wire open.
                raise OverLimit("crashed Python or ran it out of memory")
            if len(self._family) > PROCESSES:
                raise OverLimit(f"started over {PROCESSES} processes")
            if sum(member.memory_info().rss for member in self._family) > MEMORY_BYTES:
                raise OverLimit("ran out of memory")
        if self._work() - self._work_before > self._seconds:
            raise OverLimit(f"was stopped after {self._seconds:g} seconds of computing")
        if time.monotonic() - self._start > CLOCK_FACTOR * self._seconds:
            raise OverLimit(f"was stopped after {CLOCK_FACTOR * self._seconds:g} seconds")
        if self._disk_is_full():
            raise OverLimit(f"wrote over {DISK_BYTES // 2**20} MB of files")
