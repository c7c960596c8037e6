"""A run's summary and verdict, from its record."""

from collections.abc import Sequence

from core.diagnostics.exact import misses_exact
from core.diagnostics.mixing import Circumstances
from core.diagnostics.summary import Summary, summary_of
from core.results.record import RunRecord, TargetRecord
from core.targets.builtin import FAMILIES, Family


def family_of(target: TargetRecord) -> Family | None:
    options = dict(target.builtin or {})
    kind = FAMILIES.get(options.pop("name", ""))
    return kind(**options) if kind else None


def exact_doubts(record: RunRecord) -> list[str]:
    family = family_of(record.target)
    return misses_exact(record.draws, record.names, family) if family and record.draws.size else []


def run_summary(record: RunRecord, further_doubts: Sequence[str] = ()) -> Summary:
    return summary_of(
        record.draws,
        record.names,
        iact=record.iact if record.thin > 1 else None,
        doubts=[*record.doubts, *exact_doubts(record), *further_doubts],
        notes=record.notes,
        constant_ok=record.names[len(record.target.free) :],
        periods=record.target.periods,
        labels=record.target.labels,
        run=Circumstances(
            is_tempered="ladder" in record.findings,
            is_unfinished=not record.steps and bool(record.doubts),
        ),
    )
