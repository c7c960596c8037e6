"""How far a run has come: all that it needs, besides its tracks and tuner, to go on."""

from dataclasses import dataclass, field

import numpy as np

from core.arrays import Floats
from core.kernels.output import Trail
from core.kernels.state import Chains, Tallies
from core.methods.tuner import Round


@dataclass
class Course:
    seconds: float = 0.0
    attempts: int = 0  # evaluations, and proposals out of bounds
    warnings: dict[str, str] = field(default_factory=dict)
    arithmetic_error: str | None = None
    derived: list[str] = field(default_factory=list)
    is_noisy: bool = False  # the density gave two values at one point

    search_levels: Floats = field(default_factory=lambda: np.empty(0))  # to replay the search
    search_evaluations: int = 0
    search_invalid: int = 0
    invalid_value: Floats | None = None
    # Rows of a point and its log density, by which to recognise the model before there are chains.
    witnesses: Floats | None = None

    chains: Chains | None = None
    round: Round = field(default_factory=lambda: Round(0))
    steps_in_round: int = 0
    tallies: Tallies | None = None
    trails: list[Trail] = field(default_factory=list)
    # Totals of the rounds that are over.
    warmup_totals: Floats = field(default_factory=lambda: np.zeros(5))
    kept_totals: Floats = field(default_factory=lambda: np.zeros(5))

    next_look: int = 0  # in steps after warm-up
    expected_steps: float | None = None
