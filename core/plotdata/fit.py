"""A fit over its data: the curve's band, the predictive band and the residuals."""

import numpy as np

from core.arrays import Floats, Ints
from core.formula.expression import Values
from core.formula.fit import Fit, spaced
from core.formula.goodness import best_values, quantile_residuals
from core.formula.model import Model
from core.plotdata.fit_types import FitPanel, FitView

LEVEL = 0.95
MAX_PANELS, MAX_POINTS = 6, 4000
# Draws for the curve's band, and new data sets for the predictive one.
DRAWS, REPLICATES = 400, 2000
# Points along the curve: more where it oscillates.
GRID, PERIODIC_GRID = 300, 1200
# An axis is logarithmic if the middle row lies in this lowest share of a positive range.
LOG_SHARE = 0.06


def is_logarithmic(x: Floats) -> bool:
    low, high = x.min(), x.max()
    return bool(low > 0 and np.median(x) - low < LOG_SHARE * (high - low) and high > 100 * low)


@np.errstate(all="ignore")
def view_of(fit: Fit, points: Floats) -> FitView:
    """`points` are rows of all the parameters."""
    model, names = fit.model, fit.model.right.columns
    best = best_values(model, spaced(points, DRAWS // 4))
    residuals, captions = quantile_residuals(model, best), []
    shown = np.arange(len(model.y))
    if len(shown) > MAX_POINTS:
        worst = np.argsort(-np.abs(residuals))[: MAX_POINTS // 200]
        sample = np.random.default_rng(0).choice(len(shown), MAX_POINTS - len(worst), replace=False)
        shown = np.union1d(worst, sample)
        captions.append(
            f"{len(shown):,} of {len(model.y):,} rows, with the {len(worst)} furthest off."
        )
    if len(names) > 1:
        captions.append("In each panel the data are moved to the medians of the other predictors.")
    if len(names) > MAX_PANELS:
        captions.append(f"The first {MAX_PANELS} of {len(names)} predictors.")
    panels = [_panel(model, name, points, best, shown) for name in names[:MAX_PANELS] or [""]]
    errors = None if model.errors is None else model.errors[shown]
    texts = " ".join(model.formula.replace("`", "").split()), model.response
    return FitView(
        *texts, LEVEL, panels, model.rows[shown], errors, residuals[shown], " ".join(captions)
    )


def _panel(model: Model, name: str, points: Floats, best: Values, shown: Ints) -> FitPanel:
    x = model.columns.get(name, model.rows)
    low, high, is_log = x.min(), x.max(), is_logarithmic(x)
    count = PERIODIC_GRID if model.right.angles() else GRID
    grid = np.geomspace(low, high, count) if is_log else np.linspace(low, high, count)
    held = {n: np.quantile(column, 0.5, method="nearest") for n, column in model.columns.items()}

    y, fitted, moved = model.y, model.curve(best), model.curve(best, held | {name: x})
    if len(model.right.columns) > 1:
        ratio = model.family.spread(moved, 1.0) / model.family.spread(fitted, 1.0)
        y = moved + (y - fitted) * ratio
    draws = spaced(points, DRAWS)
    curves = model.curve(model.by_name(draws), held | {name: grid}) + np.zeros((len(draws), count))
    again = np.arange(REPLICATES) % len(draws)
    scale, dof = model.scatter(model.by_name(draws[again]))
    if model.errors is not None:
        scale = _typical_errors(x, model.errors, grid)
    rng = np.random.default_rng(0)
    new = model.family.replicate(curves[again], scale, dof, rng, (REPLICATES, 1))
    shares = [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
    middle, *band = np.quantile(curves, [0.5, *shares], axis=0)
    predictive = np.quantile(new, shares, axis=0)
    return FitPanel(
        name or "row", is_log, x[shown], y[shown], grid, middle, np.array(band), predictive
    )


def _typical_errors(x: Floats, errors: Floats, grid: Floats) -> Floats:
    """The root mean square of neighbouring rows' errors."""
    groups = np.array_split(np.argsort(x), min(len(x), 2 * int(np.sqrt(len(x))), 60))
    sizes = [np.sqrt(np.mean(errors[rows] ** 2)) for rows in groups]
    return np.interp(grid, [x[rows].mean() for rows in groups], sizes)
