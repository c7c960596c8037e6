"""Approximate draws, such as a stand-in's, in the form of a round that q can be fitted to."""

import numpy as np

from core.arrays import Floats
from core.kernels.constraints import SUM_SHAPE_UNDER_LOGS, Constraints, constrain
from core.kernels.state import CANDIDATE_LOG_TARGET, CURRENT_LOG_TARGET, MOVE, AdaptationTrace
from core.search.initial_points import off_the_bounds


def guide_trace(
    guide: Floats, constraints: Constraints, chains: int, rng: np.random.Generator
) -> AdaptationTrace:
    """`guide` holds rows of a point and its log density. Each becomes a step that stayed put."""
    guide = guide[: len(guide) // chains * chains]
    positions, rules = off_the_bounds(constraints, guide[:, :-1]), constraints.rules
    for number in range(1, rules.simplex_count + 1):  # a point does not hold its simplex's sum
        shape = SUM_SHAPE_UNDER_LOGS * np.sum(rules.simplex == number)
        positions += np.outer(
            np.log(rng.gamma(shape, 1 / shape, len(guide))), rules.simplex == number
        )
    info = np.zeros((len(guide), MOVE + 1))
    info[:, CURRENT_LOG_TARGET] = guide[:, -1] + constrain(constraints, positions)[1]
    info[:, CANDIDATE_LOG_TARGET] = info[:, CURRENT_LOG_TARGET]
    steps, facts = (each.reshape(chains, -1, each.shape[1]) for each in (positions, info))
    return AdaptationTrace(steps[:, :, None], steps, facts, facts[:, :, :0])
