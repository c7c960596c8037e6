"""What there is to say about a run that its draws alone do not show."""

from typing import Any

import numpy as np

from core.arrays import Floats
from core.jobs.one_thread import one_thread
from core.jobs.sampler import Sampler
from core.kernels.state import INVALID
from core.methods.tuner import Assessment
from core.results.evidence import with_normalised_evidence

# Above this share of proposals, NaN may be cutting off mass that the user meant to have.
CROWDED = 0.01

_SHORT_ENDINGS = {
    "max_evaluations": "The run ended at its cap on evaluations: raise max_evaluations to go on.",
    "max_time": "The run ended at its cap on time: raise max_time to go on.",
    "stopped": "The run was stopped early.",
    "running": "The run had not finished when this was written.",
}


def kept_totals(sampler: Sampler) -> Floats:
    course = sampler.course
    if sampler.is_sampling and course.tallies:
        return course.kept_totals + course.tallies.totals.sum(axis=0)
    return course.kept_totals


def findings(sampler: Sampler) -> dict[str, Any]:
    course, tuner = sampler.course, sampler.tuner
    if not (tuner and course.chains and course.tallies):
        return {}
    with one_thread():
        found = tuner.findings(course.chains, course.tallies)
    return with_normalised_evidence(found, sampler.setup.target)


def assessment(sampler: Sampler, ending: str) -> Assessment:
    course, tuner, said = sampler.course, sampler.tuner, Assessment()
    if tuner and course.chains:
        with one_thread():
            said = tuner.assess(sampler.seen())
        said.findings |= findings(sampler)
        said.doubts[:0] = tuner.hopeless
    if ending == "failed":
        said.doubts.insert(0, "The run ended in an error: mend its cause, and run it again.")
    elif not sampler.tracks.kept.steps and sampler.tracks.warmup.count:
        said.doubts.append(
            "The run ended in warm-up, so these draws are only the latter half of that: "
            "run for longer."
        )
    if ending in _SHORT_ENDINGS and not (sampler.setup.plan.spends_budget and ending[:3] == "max"):
        said.notes.append(_SHORT_ENDINGS[ending])
    _tell_of_invalid_values(sampler, said)
    if course.is_noisy:
        said.notes.append(
            "The density gave two values at one point. The draws follow the mean of "
            "exp(log_density), and the seed does not fix them."
        )
    said.notes += [
        f"The density gave a {at}: {text}" for at, text in course.density_warnings.items()
    ]
    said.notes += course.notes
    return said


def _tell_of_invalid_values(sampler: Sampler, said: Assessment) -> None:
    course = sampler.course
    count, value = int(sampler.totals[INVALID]) + course.search_invalid, course.invalid_value
    if count == 0:
        return
    for latest in course.chains.invalid_value if course.chains else []:
        value = latest if np.isfinite(latest).all() else value
    place = "" if value is None else f", such as {sampler.setup.target.parameters.describe(value)}"
    error = (course.arithmetic_error or "").rpartition("\n")[2]
    what = f"was not a number or raised {error}" if error else "was NaN"
    points = f"{count:,} point{'s' * (count > 1)}"
    said.notes.append(f"The density {what} at {points}{place}. Such points are rejected.")
    share = kept_totals(sampler)[INVALID] / max(
        1, sampler.tracks.kept.steps * sampler.setup.plan.chains
    )
    if share > CROWDED:
        said.doubts.append(
            f"The density was NaN or raised an arithmetic error at {share:.1%} of the proposals, "
            "so the draws may be cut off there. Return -inf where the density is meant to be "
            "zero, or give bounds."
        )
