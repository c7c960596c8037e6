"""From a run's state to its record, with the warnings and notes that its draws do not show."""

import dataclasses
import platform
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from core.checks.unfinished import STILL_SEARCHING
from core.diagnostics.text import listed
from core.diagnostics.window_text import NEGLIGIBLE
from core.jobs.config import Config
from core.jobs.one_thread import one_thread
from core.jobs.portable import scratch_of, state_of
from core.jobs.state import Running, RunState
from core.jobs.surrogate_report import add_audit, audit_findings
from core.kernels.state import EVALUATIONS, INVALID
from core.methods.tuner import Diagnosis
from core.results.record import Plain, RunRecord, TargetRecord
from core.results.summary import with_normalised_evidence
from core.targets.elements import element_labels
from core.targets.target import Target

# The IACT in a checkpoint is from this many draws, so that it costs the same in a long run.
CHECKPOINT_DRAWS = 4096


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("mcmc-tuner", "numpy", "numba")}
    return libraries | {"python": platform.python_version()}


def target_record(target: Target, derived_shapes: Plain | None = None) -> TargetRecord:
    parameters, family, names = target.parameters, target.family, np.array(target.names)
    known = parameters.layout.arrays | target.axes.derived_shapes
    shapes = {name: [*shape] for name, shape in known.items() if shape and 0 not in shape}
    values = zip(parameters.names, parameters.template.tolist(), strict=True)
    return TargetRecord(
        title=target.title,
        free=target.names,
        lower=parameters.lower,
        upper=parameters.upper,
        periodic=names[parameters.periodic].tolist(),
        labels=element_labels(target.labels, derived_shapes or {}),
        shapes=shapes | (derived_shapes or {}),
        fixed={name: value for name, value in values if name not in target.names},
        integers=names[parameters.integer].tolist(),
        simplexes=[names[group].tolist() for group in parameters.simplexes],
        orderings=[names[group].tolist() for group in parameters.orderings],
        fit=target.fit,
        has_gradient=bool(target.gradient),
        dims=target.axes.dims,
        coords=target.axes.coords,
        builtin={"name": family.name, **dataclasses.asdict(family)} if family else None,
        model_file=str(target.model_file.path) if target.model_file else None,
    )


def plain_plan(config: Config) -> dict[str, Any]:
    return dataclasses.asdict(config.plan) | {"start": config.start and config.start.points}


def record_of(state: RunState, ending: str, advice: str = "") -> RunRecord:
    config, trace = state.users_config, state.trace
    store, found = trace.best_store(), diagnosis(state, ending)
    judged = store
    if ending == "running":
        judged = store.part(max(0, store.count - CHECKPOINT_DRAWS), store.count)
    (acceptance_rate, esjd), target = (
        state.rates,
        target_record(config.target, state.derived_shapes),
    )
    return RunRecord(
        target=dataclasses.replace(target, fingerprint=config.fingerprint),
        method=config.method.name,
        settings=config.method.plain(),
        plan=plain_plan(config),
        versions=versions(),
        names=state.names,
        draws=store.values[:, :, :-1],
        log_density=store.values[:, :, -1],
        thin=store.thin,
        warmup_draws=trace.warmup.values[:, :, :-1],
        warmup_log_density=trace.warmup.values[:, :, -1],
        warmup_thin=trace.warmup.thin,
        steps=trace.kept.steps,
        warmup_steps=trace.warmup.steps,
        evaluations=state.evaluations,
        seconds=state.seconds,
        acceptance_rate=acceptance_rate,
        esjd=esjd,
        iact=judged.iact()[:-1],
        history=trace.history(state.evaluations_before_steps),
        ending=ending,
        warnings=found.warnings,
        notes=found.notes + [advice] * bool(advice),
        findings=found.findings,
        trace=trace.besides_draws(),
        state=state_of(state),
        scratch=scratch_of(state),
    )


# Above this share of proposals, NaN may be cutting off mass that the user meant to have.
CROWDED = 0.01

_SHORT_ENDINGS = {
    "max_evaluations": "The run ended at its cap on evaluations: raise max_evaluations to go on.",
    "max_time": "The run ended at its cap on time: raise max_time to go on.",
    "stopped": "The run was stopped early.",
    "running": "The run had not finished when this was written.",
}


def findings(state: RunState) -> dict[str, Any]:
    found = {"audit": audit_findings(state.learning.learner)} if state.learning else {}
    if isinstance(state, Running):
        with one_thread():
            found |= state.tuner.findings(state.chains, state.statistics)
    return with_normalised_evidence(found, state.config.target)


def diagnosis(state: RunState, ending: str) -> Diagnosis:
    found = Diagnosis()
    if isinstance(state, Running):
        with one_thread():
            found = state.tuner.diagnose(state.round_result())
        if state.learning:  # the audit does not bound its error
            found.findings.pop("log_evidence", None)
        found.findings = with_normalised_evidence(found.findings, state.config.target)
        found.warnings = [*state.tuner.improper] or found.warnings
    found.findings |= findings(state)
    if state.learning:
        draws = state.trace.kept.values[:, :, : state.config.target.dim]
        add_audit(found, state.learning, np.concatenate(draws), state.derived)
    is_capped = ending.startswith("max") and not state.users_config.plan.spends_budget
    if ending == "failed":
        found.warnings.insert(0, "The run ended in an error: mend its cause, and run it again.")
    elif is_capped and not state.learning and (cause := _why_unfinished(state)):
        found.warnings, found.findings["is_explained"] = [cause], True
    elif not state.trace.kept.steps and state.trace.warmup.count:
        found.warnings.append(
            "The run ended in warm-up, so these draws are only the latter half of that: "
            "run for longer."
        )
    if ending in _SHORT_ENDINGS and (is_capped or not ending.startswith("max")):
        found.notes.append(_SHORT_ENDINGS[ending])
    _tell_of_invalid_values(state, found)
    if state.is_noisy:
        sd = state.tuner.noise_sd if isinstance(state, Running) else 0
        found.findings |= {"noise_sd": sd} if sd else {}
        found.notes.append(
            f"The density gave two values at one point{f', with an sd of {sd:.2g}' * bool(sd)}. "
            "The draws follow the mean of exp(log_density), and the seed does not fix them."
        )
    found.notes += [
        f"The density gave a {at}: {text}" for at, text in state.density_warnings.items()
    ]
    found.notes += state.notes
    return found


def _why_unfinished(state: RunState) -> str | None:
    if not isinstance(state, Running):
        return STILL_SEARCHING if getattr(state.config.method, "search", False) else None
    tuner = state.tuner
    if tuner.search and tuner.search.unsettled:  # which is the cause
        return None
    draws = tuner.as_judged(state.trace.best_store().values[:, :, : tuner.dim])
    cost = int(state.kept_totals[EVALUATIONS]) or state.evaluations
    return tuner.why_unfinished(draws, cost)


def _tell_of_invalid_values(state: RunState, found: Diagnosis) -> None:
    count, value = int(state.totals[INVALID]) + state.search_invalid, state.invalid_value
    if state.learning:
        failed = state.learning.evaluated.failed_points
        count, value = len(failed), failed[-1] if len(failed) else None
    if count == 0:
        return
    for latest in state.chains.invalid_value if isinstance(state, Running) else []:
        value = latest if np.isfinite(latest).all() else value
    pairs = [] if value is None else zip(state.config.target.names, value, strict=True)
    shown = [f"{name} = {number:.4g}" for name, number in pairs]
    place = f", such as {listed(shown)}" if shown else ""
    error = (state.arithmetic_error or "").rpartition("\n")[2].partition(":")[0]
    what = f"was not a number or raised {error}" if error else "was NaN"
    points = f"{count:,} point{'s' * (count > 1)}"
    share = state.kept_totals[INVALID] / max(1, state.trace.kept.steps * state.config.plan.chains)
    is_negligible = state.trace.kept.steps > 0 and not state.learning and share < CROWDED / 2
    fate = f"They are rejected, and {NEGLIGIBLE}" if is_negligible else "Such points are rejected"
    found.notes.append(f"The density {what} at {points}{place}. {fate}.")
    if share > CROWDED:
        found.warnings.append(
            f"The density was NaN or raised an arithmetic error at {share:.1%} of the proposals, "
            "so the draws may be cut off there. Return -inf where the density is meant to be "
            "zero, or give bounds."
        )
