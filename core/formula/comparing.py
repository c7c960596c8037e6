"""What two fits need before their evidences can be compared."""

from collections.abc import Iterable, Mapping

import numpy as np

from core.formula.families import DOF, NOISE
from core.formula.fit import Fit


def have_same_data(fits: Iterable[Fit]) -> bool:
    return len({np.sort(fit.model.y).tobytes() for fit in fits}) <= 1


def arbitrary_priors(fits: Mapping[str, Fit]) -> dict[str, list[str]]:
    """For each fit that has any, the parameters whose assumed priors would set a Bayes factor."""
    # The noise's assumed priors have one width in its logarithm, so they cancel if both have one.
    is_shared = sum(NOISE in fit.assumed for fit in fits.values()) == 2
    harmless = {DOF, NOISE} if is_shared else {DOF}
    found = {label: [n for n in fit.assumed if n not in harmless] for label, fit in fits.items()}
    return {label: names for label, names in found.items() if names}
