"""The IACT of many short chains that all began in the target."""

from core.arrays import Floats
from core.diagnostics.autocorrelation import thinned_iact

# A chain of this many IACTs understates the IACT of an endless one by 5%.
LEAST_IACTS = 10


def pooled_iact(values: Floats, means: Floats, thin: int) -> Floats:
    """τ = Σ (1 − |t|/N)·ρ(t), for which a chain's mean has variance τ·Var/N however short it is.

    The chains are laid end to end, so that pairs across a join add nothing. A run's estimator
    would take the scatter of their means for a failure to mix, and overstate τ by up to half.
    """
    values, means = (each.reshape(1, -1, each.shape[2]) for each in (values, means))
    return thinned_iact(values, means, thin)
