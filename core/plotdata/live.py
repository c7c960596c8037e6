"""Plots of a run in progress: its trace, autocorrelation and latest proposals."""

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import acf
from core.methods.settings import Fixed
from core.plotdata.density import histogram
from core.plotdata.types import MAX_LAG, DrawsView, LagView, MovesView
from core.results.record import Plain, RunRecord
from core.results.snapshot import (
    Curve,
    ParameterView,
    Proposals,
    Snapshot,
    final_efficiency,
    final_status,
)
from core.results.summary import family_of
from core.results.trace import DrawStore, RunTrace
from core.scaling_laws import scaling_law
from core.targets.builtin import MAX_DIM, Family

TRACE_POINTS = 2000
IACT_POINTS = 14
# An IACT from this many blocks a chain is good to about 10%, and takes a millisecond.
IACT_BLOCKS = 512


def parameter_view(
    trace: RunTrace, index: int, name: str, family: Family | None, iact: Curve
) -> ParameterView:
    store = trace.best_store()
    values = store.values[:, :: 1 + store.count * len(store.values) // 20_000, index]
    bins = histogram(values) if np.isfinite(values).sum() > 1 else Curve(np.empty(0), np.empty(0))
    exact = None
    if family:
        ends = [*family.quantile(index, [0.002, 0.998]), *bins.x[:1], *bins.x[-1:]]
        grid = np.linspace(min(ends), max(ends), 300)
        exact = Curve(grid, family.pdf(index, grid))
    return ParameterView(name, trace_curve(trace, index), bins, exact, _acf(trace, index), iact)


def iact_curve(trace: RunTrace, index: int) -> Curve:
    """The IACT estimated from the draws up to each of a few steps. In warm-up, the latter half."""
    steps, estimates = [], []
    for store, before in ((trace.warmup, 0), (trace.kept, trace.warmup.steps)):
        column = store.part(0, store.count, slice(index, index + 1))
        share = np.ceil(IACT_POINTS * store.steps / max(trace.steps, 1))
        for count in np.linspace(0, store.count, max(3, int(share)) + 1).astype(int):
            if count >= 32:
                first = count // 2 if store is trace.warmup else 0
                steps.append(before + count * store.thin)
                estimates.append(column.part(first, count).iact(IACT_BLOCKS)[0])
    known = np.isfinite(estimates)
    return Curve(np.array(steps, dtype=float)[known], np.array(estimates)[known])


def proposals(trace: RunTrace) -> Proposals:
    dim = trace.proposed.shape[1]
    count = max(0, min(len(trace.proposed), trace.recent.shape[1] - 1))
    states = trace.recent[0, trace.recent.shape[1] - count - 1 :, :dim]
    candidates = trace.proposed[len(trace.proposed) - count :]
    accepted = np.all(states[1:] == candidates, axis=1)
    # A move with gradients that is rejected leaves the chain's own point as its candidate.
    is_still = np.all(states[1:] == states[:-1], axis=1)
    accepted &= ~is_still | np.all(candidates == candidates.round(), axis=1)
    return Proposals(states[:-1].copy(), candidates, accepted, trace.replicas)


def trace_curve(trace: RunTrace, index: int) -> Curve:
    """The first chain against its steps, warm-up included."""

    def points(store: DrawStore, before: int) -> Floats:
        # A power of two keeps the same points on the screen from one frame to the next.
        stride = 2 ** int(np.ceil(np.log2(max(1, trace.steps / store.thin / TRACE_POINTS))))
        rows = np.arange(stride - 1, store.count, stride)
        return np.array([before + (rows + 1.0) * store.thin, store.values[0, rows, index]])

    return Curve(*np.hstack([points(trace.warmup, 0), points(trace.kept, trace.warmup.steps)]))


def _acf(trace: RunTrace, index: int) -> Curve:
    """From the latest unthinned steps or, if it decays too slowly for those, the stored draws."""
    store = trace.best_store()
    recent = trace.recent[:, -max(store.steps, 1) :, index : index + 1]
    lags = min(MAX_LAG, recent.shape[1] // 4)
    if lags < 1:
        return Curve(np.empty(0), np.empty(0))
    rho, spacing = acf(recent, lags)[:, 0], 1
    if rho[-1] > 0.2 and store.steps > recent.shape[1]:
        skip = 1 + store.count // 4096
        spacing = store.thin * skip
        rho = acf(store.values[:, ::skip, index : index + 1], min(MAX_LAG, store.count // 4))[:, 0]
    known = np.isfinite(rho)
    return Curve(spacing * np.arange(len(rho), dtype=float)[known], rho[known])


def final_snapshot(record: RunRecord, index: int) -> Snapshot:
    trace, family = RunTrace.of(record), family_of(record.target)
    view = parameter_view(trace, index, record.names[index], family, iact_curve(trace, index))
    return Snapshot(
        method=record.method,
        names=record.names,
        status=final_status(record),
        efficiency=final_efficiency(record),
        history=record.history,
        parameter=view,
        proposals=proposals(trace),
        findings=record.findings,
    )


OUTLINE_DEVIATIONS = 2
RECENT_STEPS = 4096
MAX_PAIRS = 600


def moves_view(snapshot: Snapshot, across: int, up: int | None) -> MovesView | None:
    """With no second parameter, the step number goes up. None before the first step."""
    latest = snapshot.proposals
    if not len(latest.accepted):
        return None
    columns = [across, across if up is None else up]
    origins, candidates = latest.origins[:, columns], latest.candidates[:, columns]
    if up is None:
        origins[:, 1] = snapshot.status.steps + np.arange(-len(origins), 0)
        candidates[:, 1] = origins[:, 1] + 1
    position = (candidates if latest.accepted[-1] else origins)[-1].copy()
    walk = snapshot.findings.get("proposal")
    is_plain = walk and not scaling_law(walk["proposal"]).uses_gradient
    outline = _outline(walk, columns, position) if walk and is_plain else None
    if up is None:
        position[1] = snapshot.status.steps
        if outline is not None:
            outline[:, 1] = position[1]
    names = snapshot.names[across], "step" if up is None else snapshot.names[up]
    return MovesView(names, origins, candidates, latest.accepted, position, outline)


def lag_view(view: DrawsView, index: int, lag: int) -> LagView | None:
    """From the latest steps, unthinned. None while there are too few."""
    recent = view.recent[:, -RECENT_STEPS:, index]
    length = recent.shape[1]
    if length < 8:
        return None
    rho = acf(recent[:, :, None], MAX_LAG)[:, 0]
    now, later = recent[:, :-lag].ravel(), recent[:, lag:].ravel()
    stride = 1 + len(now) // MAX_PAIRS
    shown = rho[: length // 4 + 1]
    pairs, curve = (
        Curve(now[::stride], later[::stride]),
        Curve(np.arange(len(shown), dtype=float), shown),
    )
    return LagView(view.names[index], lag, pairs, float(rho[min(lag, MAX_LAG)]), curve)


def walk_like(view: DrawsView, snapshot: Snapshot, scale: float) -> Fixed:
    """A fixed walk of this scale, in the shape of the run's own walk or else of its draws."""
    if walk := snapshot.findings.get("proposal"):
        return Fixed(**walk | {"scale": scale})
    free = view.draws[:, :, : snapshot.proposals.origins.shape[1]]
    variances = free.var(axis=(0, 1)) if free.size else np.zeros(1)
    has_shape = np.all(variances > 0) and len(variances) <= MAX_DIM
    return Fixed(scale, np.diag(variances) if has_shape else None)


def _outline(walk: Plain, columns: list[int], position: Floats) -> Floats:
    covariance = walk["covariance"]
    block = np.eye(2) if covariance is None else covariance[np.ix_(columns, columns)]
    widths = np.sqrt(np.diag(block))
    # Two cosines this far out of phase trace the ellipse, with no factoring that could fail.
    phase = np.arccos(np.clip(block[0, 1] / widths.prod(), -1, 1))
    angles = np.linspace(0, 2 * np.pi, 65)[:, None] + [0, phase]
    step = OUTLINE_DEVIATIONS * walk["scale"] * widths * np.cos(angles)
    return position * np.exp(step) if walk["proposal"] == "log-normal" else position + step
