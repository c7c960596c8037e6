"""Ctrl-C for work in the caller's own thread: at once in a slow call, but never in mid-change."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

# The command line gives SIGTERM the same handler as Ctrl-C.
SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Interrupts:
    """Takes over the signals that would raise KeyboardInterrupt. Only the main thread gets any."""

    def __init__(self, on_signal: Callable[[], None]) -> None:
        self.was_received = False
        self._on_signal, self._is_allowed = on_signal, False
        self._taken: list[signal.Signals] = []

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self._taken = [s for s in SIGNALS if signal.getsignal(s) is signal.default_int_handler]
        for each in self._taken:
            signal.signal(each, self._receive)
        return self

    def __exit__(self, *_: object) -> None:
        for each in self._taken:
            signal.signal(each, signal.default_int_handler)

    @contextmanager
    def allowed(self) -> Iterator[None]:
        """The block ends in KeyboardInterrupt after any signal, even one that it swallowed."""
        try:
            self._is_allowed = True
            if self.was_received:
                raise KeyboardInterrupt
            yield
        finally:
            self._is_allowed = False
        if self.was_received:
            raise KeyboardInterrupt

    def send(self) -> None:
        """From another thread. Only a real signal ends a sleep or a wait."""
        main = threading.main_thread().ident
        if self._taken and main and hasattr(signal, "pthread_kill"):
            signal.pthread_kill(main, self._taken[0])
        elif self._taken:
            signal.raise_signal(self._taken[0])

    def _receive(self, *_: object) -> None:
        self.was_received = True
        self._on_signal()
        if self._is_allowed:
            raise KeyboardInterrupt
