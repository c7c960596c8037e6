"""A chain close up: its latest moves, its proposal, and what it remembers."""

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import acf
from core.methods.settings import Fixed
from core.results.record import Plain
from core.results.snapshot import Curve, Snapshot
from core.views.glimpse import Glimpse
from core.views.pictures import MAX_LAG, Memory, Moves

OUTLINE_DEVIATIONS = 2
RECENT_STEPS = 4096
MAX_PAIRS = 600


def moves_view(snapshot: Snapshot, across: int, up: int | None) -> Moves | None:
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
    outline = _outline(walk, columns, position) if walk else None
    if up is None:
        position[1] = snapshot.status.steps
        if outline is not None:
            outline[:, 1] = position[1]
    names = snapshot.names[across], "step" if up is None else snapshot.names[up]
    return Moves(names, origins, candidates, latest.accepted, position, outline)


def memory_view(seen: Glimpse, index: int, lag: int) -> Memory | None:
    """From the latest steps, unthinned. None while there are too few."""
    recent = seen.recent[:, -RECENT_STEPS:, index]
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
    return Memory(seen.names[index], lag, pairs, float(rho[min(lag, MAX_LAG)]), curve)


def walk_like(seen: Glimpse, snapshot: Snapshot, scale: float) -> Fixed:
    """A fixed walk of this scale, in the shape of the run's own walk or else of its draws."""
    if walk := snapshot.findings.get("proposal"):
        return Fixed(**walk | {"scale": scale})
    free = seen.draws[:, :, : snapshot.proposals.origins.shape[1]]
    variances = free.var(axis=(0, 1)) if free.size else np.zeros(1)
    return Fixed(scale, np.diag(variances) if np.all(variances > 0) else None)


def _outline(walk: Plain, columns: list[int], position: Floats) -> Floats:
    covariance = walk["covariance"]
    block = np.eye(2) if covariance is None else covariance[np.ix_(columns, columns)]
    widths = np.sqrt(np.diag(block))
    # Two cosines this far out of phase trace the ellipse, with no factoring that could fail.
    phase = np.arccos(np.clip(block[0, 1] / widths.prod(), -1, 1))
    angles = np.linspace(0, 2 * np.pi, 65)[:, None] + [0, phase]
    step = OUTLINE_DEVIATIONS * walk["scale"] * widths * np.cos(angles)
    return position * np.exp(step) if walk["proposal"] == "log-normal" else position + step
