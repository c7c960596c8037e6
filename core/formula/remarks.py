"""What a summary says of a fit: its data, the priors assumed, and their effect."""

import numpy as np

from core.arrays import Floats
from core.diagnostics.text import listed, printable
from core.formula.families import DOF, NOISE
from core.formula.fit import Fit
from core.formula.goodness import goodness_of
from core.formula.words import number_text

# Shares of the draws in the outer half of the way from the optimum to an assumed bound. With the
# first the bound moves the reported quantiles, and with the second only the mean and sd.
CROWDED, TOUCHED = 0.025, 0.003
# A draw within this many standard errors of a rival optimum has visited it.
VISIT = 3


def remarks_on(fit: Fit, draws: Floats) -> tuple[list[str], list[str]]:
    """Warnings, which count against the verdict, and notes."""
    points, assumed = fit.points(draws), fit.plain["assumed"]
    warnings, notes = [], [*fit.plain["notices"], *assumption_notes(fit)]
    if not len(points):
        return [], notes
    drawn = dict(zip(fit.model.names, points.T, strict=True))
    shares = {name: _share_outside(drawn[name], *ends) for name, ends in assumed["edges"].items()}
    if names := [name for name, share in shares.items() if share > CROWDED]:
        warnings.append(
            f"The data do not limit {listed(names)}, so the result depends on the range that was "
            "assumed: give a prior or bounds, or simplify the formula."
        )
    elif names := [name for name, share in shares.items() if share > TOUCHED]:
        notes.append(
            f"A thin tail of {listed(names)} reaches the assumed range: quote the median and "
            "quantiles, since the mean and sd depend on that range."
        )
    missed: list[str] = []
    cancelling: list[str] = []
    for rival in assumed["rivals"]:
        values = rival["values"]
        gaps = np.array([np.abs(drawn[name] - values[name]) for name in values]).T / rival["sds"]
        if gaps.max(axis=1).min() > VISIT:
            place = ", ".join(f"{name} = {value:.4g}" for name, value in values.items())
            (cancelling if rival["cancels"] else missed).append(place)
    if missed:
        warnings.append(
            f"Other values fit almost as well, and no draw is near them: {missed[0]}. Give "
            "priors or bounds that say which you mean."
        )
    if cancelling:
        notes.append(
            "Much larger terms that cancel fit almost as well, and the assumed priors leave them "
            f"out: {cancelling[0]}."
        )
    return warnings, [*notes, str(goodness_of(fit, points))]


def _share_outside(values: Floats, low: float | None, high: float | None) -> float:
    below, above = (low is not None and values < low), (high is not None and values > high)
    return float(max(np.mean(below), np.mean(above)))


def assumption_notes(fit: Fit) -> list[str]:
    assumed, notes = fit.plain["assumed"], []
    parts = [
        f"{name} uniform from {number_text(low)} to {number_text(high)}"
        for name, (low, high) in assumed["ranges"].items()
    ]
    parts += [f"{name} {prior}" for name, prior in assumed["priors"].items()]
    if parts:
        notes.append(f"Assumed priors: {'; '.join(parts)}.")
    if set(fit.assumed) - {NOISE, DOF}:
        notes[-1] += " These are set round the best fit, so the evidence cannot compare models."
    if names := [each.name for each in fit.parameters if each.source == "bounds"]:
        notes.append(f"The prior of {listed(names)} is uniform within the bounds given.")
    rules = [f"{name} > 0" for name in assumed["positive"]]
    rules += [" < ".join(group) for group in assumed["ordered"]]
    if rules:
        notes.append(f"Of the values that give the same curve, these have {', '.join(rules)}.")
    if assumed["is_exact"]:
        notes.append("The data lie on the curve to within rounding, so the intervals mean little.")
    return [printable(note) for note in notes]
