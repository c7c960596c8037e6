"""Estimates from a run's record: its summary and verdict, expectations and running means."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import mean_ess
from core.diagnostics.exact import misses_exact
from core.diagnostics.summary import Summary, summary_of, with_all_labellings, with_columns
from core.diagnostics.text import listed
from core.diagnostics.verdict import RunContext
from core.errors import InputError
from core.results.columns import columns_of
from core.results.labelling import has_symmetry, iact_in_one_labelling, relabelled, symmetry_notes
from core.results.record import Estimate, Plain, RunRecord, TargetRecord
from core.results.snapshot import RunningMean
from core.scaling_laws import scaling_law
from core.targets.builtin import FAMILIES, Family

if TYPE_CHECKING:
    from core.targets.target import Target


def family_of(target: TargetRecord) -> Family | None:
    """None too for a built-in that this version does not know, whose results still open."""
    options = dict(target.builtin or {})
    try:
        family = FAMILIES[options.pop("name")](**options)
    except (LookupError, TypeError, ValueError, OverflowError):
        return None
    return family if family.dim == len(target.free) else None


def exact_warnings(record: RunRecord) -> list[str]:
    if not ((family := family_of(record.target)) and record.draws.size):
        return []
    return misses_exact(record.draws, record.names, family, record.most_ess)


def _remarks_on_fit(record: RunRecord) -> tuple[list[str], list[str]]:
    if record.target.fit is None:
        return [], []
    from core.formula.fit import Fit  # which other runs need not load
    from core.formula.remarks import remarks_on

    # Draws of the warm-up say nothing yet of the priors or the model.
    return remarks_on(Fit(record.target.fit), record.draws if record.steps else record.draws[:, :0])


def run_summary(record: RunRecord, further_warnings: Sequence[str] = ()) -> Summary:
    columns, in_one_labelling = columns_of(record), relabelled(record, record.draws)
    fit_warnings, fit_notes = _remarks_on_fit(record)
    is_walk = "proposal" in record.findings and "noise_sd" not in record.findings
    summary = summary_of(
        in_one_labelling,
        record.names,
        iact=iact_in_one_labelling(record) if record.thin > 1 else None,
        warnings=[*fit_warnings, *record.warnings, *exact_warnings(record), *further_warnings],
        notes=[
            *symmetry_notes(record),
            *evidence_notes(record.findings),
            *record.notes,
            *fit_notes,
        ],
        constant_ok=record.names[len(record.target.free) :],
        integers=columns.integers,
        periods=record.target.periods,
        labels=record.target.labels,
        run=RunContext(
            is_tempered="ladder" in record.findings,
            is_unfinished=not record.steps and bool(record.warnings),
            is_explained="is_explained" in record.findings,
            is_bounded=bool(np.isfinite([record.target.lower, record.target.upper]).all()),
            walk_acceptance=record.acceptance_rate if is_walk else np.nan,
            law=scaling_law(record.settings.get("proposal")),
            is_discrete=columns.integers == columns.sampled,
        ),
    )
    if has_symmetry(record):
        dim = len(record.target.free)
        free = with_columns(replace(summary, rows=summary.rows[:dim]), in_one_labelling, columns)
        summary = with_all_labellings(summary, record.draws, record.target.periods)
        summary = replace(summary, relabelled=free)
    return with_columns(_with_audit(summary, record), record.draws, columns)


def _with_audit(summary: Summary, record: RunRecord) -> Summary:
    """Each error gains the stand-in's. A derived value has the limit for any function."""
    if not record.caveat:
        return summary
    audit, free = record.findings["audit"], record.target.free
    rows = [
        replace(
            row,
            mcse=_with_bias(row.mcse, row.sd, audit["limit" if row.name in free else "rms_limit"]),
        )
        for row in summary
    ]
    return replace(summary, rows=rows, verdict=replace(summary.verdict, caveat=record.caveat))


def _with_bias(error: Any, sd: Any, limit: float) -> Any:
    """Unknown if the stand-in has had no audit."""
    return np.hypot(error, sd * (limit if limit < np.inf else np.nan)).tolist()


def with_normalised_evidence(findings: Plain, target: "Target") -> Plain:
    """Divide by the mass that bounds and orderings leave of the priors, and say what it means."""
    if not (integral := findings.get("log_evidence")):
        return findings
    found, names = target.prior.normalisation, np.array(target.names)
    if not np.isfinite([found.error, found.log_mass]).all():  # the priors' mass is not known
        return {key: value for key, value in findings.items() if key != "log_evidence"}
    value = float(integral["value"] - found.log_mass)
    log_volume = 0.0 if target.family else found.log_volume
    meaning = {
        "log_prior_mass": found.log_mass,
        "without_prior": [] if target.family else names[~target.prior.is_normalised].tolist(),
        "with_uniform_priors": value - log_volume if log_volume < np.inf else None,
    }
    estimate = {"value": value, "error": float(np.hypot(integral["error"], found.error))}
    return findings | {"log_evidence": integral | estimate, "normalisation": meaning}


def evidence_label(findings: Plain) -> str:
    """Release 0.1 recorded no normalisation, and made none."""
    is_evidence = "normalisation" in findings and not findings["normalisation"]["without_prior"]
    return "log evidence" if is_evidence else "log integral"


def evidence_notes(findings: Plain) -> list[str]:
    if not (found := findings.get("log_evidence")):
        return []
    text = f"{evidence_label(findings).capitalize()} {found['value']:.3f} ± {found['error']:.2g}."
    if (meaning := findings.get("normalisation")) is None:
        text += (
            " That is the evidence only if every parameter had a prior and no bound cut one: "
            "the version that made this run did not normalise it. Extending the run does."
        )
    elif names := meaning["without_prior"]:
        text += (
            " That is the integral of your function, and the evidence only if it includes a "
            f"normalised prior for {listed(names)}."
        )
        if (uniform := meaning["with_uniform_priors"]) is not None:
            text += f" With uniform priors on the bounds, the log evidence is {uniform:.3f}."
    return [text]


CURVE_POINTS = 400


def expectation(record: RunRecord, h: Callable[[Floats], Any]) -> Estimate:
    """If `h` returns an array, so are the value and the error."""
    if (draws := record.draws).size == 0:
        raise InputError("this run has no draws to take an expectation over")
    results = np.array([[h(draw) for draw in chain] for chain in np.array(draws)])
    if results.dtype.kind not in "fiub":
        raise InputError(f"h must return real numbers, not {results.flat[0]!r:.60}")
    series = results.astype(float).reshape(*draws.shape[:2], -1)
    spread = series.std(axis=(0, 1))
    error = np.where(spread == 0, 0, spread / np.sqrt(mean_ess(series)))
    if record.caveat:
        error = _with_bias(error, spread, record.findings["audit"]["rms_limit"])
    estimate = np.array([series.mean(axis=(0, 1)), error]).reshape(2, *results.shape[2:])
    return Estimate(*estimate)


def running_mean(record: RunRecord, index: int) -> RunningMean:
    """Over all chains together."""
    series = record.draws[:, :, index : index + 1]
    chains, length, _ = series.shape
    if length < 2:
        raise InputError("this run has too few draws for a running mean")
    lengths = np.unique(np.geomspace(1, length, CURVE_POINTS).round().astype(int))
    counts = chains * lengths.astype(float)

    def running(values: Floats) -> Floats:
        return np.cumsum(values.sum(axis=0))[lengths - 1] / counts

    errors = series.std() * np.sqrt(series.size / mean_ess(series)[0] / counts)
    family = family_of(record.target)
    if family is None:
        return RunningMean(counts, running(series[:, :, 0]), errors)
    rng = np.random.default_rng(record.plan["seed"])
    independent = np.concatenate([family.draw(length, rng)[:, index] for _ in range(chains)])
    return RunningMean(
        counts,
        running(series[:, :, 0]),
        errors,
        exact=family.mean(index),
        independent_means=running(independent.reshape(chains, length)),
        independent_errors=family.sd(index) / np.sqrt(counts),
    )
