"""What the loop writes down as it goes."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints
from core.kernels.state import FOLLOWED, Chains

# Columns of Trail.notes, which are about the cold rung.
CURRENT_LEVEL, CANDIDATE_LEVEL, CHANCE, MOVE = range(4)


class Beat(NamedTuple):
    """Something that happens every `period` steps, `phase` of which have passed."""

    period: int
    phase: int

    def count_in(self, steps: int) -> int:
        return (self.phase + steps) // self.period


NEVER = Beat(2**62, 0)


class Request(NamedTuple):
    first_step: int
    steps: int
    draw: Beat
    trail: Beat
    marks: Ints  # the steps at which the history gets an entry, counted from the run's start
    recent: int  # how many of the last steps to write down
    proposed: int  # and of the last candidates


class Trail(NamedTuple):
    """What tuning learns from: steps as they began, and what was proposed from there."""

    points: Floats  # (chain, step, rung, d)
    candidates: Floats  # (chain, step, d)
    notes: Floats  # (chain, step, column)


class Output(NamedTuple):
    draws: Floats  # (chain, draw, value)
    block_means: Floats  # over the steps up to each draw; none if every step is a draw
    recent: Floats  # the values after each of the last steps
    proposed: Floats  # the last candidates' values; the log density is +inf if it was not called
    replicas: Ints  # (chain, step, rung), after each of those steps
    marks: Floats  # (chain, mark, ·): the followed totals since the mark before, then the scale


def empty_output(chains: Chains, request: Request) -> tuple[Output, Trail]:
    count, rungs, dim = chains.points.shape
    width, steps = chains.values.shape[-1], request.steps
    draws, kept = request.draw.count_in(steps), request.trail.count_in(steps)
    output = Output(
        draws=np.empty((count, draws, width)),
        block_means=np.empty((count, draws if request.draw.period > 1 else 0, width)),
        recent=np.empty((count, min(steps, request.recent), width)),
        proposed=np.empty((count, min(steps, request.proposed), width)),
        replicas=np.empty((count, min(steps, request.proposed), rungs), dtype=np.int64),
        marks=np.empty((count, len(request.marks), FOLLOWED + 1)),
    )
    points = np.empty((count, kept, rungs, dim))
    return output, Trail(points, np.empty((count, kept, dim)), np.empty((count, kept, 4)))
