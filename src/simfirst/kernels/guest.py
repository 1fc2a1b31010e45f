"""The kernel's end: it runs a notebook's cells, and calls its answers when the judge asks.

No seed, check or hidden test is ever here, and no score is made here.
"""

import ast
import functools
import importlib
import os
import random
import socket
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from simfirst.checks import Chapter, Handle, Verdict
from simfirst.checks.host import Notebook, raised_by
from simfirst.checks.quiet import quietly
from simfirst.kernels import sandbox, wire
from simfirst.kernels.channel import Channel, Closed
from simfirst.kernels.shell import Shell
from simfirst.kernels.unattended import make_unattended


def _not_here(package: str) -> NoReturn:
    raise RuntimeError("In grading, the checks run outside the notebook.")


def prepare() -> Shell:
    """All that every kernel shares, so that it can be done before a fork."""
    Chapter.load = staticmethod(_not_here)  # type: ignore[method-assign]
    return Shell.create()


class Guest:
    def __init__(self, shell: Shell, connection: socket.socket) -> None:
        self._shell = shell
        self._notebook = Notebook(shell.user_ns)
        names = ("start", "execute", "evaluate", "open", "seed", "call", "restore_tools", "close")
        services = {name: getattr(self, name, None) or self._ask(name) for name in names}
        self._channel = Channel(connection, wire.Shared(self._stand_in), services)

    def _ask(self, name: str) -> Any:
        return lambda *args: getattr(self._notebook, name)(*args)

    def _stand_in(self, number: int) -> Any:
        return lambda *args, **kwargs: self._channel.request("call", number, args, kwargs)

    def start(self, folder: str, private: list[str] | None) -> str:
        os.chdir(folder)
        scratch = os.path.dirname(folder)
        os.environ.update(dict.fromkeys(("HOME", "TMPDIR", "IPYTHONDIR"), scratch))
        tempfile.tempdir = scratch
        if private is not None:
            try:
                sandbox.confine(Path(scratch), map(Path, private))
            except OSError as error:
                return str(error)
        sys.path.insert(0, os.getcwd())
        make_unattended(self._shell)
        random.seed(0)
        np.random.seed(0)
        return ""

    def execute(self, source: str) -> Any:
        self._shell.run(source)
        failures = [(astuple(raised_by(e)), list(names)) for e, names in self._shell.failures]
        return self._shell.outputs, failures

    def evaluate(self, source: str) -> Any:
        namespace = self._shell.user_ns
        try:
            with quietly():
                body = ast.parse(self._shell.transform_cell(source)).body
                last: Any = body.pop() if body and isinstance(body[-1], ast.Expr) else None
                exec(compile(ast.Module(body, []), "<test>", "exec"), namespace)
                value = last and eval(
                    compile(ast.Expression(last.value), "<test>", "eval"), namespace
                )
        except (Exception, SystemExit) as error:
            return None, astuple(raised_by(error))
        value = value.score if isinstance(value, Verdict) else value
        return float(value) if isinstance(value, int | float | np.number | np.bool_) else None, None

    def open(self, name: str, others: list[str]) -> Any:
        self._notebook = Notebook(self._shell.user_ns)
        found = self._notebook.open(name, others)
        return found.value, found.parameters, found.broken

    def call(self, target: Any, calls: Sequence[tuple[Any, ...]], watch: list[str]) -> Any:
        if not isinstance(target, Handle):
            module, name = target
            target = functools.reduce(getattr, name.split("."), importlib.import_module(module))
        done = self._notebook.call(target, calls, watch)
        return done.results, done.changed, done.banned, done.raised and astuple(done.raised)

    def close(self) -> str:
        self._channel.shared = wire.Shared(self._stand_in)
        return self._notebook.close()

    def serve(self) -> NoReturn:
        try:
            self._channel.serve_forever()
        except Closed:
            os._exit(0)


if __name__ == "__main__":  # Where there is no fork. The judge says where it listens.
    port, token = sys.stdin.readline().split()
    judge = socket.create_connection(("127.0.0.1", int(port)))
    judge.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    judge.sendall(token.encode())
    Guest(prepare(), judge).serve()
