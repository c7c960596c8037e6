"""Length-prefixed pickles over a socket: non-blocking in the window, blocking in the worker.

A `multiprocessing.Pipe` would block the window halfway through a large message, and a reader thread
could garbage-collect Qt objects, which crashes.
"""

import pickle
import socket
import struct
from contextlib import suppress
from typing import Any

LENGTH = struct.Struct("!Q")
CHUNK_BYTES = 1 << 20


class Channel:
    """One end of a socket pair. Its methods block only if the socket does."""

    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        self._unsent = bytearray()
        self._unread = bytearray()

    def post(self, message: Any) -> None:
        """Queue a message for the next `flush`."""
        body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        self._unsent += LENGTH.pack(len(body)) + body

    def flush(self) -> None:
        with suppress(BlockingIOError):
            while self._unsent:
                del self._unsent[: self._socket.send(self._unsent)]

    def receive(self) -> Any:
        """The next message. Raises BlockingIOError if it is not all here yet."""
        self._fill(LENGTH.size)
        end = LENGTH.size + LENGTH.unpack_from(self._unread)[0]
        self._fill(end)
        body = self._unread[LENGTH.size : end]
        del self._unread[:end]
        return pickle.loads(body)

    def close(self) -> None:
        self._socket.close()

    def _fill(self, size: int) -> None:
        while len(self._unread) < size:
            chunk = self._socket.recv(CHUNK_BYTES)
            if not chunk:
                raise ConnectionResetError("the other process has ended")
            self._unread += chunk
