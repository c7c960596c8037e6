"""Each parameter's estimate and interval, for the table of results and the forest plot."""

import math
from collections.abc import Sequence

import numpy as np

from core.arrays import Floats
from core.diagnostics.columns import Columns
from core.diagnostics.draws import Periods, is_whole
from core.diagnostics.intervals import interval
from core.diagnostics.table import Row, as_math, latex_number, latex_text
from core.diagnostics.text import UNKNOWN, to_error
from core.plotdata.posterior import table_row
from core.plotdata.results import ResultsView
from core.plotdata.types import TableRow

# The level at which an interval with equal tails has shrunk to the median.
VANISHING = 1e-12


def column_interval(
    series: Floats,
    name: str,
    columns: Columns,
    level: float,
    kind: str,
    periods: Periods,
    weights: Floats | None,
) -> tuple[float, float]:
    """`interval` of one column's (chain, draw) values, at a cost that the others do not raise."""
    alone = Columns([name], integers=columns.integers, sampled=columns.sampled)
    return interval(series[..., None], alone, name, level, kind, periods, weights)


def column_median(
    series: Floats, name: str, columns: Columns, periods: Periods, weights: Floats | None
) -> float:
    """As the summary has it: about an angle's circular mean, and whole for an integer."""
    return column_interval(series, name, columns, VANISHING, "equal", periods, weights)[0]


def estimate_row(row: Row, chains: int, ends: tuple[float, float]) -> TableRow:
    """As is the custom in print, values go down to the second digit of their spread."""
    full = table_row(row, chains)
    cuts = {"median": row.median, "lower": ends[0], "upper": ends[1]}
    numbers = cuts | {key: x for key, x in full.numbers.items() if key not in ("5%", "95%")}
    # Heavy tails inflate the sd, which would then round the quantiles away.
    spread = min(row.sd, (row.q84 - row.q16) / 2) or row.sd
    if row.sd == 0:
        cells = {"median": full.cells["mean"], "lower": UNKNOWN, "upper": UNKNOWN}
    elif is_whole(np.array([*cuts.values(), row.q16, row.q84])):
        cells = {key: f"{value:z.0f}" for key, value in cuts.items()}
    else:
        cells = {key: to_error(value, spread) for key, value in cuts.items()}
    if 0 < row.sd < math.inf:
        cells |= {"mean": to_error(row.mean, row.sd), "sd": to_error(row.sd, row.sd)}
    return TableRow(row.name, full.cells | cells, numbers, full.failing)


def results_as_latex(view: ResultsView, rows: Sequence[TableRow], reasons: Sequence[str]) -> str:
    """A bare tabular that needs no package. Any reasons for distrust are comments above it."""
    headings = ["Parameter", "Median", latex_text(view.interval_name), "Mean", "SD", "ESS"]
    lines = [f"% Not OK: {line}" for reason in reasons for line in reason.splitlines()]
    lines += [f"% {view.caveat}"] * bool(view.caveat)
    lines += [r"\begin{tabular}{lrcrrrr}", r"\hline"]
    lines += [" & ".join([*headings, r"$\hat{R}$"]) + r" \\", r"\hline"]
    for row in rows:
        cells = {key: latex_number(text) for key, text in row.cells.items()}
        if row.numbers["sd"] == 0:
            cells["sd"] = latex_number("0")
        ends = f"[{cells['lower']}, {cells['upper']}]" if cells["lower"] != "--" else "--"
        name = as_math(view.labels.get(row.name, "")) or latex_text(row.name)
        rest = (cells[key] for key in ("mean", "sd", "ESS bulk", "R-hat"))
        lines.append(" & ".join([name, cells["median"], ends, *rest]) + r" \\")
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])
