"""Turns a run's tracks into the bounded curves and figures of a snapshot."""

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import acf
from core.errors import one_of, whole_number
from core.results.record import History, RunRecord
from core.results.snapshot import Curve, Efficiency, ParameterView, Proposals, Snapshot, Status
from core.results.store import DrawStore
from core.results.summary import family_of
from core.results.trace import RunTrace
from core.targets.builtin import Family

TRACE_POINTS = 2000
BINS = 50
LAGS = 200
IACT_POINTS = 14
# An IACT from this many blocks a chain is good to about 10%, and takes a millisecond.
IACT_BLOCKS = 512


def efficiency(
    status: Status, history: History, rates: tuple[float, float], iact: Floats, draws: int
) -> Efficiency:
    """`rates` are acceptance and ESJD after warm-up, and `draws` the steps that `iact` is of."""
    if np.isnan(rates[0]) and len(history.steps):
        rates = history.acceptance_rate[-5:].mean(), history.esjd[-5:].mean()
    slowest = float(np.max(iact, initial=0)) or np.nan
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


def parameter_view(
    tracks: RunTrace, index: int, name: str, family: Family | None, iact: Curve
) -> ParameterView:
    store = tracks.best_store()
    values = store.values[:, :: 1 + store.count * len(store.values) // 20_000, index]
    histogram = _histogram(values[np.isfinite(values)])
    exact = None
    if family:
        ends = [*family.quantile(index, [0.002, 0.998]), *histogram.x[:1], *histogram.x[-1:]]
        grid = np.linspace(min(ends), max(ends), 300)
        exact = Curve(grid, family.pdf(index, grid))
    return ParameterView(name, trace(tracks, index), histogram, exact, _acf(tracks, index), iact)


def iact_curve(tracks: RunTrace, index: int) -> Curve:
    """The estimate as it stood at a few moments. In warm-up it is of the latter half."""
    steps, estimates = [], []
    for store, before in ((tracks.warmup, 0), (tracks.kept, tracks.warmup.steps)):
        column = store.part(0, store.count, slice(index, index + 1))
        share = np.ceil(IACT_POINTS * store.steps / max(tracks.steps, 1))
        for count in np.linspace(0, store.count, max(3, int(share)) + 1).astype(int):
            if count >= 32:
                first = count // 2 if store is tracks.warmup else 0
                steps.append(before + count * store.thin)
                estimates.append(column.part(first, count).iact(IACT_BLOCKS)[0])
    known = np.isfinite(estimates)
    return Curve(np.array(steps, dtype=float)[known], np.array(estimates)[known])


def proposals(tracks: RunTrace) -> Proposals:
    dim = tracks.proposed.shape[1]
    count = max(0, min(len(tracks.proposed), tracks.recent.shape[1] - 1))
    states = tracks.recent[0, tracks.recent.shape[1] - count - 1 :, :dim]
    candidates = tracks.proposed[len(tracks.proposed) - count :]
    accepted = np.all(states[1:] == candidates, axis=1)
    return Proposals(states[:-1].copy(), candidates, accepted, tracks.replicas)


def trace(tracks: RunTrace, index: int) -> Curve:
    """The first chain against its steps, warm-up included."""

    def points(store: DrawStore, before: int) -> Floats:
        # A power of two keeps the same points on the screen from one frame to the next.
        stride = 2 ** int(np.ceil(np.log2(max(1, tracks.steps / store.thin / TRACE_POINTS))))
        rows = np.arange(stride - 1, store.count, stride)
        return np.array([before + (rows + 1.0) * store.thin, store.values[0, rows, index]])

    return Curve(*np.hstack([points(tracks.warmup, 0), points(tracks.kept, tracks.warmup.steps)]))


def _histogram(values: Floats) -> Curve:
    if values.size < 2:
        return Curve(np.empty(0), np.empty(0))
    low, high = np.quantile(values, [0.002, 0.998])
    margin = max(0.0, 1e-12 * abs(low) + 1e-100 - (high - low))
    counts, edges = np.histogram(values, BINS, (low - margin, high + margin))
    return Curve(edges, counts / values.size / np.diff(edges))


def _acf(tracks: RunTrace, index: int) -> Curve:
    """From the last steps, unless the memory is too long for them and thinning cannot hide it."""
    store = tracks.best_store()
    recent = tracks.recent[:, -max(store.steps, 1) :, index : index + 1]
    lags = min(LAGS, recent.shape[1] // 4)
    if lags < 1:
        return Curve(np.empty(0), np.empty(0))
    rho, spacing = acf(recent, lags)[:, 0], 1
    if rho[-1] > 0.2 and store.steps > recent.shape[1]:
        skip = 1 + store.count // 4096
        spacing = store.thin * skip
        rho = acf(store.values[:, ::skip, index : index + 1], min(LAGS, store.count // 4))[:, 0]
    known = np.isfinite(rho)
    return Curve(spacing * np.arange(len(rho), dtype=float)[known], rho[known])


def index_of(parameter: int | str, names: list[str]) -> int:
    if isinstance(parameter, str):
        return names.index(one_of("parameter", parameter, names))
    return whole_number("parameter", parameter, 0, len(names) - 1)


def final_efficiency(record: RunRecord) -> Efficiency:
    chains, count, _ = record.draws.shape
    rates = record.acceptance_rate, record.esjd
    iact = record.iact[: len(record.target.free)]
    return efficiency(
        _final_status(record), record.history, rates, iact, chains * count * record.thin
    )


def final_snapshot(record: RunRecord, index: int) -> Snapshot:
    tracks, family = RunTrace.of(record), family_of(record.target)
    view = parameter_view(tracks, index, record.names[index], family, iact_curve(tracks, index))
    return Snapshot(
        method=record.method,
        names=record.names,
        status=_final_status(record),
        efficiency=final_efficiency(record),
        history=record.history,
        parameter=view,
        proposals=proposals(tracks),
        findings=record.findings,
    )


def _final_status(record: RunRecord) -> Status:
    steps = record.warmup_steps + record.steps
    return Status(
        "finished", False, steps, record.warmup_steps, record.evaluations, record.seconds, 1.0
    )
