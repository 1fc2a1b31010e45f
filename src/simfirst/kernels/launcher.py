"""Starts and ends kernel processes: forked from a warm parent on Linux, ordinary ones elsewhere."""

import contextlib
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

import simfirst
from simfirst.errors import CourseError
from simfirst.kernels import sandbox
from simfirst.kernels.client import Kernel, KernelLost
from simfirst.kernels.watchdog import Watchdog

STARTUP_SECONDS = 600

# The rest of the grader's environment may hold credentials. OpenBLAS reads its own settings.
_INHERITED = ("PATH", "HOME", "LANG", "LD_LIBRARY_PATH", "SYSTEMROOT", "USERPROFILE", "OPENBLAS_")
_ELSEWHERE = (
    "Keep the course and its .venv on a Linux disk, not under /mnt/c or in a folder that is "
    "mounted into a container, or pass --trust-submissions to run the code with all your rights."
)


def _environment() -> dict[str, str]:
    return {
        **{name: value for name, value in os.environ.items() if name.startswith(_INHERITED)},
        **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
        **dict.fromkeys(("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"), "1"),
        "JOBLIB_MULTIPROCESSING": "0",  # `n_jobs=-1` then needs no shared memory.
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": str(Path(simfirst.__file__).parents[1]),
        "PYTHONUTF8": "1",
        "NBGRADER_EXECUTION": "autograde",
    }


class Launcher:
    """A source of kernels, which processes forked from its owner can use too.

    `modules` are imported ahead. Given `private`, kernels are confined, and can read none of
    those folders even if one lies among the system's libraries.
    """

    def __init__(
        self,
        modules: Sequence[str] = (),
        private: Sequence[Path] | None = None,
        fork: bool = sys.platform == "linux",
    ) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="simfirst-"))
        self._private = None if private is None else [*map(str, private), str(self._folder)]
        self._server: subprocess.Popen[bytes] | None = None
        if fork:
            with socket.socket(socket.AF_UNIX) as listener:
                listener.bind(str(self._folder / "server"))
                listener.listen(socket.SOMAXCONN)
                number = listener.fileno()
                arguments = str(self._folder), str(number), *modules
                self._server = self._python("forkserver", *arguments, pass_fds=[number])

    def _python(self, module: str, *args: str, **options: Any) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", f"simfirst.kernels.{module}", *args],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=_environment() | {"IPYTHONDIR": str(self._folder)},
            cwd=self._folder,
            start_new_session=True,
            **options,
        )

    @contextlib.contextmanager
    def _forked(self, modules: Sequence[str]) -> Iterator[tuple[socket.socket, psutil.Process]]:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(STARTUP_SECONDS)
            try:
                connection.connect(str(self._folder / "server"))
                connection.sendall(f"{' '.join(modules)}\n".encode())
                process = psutil.Process(int(connection.recv(32)))
            except (OSError, ValueError):
                raise CourseError("The process that starts kernels ended. Try again.") from None
            try:
                yield connection, process
            finally:
                with contextlib.suppress(ProcessLookupError):
                    if process.is_running():  # Until the server reaps it, the number is its own.
                        os.killpg(process.pid, signal.SIGKILL)

    @contextlib.contextmanager
    def _spawned(self) -> Iterator[tuple[socket.socket, psutil.Process]]:
        token = secrets.token_hex(16).encode()
        with socket.create_server(("127.0.0.1", 0)) as listener, self._python("guest") as child:
            process = psutil.Process(child.pid)
            try:
                assert child.stdin
                child.stdin.write(b"%d %s\n" % (listener.getsockname()[1], token))
                child.stdin.close()
                listener.settimeout(STARTUP_SECONDS)
                with listener.accept()[0] as connection:
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    if connection.recv(len(token)) != token:
                        raise CourseError("Another program answered for a kernel. Try again.")
                    yield connection, process
            finally:
                with contextlib.suppress(psutil.NoSuchProcess):
                    for member in [*process.children(recursive=True), process]:
                        member.kill()

    @contextlib.contextmanager
    def kernel(
        self, files: Mapping[str, bytes] | None = None, modules: Sequence[str] = ()
    ) -> Iterator[Kernel]:
        """A fresh kernel, in a folder of its own that holds `files`."""
        with tempfile.TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as scratch:
            (folder := Path(scratch, "notebook")).mkdir()
            for path, content in (files or {}).items():
                with contextlib.suppress(OSError):  # A name that this computer can't hold.
                    (folder / path).parent.mkdir(parents=True, exist_ok=True)
                    (folder / path).write_bytes(content)
            with self._forked(modules) if self._server else self._spawned() as (wire, process):
                kernel = Kernel(wire, Watchdog(process, Path(scratch)))
                kernel.watchdog.allow(STARTUP_SECONDS)
                try:
                    obstacle = kernel.start(str(folder), self._private)
                except KernelLost as lost:
                    raise CourseError(f"A kernel could not start: it {lost.reason}.") from None
                if obstacle:
                    raise CourseError(f"Students' code can't be isolated: {obstacle}. {_ELSEWHERE}")
                yield kernel

    def prove_confinement(self, secrets: Sequence[Path]) -> None:
        """Stop unless a kernel reads the libraries, and reads neither the checks nor `secrets`."""
        planted = self._folder / "planted"
        planted.write_text("No kernel may read this.")
        with self.kernel() as kernel:

            def can_read(path: Path | str) -> bool:
                return not kernel.execute(f"open({str(path)!r}, 'rb').close()").failures

            for library in (os.__file__, psutil.__file__, simfirst.__file__):
                if not can_read(library):
                    raise CourseError(f"An isolated kernel can't read {library}. {_ELSEWHERE}")
            for secret in filter(can_read, (planted, sandbox.CHECKS / "__init__.py", *secrets)):
                raise CourseError(f"An isolated kernel could still read {secret}. {_ELSEWHERE}")

    def confine_if_possible(self) -> None:
        """Go on without confinement where it can't be proved."""
        try:
            self.prove_confinement([])
        except CourseError:
            self._private = None

    def close(self) -> None:
        if self._server:
            self._server.terminate()
            self._server.communicate()
        shutil.rmtree(self._folder, ignore_errors=True)
