"""Whether the model could have made the data: four tests on the residuals of the best draw.

Residuals are normal scores of the family's CDF, randomised for counts (Dunn and Smyth's quantile
residuals), so that under a true model they are standard normal in every family.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from core.arrays import Floats
from core.formula.expression import Values, differentiate
from core.formula.families import NOISE
from core.formula.fit import Fit, spaced
from core.formula.model import Model

MISFIT = "The model does not fit the data."
# The share of true models that are told that they do not fit, over all the tests.
FALSE_ALARMS = 0.01
# Draws among which the best is sought; and fewer of a large table, by the numbers evaluated.
MAX_DRAWS, MIN_DRAWS, MAX_NUMBERS = 400, 40, 4_000_000
MAX_PREDICTORS = 6
# Counts of slow waves that are added to the curve, to see whether they would improve it.
WAVES = (2, 4, 8, 16)
# With fewer residual degrees of freedom, no pattern can be told from chance.
MIN_DOF = 4


@dataclass(frozen=True)
class GoodnessOfFit:
    reasons: list[str]  # why the model does not fit
    p_values: dict[str, float]  # of "scatter", "pattern", "outlier" and "spread", where they apply
    chi_square: float | None  # with known errors or counts
    dof: int

    @property
    def ok(self) -> bool:
        return not self.reasons

    def __str__(self) -> str:
        if self.reasons:
            return " ".join([MISFIT, *self.reasons])
        if not self.p_values:
            return "There are too few rows, or too little scatter, to test whether the model fits."
        text = "The residuals show no misfit"
        if self.chi_square is not None:
            text += f": χ² is {self.chi_square:,.1f} on {self.dof:,} degrees of freedom"
        return text + "."


def best_values(model: Model, points: Floats) -> dict[str, np.float64]:
    points = spaced(points, int(np.clip(MAX_NUMBERS / len(model.y), MIN_DRAWS, MAX_DRAWS)))
    return dict(zip(model.names, max(points, key=model), strict=True))


def quantile_residuals(model: Model, values: Values) -> Floats:
    shares = np.random.default_rng(0).random(len(model.y))
    below, above = model.family.tails(model.y, model.curve(values), *model.scatter(values), shares)
    size = -special.ndtri(np.clip(np.minimum(below, above), 1e-300, 0.5))
    return np.where(below < above, -size, size)


@np.errstate(all="ignore")
def goodness_of(fit: Fit, points: Floats) -> GoodnessOfFit:
    model, given = fit.model, fit.plain["given"]
    values, count = best_values(model, points), len(model.y)
    free = [name for name in model.right.parameters if name not in given["fixed"]]
    curve, slopes = differentiate(model.right, model.columns | values, free)
    curve = np.broadcast_to(curve, count)
    scale, dof = model.family.spread(curve, model.scatter(values)[0]), count - len(free)
    jacobian = np.array([slopes[name] / scale + np.zeros(count) for name in free])
    jacobian = np.nan_to_num(jacobian.reshape(-1, count).T, posinf=0, neginf=0)
    z, tests, chi_square = quantile_residuals(model, values), {}, None
    is_known = NOISE not in model.names or NOISE in given["fixed"]
    if is_known and dof > 0:
        exact = (model.y - curve) / scale if model.family_name == "normal" else z
        chi_square = float(exact @ exact)
        tests["scatter"] = _scatter(chi_square, count, dof, model.family.has_scale)
    if dof >= MIN_DOF and not fit.plain["assumed"]["is_exact"]:
        axes = {name: model.columns[name] for name in model.right.columns[:MAX_PREDICTORS]}
        axes |= {"the fitted value": curve} if len(axes) > 1 else {}
        tests["outlier"] = _outlier(z, dof, is_known, model)
        if axes:
            tests["pattern"] = _least([_pattern(z, jacobian, *axis) for axis in axes.items()])
            axes["the fitted value"] = curve
            tests["spread"] = _least([_spread(z, *axis) for axis in axes.items()])
    failed = {name: why for name, (p, why) in tests.items() if p < FALSE_ALARMS / len(tests)}
    if "pattern" in failed:  # which is the likely cause of these
        failed = {name: why for name, why in failed.items() if name in ("scatter", "pattern")}
    p_values = {name: float(p) for name, (p, _) in tests.items()}
    return GoodnessOfFit([*failed.values()], p_values, chi_square, dof)


def _least(tests: list[tuple[float, str]]) -> tuple[float, str]:
    """With Bonferroni's correction."""
    p, why = min((float(np.nan_to_num(p, nan=1)), why) for p, why in tests)
    return min(p * len(tests), 1), why


def _scatter(chi_square: float, count: int, dof: int, has_errors: bool) -> tuple[float, str]:
    # A draw's χ² lies between the least, on `dof` degrees of freedom, and the truth's, on `count`.
    high, low = special.chdtrc((count + dof) / 2, chi_square), special.chdtr(dof, chi_square)
    allowed = "their errors" if has_errors else "Poisson counts"
    return min(2 * min(high, low), 1), (
        f"The rows scatter {'more' if high < low else 'less'} than {allowed} imply: χ² is "
        f"{chi_square:,.1f} on {dof:,} degrees of freedom."
    )


def _outlier(z: Floats, dof: int, is_known: bool, model: Model) -> tuple[float, str]:
    """The largest residual, in units of the others' scatter if that is larger or unknown."""
    row = int(np.abs(z).argmax())
    studentised = abs(z[row]) / np.sqrt((z @ z - z[row] ** 2) / (dof - 1))
    tail = special.stdtr(dof - 1, -studentised)
    if is_known:
        studentised = min(studentised, abs(z[row]))
        tail = special.ndtr(-studentised)
    advice = "check it" + ", or use the family 'student'" * (model.family_name == "normal")
    return min(2 * len(z) * float(np.nan_to_num(tail, nan=1)), 1), (
        f"Row {model.rows[row]:,.0f} lies {studentised:.1f} standard deviations off: {advice}."
    )


def _pattern(z: Floats, jacobian: Floats, name: str, x: Floats) -> tuple[float, str]:
    """F tests of slow waves in the rank of x, and the correlation of neighbours."""
    count, width = jacobian.shape
    # Equal x are shuffled, since the table may be sorted by the measured value.
    order = np.lexsort(np.array([np.random.default_rng(0).random(count), x]))
    most = min(WAVES[-1], (count - width) // 2)
    waves = np.cos(np.outer((np.arange(count) + 0.5) * np.pi / count, np.arange(most + 1)))
    factor: Any = np.linalg.qr(np.column_stack([jacobian[order], waves[:, 1:], z[order]]), mode="r")
    parts = factor[width:, -1] ** 2
    tails = [
        special.betainc((count - width - k) / 2, k / 2, parts[k:].sum() / parts.sum())
        for k in WAVES
        if k <= most
    ]
    centred = z[order] - z.mean()
    correlation = centred[1:] @ centred[:-1] / (centred @ centred)
    tails.append(special.ndtr(-correlation * np.sqrt(count)))
    why = f"The residuals follow a pattern along {name}: the formula misses something."
    return _least([(tail, why) for tail in tails])


def _spread(z: Floats, name: str, x: Floats) -> tuple[float, str]:
    """Spearman's correlation of |z| with x."""
    from scipy.stats import rankdata

    correlation = np.corrcoef(rankdata(np.abs(z)), rankdata(x))[0, 1]
    return 2 * special.ndtr(-abs(correlation) * np.sqrt(len(z) - 1)), (
        f"The residuals {'grow' if correlation > 0 else 'shrink'} with {name}: give each row its "
        "own error, or fit the logarithm."
    )
