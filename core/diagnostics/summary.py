"""The table of estimates and diagnostics for a set of draws, with its verdict."""

import csv
import json
import math
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from core.arrays import Floats
from core.diagnostics import table
from core.diagnostics.autocorrelation import series_iact
from core.diagnostics.columns import Columns
from core.diagnostics.convergence import Convergence, convergence_of, diagnose, quantiles
from core.diagnostics.draws import (
    MIN_DRAWS,
    Periods,
    by_parameter,
    checked_draws,
    checked_weights,
    standard_deviation,
    unwrapped,
)
from core.diagnostics.folding import folded, probability_table
from core.diagnostics.integers import Probabilities, probabilities, whole_quantiles
from core.diagnostics.table import QUANTILES, Row, as_latex, as_markdown, cells_of
from core.diagnostics.text import listed
from core.diagnostics.verdict import NO_CONTEXT, RunContext, Verdict, judge
from core.diagnostics.weighted import judge_weighted, weighted_rows
from core.errors import one_of
from core.writing import replacing, spreadsheet_text

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions, RenderResult

FOR_PAPERS = {".tex": as_latex, ".md": as_markdown}
ESTIMATES = 3 + len(QUANTILES)  # the mean, the standard deviation, the IACT and the quantiles


@dataclass(frozen=True, repr=False)
class Summary:
    """A row for each parameter. Index it by name, or iterate over it.

    An array's name gives a summary of its elements, which prints them all.
    """

    rows: list[Row]
    verdict: Verdict
    notes: list[str]
    labels: Mapping[str, str] = field(default_factory=dict)  # LaTeX, by name
    relabelled: "Summary | None" = None  # with a symmetry: the free parameters in one labelling
    probabilities: Mapping[str, Probabilities] = field(default_factory=dict)  # of each integer
    columns: Columns = field(default=Columns(()), compare=False)

    @property
    def tables(self) -> dict[str, list[Row]]:
        """A second table has only the parameters that relabelling changes."""
        pairs = zip(self.relabelled or (), self.rows, strict=False)
        changed = [row for row, drawn in pairs if abs(row.mean - drawn.mean) > 0]
        return {"": self.rows} | ({"In one labelling:": changed} if changed else {})

    def printed(self) -> tuple[table.Tables, list[str]]:
        """The cells of each table with long arrays folded, and the lines that go under them."""
        shown, folds = {}, []
        for title, rows in self.tables.items():
            source = "summary.relabelled" if title else "summary"
            shown[title], lines = folded(rows, self.columns, source)
            folds += lines
        tables = {title: cells_of(rows) for title, rows in shown.items()}
        cells, lines = probability_table(self.probabilities, shown[""], self.columns)
        if cells:
            tables["Probabilities:"] = cells
        return tables, [*folds, *lines, *self.notes]

    def __getitem__(self, name: str) -> Any:
        by_name = {row.name: row for row in self.rows}
        if name not in self or name in by_name:
            return by_name[one_of("parameter", name, by_name)]
        members = self.columns.members[name]
        own = {each: self.probabilities[each] for each in members if each in self.probabilities}
        rows = [by_name[each] for each in members]
        return Summary(rows, self.verdict, [], self.labels, probabilities=own)

    def __contains__(self, name: object) -> bool:
        first = self.columns.members.get(str(name), [name])[0]
        return any(row.name == first for row in self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return table.as_text(*self.printed(), self.verdict)

    def __rich_console__(self, console: "Console", options: "ConsoleOptions") -> "RenderResult":
        return table.as_rich(*self.printed(), self.verdict, options.max_width)

    def _repr_html_(self) -> str:
        return table.as_html(*self.printed(), self.verdict)

    def as_dict(self) -> dict[str, Any]:
        """Plain data that is valid JSON: a number that is not finite becomes None."""
        parameters = {}
        for row in self.rows:
            numbers = asdict(row)
            name = numbers.pop("name")
            parameters[name] = _for_json(numbers)
        verdict = self.verdict.as_dict()
        plain = {"parameters": parameters, "verdict": verdict, "notes": list(self.notes)}
        if self.probabilities:
            plain["probabilities"] = {
                name: {str(value): _for_json(each._asdict()) for value, each in found.items()}
                for name, found in self.probabilities.items()
            }
        if self.relabelled is not None:
            plain["relabelled"] = self.relabelled.as_dict()["parameters"]
        return plain

    def export(self, path: str | os.PathLike[str], overwrite: bool = False) -> list[Path]:
        """Write `.tex` or `.md` for a paper, or every digit as `.csv` or `.json`."""
        suffix = one_of("summary format", Path(path).suffix.lower(), [*FOR_PAPERS, ".csv", ".json"])
        with (
            replacing(path, overwrite) as partial,
            partial.open("w", encoding="utf-8", newline="") as file,
        ):
            if suffix in FOR_PAPERS:
                rows = [row for row in self if row.name not in self.columns.pointwise]
                file.write(FOR_PAPERS[suffix](rows, self.labels, self.verdict))
            elif suffix == ".json":
                json.dump(self.as_dict(), file, indent=2, ensure_ascii=False)
            else:
                writer, caveat = csv.writer(file), [*filter(None, [self.verdict.caveat])]
                writer.writerow([each.name for each in fields(Row)] + ["caveat"] * len(caveat))
                for row in self:
                    writer.writerow([spreadsheet_text(row.name), *astuple(row)[1:], *caveat])
        return [Path(path)]


def _for_json(numbers: Mapping[str, float]) -> dict[str, float | None]:
    return {key: value if math.isfinite(value) else None for key, value in numbers.items()}


def summarize(
    draws: ArrayLike, names: Sequence[str] | None = None, *, weights: ArrayLike | None = None
) -> Summary:
    """Summarise and judge any (chain, draw, parameter) array.

    `weights` are (chain, draw), in any unit. One chain of weighted draws is taken to be
    independent samples, and several to be Markov chains.
    """
    array, names = checked_draws(draws, names)
    if weights is not None:
        weights = checked_weights(weights, array.shape[:2])
    summary = summary_of(array, names, weights=weights, is_markov=len(array) > 1)
    return with_columns(summary, array, Columns.inferred(names), weights)


def summary_of(
    draws: Floats,
    names: Sequence[str],
    *,
    iact: Floats | None = None,
    warnings: Sequence[str] = (),
    notes: Sequence[str] = (),
    constant_ok: Collection[str] = (),
    integers: Collection[str] = (),
    periods: Periods | None = None,
    labels: Mapping[str, str] | None = None,
    run: RunContext = NO_CONTEXT,
    weights: Floats | None = None,
    is_markov: bool = True,
) -> Summary:
    """Summarise draws that are known to be well formed.

    `iact`, in steps, replaces the estimate in draws for the first `len(iact)` parameters.
    `warnings` are further reasons for distrust. Names in `constant_ok` are not judged if they are
    constant or not finite. Angles in `periods` are summarised about their circular mean.
    `weights` sum to 1, and `is_markov` says whether the weighted draws may be autocorrelated.
    """
    draws = unwrapped(draws, names, periods, weights)
    if weights is None:
        numbers = by_parameter(_diagnostics_and_estimates, draws, 3 + ESTIMATES, min_draws=1)
        found = convergence_of(numbers[:3], draws, run.is_discrete)
        rows = _rows(draws, names, numbers[3:], found, iact)
        run = replace(run, has_advice=bool(warnings))
        reasons, own_notes = judge(draws, names, found, constant_ok, run, integers)
    else:
        rows = weighted_rows(draws, names, weights, is_markov)
        reasons, own_notes = judge_weighted(rows, weights, is_markov, constant_ok)
    if periods:
        own_notes.append(f"Summarised about the circular mean: {listed(periods)}.")
    return Summary(rows, Verdict([*warnings, *reasons]), [*notes, *own_notes], labels or {})


def with_columns(
    summary: Summary, draws: Floats, columns: Columns, weights: Floats | None = None
) -> Summary:
    """Knowing its arrays, and with probabilities and whole quantiles for its integers."""
    rows, found = list(summary.rows), {}
    for index, row in enumerate(rows):
        series = draws[..., index]
        if series.size and columns.is_integer(row.name, series):
            median, q05, q16, q84, q95 = whole_quantiles(series, weights, QUANTILES).tolist()
            rows[index] = replace(row, median=median, q05=q05, q16=q16, q84=q84, q95=q95)
            if row.name not in columns.pointwise:
                found[row.name] = probabilities(series, weights, row.ess_bulk)
    return replace(summary, rows=rows, probabilities=found, columns=columns)


def with_all_labellings(relabelled: Summary, draws: Floats, periods: Periods | None) -> Summary:
    """The estimates of `draws`, with the diagnostics and the verdict of one labelling.

    A swap of labels is a jump as wide as the posterior, so it flatters ESS and R-hat.
    """
    names = [row.name for row in relabelled]
    draws = unwrapped(draws, names, periods)
    diagnostics = np.array([(row.ess_bulk, row.ess_tail, row.rhat, row.iact) for row in relabelled])
    ess_bulk, ess_tail, rhat, iact = diagnostics.T
    found = Convergence(ess_bulk, ess_tail, rhat, len(draws))
    estimates = by_parameter(_estimates, draws, ESTIMATES, min_draws=1)
    return replace(relabelled, rows=_rows(draws, names, estimates, found, iact))


def _rows(
    draws: Floats, names: Sequence[str], estimates: Floats, found: Convergence, iact: Floats | None
) -> list[Row]:
    chains, length, _ = draws.shape
    mean, sd, time, *cuts = estimates
    time[np.isnan(found.ess_bulk)] = np.nan
    mcse = sd * np.sqrt(time / max(chains * (length - length % 2), 1))
    if iact is not None:
        time[: len(iact)] = np.where(np.isnan(time[: len(iact)]), np.nan, iact)
    numbers = np.array([mean, sd, mcse, *cuts, found.ess_bulk, found.ess_tail, found.rhat, time])
    return [Row(name, *column) for name, column in zip(names, numbers.T.tolist(), strict=True)]


def _diagnostics_and_estimates(series: Floats) -> list[Floats]:
    """In one pass, since gathering and sorting the draws is much of the cost of each."""
    if series.shape[2] < MIN_DRAWS:
        return [*np.full((3, len(series)), np.nan), *_estimates(series)]
    diagnostics, ordered = diagnose(series)
    return [*diagnostics, *_estimates(series, ordered)]


def _estimates(series: Floats, ordered: Floats | None = None) -> list[Floats]:
    if ordered is None:
        ordered = np.sort(series.reshape(len(series), -1))
    # Rounding in the sum must not move the mean of a constant.
    mean = np.clip(ordered.mean(axis=1), ordered[:, 0], ordered[:, -1])
    time = series_iact(series) if series.shape[2] >= MIN_DRAWS else np.full(len(series), np.nan)
    return [mean, standard_deviation(series), time, *quantiles(ordered, QUANTILES)]
