"""Sees a job or a study through to its end, whatever the user or the density does meanwhile."""

import math
import signal
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from core.parallel.workers import Workers
from core.results.snapshot import Status
from core.targets.guard import Abandoned

# C and Fortran put large arrays on the stack. Pages that are never used cost nothing.
STACK_BYTES = 2**26
# The command line gives SIGTERM the same handler as Ctrl-C.
SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Interrupts:
    """Ctrl-C for work in the main thread: at once where it is allowed, and else put off."""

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


_starting = threading.Lock()


class Driver(ABC):
    """Works in the caller's thread, where the density's signals are as in a script, or its own."""

    def __init__(self, workers: Workers, has_deadlines: bool = False) -> None:
        self._workers, self._has_deadlines = workers, has_deadlines
        self._interrupts = Interrupts(workers.refuse_calls, may_send=has_deadlines)
        self._deadline = math.inf  # of the chunk in hand
        self._is_stopped = False
        self._error: BaseException | None = None
        self._finishing, self._finished = threading.Lock(), threading.Event()

    @abstractmethod
    def status(self) -> Status: ...

    @abstractmethod
    def _work(self) -> str:
        """Returns why it ended."""

    @abstractmethod
    def _keep_result(self, ending: str) -> None:
        """Called once, and from another thread if the work in hand is given up."""

    @property
    def done(self) -> bool:
        return self._finished.is_set()

    def join(self, timeout: float | None = None) -> bool:
        """Wait for the end, and say whether it has come."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        # In short waits, since a long one hides Ctrl-C on Windows.
        while not self._finished.wait(max(0, min(0.1, deadline - time.monotonic()))):
            if time.monotonic() >= deadline:
                return False
        return True

    def run_in_background(self) -> None:
        with _starting:
            usual = threading.stack_size(STACK_BYTES)
            try:
                threading.Thread(target=self.run, name="mcmc-tuner job", daemon=True).start()
            finally:
                threading.stack_size(usual)

    def run(self) -> None:
        with self._interrupts:
            watchdog = threading.Thread(target=self._watch_the_clock, daemon=True)
            if self._has_deadlines:
                watchdog.start()
            try:
                ending = self._work()
            except (Abandoned, KeyboardInterrupt):
                ending = "stopped"
            except BaseException as error:
                # Ctrl-C in a terminal also reaches the workers, whose failure is then no news.
                is_stopped = self._is_stopped or self._interrupts.was_received
                ending, self._error = ("stopped", self._error) if is_stopped else ("failed", error)
            self._deadline = math.inf
            self._workers.close()
            self._finish(ending)
            if self._has_deadlines:
                watchdog.join()

    def _watch_the_clock(self) -> None:
        """Give up a chunk that is past its deadline, since the density may never return."""
        while not self._finished.wait(0.1):
            if time.monotonic() > self._deadline:
                self._finish("max_time")
                self._interrupts.send()

    def _finish(self, ending: str) -> None:
        with self._finishing:
            if self.done:
                return
            try:
                self._is_stopped = True
                self._workers.abandon()
                self._keep_result(ending)
            except BaseException as error:
                self._error = self._error or error
            finally:
                self._finished.set()
