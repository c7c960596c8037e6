"""Divergent trajectories, which show a region that the step size is too long for."""

from core.constants import GradientTuning


def are_too_many(count: int, steps: int) -> bool:
    return count > GradientTuning.RARE_DIVERGENCES * steps


def divergence_remarks(count: int, steps: int) -> tuple[list[str], list[str]]:
    """Warnings, and notes."""
    if count == 0:
        return [], []
    found = f"{count:,} of {steps:,} transitions diverged"
    if not are_too_many(count, steps):
        return [], [f"{found}, which is too few to move an estimate."]
    return [
        f"{found}, so the chains may have missed a region of high curvature. The figures mark "
        "where. Reparameterise the model there, or give its scales tighter priors."
    ], []
