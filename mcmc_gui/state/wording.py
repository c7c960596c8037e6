"""Figures and progress in words."""

import math

from mcmc_gui.state.workbench import Stage, Workbench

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
    statuses = [shot.status for shot in bench.frame.snapshots.values()]
    phases = [status.phase for status in statuses if status.phase != "finished"]
    if bench.live and "compiling" in phases:
        return COMPILING
    words = [STAGES.get(bench.stage) or ", ".join(dict.fromkeys(phases)).capitalize() or "Ending"]
    if statuses:
        words.append(f"step {max(status.steps for status in statuses):,}")
        words.append(f"{sum(status.evaluations for status in statuses):,} evaluations")
    return "  ·  ".join(words)


def fraction_done(bench: Workbench) -> float | None:
    """That of the run with the most left to do, or None if that cannot be told."""
    statuses = [shot.status for shot in bench.frame.snapshots.values()]
    fractions = [status.fraction for status in statuses if status.phase != "finished"]
    if bench.chore or not bench.live or None in fractions:
        return None
    return min((fraction for fraction in fractions if fraction is not None), default=1.0)
