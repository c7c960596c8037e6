"""Two fits compared: their Bayes factor, or why they have none."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from core.api.bayes_factor import evidence_difference
from core.api.formula import fit_of
from core.api.run import Run
from core.diagnostics.text import listed
from core.errors import InputError
from core.formula.comparing import arbitrary_priors, have_same_data
from core.results.record import Estimate
from core.targets.target import Target

# Kass and Raftery count a Bayes factor below this as barely worth a mention.
SLIGHT = 3


@dataclass(frozen=True)
class FitComparison:
    text: str
    is_same_data: bool = True
    needs_priors: dict[str, list[str]] = field(default_factory=dict)  # by the fit's label
    log_bayes_factor: Estimate | None = None  # above 0 it favours the first

    def __str__(self) -> str:
        return self.text


def compare_fits(fits: Mapping[str, Run | Target]) -> FitComparison:
    """Of two fits, by label. There is a Bayes factor only where it would mean something."""
    if len(fits) != 2:
        raise InputError(f"give two fits to compare, not {len(fits)}")
    records = {label: fit_of(source) for label, source in fits.items()}
    if not have_same_data(records.values()):
        why = "the fits differ in their rows or their left sides, and it needs the same data"
        return FitComparison(f"No Bayes factor: {why}.", is_same_data=False)
    if needed := arbitrary_priors(records):
        which = "; ".join(f"{listed(names)} in {label}" for label, names in needed.items())
        why = "priors that are assumed from the data would make it arbitrary"
        text = f"No Bayes factor yet: {why}. Set priors for {which}."
        return FitComparison(text, needs_priors=needed)
    runs = {label: run for label, run in fits.items() if isinstance(run, Run)}
    if unsampled := [label for label in fits if label not in runs or not runs[label].log_evidence]:
        return FitComparison(f"No Bayes factor yet: {unsampled[0]} has no log evidence so far.")
    estimate = evidence_difference(runs)
    text = _in_words(estimate, *runs)
    if doubtful := [label for label, run in runs.items() if not run.verdict.ok]:
        text += f" It may be wrong, since the sampling of {' and '.join(doubtful)} is not ok."
    return FitComparison(text, log_bayes_factor=estimate)


def _in_words(estimate: Estimate, first: str, second: str) -> str:
    size = abs(estimate.value)
    better, worse = (first, second) if estimate.value > 0 else (second, first)
    factor = f"{math.exp(size):.3g}" if size < math.log(999) else f"10^{size / math.log(10):,.0f}"
    is_clear = size > max(math.log(SLIGHT), 2 * estimate.error)
    lead = f"The data favour {better}" if is_clear else "The data favour neither clearly"
    return (
        f"{lead}: the Bayes factor of {better} over {worse} is about {factor} "
        f"(natural log {size:,.2f} ± {max(estimate.error, 0.01):.2f}), with these priors."
    )
