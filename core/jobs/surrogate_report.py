"""What a surrogate run says of its stand-in: the audit, and the reasons not to trust it."""

from dataclasses import asdict

import numpy as np

from core.arrays import Floats
from core.diagnostics.text import listed
from core.jobs.learning import Learning
from core.jobs.one_thread import one_thread
from core.methods.tuner import Diagnosis
from core.surrogate.audit import CONFIDENCE, Audit
from core.surrogate.coordinates import Coordinates
from core.surrogate.ends import unsure_end
from core.surrogate.learner import MAX_DIM, TOLERANCE, Learner
from core.surrogate.stand_in import StandIn

USE_AUTO = 'Use the method "auto"'
GO_EXACT = 'For exact draws, extend the run with method="auto".'
# The largest shares of the final draws beyond the audited ones' last 0.3%, and to one side.
MAX_BEYOND, MAX_TO_ONE_SIDE = 0.06, 0.7
# Nor may an sd differ from theirs by this factor, as it does if the chains miss a far tail.
MAX_SD_RATIO = 1.25
# The draws that show an open end, and the error in sds that counts as one.
FEWEST_FOR_ENDS, MOST_FOR_ENDS, MAX_OPEN_END = 1000, 8000, 2 * TOLERANCE
# A wall of failed calls that takes this share of the audit's weight may be cutting off mass.
CROWDED = 0.01


def audit_findings(learner: Learner) -> dict[str, float | int | bool]:
    """The latest audit's. Before the first, nothing is known."""
    audit = learner.audits[-1] if learner.audits else Audit(np.inf, np.inf, np.inf, np.inf, 0)
    learned_from = len(learner.fit.rows) if learner.fit else 0
    return asdict(audit) | {"passed": learner.ending == "passed", "learned_from": learned_from}


def add_audit(found: Diagnosis, learning: Learning, draws: Floats, derived: list[str]) -> None:
    """`found` is about the draws of the stand-in, which are rows of the free parameters."""
    learner = learning.learner
    if failure := _failure(learning):
        found.warnings, found.findings["is_explained"] = [failure], True
        return
    audit = audit_findings(learner)
    found.warnings += (
        _unaudited(learning, draws) or _open_end(learning, draws)
    ) + _cut_by_failures(learning)
    found.notes[:0] = [
        f"The stand-in learned from {audit['learned_from']:,} evaluations. At {audit['points']:,} "
        f"others, its error in any mean or sd was under {audit['limit']:.2g} sd, with "
        f"{CONFIDENCE:.1%} confidence, and each mcse includes that. {GO_EXACT}"
    ]
    if names := list(learning.evaluated.derived_shapes):
        kept = {column.partition("[")[0] for column in derived} | set(derived)
        if left_out := [name for name in names if name not in kept]:
            found.notes.append(
                f"Only exact draws have the derived {listed(left_out)}: no stand-in passed."
            )
        if len(left_out) < len(names):
            found.notes.append(
                "The derived values come from stand-ins too, which passed the audit."
            )


def _failure(learning: Learning) -> str | None:
    learner, target, calls = learning.learner, learning.config.target, learning.evaluated.calls
    limit = audit_findings(learner)["limit"]
    so_far = f"after {calls:,} evaluation{'s' * (calls != 1)}"
    is_too_far = TOLERANCE <= limit < np.inf
    if is_too_far:
        so_far += f" its error may be {limit:.2g} sd, where {TOLERANCE} is allowed"
    match learner.ending:
        case "passed":
            return None
        case "dimensions":
            return (
                f"A stand-in cannot fit so many dimensions: there are {target.dim:,} parameters, "
                f"and the surrogate takes {MAX_DIM} at most. {USE_AUTO}."
            )
        case "stalled" if not learner.audits:
            return (
                f"The stand-in cannot fit this density: no climb had reached a peak {so_far}. It "
                f"may be improper, or need a start nearer the peak. {USE_AUTO}."
            )
        case "stalled":
            so_far += " its audits were still uneven" * (not is_too_far)
            return (
                f"The stand-in cannot fit this density: {so_far}. A funnel, a long bent ridge, a "
                f"heavy tail, several peaks or a rough or noisy surface does that. {USE_AUTO}."
            )
        case "rugged":
            return (
                "Climbs ended at several different peaks, so the highest may not have been found. "
                f"{USE_AUTO}, which searches for it, or give a start near it."
            )
        case "peaks" if learner.other_peak is not None:
            return (
                f"There is mass near {target.parameters.describe(learner.other_peak)} that the "
                f"stand-in lacks: another peak, or a far part of a ridge. {USE_AUTO}."
            )
    if learner.design is None:
        return f"The surrogate was still climbing to a peak {so_far}, so it has no stand-in yet."
    if learner.has_passed:
        return "The stand-in has passed its audit, but a climb that checks its peak is not over."
    lacking = "" if is_too_far else " it has yet to do well in two in a row"
    return f"The stand-in has not passed its audit yet: {so_far}{lacking}."


def _unaudited(learning: Learning, draws: Floats) -> list[str]:
    """The audit speaks for the draws only if they are where its own were."""
    learner, target = learning.learner, learning.config.target
    if not (learner.fit and learner.design and len(draws)):
        return []
    unwrapped = Coordinates(target.parameters, learner.fit.cut).unwrapped
    cuts = np.quantile(unwrapped(learner.design.draws), [0.003, 0.5, 0.997], axis=0)
    low, middle, high = np.mean(unwrapped(draws)[:, None] < cuts, axis=0)
    is_off = (np.maximum(low, 1 - high) > MAX_BEYOND) | (abs(middle - 0.5) > MAX_TO_ONE_SIDE - 0.5)
    sds = unwrapped(draws).std(axis=0) / learner.design.sds
    is_off |= (sds > MAX_SD_RATIO) | (sds < 1 / MAX_SD_RATIO)
    if not is_off.any():
        return []
    names = listed(np.array(target.names)[is_off].tolist())
    return [
        f"The draws of {names} are not spread as the audit found the stand-in to be. {USE_AUTO}."
    ]


def _open_end(learning: Learning, draws: Floats) -> list[str]:
    fit, some = learning.learner.fit, draws[:: 1 + len(draws) // MOST_FOR_ENDS]
    if fit is None or len(draws) < FEWEST_FOR_ENDS:
        return []
    with one_thread():
        error = unsure_end(StandIn(learning.config.target.parameters, fit), some)
    if error < MAX_OPEN_END:
        return []
    return [
        "The stand-in cannot fit this density: its draws end abruptly where it has seen few "
        f"points, so a ridge may go on beyond them. {USE_AUTO}."
    ]


def _cut_by_failures(learning: Learning) -> list[str]:
    """Scattered failures change nothing. Those that make a wall do."""
    fit, design, evaluated = learning.learner.fit, learning.learner.design, learning.evaluated
    has_failed = evaluated.is_known & np.isnan(evaluated.log_densities)
    if not (fit and fit.walls and design and has_failed.any()):
        return []
    flattened = Coordinates(learning.config.target.parameters, fit.cut).flattened
    is_behind = fit.walls.log_open(flattened(evaluated.points)) < np.log(0.5)
    # The draws' mirror images across their centre show how much a wall cuts off.
    draws = flattened(design.draws)
    share = np.mean(fit.walls.log_open(2 * np.median(draws, axis=0) - draws) < np.log(0.5))
    if share < CROWDED or has_failed[is_behind].sum() <= is_behind.sum() / 2:
        return []
    return [
        "The density was NaN or raised an arithmetic error throughout a region beside the mass, so "
        "the draws may be cut off there. Return -inf where the density is meant to be zero, or "
        "give bounds."
    ]
