"""What the user's pause, step, pace, stop and Ctrl-C allow a job to do next."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from core.errors import number_between, whole_number

# A paced job takes its steps in this many bursts a second, which is more than a screen shows.
BURSTS = 40


class Throttle:
    def __init__(self) -> None:
        self.is_paused = self.is_stopped = False
        self._changed = threading.Condition()
        self._is_resting = False
        self._granted = 0  # steps that may be taken although paused
        self._pace: float | None = None
        self._due = 0.0  # the time until which the steps so far have paid

    def pause(self, steps: int = 0) -> None:
        with self._changed:
            self.is_paused = True
            if steps:
                self._granted += whole_number("the number of steps", steps)
                self._is_resting = False
            self._changed.notify_all()

    def resume(self) -> None:
        with self._changed:
            self.is_paused, self._granted, self._is_resting = False, 0, False
            self._changed.notify_all()

    def pace(self, steps_per_second: float | None) -> None:
        if steps_per_second is not None and steps_per_second != math.inf:
            steps_per_second = number_between("steps_per_second", steps_per_second)
        with self._changed:
            self._pace, self._due = None if steps_per_second == math.inf else steps_per_second, 0
            self._changed.notify_all()

    def stop(self) -> None:
        with self._changed:
            self.is_stopped = True
            self._changed.notify_all()

    def wait_for_rest(self, timeout: float | None) -> None:
        with self._changed:
            self._changed.wait_for(
                lambda: self._is_resting or self.is_stopped or not self.is_paused, timeout
            )

    def allowance(self, patience: float | None = None) -> float | None:
        """Block until some steps may be taken, and say how many: 0 once stopped.

        None if a pause outlasts `patience` seconds.
        """
        with self._changed:
            while not self.is_stopped:
                early = self._due - time.monotonic()
                if self.is_paused and self._granted:
                    return self._granted
                if self.is_paused:
                    self._is_resting = True
                    self._changed.notify_all()
                    if not self._changed.wait(patience):
                        return None
                elif self._pace is None:
                    return math.inf
                elif early > 0:
                    self._changed.wait(early)
                else:
                    self._due = max(self._due, time.monotonic() - 2 / BURSTS)
                    return max(1, int(self._pace * (1 / BURSTS + min(-early, 2 / BURSTS))))
            return 0

    def spend(self, steps: int, allowed: float) -> None:
        """Count the steps that were taken under an allowance."""
        with self._changed:
            if self._granted and allowed <= self._granted and self.is_paused:
                self._granted -= steps
            elif self._pace:
                self._due += steps / self._pace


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
