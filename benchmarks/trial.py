"""One sampler's attempt at a case. Its speed counts only if its answer is right."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import core
from benchmarks.cases import Case
from benchmarks.table import figure

SEED = 1
Clock = Callable[[], float]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Trial:
    seconds: float
    evaluations: int
    error: float  # as a share of what is allowed
    is_capped: bool = False

    @property
    def counts(self) -> bool:
        return not self.is_capped and self.error <= 1

    @property
    def seconds_each(self) -> float:
        return self.seconds / self.evaluations

    def shown(self, value: float) -> str:
        """One of this trial's figures, marked if it does not count."""
        if self.is_capped:
            return f"over {figure(value)} (cap)"
        return figure(value) if self.counts else f"wrong ({figure(value)})"


def ratio(above: Trial, below: Trial, measure: Callable[[Trial], float]) -> str:
    """A trial that met its cap gives only a bound, and a wrong one gives nothing."""
    value = figure(measure(above) / measure(below))
    if above.counts and below.counts:
        return value
    if above.is_capped and below.counts:
        return f"over {value}"
    return f"under {value}" if above.counts and below.is_capped else "none"


def timed(work: Callable[[], Result], clock: Clock = time.process_time) -> tuple[float, Result]:
    """CPU time by default, which other programs on the machine disturb least."""
    began = clock()
    result = work()
    return clock() - began, result


def sample(target: core.Target, method: str, **words: Any) -> core.Run:
    return core.sample(target, method, seed=SEED, progress=False, **words)


def load(target: core.Target, method: str, **words: Any) -> None:
    """A short run, so that a timed one does not pay for imports and for loading machine code."""
    sample(target, method, draws=100, warmup=300, **words)


def ours(case: Case, method: str, clock: Clock = time.process_time, **words: Any) -> Trial:
    seconds, run = timed(lambda: sample(case.target, method, **words), clock)
    is_capped = run.record.ending not in ("converged", "draws")
    return Trial(seconds, run.evaluations, case.error(run.flat), is_capped)


def fastest(attempt: Callable[[], Trial], repeats: int = 3) -> Trial:
    return min((attempt() for _ in range(repeats)), key=lambda trial: trial.seconds)
