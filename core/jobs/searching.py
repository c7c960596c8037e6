"""Drives a method's search for a start, a few evaluations at a time."""

from collections import defaultdict, deque
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from core.arrays import Floats, Words
from core.tuning.probe import Search


def digests_of(points: Floats) -> Words:
    """They stand for the points, of which a search in many dimensions would store gigabytes."""
    return np.array([xxh3_64_intdigest(point.tobytes()) for point in points], dtype=np.uint64)


class Searching:
    """`wanted` holds the rows that the search is waiting for, and then `result` is set.

    An earlier answer is used again only for its own point, so the search may have changed since.
    """

    def __init__(self, search: Search[Any], digests: Words, values: Floats) -> None:
        self.result: Any = None
        self.wanted: Floats = np.empty((0, 0))
        self._search = search
        self._answers: list[Floats] = []
        self._earlier: defaultdict[int, deque[float]] = defaultdict(deque)
        for digest, value in zip(digests.tolist(), values.tolist(), strict=True):
            self._earlier[digest].append(value)
        self._ask(None)
        self.answer(np.empty(0))

    def answer(self, levels: Floats) -> None:
        """Take the log densities of the first few wanted rows."""
        self._take(levels)
        while self._earlier and len(known := self._known()):
            self._take(known)

    def _known(self) -> Floats:
        known = []
        for point in self.wanted:
            if (digest := xxh3_64_intdigest(point.tobytes())) not in self._earlier:
                break
            known.append(self._earlier[digest].popleft())
            if not self._earlier[digest]:
                del self._earlier[digest]
        return np.array(known)

    def _take(self, levels: Floats) -> None:
        self._answers.append(levels)
        self.wanted = self.wanted[len(levels) :]
        if len(self.wanted) == 0 and self.result is None:
            answers, self._answers = np.concatenate(self._answers), []
            self._ask(answers)

    def _ask(self, answers: Any) -> None:
        try:
            self.wanted = self._search.send(answers)
            while len(self.wanted) == 0:
                self.wanted = self._search.send(np.empty(0))
        except StopIteration as end:
            self.result = end.value
