"""Runs a study's chains on the workers, a short piece at a time."""

from collections.abc import Generator
from typing import NamedTuple, TypeVar

import numpy as np

from core.arrays import Floats, Ints
from core.jobs.crew import Crew
from core.jobs.sampler import Sampler
from core.jobs.setup import Setup
from core.kernels.advance import joined
from core.kernels.output import NEVER, Beat, Request
from core.kernels.state import EVALUATIONS, Chains, Kernel, no_tallies
from core.results.store import DrawStore

Result = TypeVar("Result")
# Yields after each piece, where its caller may look or stop. Pieces never change a result.
Work = Generator[None, None, Result]

NO_MARKS: Ints = np.empty(0, dtype=np.int64)


class Stretch(NamedTuple):
    chains: Chains  # at its end
    store: DrawStore
    totals: Floats  # (chain, mark, column): the loop's followed totals since the mark before


class Bench:
    def __init__(self, crew: Crew) -> None:
        self.crew = crew
        self.evaluations = 0
        self.derived: list[str] = []

    def evaluate(self, points: Floats) -> Floats:
        self.evaluations += len(points)
        return self.crew.evaluate(points)[0]

    def sample(self, setup: Setup) -> Work[Sampler]:
        """An ordinary run, to its end."""
        sampler, before = Sampler(setup), self.evaluations
        while not sampler.ending():
            sampler.work(self.crew, np.inf)()
            self.evaluations = before + sampler.evaluations
            yield
        self.derived = sampler.course.derived
        return sampler

    def advance(
        self, kernel: Kernel, chains: Chains, steps: int, thin: int, marks: Ints = NO_MARKS
    ) -> Work[Stretch]:
        count, rungs, _ = chains.points.shape
        chains = chains._replace(block_sums=np.zeros_like(chains.block_sums))
        outputs, done = [], 0
        while done < steps:
            more = min(steps - done, self.crew.affordable(count * rungs))
            due = marks[(done < marks) & (marks <= done + more)]
            request = Request(done, more, Beat(thin, done % thin), NEVER, due, 0, 0)
            tallies = no_tallies(count, rungs)
            piece, _ = self.crew.advance(self.derived, kernel, request, chains, tallies)
            chains, done = piece.chains, done + more
            outputs.append(piece.output)
            self.evaluations += int(piece.tallies.totals[:, EVALUATIONS].sum())
            yield
        output = joined(outputs, axis=1)
        store = DrawStore(output.draws, output.block_means, thin, steps)
        return Stretch(chains, store, output.marks)
