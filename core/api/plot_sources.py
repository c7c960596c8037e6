"""Plot data from a job, a run or other chains: a view of the draws, and a quick snapshot."""

from dataclasses import fields, replace

import numpy as np

from core.api.chains import Chains
from core.api.job import Job
from core.api.run import Run
from core.arrays import Bools
from core.formats.samples import DIVERGING
from core.methods.settings import Fixed, Method
from core.plotdata import live
from core.plotdata.types import DrawsView, blank_view
from core.results.record import Plain
from core.results.snapshot import Efficiency, Snapshot
from core.results.trace import RunTrace


def draws_view(source: Job | Run | Chains) -> DrawsView:
    if isinstance(source, Chains) and source.weights is not None:
        draws = source.resampled
        return DrawsView(source.names, draws, 1, recent=draws[:, :0])
    if isinstance(source, Chains):
        return DrawsView(source.names, source.draws, 1, source.draws, _diverging_in(source))
    if isinstance(source, Run):
        recent = source.record.trace["recent"]
        return DrawsView(
            source.names, source.draws, source.thin, recent[:, :, :-1], source.record.diverging
        )
    progress = source.progress
    store, recent = progress.trace.best_store(), progress.trace.recent
    draws, diverging = store.values[:, :, :-1], _diverging_so_far(progress.trace)
    return DrawsView(progress.names, draws, store.thin, recent[:, :, :-1], diverging)


def _diverging_in(chains: Chains) -> Bools | None:
    flags = chains._samples.stats.get(DIVERGING)
    return None if flags is None else flags > 0


def _diverging_so_far(trace: RunTrace) -> Bools | None:
    """Those of the warm-up say nothing of the draws."""
    if not (trace.kept.count and len(trace.divergences)) or trace.best_store() is not trace.kept:
        return None
    flags = np.zeros(trace.kept.values.shape[:2], dtype=bool)
    draws = (trace.divergences[:, 1] - trace.warmup.steps) // trace.kept.thin
    for chain, row in enumerate(flags):
        row |= np.isin(np.arange(len(row)), draws[trace.divergences[:, 0] == chain])
    return flags


def refreshed_snapshot(job: Job, method: Method, name: str, earlier: Snapshot | None) -> Snapshot:
    """The status, history, trace and proposals as they are now, and the rest as it was earlier."""
    progress, view = job.progress, blank_view(name)
    if earlier and earlier.parameter.name == name:
        view = earlier.parameter
    if name in progress.names:
        view = replace(view, trace=live.trace_curve(progress.trace, progress.names.index(name)))
    now = job.status()
    unknown = Efficiency(*[np.nan] * len(fields(Efficiency)))
    return Snapshot(
        method=method.name,
        names=progress.names,
        status=replace(progress.status, paused=now.paused, advice=now.advice, is_long=now.is_long),
        efficiency=earlier.efficiency if earlier else unknown,
        history=progress.trace.history(progress.search_evaluations),
        parameter=view,
        proposals=live.proposals(progress.trace),
        findings=(earlier.findings if earlier else {}) or _known_from_the_start(method),
    )


def _known_from_the_start(method: Method) -> Plain:
    is_walk = isinstance(method, Fixed) and isinstance(method.scale, float)
    return {"proposal": method.plain()} if is_walk else {}
