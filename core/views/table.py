"""A summary as the rows of a table that can be sorted, with what fails marked."""

import math
from dataclasses import replace

from core.diagnostics.convergence import MAX_RHAT, MIN_ESS_PER_CHAIN
from core.diagnostics.row import HEADINGS, Row
from core.diagnostics.summary import Summary, summary_of
from core.views.glimpse import Glimpse
from core.views.pictures import TableRow

# The field of a Row under each of its headings.
FIELDS = ("mean", "mcse", "sd", "q05", "median", "q95", "ess_bulk", "ess_tail", "rhat", "iact")
# Few enough to summarise every second while the run goes on.
PASSING_NUMBERS, MIN_DRAWS = 400_000, 256


def table_rows(summary: Summary, chains: int) -> list[TableRow]:
    """Worst first: by how many checks fail, then by ESS. Constants come last."""
    rows = [_table_row(row, chains) for row in summary]

    def merit(row: TableRow) -> tuple[int, float]:
        ess = row.numbers["ESS bulk"]
        return -len(row.failing), math.inf if math.isnan(ess) else ess

    return sorted(rows, key=merit)


def passing_rows(seen: Glimpse) -> list[TableRow]:
    """For a run in progress: from a thinned share of its draws, in the parameters' own order."""
    chains, _, width = seen.draws.shape
    stride = seen.stride(max(MIN_DRAWS, PASSING_NUMBERS // (chains * width)))
    summary = summary_of(seen.draws[:, ::stride], seen.names)
    # Thinning hides a short IACT.
    return [_table_row(replace(row, iact=math.nan), chains) for row in summary]


def _table_row(row: Row, chains: int) -> TableRow:
    _, *cells = row.cells()
    least = MIN_ESS_PER_CHAIN * chains
    checks = {
        "ESS bulk": row.ess_bulk < least,
        "ESS tail": row.ess_tail < least,
        "R-hat": row.rhat >= MAX_RHAT,
    }
    return TableRow(
        name=row.name,
        cells=dict(zip(HEADINGS[1:], cells, strict=True)),
        numbers={h: getattr(row, f) for h, f in zip(HEADINGS[1:], FIELDS, strict=True)},
        failing=frozenset(heading for heading, fails in checks.items() if fails),
    )
