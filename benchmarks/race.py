"""Runs a peer until it first has the ESS. The clock stands still while we look."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from benchmarks.cases import Case
from benchmarks.trial import Trial, timed
from core.diagnostics.convergence import convergence

ESS = 1000
# A peer overshoots by at most this factor.
GROWTH = 1.05


class Sample(NamedTuple):
    draws: np.ndarray  # (chain, draw, parameter)
    ess: float | None = None  # an importance sampler's own
    evaluations: int | None = None  # from a peer that does not call our density


class Course:
    """What a peer is given: the density, which counts its calls, and draws from the answer."""

    def __init__(self, case: Case, answer: np.ndarray) -> None:
        self.case, self.answer, self.evaluations = case, answer, 0
        self.dim = case.target.dim
        self.lower, self.upper = case.target.parameters.lower, case.target.parameters.upper
        self._function = case.target.bound_function()
        self._is_bounded = bool(np.isfinite([self.lower, self.upper]).any())

    def log_density(self, x: np.ndarray) -> float:
        if self._is_bounded and ((x <= self.lower) | (x >= self.upper)).any():
            return -np.inf
        self.evaluations += 1
        return self._function(x)

    def starts(self, count: int) -> np.ndarray:
        distinct = np.unique(self.answer, axis=0)
        return np.random.default_rng(0).choice(distinct, count, replace=False)

    def box(self, deviations: float) -> tuple[np.ndarray, np.ndarray]:
        middle, reach = self.answer.mean(axis=0), deviations * self.answer.std(axis=0)
        return np.maximum(middle - reach, self.lower), np.minimum(middle + reach, self.upper)


# After each stretch of work, a peer yields a function that gathers its draws so far.
Stretches = Iterator[Callable[[], Sample]]
Peer = Callable[[Course], Stretches]


def lengths(first: int) -> Iterator[int]:
    """The total length of a chain at each look."""
    return (int(first * GROWTH**look) + look for look in count())


def race(peer: Peer, case: Case, answer: np.ndarray, cap: float) -> Trial:
    """`cap` is in seconds of CPU time."""
    course, seconds = Course(case, answer), 0.0
    stretches = peer(course)
    while True:
        taken, gather = timed(partial(next, stretches))
        seconds += taken
        draws, ess, evaluations = gather()
        has_ess = (convergence(draws).ess_bulk.min() if ess is None else ess) >= ESS
        if has_ess or seconds > cap:
            error = case.error(draws.reshape(-1, course.dim))
            return Trial(seconds, evaluations or course.evaluations, error, not has_ess)
