"""Ctrl-C for work in the caller's own thread: at once in a slow call, but never in mid-change."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

# The command line gives SIGTERM the same handler as Ctrl-C.
SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Interrupts:
    """Takes over the signals that would raise KeyboardInterrupt. Only the main thread gets any."""

    def __init__(self, on_signal: Callable[[], None], may_send: bool = False) -> None:
        self.was_received = False
        self._on_signal, self._may_send = on_signal, may_send
        self._is_allowed = self._was_sent = False
        self._taken: dict[int, Any] = {}  # the handlers that were displaced

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            # A job in a shell's background ignores Ctrl-C, and `send` needs the signal even so.
            usual = [signal.default_int_handler, *[signal.SIG_IGN] * self._may_send]
            self._taken = {s: signal.getsignal(s) for s in SIGNALS if signal.getsignal(s) in usual}
        for each in self._taken:
            signal.signal(each, self._receive)
        return self

    def __exit__(self, *_: object) -> None:
        for each, handler in self._taken.items():
            signal.signal(each, handler)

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
        main, self._was_sent = threading.main_thread().ident, True
        for each in list(self._taken)[:1]:
            if main and hasattr(signal, "pthread_kill"):
                signal.pthread_kill(main, each)
            else:
                signal.raise_signal(each)

    def _receive(self, number: int, _: object) -> None:
        if self._taken[number] == signal.SIG_IGN and not self._was_sent:
            return
        self.was_received = True
        self._on_signal()
        if self._is_allowed:
            raise KeyboardInterrupt
