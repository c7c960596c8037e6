"""Runs side by side, as a table for a terminal, a notebook or a program."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import mean_ess
from core.diagnostics.exact import distance_from_exact
from core.diagnostics.text import html_block, html_list, html_table, listed, printable, text_table
from core.diagnostics.verdict import Verdict
from core.results.record import RunRecord
from core.results.snapshot import Efficiency, final_efficiency
from core.results.summary import exact_warnings, family_of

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
                "verdict": {"ok": row.verdict.ok, "reasons": list(row.verdict.reasons)},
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
        return [f"{printable(label)}: {why}" for label, row in rows for why in row.verdict.reasons]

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


# Runs are compared by the fraction of draws below these quantiles, since a mean may not exist.
QUANTILES = (0.1, 0.5, 0.9)
# Standard errors. With a thousand parameters a false alarm is still rarer than one in a thousand.
THRESHOLD = 5.5
# Below this the error is itself unknown, and the run's own verdict says so.
MIN_ESS = 30
MAX_DRAWS = 4000


def disagreements(records: Mapping[str, RunRecord]) -> dict[str, list[str]]:
    """Warnings by label, from a two-proportion z-test of each pair of runs, with ESS for n."""
    warnings: dict[str, list[str]] = {label: [] for label in records}
    for (one, first), (other, second) in combinations(records.items(), 2):
        if not _of_one_target(first, second) or not (names := _differing(first, second)):
            continue
        # Where the exact answer shows which is wrong, only that one gets the warning.
        wrong = [label for label in (one, other) if exact_warnings(records[label])]
        for label in wrong or (one, other):
            warnings[label].append(
                f"{one} and {other} disagree about {listed(names)} beyond their errors, so at "
                "least one has missed part of the target: trust the one that found more of it."
            )
    return warnings


def _of_one_target(first: RunRecord, second: RunRecord) -> bool:
    one, other = first.target, second.target
    words = ("title", "free", "builtin", "model_file")
    is_same = all(getattr(one, word) == getattr(other, word) for word in words)
    is_same &= len({one.fingerprint, other.fingerprint} - {""}) < 2
    return is_same and min(first.draws.shape[1], second.draws.shape[1]) >= MIN_ESS


def _differing(first: RunRecord, second: RunRecord) -> list[str]:
    dim = len(first.target.free)
    both = [r.draws[:, :: 1 + r.draws.shape[1] // MAX_DRAWS, :dim] for r in (first, second)]
    cuts = np.mean([np.quantile(draws, QUANTILES, axis=(0, 1)) for draws in both], axis=0)
    sizes = np.array([mean_ess(draws) for draws in both])
    # An integer that held one value has no ESS of its own, so it takes the least of any other.
    least = np.fmin.reduce(sizes, axis=None, initial=min(draws[..., 0].size for draws in both))
    sizes[np.isnan(sizes) & np.isin(first.target.free, first.target.integers)] = least
    # If one parameter has hardly moved, the others' ESS cannot be trusted either.
    if not np.min(sizes) >= MIN_ESS:
        return []
    differs = np.zeros(dim, dtype=bool)
    for cut in cuts:
        (one, one_ess), (other, other_ess) = (
            _fraction_below(draws, cut, size) for draws, size in zip(both, sizes, strict=True)
        )
        spread = 0.5 * (one + other) * (1 - 0.5 * (one + other))
        error = np.sqrt(spread * (1 / one_ess + 1 / other_ess))
        differs |= np.abs(one - other) > THRESHOLD * error
    return [name for name, flag in zip(first.names, differs, strict=False) if flag]


def _fraction_below(draws: Floats, cut: Floats, ess: Floats) -> tuple[Floats, Floats]:
    below = (draws <= cut).astype(float)
    return below.mean(axis=(0, 1)), np.fmin(mean_ess(below), ess)
