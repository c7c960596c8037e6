"""Moves with gradients, in maps that are nothing like the target, through the usual harness."""

import numpy as np
import pytest
from scipy import stats

import core
from core.kernels.constraints import keep_bounds, remove_bounds, unconstrain
from core.kernels.moves import MOVE_NAMES
from core.kernels.state import Dynamics
from core.proposal.sparse_map import BASE, BUMP, LOG_SD, PULL, SWITCH, linear_map
from tests.kernels.harness import Case, assert_invariant, only, signed_permutations
from tests.kernels.test_invariance import BOUNDS, ORDERS, SIGNS, draw_every_kind, every_kind, fails


def builtin(name, dim, **options):
    target = core.target(name, dim, gradient=True, **options)
    return Case(target, target.family.draw)


def every_slope(x):
    above, below, both = x[0] - 1, -2 - x[1], (x[2] + 1) / 4
    return [
        1 / above - 1,
        1 - 2 / below,
        (1 / both - 2 / (1 - both)) / 4,
        -1.5 * np.sin(x[3] - 0.4),
    ]


ANGLE = {"d": (0, 2 * np.pi)}
BOUNDED = Case(
    core.Target(every_kind, list("abcd"), bounds=BOUNDS, periodic=ANGLE, gradient=every_slope),
    draw_every_kind,
)


def rough_map(positions, strength):
    """With every kind of term, in a random order, and a linear part."""
    rng, dim = np.random.default_rng(5), positions.shape[1]
    widths = stats.iqr(positions, axis=0)
    factor = (np.eye(dim) + strength * rng.uniform(-1, 1, (dim, dim))) * widths
    sparse = linear_map(rng.permutation(dim), np.median(positions, axis=0), factor)
    channels = BASE, LOG_SD, SWITCH, PULL, BUMP
    terms = [
        [(c, rng.integers(i + 1), 0) for c in channels] + [(PULL, i, i // 2)] for i in range(dim)
    ]
    return sparse._replace(
        first_terms=6 * np.arange(dim + 1),
        terms=np.concatenate(terms),
        coefficients=strength * rng.uniform(-1, 1, 6 * dim),
    )


def kernel_for(case, constraints, move="nuts", strength=0.3, depth=4, **components):
    positions = unconstrain(constraints, case.draw(2000, np.random.default_rng(3)))
    dynamics = Dynamics(rough_map(positions, strength), depth)
    return only(move, constraints, dynamics=dynamics, **components)


@pytest.mark.parametrize("step_size", [0.2, 1.5], ids=["short", "often halved"])
@pytest.mark.parametrize("name", ["normal", "banana", "funnel", "student-t"])
def test_nuts(name, step_size):
    case = builtin(name, 3)
    assert_invariant(case, kernel_for(case, keep_bounds(case.target.parameters)), step_size)


def test_nuts_with_bounds_removed():
    constraints = remove_bounds(BOUNDED.target.parameters, centre=np.full(4, 0.4))
    assert_invariant(BOUNDED, kernel_for(BOUNDED, constraints), 0.6, steps=5)


def test_nuts_against_a_wall():
    case = builtin("normal", 2)
    half = keep_bounds(case.target.parameters)._replace(lower=np.zeros(2), is_plain=False)
    case = Case(case.target, lambda count, rng: np.abs(rng.standard_normal((count, 2))))
    assert_invariant(case, kernel_for(case, half), 0.5)


def test_nuts_beside_the_walk():
    case, halves = builtin("banana", 3), np.isin([MOVE_NAMES], ["walk", "nuts"]) / 2
    kernel = kernel_for(case, keep_bounds(case.target.parameters))
    assert_invariant(case, kernel._replace(probabilities=halves), 0.5, steps=40)


@pytest.mark.parametrize("name", ["normal", "banana"], ids=["true", "false"])
def test_nuts_under_a_symmetry_that_need_not_be_true(name):
    case, halves = builtin(name, 3), np.isin([MOVE_NAMES], ["walk", "nuts"]) / 2
    symmetry = signed_permutations(case, ORDERS, SIGNS, [-1, 1, 1])
    kernel = kernel_for(case, keep_bounds(case.target.parameters), symmetry=symmetry)
    assert_invariant(case, kernel._replace(probabilities=halves), 0.4, steps=40)


@pytest.mark.parametrize("proposal", ["langevin", "hamiltonian"])
@pytest.mark.parametrize("name", ["banana", "gamma"])
def test_proposals_of_fixed_length(name, proposal):
    case, shape = builtin(name, 3), core.PROPOSALS.index(proposal)
    kernel = kernel_for(case, keep_bounds(case.target.parameters), "walk", 0.1, shape=shape)
    assert_invariant(case, kernel, 0.3, steps=30)


def test_a_wrong_gradient_would_cost_only_time():
    case = builtin("normal", 2)
    wrong = core.Target(lambda x: (case.target.log_density(x), 0.3 - 0.7 * x), dim=2, gradient=True)
    kernel = kernel_for(case, keep_bounds(wrong.parameters), depth=2)
    assert_invariant(case, kernel, 0.6, steps=2, sampled=wrong)


def test_control_a_slightly_wrong_target():
    case = builtin("correlated", 2, rho=0.5)
    wrong = core.target("correlated", rho=0.35, gradient=True)
    with fails():
        assert_invariant(case, kernel_for(case, keep_bounds(wrong.parameters)), 0.5, sampled=wrong)


def test_control_a_map_whose_jacobian_is_wrong():
    """A coordinate that scales itself is not in a triangular map's Jacobian."""
    case = builtin("normal", 2)
    kernel = kernel_for(case, keep_bounds(case.target.parameters), strength=0.0)
    sparse = kernel.dynamics.sparse_map
    sparse.terms[1], sparse.coefficients[1] = (LOG_SD, 1, 0), 0.3
    with fails():
        assert_invariant(case, kernel, 0.3)
