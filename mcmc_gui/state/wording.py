"""Figures and progress in words."""

from __future__ import annotations

import math

import core
from mcmc_gui.child.messages import Stage
from mcmc_gui.state.workbench import Workbench

UNKNOWN = "–"
COMPILING = "Compiling the sampler, which happens only once…"
STAGES = {
    Stage.EMPTY: "Choose a target and methods, then press Run",
    Stage.PAUSED: "Paused",
    Stage.STOPPING: "Stopping…",
    Stage.JUDGING: "Judging the draws…",
    Stage.ENDED: "Ended",
}


def figure(value: float) -> str:
    """Three significant digits, in a few characters whatever the size."""
    if not math.isfinite(value):
        return UNKNOWN
    size = abs(value)
    if 999_500 <= size < 999.5e6:
        return f"{value / 1e6:.3g}M"
    if 99.95 <= size < 999_500:
        return f"{value:,.0f}"
    if size == 0:
        return "0"
    return f"{value:#.3g}" if 1e-3 <= size < 100 else f"{value:.1e}".replace("e-0", "e-")


def activity(bench: Workbench) -> str:
    """What is going on, and how far it has come."""
    if bench.chore:
        return bench.chore
    if bench.frame.study:
        return f"{bench.frame.study}…"
    if bench.chain_files and bench.stage is Stage.ENDED:
        return "Chains from another program"
    statuses = [shot.status for shot in bench.frame.snapshots.values()]
    phases = [status.phase for status in _going(bench)]
    if bench.live and "compiling" in phases:
        return COMPILING
    words = [STAGES.get(bench.stage) or ", ".join(dict.fromkeys(phases)).capitalize() or "Ending"]
    if statuses:
        words.append(f"step {max(status.steps for status in _going(bench) or statuses):,}")
        words.append(f"{sum(status.evaluations for status in statuses):,} evaluations")
    has_end = bench.stage is Stage.RUNNING and not bench.speed.is_steering
    if has_end and (left := _seconds_left(bench)):
        words.append(f"about {duration(left)} left")
    return "  ·  ".join(words)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def fraction_done(bench: Workbench) -> float | None:
    """That of the run with the most left to do, or None if that cannot be told."""
    if bench.frame.study:
        return bench.frame.study_fraction or None
    fractions = [status.fraction for status in _going(bench)]
    if bench.chore or not bench.live or None in fractions:
        return None
    return min((fraction for fraction in fractions if fraction is not None), default=1.0)


def _going(bench: Workbench) -> list[core.Status]:
    statuses = (shot.status for shot in bench.frame.snapshots.values())
    return [status for status in statuses if status.phase != "finished"]


def _seconds_left(bench: Workbench) -> float | None:
    """The work or the speed limit, whichever takes longer."""
    left = []
    for status in _going(bench):
        if not status.fraction:
            return None
        paced = bench.speed.seconds_between(status.steps, status.steps / status.fraction)
        # Slowed down, a run spends its time on many small pieces, which says little of the rest.
        worked = status.seconds * (1 / status.fraction - 1)
        left.append(paced if bench.speed.is_ramping and paced else max(paced, worked))
    return max(left, default=None)
