"""A snapshot in microseconds, for a display that cannot wait for a whole one."""

from dataclasses import fields, replace

import numpy as np

from core.api.run import Job
from core.methods.settings import Fixed, Method
from core.results import viewing
from core.results.record import Plain
from core.results.snapshot import Curve, Efficiency, ParameterView, Snapshot


def blank_view(name: str) -> ParameterView:
    empty = Curve(np.empty(0), np.empty(0))
    return ParameterView(name, empty, empty, None, empty, empty)


def refreshed(job: Job, method: Method, name: str, earlier: Snapshot | None) -> Snapshot:
    """The status, history, trace and proposals as they are now, and the rest as it was earlier."""
    moment, view = job.moment, blank_view(name)
    if earlier and earlier.parameter.name == name:
        view = earlier.parameter
    if name in moment.names:
        view = replace(view, trace=viewing.trace(moment.tracks, moment.names.index(name)))
    return Snapshot(
        method=method.name,
        names=moment.names,
        status=replace(moment.status, paused=job.status().paused),
        efficiency=earlier.efficiency
        if earlier
        else Efficiency(*[np.nan] * len(fields(Efficiency))),
        history=moment.tracks.history(moment.search_evaluations),
        parameter=view,
        proposals=viewing.proposals(moment.tracks),
        findings=(earlier.findings if earlier else {}) or _known_from_the_start(method),
    )


def _known_from_the_start(method: Method) -> Plain:
    is_walk = isinstance(method, Fixed) and isinstance(method.scale, float)
    return {"proposal": method.plain()} if is_walk else {}
