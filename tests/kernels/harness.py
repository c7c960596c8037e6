"""The invariance harness: chains that begin at exact draws must still be exact draws."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import stats

import core
from core.kernels.advance import advance
from core.kernels.constraints import constrain, unconstrain
from core.kernels.density import Density
from core.kernels.moves import MOVE_NAMES
from core.kernels.state import (
    NEVER,
    Request,
    empty_statistics,
    new_chains,
    walk_kernel,
    with_gradients,
)
from core.kernels.symmetry import Symmetry, folded

CHAINS, FRESH, STEPS = 3000, 15_000, 20
# The probability that a correct kernel fails a check, whatever the seed.
FALSE_ALARM = 1e-4
MIN_MOVED = 0.5


@dataclass(frozen=True)
class Case:
    target: core.Target
    draw: Callable  # (count, rng) to exact draws


def builtin(name, dim, **options):
    target = core.target(name, dim, **options)
    return Case(target, target.family.draw)


def only(move, constraints, **components):
    kernel = walk_kernel(constraints, np.ones((1, len(constraints.kinds))))
    return kernel._replace(
        probabilities=np.eye(len(MOVE_NAMES))[[MOVE_NAMES.index(move)]], **components
    )


def signed_permutations(case, orders, signs, centre):
    limits, dim = case.target.parameters, case.target.dim
    table = np.array(orders), np.array(signs, float), np.zeros((len(orders), dim))
    return Symmetry(
        *table, np.array(centre, float), np.ones(dim), limits.lower, limits.upper, np.zeros(dim)
    )


def chains_at(density, constraints, values, seed, symmetry=None):
    positions = unconstrain(constraints, folded(symmetry, values)[0] if symmetry else values)
    log_densities = density.evaluate(values)[0]
    seeds = np.random.SeedSequence(seed).spawn(len(values))
    log_targets = log_densities + constrain(constraints, positions)[1]
    return new_chains(seeds, positions, np.column_stack([values, log_densities]), log_targets)


def stepped(density, kernel, chains, steps=STEPS):
    request = Request(0, steps, NEVER, NEVER, np.empty(0, dtype=np.int64), 0, 0)
    return advance(density, kernel, request, chains, empty_statistics(*chains.positions.shape[:2]))


def assert_same_distribution(ours, exact):
    """Kolmogorov-Smirnov on each column, on its distance from the middle, and on pairs."""
    low, middle, high = np.quantile(exact, [0.25, 0.5, 0.75], axis=0)

    def views(sample):
        z = ((sample - middle) / (high - low)).T
        return [*z, *np.abs(z), *(a * b for a, b in combinations(z, 2))]

    pairs = zip(views(ours), views(exact), strict=True)
    p_values = [stats.ks_2samp(a, b, method="asymp").pvalue for a, b in pairs]
    assert np.min(p_values) * len(p_values) > FALSE_ALARM, "the distribution changed"


def assert_invariant(case, kernel, scale=1.0, proposal=None, steps=STEPS, sampled=None):
    """`sampled` is the target that the kernel is given, if a control gives it a wrong one."""
    rng = np.random.default_rng(1)
    density, before = Density(sampled or case.target, [], proposal), case.draw(CHAINS, rng)
    chains = chains_at(density, kernel.constraints, before, 2, kernel.symmetry)
    chains = with_gradients(chains) if kernel.dynamics else chains
    chains.scales[:] = scale
    after = stepped(density, kernel, chains, steps).chains.values[:, 0]

    moved = ~np.isclose(after[:, :-1], before, rtol=1e-6, atol=0)
    assert moved.mean(axis=0).min() > MIN_MOVED, "the chains did not move"
    np.testing.assert_allclose(after[:, -1], density.evaluate(after[:, :-1])[0], atol=1e-9)
    fresh = case.draw(FRESH, rng)
    assert_same_distribution(after, np.column_stack([fresh, density.evaluate(fresh)[0]]))
