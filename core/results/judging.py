"""A run's summary and verdict, from its record."""

from collections.abc import Sequence

from core.diagnostics.exact import misses_exact
from core.diagnostics.mixing import Circumstances
from core.diagnostics.summary import Summary, summary_of
from core.results.evidence import evidence_notes
from core.results.record import RunRecord, TargetRecord
from core.targets.builtin import FAMILIES, Family


def family_of(target: TargetRecord) -> Family | None:
    """None too for a built-in that this version does not know, whose results still open."""
    options = dict(target.builtin or {})
    try:
        family = FAMILIES[options.pop("name")](**options)
    except (LookupError, TypeError, ValueError, OverflowError):
        return None
    return family if family.dim == len(target.free) else None


def exact_doubts(record: RunRecord) -> list[str]:
    family = family_of(record.target)
    return misses_exact(record.draws, record.names, family) if family and record.draws.size else []


def run_summary(record: RunRecord, further_doubts: Sequence[str] = ()) -> Summary:
    return summary_of(
        record.draws,
        record.names,
        iact=record.iact if record.thin > 1 else None,
        doubts=[*record.doubts, *exact_doubts(record), *further_doubts],
        notes=[*evidence_notes(record.findings), *record.notes],
        constant_ok=record.names[len(record.target.free) :],
        periods=record.target.periods,
        labels=record.target.labels,
        run=Circumstances(
            is_tempered="ladder" in record.findings,
            is_unfinished=not record.steps and bool(record.doubts),
        ),
    )
