"""What the loop is given: a kernel that it only reads, and chains that it moves."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints, Words
from core.kernels.marginals import Marginals, no_marginals
from core.kernels.mixture import Mixture, no_mixture
from core.kernels.space import Space
from core.kernels.variates import seeded
from core.shapes import NORMAL

MOVES = ("walk", "independent", "crank", "leap", "marginal", "reference", "custom")
WALK, INDEPENDENT, CRANK, LEAP, MARGINAL, REFERENCE, CUSTOM = range(len(MOVES))

# Columns of Chains.levels. Both are densities of the point, so the first has the Jacobian in it.
LOG_TARGET, LOG_REFERENCE = range(2)
# Columns of Tallies.moves, Tallies.pairs and Tallies.totals.
TRIED, ACCEPTED, LOG_SCALE = range(3)
SWAPS, REJECTION, BRIDGE_UP, BRIDGE_DOWN = range(4)
EVALUATIONS, COLD_ACCEPTED, SQUARED_JUMP, INVALID, ROUND_TRIPS = range(5)
# The history follows the first three totals, and the walk's scale.
FOLLOWED = 3
# Which end of the ladder a replica touched last.
NEITHER, FROM_HOT, FROM_COLD = range(3)


class Kernel(NamedTuple):
    """Rung 0 is the target itself. Only tempering has more rungs, and its last has β = 0."""

    space: Space
    betas: Floats
    chances: Floats  # (rung, move)
    factors: Floats  # (rung, d or 1, d): the walk's Lᵀ, or its diagonal
    shape: int
    target_rates: Floats  # of each move; 0 freezes its scale
    largest_scales: Floats
    marginals: Marginals
    mixture: Mixture
    reference_share: float  # of the mixture in the reference; the marginals have the rest
    bridge_levels: Floats  # typical log π/ρ between neighbours, which keeps the sums in range


def walk_kernel(space: Space, factor: Floats, shape: int = NORMAL) -> Kernel:
    """A frozen random walk on one rung, from which the other kernels are derived."""
    # A flat target accepts every step, and its scale would grow until no digit was left.
    largest = np.ones(len(MOVES))
    largest[WALK] = 100 * max(1, space.periods.max()) if space.periods.all() else 1e100
    return Kernel(
        space=space,
        betas=np.ones(1),
        chances=np.eye(len(MOVES))[[WALK]],
        factors=np.array([factor], dtype=float, order="C"),
        shape=shape,
        target_rates=np.zeros(len(MOVES)),
        largest_scales=largest,
        marginals=no_marginals(),
        mixture=no_mixture(),
        reference_share=0.0,
        bridge_levels=np.zeros(1),
    )


class Tallies(NamedTuple):
    """Running sums since the round began."""

    moves: Floats  # (chain, rung, move, column)
    pairs: Floats  # (chain, rung, column): a rung and the next hotter one
    totals: Floats  # (chain, column)


def no_tallies(chains: int, rungs: int) -> Tallies:
    moves = np.zeros((chains, rungs, len(MOVES), 3))
    return Tallies(moves, np.zeros((chains, rungs, 4)), np.zeros((chains, 5)))


class Chains(NamedTuple):
    """Every array has a row for each chain. The loop gets one chain's rows."""

    random: Words
    custom_random: Words  # for the user's own proposal
    points: Floats  # (chain, rung, d), in the kernel's space
    values: Floats  # (chain, rung, ·): the user's coordinates, derived numbers, log density
    levels: Floats  # (chain, rung, column)
    scales: Floats  # (chain, rung, move)
    gain_counts: Floats  # (chain, rung, move): Robbins-Monro's k
    replicas: Ints  # (chain, rung, 2): which replica is there, and the end that it came from
    block_sums: Floats  # of the values since the last draw
    since_mark: Floats  # the followed totals, since the history's last entry
    invalid_value: Floats  # the last place where the density was not a number


def new_chains(
    seeds: list[np.random.SeedSequence], points: Floats, values: Floats, log_targets: Floats
) -> Chains:
    """One rung for each chain."""
    count = len(seeds)
    return Chains(
        random=np.array([seeded(seed) for seed in seeds]),
        custom_random=np.array([seed.generate_state(7, np.uint64)[3:] for seed in seeds]),
        points=points[:, None].copy(),
        values=values[:, None].copy(),
        levels=np.stack([log_targets, np.zeros(count)], axis=-1)[:, None].copy(),
        scales=np.ones((count, 1, len(MOVES))),
        gain_counts=np.zeros((count, 1, len(MOVES))),
        replicas=np.zeros((count, 1, 2), dtype=np.int64),
        block_sums=np.zeros(values.shape),
        since_mark=np.zeros((count, FOLLOWED)),
        invalid_value=np.full(points.shape, np.nan),
    )


def with_rungs(chains: Chains, sources: Ints) -> Chains:
    """Chains on a new ladder, each of whose rungs begins as a copy of an old one."""
    by_rung = ("points", "values", "levels", "scales", "gain_counts")
    copies = {name: getattr(chains, name).take(sources, axis=1) for name in by_rung}
    replicas = np.zeros((len(chains.random), len(sources), 2), dtype=np.int64)
    replicas[:, :, 0] = np.arange(len(sources))
    return chains._replace(**copies, replicas=replicas)
