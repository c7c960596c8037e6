"""A formula and a table as a target, and what can be asked of such a fit."""

from numbers import Real
from typing import Any

import numpy as np

from core.api.run import Run
from core.arrays import Floats
from core.diagnostics.text import listed
from core.errors import InputError, number_between, one_of
from core.formats.readers.data_columns import DataTable
from core.formats.readers.data_table import read_table
from core.formula.assuming import assumptions
from core.formula.families import NOISE_FAMILIES
from core.formula.fit import Fit, FitParameter
from core.formula.goodness import GoodnessOfFit, goodness_of
from core.formula.model import Model, columns_used
from core.formula.words import declared_names, plain_words
from core.jobs.one_thread import one_thread
from core.plotdata.fit import view_of
from core.plotdata.fit_types import FitView
from core.targets.target import Target


def from_formula(
    formula: str, data: Any, error: str | float | None = None, family: str = "normal", **words: Any
) -> Target:
    """Fit a formula such as `"y ~ a * exp(-t / tau)"` to a path, a data frame or a dict.

    A name that is not a column is a parameter. `error` is a column of standard deviations, an
    expression of columns, or a number; without it the noise is a parameter. `words` are `bounds`,
    `priors`, `fixed`, `start`, `labels`, `integer`, `ordered` and `periodic`.
    """
    model, notices = _model(formula, data, error, family, words)
    given = plain_words(model, words)
    with one_thread():
        assumed = assumptions(model, given)
    plain: dict[str, Any] = {"formula": formula, "family": family, "error": model.error}
    plain |= {"columns": model.columns, "rows": model.rows, "notices": notices}
    return Fit(plain | {"given": given, "assumed": assumed}).target()


def formula_names(
    formula: str, data: Any, error: str | float | None = None, family: str = "normal", **words: Any
) -> list[str]:
    """The parameters that `from_formula` would have, or its error, without its search."""
    return _model(formula, data, error, family, words)[0].names


def _model(
    formula: str, data: Any, error: Any, family: str, words: dict[str, Any]
) -> tuple[Model, list[str]]:
    one_of("family", family, NOISE_FAMILIES)
    if isinstance(error, Real):
        error = repr(number_between("error", error))
    if not isinstance(error, str | None):
        raise InputError(f"error must be a column's name or a number, not {error!r:.60}")
    table = read_table(data)
    used = columns_used(formula, error, table.names, declared_names(words))
    columns = {name: table[name] for name in used}
    is_kept = ~np.isnan([*columns.values()]).any(axis=0)
    gaps = [name for name, values in columns.items() if np.isnan(values).any()]
    if not is_kept.any():
        raise InputError(f"no row of the data has a value in each of {listed(used)}")
    kept = {name: values[is_kept] for name, values in columns.items()}
    model = Model(formula, family, error, kept, table.rows[is_kept])
    against = f" against {listed(model.right.columns)}" if model.right.columns else ""
    notices = [f"Fitted {listed([model.response])}{against}, in {len(model.y):,} rows."]
    if gaps:
        dropped = table.rows[~is_kept]
        notices[0] += (
            f" Left out for a missing value of {listed(gaps)}: {len(dropped):,} "
            f"({'rows' if len(dropped) > 1 else 'row'} {listed(dropped.astype(int))})."
        )
    if error in table.names and not model.left.name:
        notices.append(
            f"{listed([error])} is taken as the error of {listed([model.response])} as a whole. "
            "If it is that of the column, convert it, as in error='dy / y' for log(y)."
        )
    return model, notices + table.notices


def fit_of(source: Run | Target) -> Fit:
    plain = source.record.target.fit if isinstance(source, Run) else getattr(source, "fit", None)
    if not isinstance(plain, dict):
        raise InputError("this is not a fit: it needs a target from core.from_formula, or its run")
    return Fit(plain)


def _points(source: Run | Target, fit: Fit, draws: Floats | None) -> Floats:
    if draws is None:
        draws = source.draws if isinstance(source, Run) else np.empty((0, source.dim))
    points = fit.points(draws)
    optimum = [each.estimate for each in fit.parameters] if not len(points) else []
    return points if len(points) else np.array([optimum])


def fit_arguments(source: Run | Target) -> dict[str, Any]:
    """The keywords with which `from_formula` makes this fit again. `data` has the rows used."""
    plain = fit_of(source).plain
    words = {word: value for word, value in plain["given"].items() if value}
    data = DataTable(plain["columns"], plain["rows"])
    return {word: plain[word] for word in ("formula", "error", "family")} | words | {"data": data}


def fit_target(run: Run) -> Target:
    """The target of a fit's run, with no search and no data file."""
    return fit_of(run).target()


def fit_parameters(source: Run | Target) -> list[FitParameter]:
    """Each with its least-squares estimate, bounds and prior, and whether those were assumed."""
    return fit_of(source).parameters


def fit_view(source: Run | Target, draws: Floats | None = None) -> FitView:
    """The numbers of the fit figure, for these draws, or the run's, or else the optimum."""
    fit = fit_of(source)
    return view_of(fit, _points(source, fit, draws))


def goodness_of_fit(source: Run | Target, draws: Floats | None = None) -> GoodnessOfFit:
    """Whether the model fits its data, which the verdict on sampling does not say."""
    fit = fit_of(source)
    return goodness_of(fit, _points(source, fit, draws))
