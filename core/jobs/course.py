"""How far a run has come: all that it needs, besides its tracks and tuner, to go on."""

from dataclasses import dataclass, field

import numpy as np

from core.arrays import Floats, Words
from core.kernels.output import Trail
from core.kernels.state import Chains, Tallies
from core.methods.tuner import Round


@dataclass
class Course:
    seconds: float = 0.0
    attempts: int = 0  # evaluations, and proposals out of bounds
    density_warnings: dict[str, str] = field(default_factory=dict)
    arithmetic_error: str | None = None
    derived: list[str] = field(default_factory=list)
    is_noisy: bool = False  # the density gave two values at one point

    notes: list[str] = field(default_factory=list)  # on what has happened to the run

    # The search's answers so far, with a digest of each one's point.
    search_digests: Words = field(default_factory=lambda: np.empty(0, np.uint64))
    search_values: Floats = field(default_factory=lambda: np.empty(0))
    restart_from: Floats | None = None  # takes the place of the user's start
    search_evaluations: int = 0
    search_invalid: int = 0
    invalid_value: Floats | None = None
    # Evaluated proposals, as rows of a point and its log density: see `check_points`.
    finite_points: Floats = field(default_factory=lambda: np.empty((0, 0)))
    refused_points: Floats = field(default_factory=lambda: np.empty((0, 0)))

    chains: Chains | None = None
    round: Round = field(default_factory=lambda: Round(0))
    steps_in_round: int = 0
    tallies: Tallies | None = None
    trails: list[Trail] = field(default_factory=list)
    # Totals of the rounds that are over.
    warmup_totals: Floats = field(default_factory=lambda: np.zeros(5))
    kept_totals: Floats = field(default_factory=lambda: np.zeros(5))

    is_delivered: bool = False  # the kept draws are the user's, and never become warm-up
    min_capacity: int = 0  # a new goal must not make the store thin them
    next_check: int = 0  # in steps after warm-up
    expected_steps: float | None = None
