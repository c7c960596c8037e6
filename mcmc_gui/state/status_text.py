"""Formats numbers, and the status bar's description of progress."""

from __future__ import annotations

import math

from mcmc_gui.state.app_model import AppModel
from mcmc_gui.worker.replies import Stage
from mcmc_gui.worker.requests import Mode

UNKNOWN = "–"
COMPILING = "Compiling the sampler, which happens only once…"
WATCHING = "New rows will show as they are written"
STAGES = {
    Stage.EMPTY: "Choose a target and methods, then press Run",
    Stage.PAUSED: "Paused",
    Stage.STOPPING: "Stopping…",
    Stage.DIAGNOSING: "Computing diagnostics…",
    Stage.ENDED: "Ended",
}


def format_number(value: float) -> str:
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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def activity(app_model: AppModel) -> str:
    """What is going on, and how far it has come."""
    if app_model.task:
        return app_model.task
    if app_model.frame.study:
        return f"{app_model.frame.study}…"
    files = app_model.frame.files if app_model.mode is Mode.CHAINS else None
    if files and app_model.stage is not Stage.DIAGNOSING:
        is_growing = any(row.is_growing for row in files.rows)
        return "Following the chains as they are written" if is_growing else WATCHING
    if app_model.mode is Mode.CHAINS and not app_model.is_busy:
        return "Add a sampler's files, or drop them on the window"
    if app_model.mode is Mode.FIT and not (app_model.frame.fits or app_model.is_busy):
        return "Open a table, type a formula, then press Run"
    statuses = [snapshot.status for snapshot in app_model.frame.snapshots.values()]
    phases = [status.phase for status in app_model.frame.active_statuses]
    if app_model.live and "compiling" in phases:
        return COMPILING
    phase_text = ", ".join(dict.fromkeys(phases)).capitalize()
    parts = [STAGES.get(app_model.stage) or phase_text or "Ending"]
    if app_model.frame.is_written_elsewhere:
        parts = ["Following a run that another process is writing"]
    if statuses:
        steps = max(status.steps for status in app_model.frame.active_statuses or statuses)
        parts.append(f"step {steps:,}")
        parts.append(counted(sum(status.evaluations for status in statuses), "evaluation"))
    has_end = app_model.stage is Stage.RUNNING and not app_model.speed.is_steering
    if has_end and (left := _seconds_left(app_model)):
        parts.append(f"about {duration(left)} left")
    return "  ·  ".join(parts)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def fraction_done(app_model: AppModel) -> float | None:
    """The progress of the least advanced run, or None if it is unknown."""
    if app_model.frame.study:
        return app_model.frame.study_fraction or None
    fractions = [status.fraction for status in app_model.frame.active_statuses]
    if app_model.task or not app_model.live or None in fractions:
        return None
    return min((fraction for fraction in fractions if fraction is not None), default=1.0)


def _seconds_left(app_model: AppModel) -> float | None:
    """Estimated from the computing time so far or from the speed limit, whichever is longer."""
    left = []
    for status in app_model.frame.active_statuses:
        if not status.fraction:
            return None
        paced = app_model.speed.seconds_between(status.steps, status.steps / status.fraction)
        # During the ramp, computing time is mostly overhead per chunk and predicts little.
        worked = status.seconds * (1 / status.fraction - 1)
        left.append(paced if app_model.speed.is_ramping and paced else max(paced, worked))
    return max(left, default=None)
