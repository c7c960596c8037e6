"""Runs side by side, as a table for a terminal, a notebook or a program."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from core.diagnostics.exact import distance_from_exact
from core.diagnostics.text import html_block, html_list, html_table, printable, text_table
from core.diagnostics.verdict import Verdict
from core.results.record import RunRecord
from core.results.snapshot import Efficiency, final_efficiency
from core.results.summary import family_of

if TYPE_CHECKING:
    from rich.text import Text


@dataclass(frozen=True)
class ComparedRun:
    efficiency: Efficiency
    evaluations: int
    # The largest Kolmogorov distance between a marginal and the exact one.
    distance_from_exact: float
    verdict: Verdict


@dataclass(frozen=True, repr=False)
class Comparison:
    rows: dict[str, ComparedRun]

    def as_dict(self) -> dict[str, Any]:
        """By label. A number that is not known is None."""
        result = {}
        for label, row in self.rows.items():
            numbers = asdict(row.efficiency) | {"distance_from_exact": row.distance_from_exact}
            result[label] = {k: v if math.isfinite(v) else None for k, v in numbers.items()} | {
                "evaluations": row.evaluations,
                "verdict": row.verdict.as_dict(),
            }
        return result

    def cells(self) -> list[list[str]]:
        """The heading, then a line for each run."""
        lines = [["method", "ESS/1k", "ESS/s", "IACT", "ESJD", "accept", "off exact", "trust"]]
        for label, row in self.rows.items():
            e = row.efficiency
            numbers = e.ess_per_1000, e.ess_per_second, e.iact, e.esjd, e.acceptance_rate
            texts = map(_three_digits, (*numbers, row.distance_from_exact))
            lines.append([printable(label), *texts, "yes" if row.verdict.ok else "no"])
        return lines

    def reasons(self) -> list[str]:
        rows = self.rows.items()
        said = {label: [*row.verdict.reasons, row.verdict.caveat] for label, row in rows}
        return [f"{printable(label)}: {why}" for label in said for why in said[label] if why]

    def __rich__(self) -> "Text":
        from rich.text import Text

        heading, *rest = repr(self).partition("\n")
        return Text.assemble((heading, "bold"), *rest)

    def __repr__(self) -> str:
        return "\n".join([*text_table(self.cells()), *(f"- {why}" for why in self.reasons())])

    def _repr_html_(self) -> str:
        return html_block(html_table(self.cells()), html_list(self.reasons()))


def comparison(records: Mapping[str, RunRecord], verdicts: Mapping[str, Verdict]) -> Comparison:
    rows = {}
    for label, record in records.items():
        family = family_of(record.target)
        is_known = family is not None and record.draws.size > 0
        distance = distance_from_exact(record.draws, family) if family and is_known else math.nan
        efficiency = final_efficiency(record)
        rows[label] = ComparedRun(efficiency, record.evaluations, distance, verdicts[label])
    return Comparison(rows)


def _three_digits(number: float) -> str:
    if not math.isfinite(number):
        return "-"
    return f"{number:,.0f}" if 100 <= number < 1e9 else f"{number:#.3g}"
