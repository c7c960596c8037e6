"""Runs a study's chains on the workers, from exact draws or from those of a warm-up run."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from core.arrays import Floats, Ints
from core.errors import DensityError
from core.jobs.config import Config, Plan
from core.jobs.records import diagnosis
from core.jobs.sampler import run_sampler
from core.jobs.state import Running, RunState
from core.kernels.advance import joined
from core.kernels.state import (
    EVALUATIONS,
    NEVER,
    ChainState,
    Kernel,
    Request,
    Schedule,
    empty_statistics,
)
from core.methods.settings import DEFAULT_METHOD, Adaptive, as_method
from core.parallel.scheduler import Scheduler
from core.results.trace import DrawStore
from core.search.ask_tell import Search
from core.targets.builtin import Family
from core.targets.start import Start
from core.targets.target import Target

NO_MARKS: Ints = np.empty(0, dtype=np.int64)


class Stretch(NamedTuple):
    chains: ChainState  # at its end
    store: DrawStore
    totals: Floats  # (chain, mark, column): the loop's followed totals since the mark before


class StudyRunner:
    """The observer of a study's runs. Chunks never change a result."""

    def __init__(self, scheduler: Scheduler) -> None:
        self.scheduler = scheduler
        self.evaluations = self._before_the_run = 0
        self.derived: list[str] = []
        self.after_chunk: Callable[[], None] = lambda: None  # may raise, to stop the study

    def turn(self) -> AbstractContextManager[float]:
        return nullcontext(np.inf)

    def report(self, state: RunState) -> None:
        self.evaluations = self._before_the_run + state.evaluations
        self.after_chunk()

    def checkpoint(self, at_once: bool = False) -> None:
        """Studies are not checkpointed."""

    def evaluate(self, points: Floats) -> Floats:
        self.evaluations += len(points)
        return self.scheduler.evaluate(points)[0]

    def answer(self, search: Search[None]) -> None:
        """Evaluate whatever it asks for."""
        with suppress(StopIteration):
            points = next(search)
            while True:
                points = search.send(self.evaluate(points) if len(points) else np.empty(0))

    def sample(self, config: Config) -> Running:
        """An ordinary run, to its end."""
        self._before_the_run = self.evaluations
        state, _ = run_sampler(RunState.new(config), self.scheduler, self)
        if not isinstance(state, Running) or not state.trace.best_store().count:
            raise DensityError(
                f"the warm-up found no place to begin in {state.evaluations:,} evaluations: "
                "give a start at which log_density is finite"
            )
        self.derived = state.derived
        return state

    def advance(
        self, kernel: Kernel, chains: ChainState, steps: int, thin: int, marks: Ints = NO_MARKS
    ) -> Stretch:
        count, rungs, _ = chains.positions.shape
        chains = chains._replace(block_sums=np.zeros_like(chains.block_sums))
        outputs, done = [], 0
        while done < steps:
            more = min(steps - done, self.scheduler.affordable(count * rungs))
            due = marks[(done < marks) & (marks <= done + more)]
            request = Request(done, more, Schedule(thin, done % thin), NEVER, due, 0, 0)
            statistics = empty_statistics(count, rungs)
            chunk, _ = self.scheduler.advance(self.derived, kernel, request, chains, statistics)
            chains, done = chunk.chains, done + more
            outputs.append(chunk.output)
            self.evaluations += int(chunk.statistics.totals[:, EVALUATIONS].sum())
            self.after_chunk()
        output = joined(outputs, axis=1)
        store = DrawStore(output.draws, output.block_means, thin, steps)
        return Stretch(chains, store, output.marks)


# However small the study, its warm-up may spend this many evaluations. Most need far fewer.
MIN_CAP = 200_000


class InitialPoints(Protocol):
    doubts: list[str]

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Rows of a chain's values: the point, its derived numbers and its log density."""


@dataclass
class ExactPoints:
    family: Family
    runner: StudyRunner
    doubts: list[str] = field(default_factory=list)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        points = self.family.draw(count, rng)
        return np.column_stack([points, self.runner.evaluate(points)])


@dataclass
class SampledPoints:
    """Row i comes from the warm-up's chain i, and so from the start that this chain had."""

    values: Floats  # (chain, draw, value)
    doubts: list[str]

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        chains, length, _ = self.values.shape
        return self.values[np.arange(count) % chains, rng.integers(length, size=count)]


def find_initial_points(
    runner: StudyRunner, target: Target, starts: Floats | None, seed: int, ess: float, cap: int
) -> InitialPoints:
    """`starts` has a row for each chain of the warm-up, which runs to `ess` or its `cap`."""
    if target.family and starts is None:
        return ExactPoints(target.family, runner)
    chains = Plan.chains if starts is None else len(starts)
    plan = Plan(chains=chains, seed=seed, ess=ess, max_evaluations=max(cap, MIN_CAP))
    if starts is None:
        config = Config(target, as_method(DEFAULT_METHOD), plan, target.start)
    else:  # the default method would only take them as hints
        config = Config(target, Adaptive(), plan, Start(starts))
    state = runner.sample(config)
    if not state.has_converged:
        doubts = [
            f"The warm-up had not converged after {state.evaluations:,} evaluations, so these "
            "figures may describe only part of the target. Sample it first, to see why.",
            *state.tuner.improper,
        ]
    else:
        doubts = diagnosis(state, "converged").warnings
    return SampledPoints(state.trace.best_store().values, doubts)
