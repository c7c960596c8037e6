"""A ladder must keep every rung exact, and the rungs independent of each other."""

import numpy as np
import pytest

from core.kernels.constraints import constrain, remove_bounds
from core.kernels.density import Density
from core.kernels.moves import MARGINAL, MOVES, REFERENCE, WALK
from core.kernels.state import REJECTION, ROUND_TRIPS, SWAPS, with_rungs
from core.proposal.mixture import log_pdf
from core.tuning.ladder import legs
from tests.kernels.harness import (
    CHAINS,
    FRESH,
    assert_same_distribution,
    builtin,
    chains_at,
    only,
    signed_permutations,
    stepped,
)
from tests.kernels.proposals import rough_marginals, rough_mixture

FIRST, SECOND = [1.0, 0.45, 0.12, 0.0], [0.5, 0.15, 0.0]
CELLS = 200_000


def log_reference(kernel, rung, y):
    is_fixed = rung >= len(FIRST)
    tables = kernel.fixed_reference if is_fixed else kernel.marginals
    share = 0 if is_fixed else kernel.reference_weight
    t = (y - tables.centres[0]) / tables.widths[0]
    bins = ((1 + t / (1 + np.abs(t))) / 2 * tables.log_heights.shape[1]).astype(int)
    tabled = np.exp(tables.log_heights[0, bins]) / (1 + np.abs(t)) ** 2
    return np.log((1 - share) * tabled + share * np.exp(log_pdf(kernel.mixture, y[:, None])[0]))


def in_cell(kernel, y):
    """The only symmetry here is a flip, whose cell is y > 0."""
    return np.abs(y) if len(kernel.symmetry.orders) else y


def exact_rungs(density, kernel, count, rng):
    """(count, rung) points of π^β·ρ^(1−β), by quadrature where the reference's bins are equal."""
    tables = kernel.marginals

    def place(v):
        return tables.centres[0] + tables.widths[0] * v / (1 - np.abs(v))

    v = (2 * np.arange(CELLS) + 1) / CELLS - 1
    values, log_jacobians = constrain(kernel.constraints, place(v)[:, None])
    inside, log_target = log_jacobians > -np.inf, np.full(CELLS, -1e300)
    log_target[inside] = density.evaluate(values[inside])[0] + log_jacobians[inside]
    rungs = []
    for rung, beta in enumerate(kernel.betas):
        reference = log_reference(kernel, rung, in_cell(kernel, place(v)))
        probabilities = np.exp(beta * log_target + (1 - beta) * reference) / (1 - np.abs(v)) ** 2
        cells = rng.choice(v, count, p=probabilities / probabilities.sum())
        rungs.append(place(cells + rng.uniform(-1, 1, count) / CELLS))
    return np.column_stack(rungs)


def ladder(case, share=0.0, second=SECOND, flips=False):
    rng, betas = np.random.default_rng(4), np.array(FIRST + second)
    walk, marginal, reference = np.eye(len(MOVES))[[WALK, MARGINAL, REFERENCE]]
    mixed = (walk + marginal + reference) / 3
    kernel = only("walk", remove_bounds(case.target.parameters))._replace(
        betas=betas,
        probabilities=np.array([walk, mixed, walk, reference, mixed, walk, reference])[
            : len(betas)
        ],
        factors=np.ones((len(betas), 1, 1)),
        marginals=rough_marginals(rng.normal(1, 3, (100, 1)), rng),
        mixture=rough_mixture(rng.normal(0, 2, (100, 1)), rng),
        reference_weight=share,
        bridge_offsets=np.zeros(len(betas)),
        fixed_rungs=len(second),
        fixed_reference=rough_marginals(rng.normal(-1, 6, (100, 1)), rng),
    )
    if flips:
        return kernel._replace(symmetry=signed_permutations(case, [[0], [0]], [[1], [-1]], [1]))
    return kernel


def check_ladder(case, kernel, stepping=None):
    """`stepping` is the kernel that moves the chains, if a control uses a wrong one."""
    rng, density, constraints = (
        np.random.default_rng(4),
        Density(case.target, []),
        kernel.constraints,
    )
    rungs, before = len(kernel.betas), exact_rungs(density, kernel, CHAINS, rng)
    chains = chains_at(density, constraints, case.draw(CHAINS, rng), seed=5)
    chains = with_rungs(chains, np.zeros(rungs, dtype=np.int64))
    values, log_jacobians = constrain(constraints, before.reshape(-1, 1))
    inside, log_targets = log_jacobians > -np.inf, np.full(len(values), -np.inf)
    log_targets[inside] = density.evaluate(values[inside])[0]
    chains.positions[:, :, 0] = in_cell(kernel, before)
    chains.values[:] = np.column_stack([values, log_targets]).reshape(chains.values.shape)
    chains.log_targets[:, :, 0] = (log_targets + log_jacobians).reshape(before.shape)

    after, statistics, *_ = stepped(density, stepping or kernel, chains, steps=30)
    pairs = statistics.pairs.sum(axis=0)[:-1]
    assert np.all(pairs[:, SWAPS] == 15 * CHAINS)
    assert np.all(pairs[:, REJECTION] < 0.7 * pairs[:, SWAPS])
    assert np.flatnonzero(pairs[:, ROUND_TRIPS] > CHAINS).tolist() == [
        leg[1] - 1 for leg in legs(kernel)
    ]
    assert np.all(np.sort(after.replicas[:, :, 0]) == np.arange(rungs))
    np.testing.assert_allclose(
        in_cell(kernel, after.values[:, 0, :1]), constrain(constraints, after.positions[:, 0])[0]
    )
    points, exact = after.positions[:, :, 0], exact_rungs(density, kernel, FRESH, rng)
    if len(kernel.symmetry.orders):  # a reference's own draws may lie outside the cell
        points, exact = after.values[:, kernel.betas > 0, 0], exact[:, kernel.betas > 0]
    assert_same_distribution(points, exact)


@pytest.mark.parametrize("second", [[], SECOND], ids=["one leg", "two legs"])
@pytest.mark.parametrize(("name", "share"), [("carpet", 0.0), ("carpet", 0.4), ("gamma", 0.4)])
def test_a_ladder_with_swaps_is_invariant(name, share, second):
    case = builtin(name, 1)
    check_ladder(case, ladder(case, share, second))


@pytest.mark.parametrize("name", ["mixture", "carpet"], ids=["true", "false"])
def test_two_legs_with_a_symmetry(name):
    case = builtin(name, 1, spacing=4)
    check_ladder(case, ladder(case, 0.4, flips=True))


@pytest.mark.parametrize("rung", [1, 4], ids=["first leg", "second leg"])
def test_control_a_ladder_at_other_temperatures(rung):
    case = builtin("gamma", 1)
    kernel, wrong = ladder(case), ladder(case)
    wrong.betas[rung] = 0.3
    with pytest.raises(AssertionError, match="the distribution changed"):
        check_ladder(case, kernel, wrong)


def test_control_a_second_leg_to_the_reference_of_the_first():
    case = builtin("carpet", 1)
    kernel = ladder(case)
    with pytest.raises(AssertionError, match="the distribution changed"):
        check_ladder(case, kernel, kernel._replace(fixed_reference=kernel.marginals))
