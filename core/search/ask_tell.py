"""Ask and tell: how a search gets log densities, so that calls can go to workers and be saved.

A search is a generator. It yields rows in the user's coordinates and is sent their log
densities. It draws on nothing but its seed and those answers, so replaying them resumes it.
"""

from collections import defaultdict, deque
from collections.abc import Generator, Sequence
from typing import Any, TypeVar

import numpy as np
from xxhash import xxh3_64_intdigest

from core.arrays import Floats, Words
from core.constants import Tuning
from core.kernels.constraints import Constraints, constrain

Result = TypeVar("Result")
Search = Generator[Floats, Floats, Result]


class NoFinitePoint(Exception):
    """The search found no point with a finite log density."""


class Evaluator:
    def __init__(self, constraints: Constraints, noise_sd: float = 0.0) -> None:
        self.constraints = constraints
        self.noise_sd = noise_sd  # of the log density. Climbs widen their differences to suit it
        self.spent = 0

    def log_targets(self, positions: Floats) -> Search[Floats]:
        """The log density plus the log Jacobian, at each unconstrained position."""
        values, log_targets = constrain(self.constraints, positions)
        inside = log_targets > -np.inf
        self.spent += len(positions)
        if inside.all():
            log_targets += yield values
        elif inside.any():
            log_targets[inside] += yield values[inside]
        return np.where(log_targets > Tuning.IMPOSSIBLE, log_targets, -np.inf)

    def log_target(self, position: Floats) -> Search[float]:
        return float((yield from self.log_targets(position[None]))[0])


class Averaged(Evaluator):
    """Takes the mean of several calls to a noisy density."""

    def __init__(self, evaluator: Evaluator, repeats: int) -> None:
        super().__init__(evaluator.constraints, evaluator.noise_sd)
        self._evaluator, self._repeats = evaluator, repeats

    def log_targets(self, positions: Floats) -> Search[Floats]:
        calls = yield from self._evaluator.log_targets(np.repeat(positions, self._repeats, axis=0))
        is_finite = np.isfinite(calls := calls.reshape(-1, self._repeats))  # an estimate may be 0
        means = calls.sum(axis=1, where=is_finite) / is_finite.sum(axis=1).clip(1)
        return np.where(is_finite.any(axis=1), means, -np.inf)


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
        log_densities = yield np.concatenate(list(batches.values()))
        answers, first = {}, 0
        for index, batch in batches.items():
            answers[index] = log_densities[first : first + len(batch)]
            first += len(batch)


def digests_of(rows: Floats) -> Words:
    """Hashes of constrained rows. In many dimensions the rows themselves would take gigabytes."""
    return np.array([xxh3_64_intdigest(row.tobytes()) for row in rows], dtype=np.uint64)


class AskTell:
    """`wanted` holds the rows that the search is waiting for, and then `result` is set.

    An earlier answer is used again only for its own point, so the search may have changed since.
    """

    def __init__(self, search: Search[Any], digests: Words, log_densities: Floats) -> None:
        self.result: Any = None
        self.wanted: Floats = np.empty((0, 0))
        self._search = search
        self._answers: list[Floats] = []
        self._earlier: defaultdict[int, deque[float]] = defaultdict(deque)
        for digest, log_density in zip(digests.tolist(), log_densities.tolist(), strict=True):
            self._earlier[digest].append(log_density)
        self._ask(None)
        self.answer(np.empty(0))

    def answer(self, log_densities: Floats) -> None:
        """Take the log densities of the first few wanted rows."""
        self._take(log_densities)
        while self._earlier and len(known := self._known()):
            self._take(known)

    def _known(self) -> Floats:
        known = []
        for row in self.wanted:
            if (digest := xxh3_64_intdigest(row.tobytes())) not in self._earlier:
                break
            known.append(self._earlier[digest].popleft())
            if not self._earlier[digest]:
                del self._earlier[digest]
        return np.array(known)

    def _take(self, log_densities: Floats) -> None:
        self._answers.append(log_densities)
        self.wanted = self.wanted[len(log_densities) :]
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
