"""What a job, a run or other chains have found, as the window's table of results shows it."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from core.api.chains import Chains
from core.api.job import Job
from core.api.plot_sources import draws_view
from core.api.run import Run
from core.arrays import Floats
from core.diagnostics.columns import Columns
from core.diagnostics.draws import Periods
from core.diagnostics.folding import probability_table
from core.diagnostics.summary import Summary, summary_of, with_columns
from core.diagnostics.text import count, to_error
from core.plotdata.estimates import column_interval, estimate_row
from core.plotdata.posterior import interim_draws
from core.plotdata.results import ResultsView
from core.results.summary import evidence_label, evidence_notes

NOTE_OF_A_MODE = re.compile(r"Mode \d+ has weight ")
DOTTED_ELEMENT = re.compile(r"(\w+)\.(\d+(?:\.\d+)*)")


def results_view(
    source: Job | Run | Chains, level: float = 0.9, kind: str = "equal", relabelled: bool = False
) -> ResultsView:
    """A job's are from its thinned draws. `relabelled` applies if the run found a symmetry."""
    if isinstance(source, Chains):
        view = _view(source.summary(), source.draws, level, kind, source.periods, source.weights)
        return replace(view, arrays=_dotted_arrays(source.names) | view.arrays)
    if isinstance(source, Job):
        seen = draws_view(source)
        draws = interim_draws(seen)
        summary = with_columns(summary_of(draws, seen.names), draws, Columns.inferred(seen.names))
        # Thinning hides a short IACT.
        rows = [replace(row, iact=math.nan) for row in summary]
        return _view(replace(summary, rows=rows, notes=[]), draws, level, kind, {})

    summary, draws = source.summary(), source.draws
    if relabelled and (free := summary.relabelled):
        rows, found = [*free, *summary.rows[len(free) :]], dict(summary.probabilities)
        summary = replace(summary, rows=rows, probabilities=found | dict(free.probabilities))
        draws = source.relabelled
    view = _view(summary, draws, level, kind, source.record.target.periods)
    evidence = _log_evidence(source)
    repeated = evidence_notes(source.findings) if evidence else []
    misfit = _misfit(source)
    repeated = [*repeated, misfit]
    return replace(
        view,
        misfit=misfit,
        caveat=source.record.caveat,
        modes=[(mode["weight"], mode["centre"]) for mode in source.findings.get("modes", [])],
        log_evidence=evidence,
        notes=[note for note in view.notes if not (note in repeated or NOTE_OF_A_MODE.match(note))],
    )


def _view(
    summary: Summary,
    draws: Floats,
    level: float,
    kind: str,
    periods: Periods,
    weights: Floats | None = None,
) -> ResultsView:
    columns, rows, probabilities = summary.columns, [], {}
    for index, row in enumerate(summary):
        ends = column_interval(draws[..., index], row.name, columns, level, kind, periods, weights)
        rows.append(estimate_row(row, len(draws), ends))
        if found := summary.probabilities.get(row.name):
            (_, *cells), _ = probability_table({row.name: found}, [row], Columns(()))
            probabilities[row.name] = [each[1:] for each in cells]
    minor = frozenset(columns.pointwise | {row.name for row in summary if not row.sd > 0})
    chains, length, _ = draws.shape
    extent = f"{chains:,} chain{'s' * (chains > 1)} of {length:,} "
    extent += "draws" if weights is None else "weighted draws"
    if sizes := [row.ess_bulk for row in summary if row.name not in minor and row.ess_bulk > 0]:
        extent += f", whose least ESS is {count(min(sizes))}"
    return ResultsView(
        level=level,
        kind=kind,
        rows=rows,
        arrays={name: members for name, members in columns.members.items() if len(members) > 1},
        minor=minor,
        labels=dict(summary.labels),
        extent=extent,
        probabilities=probabilities,
        notes=list(summary.notes),
        has_symmetry=summary.relabelled is not None,
    )


def _dotted_arrays(names: Sequence[str]) -> dict[str, list[str]]:
    """The arrays of CmdStan, which writes `z[1,2]` as `z.1.2`."""
    taken = set(names)
    matches = filter(None, map(DOTTED_ELEMENT.fullmatch, names))
    dotted = {f"{m[1]}[{m[2].replace('.', ',')}]": m[0] for m in matches if m[1] not in taken}
    arrays = Columns.inferred(list(dotted)).members.items()
    return {stem: [dotted[each] for each in members] for stem, members in arrays if members[1:]}


def _misfit(run: Run) -> str:
    if not run.record.target.fit:
        return ""
    from core.formula.goodness import MISFIT  # which other runs need not load

    return next((note for note in run.summary().notes if note.startswith(MISFIT)), "")


def _log_evidence(run: Run) -> str:
    """Only of trusted draws, under proper priors that were not taken from the data."""
    found = run.log_evidence
    if not (found and run.verdict.ok and evidence_label(run.findings) == "log evidence"):
        return ""
    if run.record.target.fit:
        from core.formula.families import DOF, NOISE
        from core.formula.fit import Fit  # which other runs need not load

        if set(Fit(run.record.target.fit).assumed) - {NOISE, DOF}:
            return ""
    return f"{to_error(found.value, found.error)} ± {to_error(found.error, found.error)}"
