"""A ladder must keep every rung exact, and the rungs independent of each other."""

import numpy as np
import pytest

from core.kernels.constraints import constrain, remove_bounds
from core.kernels.density import Density
from core.kernels.moves import MOVE_NAMES
from core.kernels.state import REJECTION, ROUND_TRIPS, SWAPS, with_rungs
from core.proposal.mixture import log_pdf
from tests.kernels.harness import (
    CHAINS,
    FRESH,
    assert_same_distribution,
    builtin,
    chains_at,
    only,
    stepped,
)
from tests.kernels.proposals import rough_marginals, rough_mixture

BETAS = np.array([1.0, 0.45, 0.12, 0.0])
CELLS = 200_000


def log_reference(kernel, y):
    tables, share = kernel.marginals, kernel.reference_weight
    t = (y - tables.centres[0]) / tables.widths[0]
    bins = ((1 + t / (1 + np.abs(t))) / 2 * tables.log_heights.shape[1]).astype(int)
    tabled = np.exp(tables.log_heights[0, bins]) / (1 + np.abs(t)) ** 2
    return np.log((1 - share) * tabled + share * np.exp(log_pdf(kernel.mixture, y[:, None])[0]))


def exact_rungs(density, kernel, count, rng):
    """(count, rung) points of π^β·ρ^(1−β), by quadrature where the reference's bins are equal."""
    tables = kernel.marginals

    def place(v):
        return tables.centres[0] + tables.widths[0] * v / (1 - np.abs(v))

    v = (2 * np.arange(CELLS) + 1) / CELLS - 1
    values, log_jacobians = constrain(kernel.constraints, place(v)[:, None])
    inside, log_target = log_jacobians > -np.inf, np.full(CELLS, -1e300)
    log_target[inside] = density.evaluate(values[inside])[0] + log_jacobians[inside]
    rungs, reference = [], log_reference(kernel, place(v))
    for beta in BETAS:
        log_targets = beta * log_target + (1 - beta) * reference
        probabilities = np.exp(log_targets) / (1 - np.abs(v)) ** 2
        cells = rng.choice(v, count, p=probabilities / probabilities.sum())
        rungs.append(place(cells + rng.uniform(-1, 1, count) / CELLS))
    return np.column_stack(rungs)


def check_ladder(case, betas, share=0.0):
    rng, density = np.random.default_rng(4), Density(case.target, [])
    constraints = remove_bounds(case.target.parameters)
    walk, marginal, reference = (
        np.eye(len(MOVE_NAMES))[MOVE_NAMES.index(move)]
        for move in ("walk", "marginal", "reference")
    )
    kernel = only("walk", constraints)._replace(
        betas=betas,
        probabilities=np.array([walk, (walk + marginal) / 2, walk, reference]),
        factors=np.ones((len(betas), 1, 1)),
        marginals=rough_marginals(rng.normal(1, 3, (100, 1)), rng),
        mixture=rough_mixture(rng.normal(0, 2, (100, 1)), rng),
        reference_weight=share,
        bridge_offsets=np.zeros(len(betas)),
    )
    before = exact_rungs(density, kernel, CHAINS, rng)
    chains = chains_at(density, constraints, case.draw(CHAINS, rng), seed=5)
    chains = with_rungs(chains, np.zeros(len(betas), dtype=np.int64))
    values, log_jacobians = constrain(constraints, before.reshape(-1, 1))
    inside, log_targets = log_jacobians > -np.inf, np.full(len(values), -np.inf)
    log_targets[inside] = density.evaluate(values[inside])[0]
    chains.positions[:, :, 0] = before
    chains.values[:] = np.column_stack([values, log_targets]).reshape(chains.values.shape)
    chains.log_targets[:, :, 0] = (log_targets + log_jacobians).reshape(before.shape)

    after, statistics, *_ = stepped(density, kernel, chains, steps=30)
    pairs = statistics.pairs.sum(axis=0)[:-1]
    assert np.all(pairs[:, SWAPS] == 15 * CHAINS)
    assert np.all(pairs[:, REJECTION] < 0.7 * pairs[:, SWAPS])
    assert statistics.totals[:, ROUND_TRIPS].mean() > 1
    assert np.all(np.sort(after.replicas[:, :, 0]) == np.arange(len(betas)))
    np.testing.assert_allclose(
        after.values[:, 0, :1], constrain(constraints, after.positions[:, 0])[0]
    )
    assert_same_distribution(after.positions[:, :, 0], exact_rungs(density, kernel, FRESH, rng))


@pytest.mark.parametrize(("name", "share"), [("carpet", 0.0), ("carpet", 0.4), ("gamma", 0.4)])
def test_a_ladder_with_swaps_is_invariant(name, share):
    check_ladder(builtin(name, 1), BETAS, share)


def test_control_a_ladder_at_other_temperatures():
    with pytest.raises(AssertionError, match="the distribution changed"):
        check_ladder(builtin("gamma", 1), np.array([1.0, 0.3, 0.12, 0.0]))
