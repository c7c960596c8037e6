"""What the user's pause, step, pace and stop allow a job to do next."""

import math
import threading
import time

from core.errors import number_between, whole_number

# A paced job takes its steps in this many bursts a second, which is more than a screen shows.
BURSTS = 40


class Throttle:
    def __init__(self, pace: float | None = None, paused: bool = False) -> None:
        self.is_paused, self.is_stopped = paused, False
        self._changed = threading.Condition()
        self._is_resting = False
        self._granted = 0  # steps that may be taken although paused
        self._pace: float | None = None
        self._due = 0.0  # the time until which the steps so far have paid
        self.pace(pace)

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
