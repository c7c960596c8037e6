"""Starts, talks to and kills the worker process, without ever waiting for a reply."""

import multiprocessing
import signal
import socket
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from mcmc_gui.worker.channel import Channel
from mcmc_gui.worker.handler import RequestHandler
from mcmc_gui.worker.replies import ErrorReply
from mcmc_gui.worker.server import kill_descendants, serve

Reply = TypeVar("Reply")

# Time for a killed worker to release the locks on its checkpoints. It takes milliseconds.
EXIT_WAIT_SECONDS = 0.08


class WorkerDied(Exception):
    """The worker exited unexpectedly. The message gives the signal or exit status."""


class WorkerProcess:
    def __init__(self, autosave: Path) -> None:
        ours, theirs = socket.socketpair()
        spawn = multiprocessing.get_context("spawn")
        # Not a daemon, which could have no worker processes of its own.
        self._process = spawn.Process(target=serve, args=(theirs, autosave))
        self._process.start()
        theirs.close()
        ours.setblocking(False)
        self._channel = Channel(ours)
        self._killed = False
        self._last_reply_at = time.monotonic()
        self._callbacks: deque[tuple[Callable[[Any], None], Callable[[ErrorReply], None]]] = deque()

    @property
    def idle(self) -> bool:
        return not self._callbacks

    @property
    def seconds_waiting(self) -> float:
        """How long the window has been waiting for the next reply."""
        return 0.0 if self.idle else time.monotonic() - self._last_reply_at

    def send(
        self,
        request: Callable[[RequestHandler], Reply],
        on_success: Callable[[Reply], None],
        on_error: Callable[[ErrorReply], None],
    ) -> None:
        """Send a request. A later `collect` passes its reply to one of the two callbacks."""
        if self.idle:
            self._last_reply_at = time.monotonic()
        self._channel.post(request)
        self._callbacks.append((on_success, on_error))
        with suppress(ConnectionError):  # `collect` will raise WorkerDied
            self._channel.flush()

    def collect(self) -> None:
        """Pass each reply that has arrived to its callback."""
        while self._callbacks:
            try:
                self._channel.flush()
                reply = self._channel.receive()
            except (BlockingIOError, ConnectionError):
                break
            self._last_reply_at = time.monotonic()
            on_success, on_error = self._callbacks.popleft()
            (on_error if isinstance(reply, ErrorReply) else on_success)(reply)
        code = self._process.exitcode
        if code is not None and not self._killed:
            raise WorkerDied(signal.strsignal(-code) if code < 0 else f"exit status {code}")

    def kill(self) -> None:
        self._killed = True
        self._callbacks.clear()
        if self._process.is_alive():
            kill_descendants(self._process.pid)
        self._process.kill()
        self._process.join(EXIT_WAIT_SECONDS)
        self._channel.close()
