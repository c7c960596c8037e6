"""The search, driven as a job drives it."""

import numpy as np

from core.kernels.constraints import constrain
from core.search.multistart import counted, find_modes


def driven(search, target):
    with np.errstate(all="ignore"):
        try:
            rows = next(search)
            while True:
                rows = search.send(np.array([target.log_density(row) for row in rows]))
        except StopIteration as end:
            return end.value


def searched(target, seed=0, effort=True, start=None):
    return driven(counted(find_modes(target, start, np.random.default_rng(seed), effort)), target)


def centres(found):
    """Of the modes, in the user's coordinates."""
    return constrain(found.constraints, np.array([mode.centre for mode in found.modes]))[0]
