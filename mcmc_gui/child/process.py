"""The window's handle on its child. Nothing here waits for the child's work."""

import multiprocessing
import signal
import socket
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from mcmc_gui.child.host import Host
from mcmc_gui.child.messages import Failure
from mcmc_gui.child.serving import kill_descendants, serve
from mcmc_gui.child.wire import Wire

Reply = TypeVar("Reply")

# Time for a killed child to let go of its checkpoints. It takes milliseconds.
DYING_SECONDS = 0.08


class ChildDied(Exception):
    """The child ended without being told to. The message says how."""


class Child:
    def __init__(self, vault: Path) -> None:
        ours, theirs = socket.socketpair()
        spawn = multiprocessing.get_context("spawn")
        # Not a daemon, which could have no worker processes of its own.
        self._process = spawn.Process(target=serve, args=(theirs, vault))
        self._process.start()
        theirs.close()
        ours.setblocking(False)
        self._wire = Wire(ours)
        self._killed = False
        self._heard = time.monotonic()
        self._awaited: deque[tuple[Callable[[Any], None], Callable[[Failure], None]]] = deque()

    @property
    def idle(self) -> bool:
        return not self._awaited

    @property
    def silence(self) -> float:
        """For how many seconds the next reply has been owed."""
        return 0.0 if self.idle else time.monotonic() - self._heard

    def ask(
        self,
        command: Callable[[Host], Reply],
        then: Callable[[Reply], None],
        otherwise: Callable[[Failure], None],
    ) -> None:
        """Send a command. A later `collect` hands its reply to one of the two callbacks."""
        if self.idle:
            self._heard = time.monotonic()
        self._wire.post(command)
        self._awaited.append((then, otherwise))
        with suppress(ConnectionError):  # `collect` will say how the child died
            self._wire.flush()

    def collect(self) -> None:
        """Hand out the replies that have come."""
        while self._awaited:
            try:
                self._wire.flush()
                reply = self._wire.receive()
            except (BlockingIOError, ConnectionError):
                break
            self._heard = time.monotonic()
            then, otherwise = self._awaited.popleft()
            (otherwise if isinstance(reply, Failure) else then)(reply)
        code = self._process.exitcode
        if code is not None and not self._killed:
            raise ChildDied(signal.strsignal(-code) if code < 0 else f"exit status {code}")

    def kill(self) -> None:
        self._killed = True
        self._awaited.clear()
        if self._process.is_alive():
            kill_descendants(self._process.pid)
        self._process.kill()
        self._process.join(DYING_SECONDS)
        self._wire.close()
