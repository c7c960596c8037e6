"""How a search asks for the density, so that its calls can go to workers and be saved.

A search is a generator. It yields rows in the user's coordinates and is sent their log
densities. It draws on nothing but its seed and those answers, so replaying them resumes it.
"""

from collections import defaultdict, deque
from collections.abc import Generator, Sequence
from typing import Any, TypeVar

import numpy as np
from xxhash import xxh3_64_intdigest

from core.arrays import Floats, Words
from core.kernels.constraints import Constraints, constrain

Result = TypeVar("Result")
Search = Generator[Floats, Floats, Result]


class NoFinitePoint(Exception):
    """The search found nowhere to begin."""


class Evaluator:
    def __init__(self, constraints: Constraints) -> None:
        self.constraints = constraints
        self.spent = 0

    def log_targets(self, positions: Floats) -> Search[Floats]:
        """The log target at each point, Jacobian included."""
        values, log_targets = constrain(self.constraints, positions)
        inside = log_targets > -np.inf
        self.spent += len(positions)
        if inside.any():
            log_targets[inside] += yield values[inside]
        return log_targets

    def log_target(self, position: Floats) -> Search[float]:
        return float((yield from self.log_targets(position[None]))[0])


def together(searches: Sequence[Search[Result]]) -> Search[list[Result]]:
    """Run searches side by side, so that each batch has work for more workers."""
    results: dict[int, Result] = {}
    answers: dict[int, Floats | None] = dict.fromkeys(range(len(searches)))
    while True:
        batches = {}
        for index, answer in answers.items():
            try:
                search = searches[index]
                batches[index] = next(search) if answer is None else search.send(answer)
            except StopIteration as end:
                results[index] = end.value
        if not batches:
            return [results[index] for index in range(len(searches))]
        log_targets = yield np.concatenate(list(batches.values()))
        cuts = np.cumsum([len(batch) for batch in batches.values()])[:-1]
        answers = dict(zip(batches, np.split(log_targets, cuts), strict=True))


def digests_of(positions: Floats) -> Words:
    """They stand for the points, of which a search in many dimensions would store gigabytes."""
    return np.array(
        [xxh3_64_intdigest(position.tobytes()) for position in positions], dtype=np.uint64
    )


class AskTell:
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

    def answer(self, log_targets: Floats) -> None:
        """Take the log densities of the first few wanted rows."""
        self._take(log_targets)
        while self._earlier and len(known := self._known()):
            self._take(known)

    def _known(self) -> Floats:
        known = []
        for position in self.wanted:
            if (digest := xxh3_64_intdigest(position.tobytes())) not in self._earlier:
                break
            known.append(self._earlier[digest].popleft())
            if not self._earlier[digest]:
                del self._earlier[digest]
        return np.array(known)

    def _take(self, log_targets: Floats) -> None:
        self._answers.append(log_targets)
        self.wanted = self.wanted[len(log_targets) :]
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
