"""The best scale, from a smooth fit. The highest of many noisy points would be too high."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial

from core.arrays import Floats
from core.results.snapshot import Curve
from core.results.studies import Best
from core.scaling_laws import ScalingLaw
from core.studies.measure import Measurement

# The fit takes the points about the top whose ESJD is at least this share of it.
SHOULDER = 0.5
# Over that range a quartic in log σ follows the normal's exact log ESJD to 0.1%.
MAX_DEGREE = 4
FINE_POINTS = 400
REFITS = 200
# A rate of 1 would have a length of 0, which has no log.
HIGHEST_RATE = 0.999


class Optimum(NamedTuple):
    best: Best
    given_away: float
    fit: Curve
    is_bracketed: bool


def find_optimum(measurements: list[Measurement], law: ScalingLaw) -> Optimum:
    """`measurements` are in order of scale."""
    moved = [each for each in measurements if each.esjd.value > 0 and each.esjd.error > 0]
    no_fit = Curve(np.empty(0), np.empty(0))
    if not moved:
        return Optimum(Best(*[np.nan] * 7), np.nan, no_fit, False)
    top, near = _about_the_top(moved)
    if len(near) < 3:
        best, fit, is_bracketed = _as_best(top), no_fit, False
    else:
        best, fit, is_bracketed = _fitted(near, law)
    return Optimum(best, _given_away(moved, fit, best.esjd, law.rate), fit, is_bracketed)


def _about_the_top(measurements: list[Measurement]) -> tuple[Measurement, list[Measurement]]:
    top = int(np.argmax([each.esjd.value - each.esjd.error for each in measurements]))
    least = SHOULDER * measurements[top].esjd.value
    first, last = max(top - 1, 0), min(top + 1, len(measurements) - 1)
    while first > 0 and measurements[first - 1].esjd.value >= least:
        first -= 1
    while last < len(measurements) - 1 and measurements[last + 1].esjd.value >= least:
        last += 1
    return measurements[top], measurements[first : last + 1]


def _as_best(top: Measurement) -> Best:
    rate, esjd = top.acceptance_rate, top.esjd
    return Best(top.scale, rate.value, esjd.value, top.iact.value, np.nan, rate.error, esjd.error)


def _fitted(near: list[Measurement], law: ScalingLaw) -> tuple[Best, Curve, bool]:
    logs = np.log([each.scale for each in near])
    places, fine = (logs - logs[0]) / np.ptp(logs), np.linspace(0, 1, FINE_POINTS)
    degree = min(MAX_DEGREE, len(near) - 1)

    def smooth(values: Floats, weights: Floats | None = None) -> Floats:
        """A polynomial through the logs, on the fine grid. Columns of `values` give rows."""
        return np.exp(
            polynomial.polyval(fine, polynomial.polyfit(places, values, degree, w=weights))
        )

    log_esjd = np.log([each.esjd.value for each in near])
    errors = np.array([each.esjd.error / each.esjd.value for each in near])
    esjd = smooth(log_esjd, 1 / errors)
    measured = np.array([each.acceptance_rate.value for each in near])
    if law.uses_gradient:  # the rate falls too abruptly for a polynomial, but its ℓ is nearly σ
        lengths = [law.length_at(rate) for rate in np.minimum(measured, HIGHEST_RATE)]
        rates = np.array([law.acceptance_rate(each) for each in smooth(np.log(lengths))])
    else:
        rates = np.minimum(smooth(np.log(measured)), 1)
    scales = np.exp(logs[0] + fine * np.ptp(logs))
    times = np.log([each.iact.value for each in near])
    top = int(np.argmax(esjd))
    known = np.isfinite(times)
    if known.all():
        time = smooth(times)[top]
    elif known.any():
        time = np.exp(np.interp(fine[top], places[known], times[known], np.nan, np.nan))
    else:
        time = np.nan

    # The errors are the scatter of the same fit, when each point is shaken by its own error.
    noise = np.random.default_rng(0).standard_normal((len(near), REFITS))
    refits = smooth(log_esjd[:, None] + errors[:, None] * noise, 1 / errors)
    tops = refits.argmax(axis=1)
    rate_error = np.median([each.acceptance_rate.error for each in near]) / np.sqrt(len(near))
    best = Best(
        scale=float(scales[top]),
        acceptance_rate=float(rates[top]),
        esjd=float(esjd[top]),
        iact=float(time),
        scale_error=float(scales[top] * np.log(scales[tops]).std()),
        acceptance_error=float(np.hypot(rates[tops].std(), rate_error)),
        esjd_error=float(esjd[top] * np.log(refits.max(axis=1)).std()),
    )
    is_bracketed = 0 < top < FINE_POINTS - 1
    if not is_bracketed:
        best = replace(best, scale_error=np.nan, acceptance_error=np.nan)
    return best, Curve(rates[::-1], esjd[::-1]), is_bracketed


def _given_away(measurements: list[Measurement], fit: Curve, best: float, rate: float) -> float:
    """From the fit if it reaches `rate`, and otherwise from the points on either side."""
    ordered = sorted((each.acceptance_rate.value, each.esjd.value) for each in measurements)
    for curve in (fit, Curve(*np.transpose(ordered))):
        if len(curve.x) and curve.x[0] <= rate <= curve.x[-1]:
            return max(0.0, 1 - float(np.interp(rate, curve.x, curve.y)) / best)
    return np.nan
