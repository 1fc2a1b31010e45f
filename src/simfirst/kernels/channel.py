"""Requests and replies over a socket, alike at both ends.

A frame is two lengths, of the JSON and of the arrays' bytes, and then those (see `wire`). It holds

    ("request", name, arguments)
    ("reply", value, generators)
    ("error", (class name, text), generators)

A reply returns the state of each generator that its request mentioned. While one end waits for a
reply it serves the other's requests, which is how an answer calls a check's function.
"""

import builtins
import socket
import struct
import threading
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from simfirst.kernels import wire

TEXT_BYTES = 16 * 2**20
ARRAY_BYTES = 256 * 2**20
DEEPEST = 20  # Requests made while serving a request.

_SWELLING = 15  # JSON takes about this many times its length more, once it is Python's objects.
_CHUNK_BYTES = 2**16
_LENGTHS = struct.Struct("!QQ")


class Closed(BaseException):
    """The other end is gone, or has broken a rule. No `except Exception` on the way may stop it."""


class TooLarge(Closed):
    pass


class Channel:
    """`watch` is told the size of all that passes, and 0 when a socket times out. It may raise."""

    def __init__(
        self,
        connection: socket.socket,
        shared: wire.Shared,
        services: Mapping[str, Callable[..., Any]],
        watch: Callable[[int], None] = lambda size: None,
    ) -> None:
        self.shared = shared
        self._connection, self._services, self._watch = connection, services, watch
        self._lock, self._depth = threading.RLock(), 0
        self._arrived = bytearray()

    def _waiting(self, move: Callable[[Any], Any], argument: Any) -> Any:
        while True:
            try:
                if moved := move(argument):
                    return moved
                raise Closed
            except TimeoutError:
                self._watch(0)
            except OSError:
                raise Closed from None

    def _send(self, *message: Any) -> None:
        text, blob = wire.encode(message, self.shared)
        rest = memoryview(_LENGTHS.pack(len(text), len(blob)) + text + blob)
        self._watch(len(rest))
        while rest:
            rest = rest[self._waiting(self._connection.send, rest) :]

    def _read(self, size: int) -> bytearray:
        """A small message arrives whole, so its later parts cost no call to the system."""
        while len(self._arrived) < size:
            self._arrived += (chunk := self._waiting(self._connection.recv, _CHUNK_BYTES))
            self._watch(len(chunk))
        content = self._arrived[:size]
        del self._arrived[:size]
        return content

    def _receive(self) -> tuple[str, Any, Any, list[Any]]:
        n_text, n_blob = _LENGTHS.unpack(self._read(_LENGTHS.size))
        if not self.shared.stand_in and (n_text > TEXT_BYTES or n_blob > ARRAY_BYTES):
            raise TooLarge
        self._watch(_SWELLING * n_text)
        text, blob = self._read(n_text), self._read(n_blob)
        try:
            (kind, first, second), generators = wire.decode(text, blob, self.shared)
        except (wire.Unreadable, TypeError, ValueError) as error:
            raise Closed(str(error)) from None
        if not isinstance(kind, str):
            raise Closed("no such message")
        return kind, first, second, generators

    def _serve(self, name: Any, arguments: Any, generators: list[Any]) -> None:
        try:
            self._send("reply", self._services[name](*arguments), generators)
        except Exception as error:
            self._send("error", (type(error).__name__, str(error)), generators)

    def serve_forever(self) -> NoReturn:
        while True:
            self._serve(*self._receive()[1:])

    def request(self, name: str, *arguments: Any) -> Any:
        """The other end's reply. Its exception is raised here, under the same name."""
        with self._lock:
            self._depth += 1
            try:
                if self._depth > DEEPEST:
                    raise Closed("requests are nested too deeply")
                self._send("request", name, arguments)
                while (message := self._receive())[0] == "request":
                    self._serve(*message[1:])
            finally:
                self._depth -= 1
        kind, value = message[:2]
        if kind == "reply":
            return value
        if not self.shared.stand_in:  # A kernel reports a student's exceptions in its replies.
            raise Closed(f"{value!r:.200}")
        known = getattr(builtins, value[0], None)
        raise (known or type(value[0], (Exception,), {}))(value[1])
