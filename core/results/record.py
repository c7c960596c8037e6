"""Everything that a run produced, as plain data that a file can hold."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from core.arrays import Bools, Floats
from core.errors import one_of, whole_number

# Nested dicts and lists of str, bool, int, float, None and NumPy arrays.
Plain = dict[str, Any]

APPROXIMATE = (
    "The draws are approximate: they come from a stand-in for the density, and no wide search was "
    "made for other peaks."
)
FAILED_AUDIT = "The stand-in did not pass its audit, so the draws may be far off."


@dataclass(frozen=True)
class TargetRecord:
    """Describes a target without holding any of its code."""

    title: str
    free: list[str]
    lower: Floats  # of the free parameters; -inf where there is no bound
    upper: Floats
    periodic: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)  # LaTeX, by name
    builtin: Plain | None = None  # the arguments of core.target
    model_file: str | None = None
    fingerprint: str = ""  # of the density's code and data; empty if unknown
    # Of the arrays, sampled or derived. A fixed element is not among a run's names.
    shapes: dict[str, list[int]] = field(default_factory=dict)
    fixed: dict[str, float] = field(default_factory=dict)
    integers: list[str] = field(default_factory=list)
    simplexes: list[list[str]] = field(default_factory=list)
    orderings: list[list[str]] = field(default_factory=list)
    fit: Plain | None = None  # a formula and its data
    has_gradient: bool = False
    dims: dict[str, list[str | None]] = field(default_factory=dict)  # the arrays' axes, by name
    coords: dict[str, Plain] = field(default_factory=dict)  # `values` and `units`, by dimension

    @property
    def periods(self) -> dict[str, tuple[float, float]]:
        ranges = zip(self.free, self.lower, self.upper, strict=True)
        return {name: (low, high) for name, low, high in ranges if name in self.periodic}


@dataclass(frozen=True)
class History:
    """The history of the adaptation. Each entry covers the steps since the one before it."""

    steps: Floats  # of each chain, warm-up included
    evaluations: Floats
    acceptance_rate: Floats
    scale: Floats  # σ of the random walk
    esjd: Floats


@dataclass(frozen=True)
class Estimate:
    """A Monte Carlo estimate with its standard error."""

    value: float
    error: float


@dataclass(frozen=True)
class RunRecord:
    target: TargetRecord
    method: str
    settings: Plain  # the fields of the method's settings
    plan: Plain  # chains, seed, and when to stop
    versions: dict[str, str]

    names: list[str]  # the free parameters, then the derived ones
    draws: Floats  # (chain, draw, parameter); the warm-up's latter half if `steps` is 0
    log_density: Floats  # (chain, draw)
    thin: int  # steps from one draw to the next
    warmup_draws: Floats
    warmup_log_density: Floats
    warmup_thin: int

    steps: int  # of each chain, after warm-up
    warmup_steps: int
    evaluations: int
    seconds: float
    acceptance_rate: float  # NaN before the first step after warm-up, as are the next two
    esjd: float
    iact: Floats  # of each parameter, in steps
    history: History

    # "converged", "draws", "max_evaluations", "max_time", "hopeless", "stopped", "failed",
    # or in a checkpoint "running"
    ending: str
    warnings: list[str]  # reasons not to trust the run that its draws alone do not show
    notes: list[str]  # worth knowing, and no reason for distrust
    findings: Plain  # what the method learned, such as the tuned proposal or the ladder
    trace: Plain  # block means, the latest steps and the history's sums: see `RunTrace`
    state: Plain  # what any version needs to go on
    scratch: Plain  # what only this version's tuner can use
    # The plans that it finished before it was continued under this one, where they are known.
    legs: list[Plain] = field(default_factory=list)

    @property
    def is_approximate(self) -> bool:
        return "audit" in self.findings

    @property
    def audit_limit(self) -> float:
        """The most that a mean may be off, in sds, beyond Monte Carlo error. 0 for exact draws."""
        return self.findings["audit"]["limit"] if self.is_approximate else 0.0

    @property
    def most_ess(self) -> float:
        """An error of ε sd is that of 1/ε² independent draws."""
        return self.audit_limit**-2 if self.audit_limit > 1e-100 else np.inf

    @property
    def caveat(self) -> str:
        """What goes with approximate draws wherever they are shown."""
        return APPROXIMATE if self.is_approximate and self.draws.size else ""

    @property
    def diverging(self) -> Bools | None:
        """(chain, draw): whether a transition since the last draw diverged. None without NUTS."""
        if "divergences" not in self.findings or not self.steps:
            return None
        flags, (chains, steps) = np.zeros(self.log_density.shape, bool), self.trace["divergences"].T
        draws = (steps - self.warmup_steps) // self.thin
        is_kept = (draws >= 0) & (draws < self.draws.shape[1])
        flags[chains[is_kept], draws[is_kept]] = True
        return flags


def index_of(parameter: int | str, names: list[str]) -> int:
    if isinstance(parameter, str):
        return names.index(one_of("parameter", parameter, names))
    return whole_number("parameter", parameter, 0, len(names) - 1)
