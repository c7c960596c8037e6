"""How sweeps share one axis, and where a run lies on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.results.record import RunRecord
from core.results.snapshot import Curve
from core.results.studies import SweepRecord
from core.scaling_laws import ScalingLaw


@dataclass(frozen=True)
class SweepAxes:
    esjd_label: str
    iact_label: str
    units: list[float]  # what each sweep's ESJD is divided by
    limits: dict[ScalingLaw, Curve]  # that of each law's last sweep, so divided


def sweep_axes(sweeps: Sequence[SweepRecord], relative: bool = False) -> SweepAxes:
    """With gradients the ESJD grows as a power of d, which is divided out if d differs.

    If `relative`, each sweep is divided by its own best.
    """
    laws, dims = {sweep.law for sweep in sweeps}, [len(sweep.target.free) for sweep in sweeps]
    # Any other proposal takes one evaluation a step.
    costliest = max(sweeps, key=lambda sweep: sweep.law.is_trajectory)
    label, units, growth = costliest.esjd_label, [1.0] * len(sweeps), costliest.law.growth
    if relative:
        label, units = f"{label}, as a share of its best", [sweep.best.esjd for sweep in sweeps]
    elif len(laws) == 1 and growth and len(set(dims)) > 1:
        label, units = f"{label} / d^({growth})", [dim ** float(growth) for dim in dims]
    limits = {
        sweep.law: Curve(sweep.limit.x, sweep.limit.y / unit)
        for sweep, unit in zip(sweeps, units, strict=True)
    }
    return SweepAxes(label, costliest.iact_label, units, limits)


def point_on_sweep(sweep: SweepRecord, run: RunRecord) -> tuple[float, float]:
    """The acceptance rate of a run with the sweep's proposal, and its ESJD in the sweep's terms."""
    if not (sweep.law.is_trajectory and run.steps):
        return run.acceptance_rate, run.esjd
    in_warmup = np.interp(run.warmup_steps, run.history.steps, run.history.evaluations)
    calls = (run.evaluations - in_warmup) / (len(run.draws) * run.steps)
    return run.acceptance_rate, run.esjd / max(float(calls), 1)
