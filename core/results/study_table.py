"""A sweep or replicates in words and a table, for a terminal, a notebook or a report."""

import math
from dataclasses import dataclass

from rich.cells import cell_len

from core.diagnostics import markup
from core.diagnostics.wording import UNKNOWN, printable, to_error
from core.methods.settings import TARGET_RATE
from core.results.replicates import ReplicatesRecord
from core.results.sweep import SweepRecord

StudyRecord = SweepRecord | ReplicatesRecord


@dataclass(frozen=True, repr=False)
class StudyTable:
    heading: str
    cells: list[list[str]]  # the columns' names, then the rows
    findings: list[str]

    def __repr__(self) -> str:
        widths = [max(map(cell_len, column)) for column in zip(*self.cells, strict=True)]
        lines = [
            "  ".join(
                " " * (w - cell_len(cell)) + cell for w, cell in zip(widths, row, strict=True)
            )
            for row in self.cells
        ]
        return "\n".join([self.heading, *lines, "", *self.findings]).rstrip()

    def _repr_html_(self) -> str:
        words = markup.each("p", [self.heading, *self.findings])
        return markup.block(words, markup.table(self.cells))


def study_table(record: StudyRecord) -> StudyTable:
    return _of_sweep(record) if isinstance(record, SweepRecord) else _of_replicates(record)


def _of_sweep(sweep: SweepRecord) -> StudyTable:
    cells = [["σ", "acceptance", "ESJD", "IACT"]]
    for scale, *numbers in zip(*list(sweep.columns().values())[:7], strict=True):
        cells.append([_digits(scale), *map(_with_error, numbers[::2], numbers[1::2])])
    best, findings = sweep.best, []
    if math.isfinite(best.scale):
        lead = "Best" if math.isfinite(best.scale_error) else "Highest of these"
        findings.append(
            f"{lead}: σ = {_with_error(best.scale, best.scale_error)}, "
            f"acceptance {_with_error(best.acceptance_rate, best.acceptance_error)}, "
            f"ESJD {_with_error(best.esjd, best.esjd_error)}."
        )
    if math.isfinite(sweep.given_away):
        findings.append(f"Tuning to {TARGET_RATE} gives away {sweep.given_away:.1%} of that ESJD.")
    heading = f"{printable(sweep.title)}, seed {sweep.seed}: {sweep.steps:,} steps at each scale"
    return StudyTable(heading, cells, findings + sweep.doubts)


def _of_replicates(found: ReplicatesRecord) -> StudyTable:
    cells = [["", "mean", "exact", "Var", "τ", "Var of means", "τ·Var/N", "ratio"]]
    for name, *numbers in zip(*found.columns().values(), strict=True):
        cells.append([printable(name), *map(_digits, numbers)])
    findings = []
    if found.count > 1:
        findings.append(
            f"If the central limit theorem holds, each ratio is 1 ± {found.ratio_error:.2g}."
        )
    heading = (
        f"{printable(found.title)}, seed {found.seed}: "
        f"{found.count:,} chains of N = {found.draws:,} draws"
    )
    return StudyTable(heading, cells, findings + found.doubts)


def _digits(number: float) -> str:
    return f"{number:.4g}" if math.isfinite(number) else UNKNOWN


def _with_error(value: float, error: float) -> str:
    if not (math.isfinite(value) and 0 < error < math.inf):
        return _digits(value)
    return f"{to_error(value, error)} ± {to_error(error, error)}"
