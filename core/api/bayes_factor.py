"""Two models compared by their evidence."""

import math
import warnings
from collections.abc import Iterator

from core.api.run import Run
from core.diagnostics.text import listed
from core.errors import InputError
from core.results.record import Estimate


def log_bayes_factor(run: Run, other: Run) -> Estimate:
    """log Z(run) − log Z(other), with the error of independent runs. Above 0 it favours `run`."""
    runs = {"the first run": run, "the second run": other}
    estimate = evidence_difference(runs)
    for which, each in runs.items():
        for cause in _warnings(each):
            warnings.warn(f"{which} {cause}", stacklevel=2)
    for cause in _warnings_of_fits(runs):
        warnings.warn(cause, stacklevel=2)
    return estimate


def evidence_difference(runs: dict[str, Run]) -> Estimate:
    """Of two runs, by the names that an error calls them."""
    first, second = (_log_evidence(each, which) for which, each in runs.items())
    return Estimate(first.value - second.value, math.hypot(first.error, second.error))


def _log_evidence(run: Run, which: str) -> Estimate:
    if not isinstance(run, Run):
        raise InputError(f"{which} must be a Run from core.sample, not {type(run).__name__}")
    if run.log_evidence:
        return run.log_evidence
    if run.record.method in ("auto", "tempering"):
        raise InputError(f"{which} ended before it had a log evidence: extend it, or run it again")
    raise InputError(
        f"{which} has no log evidence, since {run.record.method!r} gives none: "
        "sample with 'auto' or 'tempering'"
    )


def _warnings_of_fits(runs: dict[str, Run]) -> Iterator[str]:
    from core.formula.comparing import arbitrary_priors, have_same_data
    from core.formula.fit import Fit

    fits = {which: Fit(kept) for which, run in runs.items() if (kept := run.record.target.fit)}
    for which, names in arbitrary_priors(fits).items():
        yield (
            f"{which} has assumed priors for {listed(names)}, which were taken from the data, "
            "so this Bayes factor is arbitrary: give priors, or both bounds"
        )
    if not have_same_data(fits.values()):
        yield "the fits differ in their rows or their left sides, so this is no Bayes factor"


def _warnings(run: Run) -> Iterator[str]:
    if not run.verdict.ok:
        yield f"is not ok, so the Bayes factor may be wrong. {run.verdict.reasons[0]}"
    if (meaning := run.findings.get("normalisation")) is None:
        yield (
            "is from a version that did not normalise priors, so this may be only a ratio of "
            "integrals: extend that run"
        )
    elif names := meaning["without_prior"]:
        yield (
            f"has no prior for {listed(names)}, so this is a ratio of integrals. It is a Bayes "
            "factor only if your function includes a normalised prior there: bounds are none."
        )
