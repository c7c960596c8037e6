"""A view of a run at one moment. Its size is bounded however long the run is."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.results.labelling import iact_in_one_labelling
from core.results.record import History, Plain, RunRecord


@dataclass(frozen=True)
class Status:
    """How far a run has come."""

    phase: str  # "compiling", "searching", "learning", "warm-up", "sampling" or "finished"
    paused: bool
    steps: int  # of each chain, warm-up included
    warmup_steps: int  # so far
    evaluations: int
    seconds: float  # spent working, so neither pauses nor pacing count
    fraction: float | None  # of the whole run, when that can be estimated
    advice: str = ""  # what would make a slow run quicker
    is_long: bool = False  # it will take over an hour, and the advice says so


@dataclass(frozen=True)
class Curve:
    x: Floats
    y: Floats


@dataclass(frozen=True)
class ParameterView:
    """What the live plots show of one parameter. In warm-up, of the latter half so far."""

    name: str
    trace: Curve  # the first chain against its steps, warm-up included; 2,000 points at most
    histogram: Curve  # bin edges, and a density for each bin
    exact_density: Curve | None  # a built-in's true marginal
    acf: Curve  # against the lag in steps
    iact: Curve  # the estimate in steps, against the steps taken when it was made


@dataclass(frozen=True)
class Efficiency:
    """One row of a comparison. A figure that cannot be known yet is NaN."""

    acceptance_rate: float
    scale: float
    esjd: float
    iact: float  # of the slowest parameter, in steps
    ess: float  # chains × steps / iact
    ess_per_1000: float  # evaluations, warm-up and all
    ess_per_second: float


@dataclass(frozen=True)
class Proposals:
    """The first chain's latest steps, oldest first, in the user's coordinates."""

    origins: Floats  # (step, free parameter): where each step began
    candidates: Floats
    accepted: Bools
    # (step, rung): which replica is on each rung. Only tempering has more than one.
    replicas: Ints


@dataclass(frozen=True)
class Snapshot:
    method: str
    names: list[str]
    status: Status
    efficiency: Efficiency
    history: History  # 500 entries at most
    parameter: ParameterView
    proposals: Proposals
    findings: Plain  # what the method has learned so far, as in `RunRecord`


@dataclass(frozen=True)
class RunningMean:
    """The last three are known only for a built-in."""

    counts: Floats  # of draws
    means: Floats
    errors: Floats  # one standard error
    exact: float | None = None
    independent_means: Floats | None = None
    independent_errors: Floats | None = None


def efficiency(
    status: Status, history: History, rates: tuple[float, float], iact: Floats, draws: float
) -> Efficiency:
    """ESS = draws / max(iact), both in steps. `rates` are acceptance and ESJD after warm-up."""
    if np.isnan(rates[0]) and len(history.steps):
        rates = history.acceptance_rate[-5:].mean(), history.esjd[-5:].mean()
    # An integer that is certain has no IACT, and holds nothing back.
    slowest = float(np.fmax.reduce(iact, initial=0)) or np.nan
    ess = draws / slowest
    return Efficiency(
        acceptance_rate=float(rates[0]),
        scale=float(history.scale[-1]) if len(history.scale) else np.nan,
        esjd=float(rates[1]),
        iact=slowest,
        ess=ess,
        ess_per_1000=1000 * ess / max(status.evaluations, 1),
        ess_per_second=ess / status.seconds if status.seconds else np.nan,
    )


def final_efficiency(record: RunRecord) -> Efficiency:
    chains, count, _ = record.draws.shape
    rates = record.acceptance_rate, record.esjd
    iact = iact_in_one_labelling(record)[: len(record.target.free)]
    draws: float = chains * count * record.thin
    # A stand-in's error and the Monte Carlo error add as variances.
    if record.audit_limit and draws:
        draws = 1 / (1 / draws + record.audit_limit**2 / np.fmax.reduce(iact, initial=1e-300))
    return efficiency(final_status(record), record.history, rates, iact, draws)


def final_status(record: RunRecord) -> Status:
    steps = record.warmup_steps + record.steps
    return Status(
        "finished", False, steps, record.warmup_steps, record.evaluations, record.seconds, 1.0
    )
