"""Lets code that was written for a live notebook, or for Colab, run unattended."""

import builtins
import concurrent.futures
import getpass
import multiprocessing
import multiprocessing.pool
import os
import pdb
import sys
import threading
from typing import Any
from unittest.mock import MagicMock


def _nothing(*args: Any, **kwargs: Any) -> None:
    return None


def _no_reply(*args: Any, **kwargs: Any) -> str:
    return ""


def _stay_in_one_process() -> None:
    """Worker processes need shared memory, which an isolated kernel lacks. Results are the same."""
    replacements = [
        (multiprocessing, "Pool", multiprocessing.pool.ThreadPool),
        (multiprocessing.get_context(), "Lock", threading.Lock),  # A ThreadPool takes two.
        (concurrent.futures, "ProcessPoolExecutor", concurrent.futures.ThreadPoolExecutor),
    ]
    for owner, name, replacement in replacements:
        setattr(owner, name, replacement)
    if data := sys.modules.get("torch.utils.data"):
        data.DataLoader._get_iterator = lambda loader: _without_workers(data, loader)


def _without_workers(data: Any, loader: Any) -> Any:
    vars(loader).update(num_workers=0, timeout=0, persistent_workers=False)  # It refuses `=`.
    return data.dataloader._SingleProcessDataLoaderIter(loader)


def make_unattended(shell: Any) -> None:
    """Nothing is installed, nothing waits for a person, and nothing ends the kernel politely."""
    shell.system = shell.ask_exit = _nothing
    shell.kernel = MagicMock()  # Notebooks ask it to restart after an install.
    builtins.input = getpass.getpass = _no_reply
    shell.getoutput = lambda *args, **kwargs: []
    for magic in ("pip", "conda", "mamba", "micromamba", "uv", "debug", "pdb", "autoreload"):
        shell.register_magic_function(_nothing, "line", magic)
    os.environ.update(PIP_NO_INDEX="1", PYTHONBREAKPOINT="0")
    pdb.set_trace = _nothing
    shell.user_ns.update(exit=sys.exit, quit=sys.exit)
    colab = MagicMock()
    sys.modules.setdefault("google", MagicMock(colab=colab))
    for name in ("", ".drive", ".files", ".output", ".userdata"):
        sys.modules[f"google.colab{name}"] = colab
    _stay_in_one_process()
