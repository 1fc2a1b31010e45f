"""A process that imports the libraries once, then forks a kernel for each connection.

It is started afresh, not forked from the grader, so its memory holds no solution, no seed and
nobody's work. A client sends one line: `import` or `fork`, and the modules to import first. After
`fork` it gets the kernel's pid on one line, and from then on the connection is the kernel's. When
the server's input closes, or it is told to stop, it ends its kernels.
"""

import contextlib
import gc
import importlib
import os
import select
import shutil
import signal
import socket
import sys
from collections.abc import Iterable


def _import(modules: Iterable[str]) -> None:
    for module in modules:
        # A module that fails here fails again in the notebook, where it is reported.
        with contextlib.suppress(Exception):
            importlib.import_module(module)
    gc.freeze()  # Keeps the collector from copying the pages that kernels share.


def _end(pid: int) -> None:
    for kill in (os.kill, os.killpg):  # The first serves a kernel that has no group yet.
        with contextlib.suppress(ProcessLookupError):
            kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)


def _has_ended(pid: int) -> bool:
    return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None


def main(folder: str, descriptor: str) -> None:
    listener = socket.socket(fileno=int(descriptor))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    kernels: set[int] = set()
    try:
        gc.disable()  # Imports make much to keep and little to collect.
        from simfirst.kernels import guest

        shell = guest.prepare()
        while listener in select.select([listener, sys.stdin], [], [])[0]:
            for pid in [pid for pid in kernels if _has_ended(pid)]:
                kernels.remove(pid)
                _end(pid)
            with listener.accept()[0] as connection, contextlib.suppress(OSError):
                with connection.makefile("rb", buffering=0) as lines:
                    request, _, modules = lines.readline().decode().partition(" ")
                _import(module for module in modules.split() if module not in sys.modules)
                if request.strip() != "fork":
                    continue
                if pid := os.fork():
                    kernels.add(pid)
                    continue
                try:
                    os.setsid()
                    listener.close()
                    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
                    signal.signal(signal.SIGTERM, signal.SIG_DFL)
                    gc.enable()
                    connection.sendall(f"{os.getpid()}\n".encode())
                    guest.Guest(shell, connection).serve()
                finally:
                    os._exit(1)
    finally:
        for pid in kernels:
            _end(pid)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)  # Unloading the frameworks would take a second.


if __name__ == "__main__":
    main(*sys.argv[1:])
