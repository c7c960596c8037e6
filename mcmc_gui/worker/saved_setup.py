"""The target, methods and plan that made a session's runs, for the left-hand panel."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import core
from mcmc_gui.worker.requests import MissingTarget, Setup, TargetSpec


def setup_of(runs: dict[str, core.Run], sweeps: Sequence[core.Sweep]) -> Setup | None:
    """From the first run and those on its target, or else a sweep. Runs none of the user's code."""
    if not runs:
        return Setup(_spec(sweeps[0]), {}, {}) if sweeps else None
    first = next(iter(runs.values()))
    if first.record.target.fit:
        return None
    target, methods = _spec(first), {}
    for label, run in runs.items():
        if _spec(run) == target:
            with suppress(core.InputError):  # the user's own proposal, or an unknown method
                methods[label] = run.method
    return Setup(target, methods, dict(first.record.plan))


def _spec(result: core.Run | core.Sweep) -> TargetSpec:
    try:
        return TargetSpec.of(result)
    except core.InputError as error:
        return MissingTarget(str(error))
