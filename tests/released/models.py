"""The densities of the stored runs, each with its exact means and standard deviations."""

import math

import numpy as np
from scipy import stats

import core


def curved(x):
    """a ~ N(0, 1), b | a ~ N(a²/2, ½²), and c is uniform on (0, 1) by a cut in the code."""
    a, b, c = x.tolist()
    if not 0 < c < 1:
        return -math.inf, {"sum": 0.0}
    return -0.5 * a * a - 2 * (b - 0.5 * a * a) ** 2, {"sum": a + b}


def two_modes(x):
    """Weights 0.7 and 0.3 at m = ∓5, and s ~ Exp(1)."""
    m, s = x.tolist()
    return np.logaddexp(math.log(0.7) - 0.5 * (m + 5) ** 2, math.log(0.3) - 0.5 * (m - 5) ** 2) - s


def curved_target(function=curved):
    return core.Target(function, ["a", "b", "c"], labels={"a": r"$\alpha$"})


def two_modes_target():
    return core.Target(two_modes, ["m", "s"], bounds={"s": (0, None)})


def cut_prior_target():
    """A flat likelihood, so the evidence is 1 once the half of the prior is renormalised."""
    return core.Target(lambda x: 0.0, priors={"h": stats.norm(0, 1)}, bounds={"h": (0, None)})


def own_proposal():
    step = core.Proposal(lambda x, rng: x + 0.6 * rng.normal(size=3), lambda to, given: 0.0)
    return core.Fixed(proposal=step)


CURVED = {"a": (0, 1), "b": (0.5, math.sqrt(0.75)), "c": (0.5, math.sqrt(1 / 12))}
TWO_MODES = {"m": (-2, math.sqrt(22)), "s": (1, 1)}
