"""Propose and accept can be called apart, with the density evaluated anywhere between them."""

import numba
import numpy as np
import pytest

from core.compiling import OPTIONS
from core.kernels import metropolis
from core.kernels.density import Density
from core.kernels.loop import joined, rows
from core.kernels.moves import MOVE_NAMES
from core.kernels.state import empty_statistics
from core.proposal.mixture import workspace
from tests.kernels.harness import chains_at, stepped
from tests.kernels.test_invariance import BOUNDED, OPENED, learned


@numba.njit(**OPTIONS)
def propose(callbacks, kernel, chain, candidate, work):
    return metropolis.propose(callbacks, kernel, chain, 0, candidate, work)


@numba.njit(**OPTIONS)
def accept(kernel, chain, statistics, candidate, proposed, log_density, work):
    metropolis.accept(kernel, chain, statistics, 0, candidate, proposed, log_density, work)


def test_a_batch_across_chains_makes_the_draws_of_the_fused_loop():
    density, count, dim = Density(BOUNDED.target, []), 5, BOUNDED.target.dim
    probabilities = np.array([[name != "custom" for name in MOVE_NAMES]]) / (len(MOVE_NAMES) - 1)
    kernel = learned("walk", BOUNDED, OPENED)._replace(probabilities=probabilities)
    first = chains_at(density, OPENED, BOUNDED.draw(count, np.random.default_rng(1)), seed=2)
    first.scales[:] = 0.6
    fused = stepped(density, kernel, first, steps=100)

    chains, statistics = joined([first]), empty_statistics(count, 1)
    batch = metropolis.Candidate(np.zeros((count, dim)), np.zeros((count, dim + 1)))
    work = workspace(kernel.mixture, dim)
    with density.callbacks(np.zeros(dim + 1), chains.proposal_generator[0]) as callbacks:
        for _ in range(100):
            proposals = [
                propose(callbacks, kernel, rows(chains, i), rows(batch, i), work)
                for i in range(count)
            ]
            for i, proposed in enumerate(proposals):
                is_wanted = proposed.log_jacobian > -np.inf
                value = BOUNDED.target.log_density(batch.value[i, :dim]) if is_wanted else -np.inf
                parts = rows(chains, i), rows(statistics, i), rows(batch, i)
                accept(kernel, *parts, proposed, value, work)
    np.testing.assert_array_equal(chains.generator, fused.chains.generator)
    assert chains.values == pytest.approx(fused.chains.values, rel=1e-9)
    assert statistics.totals == pytest.approx(fused.statistics.totals, rel=1e-9)
