"""Drives a method's search for a start, a few evaluations at a time."""

from typing import Any

import numpy as np

from core.arrays import Floats
from core.tuning.probe import Search


class Searching:
    """`wanted` holds the rows that the search is waiting for, and then `result` is set."""

    def __init__(self, search: Search[Any], earlier_levels: Floats) -> None:
        self.result: Any = None
        self.wanted: Floats = np.empty((0, 0))
        self._search = search
        self._answers: list[Floats] = []
        self._ask(None)
        while len(earlier_levels):
            count = len(self.wanted)
            self.answer(earlier_levels[:count])
            earlier_levels = earlier_levels[count:]

    def answer(self, levels: Floats) -> None:
        """Take the log densities of the first few wanted rows."""
        self._answers.append(levels)
        self.wanted = self.wanted[len(levels) :]
        if len(self.wanted) == 0:
            answers, self._answers = np.concatenate(self._answers), []
            self._ask(answers)

    def _ask(self, answers: Any) -> None:
        try:
            self.wanted = self._search.send(answers)
            while len(self.wanted) == 0:
                self.wanted = self._search.send(np.empty(0))
        except StopIteration as end:
            self.result = end.value
