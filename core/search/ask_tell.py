"""Ask and tell: how a search gets log densities, so that calls can go to workers and be saved.

A search is a generator. It yields rows in the user's coordinates and is sent their log
densities. It draws on nothing but its seed and those answers, so replaying them resumes it.
"""

from collections import defaultdict, deque
from collections.abc import Generator, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from xxhash import xxh3_64_intdigest

from core.arrays import Floats, Words
from core.constants import Tuning
from core.kernels.chain_rule import pulled_back
from core.kernels.constraints import Constraints, constrain

Result = TypeVar("Result")
Search = Generator[Floats, Floats, Result]


class WithGradients(np.ndarray):
    """A view of rows, each of which is answered with its log density and then its gradient."""


class NoFinitePoint(Exception):
    """The search found no point with a finite log density."""


class Evaluator:
    def __init__(
        self, constraints: Constraints, noise_sd: float = 0.0, has_gradient: bool = False
    ) -> None:
        self.constraints, self.has_gradient = constraints, has_gradient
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

    def gradients(self, positions: Floats) -> Search[Floats]:
        """Of the log target. They are NaN where the density is zero."""
        values, log_jacobians = constrain(self.constraints, positions)
        inside, found = log_jacobians > -np.inf, np.full((len(values), 1 + values.shape[1]), np.nan)
        self.spent += len(positions)
        if inside.any():
            found[inside] = yield values[inside].view(WithGradients)
        found[~(found[:, 0] > Tuning.IMPOSSIBLE)] = np.nan
        return pulled_back(self.constraints, positions, found[:, 1:])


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
        answers = {}
        for kind in dict.fromkeys(map(type, batches.values())):
            alike = {index: batch for index, batch in batches.items() if type(batch) is kind}
            found, first = (yield np.concatenate(list(alike.values())).view(kind)), 0
            for index, batch in alike.items():
                answers[index] = found[first : first + len(batch)]
                first += len(batch)


def digests_of(rows: Floats) -> Words:
    """Hashes of constrained rows. In many dimensions the rows themselves would take gigabytes.

    There is one for each number of the answers, which is 0 for those of a gradient.
    """
    digests = np.zeros((len(rows), _answer_width(rows)), dtype=np.uint64)
    digests[:, 0] = np.array([*_digests(rows)], dtype=np.uint64)
    return digests.ravel()


def _digests(rows: Floats) -> Iterator[int]:
    return (xxh3_64_intdigest(row.tobytes(), _answer_width(rows) - 1) for row in rows)


def _answer_width(rows: Floats) -> int:
    return 1 + rows.shape[1] if isinstance(rows, WithGradients) else 1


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
        point = 0
        for digest, number in zip(digests.tolist(), log_densities.tolist(), strict=True):
            self._earlier[point := digest or point].append(number)
        self._ask(None)
        self.answer(np.empty(0))

    def answer(self, log_densities: Floats) -> None:
        """Take the log densities of the first few wanted rows."""
        self._take(log_densities)
        while self._earlier and len(known := self._known()):
            self._take(known)

    def _known(self) -> Floats:
        known, width = [], _answer_width(self.wanted)
        for digest in _digests(self.wanted):
            if len(self._earlier.get(digest, ())) < width:
                break
            known += [self._earlier[digest].popleft() for _ in range(width)]
            if not self._earlier[digest]:
                del self._earlier[digest]
        return np.reshape(known, (-1, width) if width > 1 else -1)

    def _take(self, log_densities: Floats) -> None:
        self._answers += [log_densities] * bool(len(log_densities))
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
