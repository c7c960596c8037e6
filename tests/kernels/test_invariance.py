import math

import numba
import numpy as np
import pytest

import core
from core.kernels.constraints import keep_bounds, remove_bounds, unconstrain
from core.kernels.moves import MOVE_NAMES
from core.kernels.state import walk_kernel
from core.shapes import LOG_NORMAL, SHAPES
from tests.kernels.harness import Case, assert_invariant, builtin, only, signed_permutations
from tests.kernels.proposals import rough_maps, rough_marginals, rough_mixture, student_mixture

LEARNED = [move for move in MOVE_NAMES if move not in ("walk", "custom", "integer", "nuts")]
SYMMETRIC = [name for name in SHAPES if name != "log-normal"]


@numba.njit
def every_kind(x):
    """Bounded below, above and on both sides, and an angle whose mass lies across its cut."""
    above, below, both = x[0] - 1, -2 - x[1], (x[2] + 1) / 4
    gammas = math.log(above) - above + 2 * math.log(below) - below
    return gammas + math.log(both) + 2 * math.log(1 - both) + 1.5 * math.cos(x[3] - 0.4)


def draw_every_kind(count, rng):
    columns = 1 + rng.gamma(2, size=count), -2 - rng.gamma(3, size=count)
    angles = rng.vonmises(0.4, 1.5, count) % (2 * np.pi)
    return np.column_stack([*columns, 4 * rng.beta(2, 3, count) - 1, angles])


BOUNDS = {"a": (1, None), "b": (None, -2), "c": (-1, 3)}
BOUNDED = Case(
    core.Target(every_kind, list("abcd"), bounds=BOUNDS, periodic={"d": (0, 2 * np.pi)}),
    draw_every_kind,
)
CURVED, GAMMA = builtin("banana", 3), builtin("gamma", 2)
OPENED = remove_bounds(BOUNDED.target.parameters, centre=np.full(4, 0.4))
SPACES = {
    "plain": (CURVED, keep_bounds(CURVED.target.parameters)),
    "bounds kept": (BOUNDED, keep_bounds(BOUNDED.target.parameters)),
    "bounds removed": (BOUNDED, remove_bounds(BOUNDED.target.parameters)),
    "angle cut open": (BOUNDED, OPENED),
}
# Learned moves are not periodic, so they need their angles cut open.
OPEN_SPACES = ["plain", "angle cut open"]


def learned(move, case, constraints):
    rng = np.random.default_rng(3)
    positions = unconstrain(constraints, case.draw(2000, rng))
    marginals, mixture = rough_marginals(positions, rng), rough_mixture(positions, rng)
    return only(move, constraints, marginals=marginals, mixture=mixture, reference_weight=0.3)


@pytest.mark.parametrize("shape", SYMMETRIC)
@pytest.mark.parametrize("where", ["plain", "bounds kept"])
def test_every_shape_of_walk(shape, where):
    case, constraints = SPACES[where]
    kernel = walk_kernel(constraints, np.ones((1, case.target.dim)), SHAPES.index(shape))
    assert_invariant(case, kernel, scale=0.9)


@pytest.mark.parametrize("where", SPACES)
def test_a_correlated_walk_in_every_space(where):
    case, constraints = SPACES[where]
    factor = np.triu(np.full((case.target.dim,) * 2, 0.4)) + 0.5 * np.eye(case.target.dim)
    assert_invariant(case, walk_kernel(constraints, factor))


@pytest.mark.parametrize("move", LEARNED)
@pytest.mark.parametrize("where", OPEN_SPACES)
def test_every_learned_move(move, where):
    case, constraints = SPACES[where]
    assert_invariant(case, learned(move, case, constraints), scale=0.6, steps=60)


@pytest.mark.parametrize("move", ["independent", "crank", "leap"])
def test_a_heavy_tailed_proposal_that_is_the_target(move):
    """Nearly every step is then accepted, so a fault in the proposal itself shows in full."""
    case, rng = builtin("student-t", 2, df=1.5), np.random.default_rng(3)
    unit = np.array([[-1.0, -1.0], [1.0, 1.0]])
    maps = rough_maps(unit, rng, components=1, strength=0)._replace(
        centres=np.zeros((1, 2)), whitenings=np.eye(2)[None].copy(), log_determinants=np.zeros(1)
    )
    mixture = student_mixture(maps, weights=[0.5, 0.5], dofs=[1.5, 1.5], widths=[1.0, 1.0])
    assert_invariant(case, only(move, keep_bounds(case.target.parameters), mixture=mixture), 0.6)


@pytest.mark.parametrize("move", ["marginal", "reference"])
def test_a_tabulated_proposal_on_a_heavy_tailed_target(move):
    """The proposal's density then spans decades, so a Hastings term that is a little off shows."""
    case = builtin("student-t", 2, df=1.5)
    kernel = learned(move, case, keep_bounds(case.target.parameters))
    marginals = rough_marginals(np.array([[-1.0, -1.0], [1.0, 1.0]]), np.random.default_rng(3))
    assert_invariant(case, kernel._replace(marginals=marginals), steps=60)


def test_all_moves_mixed():
    probabilities = np.array([[move not in ("custom", "nuts") for move in MOVE_NAMES]]) / (
        len(MOVE_NAMES) - 2
    )
    kernel = learned("walk", BOUNDED, OPENED)._replace(probabilities=probabilities)
    assert_invariant(BOUNDED, kernel, scale=0.7, steps=100)


@pytest.mark.parametrize("factor", [[[1.0, 0.5]], [[1.0, 0.6], [0.0, 0.5]]])
def test_the_log_normal_step(factor):
    kernel = walk_kernel(keep_bounds(GAMMA.target.parameters), np.array(factor), LOG_NORMAL)
    assert_invariant(GAMMA, kernel, scale=0.8)


def drifting_draw(x, rng):
    return x + 1 + 3 * rng.standard_normal(len(x))


def drifting_log_density(to, given):
    return -0.5 * ((to - given - 1) / 3) ** 2


def test_the_users_asymmetric_proposal():
    kernel = only("custom", keep_bounds(GAMMA.target.parameters))
    proposal = core.Proposal(drifting_draw, drifting_log_density)
    assert_invariant(GAMMA, kernel, proposal=proposal, steps=6)


def fails():
    return pytest.raises(AssertionError, match="the distribution changed")


# The first two coordinates swap, and the third flips.
ORDERS, SIGNS = [[0, 1, 2], [1, 0, 2]] * 2, [[1, 1, 1]] * 2 + [[1, 1, -1]] * 2
CARPET = builtin("carpet", 3, spacing=2)


@pytest.mark.parametrize("move", ["walk", "independent", "crank"])
@pytest.mark.parametrize(
    "case", [builtin("normal", 3), CARPET, CURVED], ids=["true", "half", "false"]
)
def test_a_symmetry_need_not_be_true(case, move):
    symmetry = signed_permutations(case, ORDERS, SIGNS, [-1, 1, 1])
    kernel = learned(move, case, keep_bounds(case.target.parameters))
    assert_invariant(case, kernel._replace(symmetry=symmetry), scale=0.6, steps=150)


@pytest.mark.parametrize("is_true", [True, False])
def test_a_symmetry_within_bounds(is_true):
    def draw(count, rng):
        return rng.gamma([2, 2 if is_true else 4], size=(count, 2))

    power = 1 if is_true else 3
    bounds = dict.fromkeys("ab", (0, None))
    log_density = numba.njit(lambda x: math.log(x[0]) + power * math.log(x[1]) - x[0] - x[1])
    case = Case(core.Target(log_density, list("ab"), bounds=bounds), draw)
    symmetry = signed_permutations(case, [[0, 1], [1, 0]], np.ones((2, 2)), [1, 3])
    kernel = only("walk", remove_bounds(case.target.parameters), symmetry=symmetry)
    assert_invariant(case, kernel, scale=0.7, steps=40)


def test_control_labellings_that_are_no_group():
    symmetry = signed_permutations(CARPET, ORDERS[:3], SIGNS[:3], [-1, 1, 1])
    kernel = only("walk", keep_bounds(CARPET.target.parameters), symmetry=symmetry)
    with fails():
        assert_invariant(CARPET, kernel, steps=60)


def test_control_the_users_proposal_without_its_hastings_term():
    kernel = only("custom", keep_bounds(GAMMA.target.parameters))
    with fails():
        assert_invariant(
            GAMMA, kernel, proposal=core.Proposal(drifting_draw, lambda *_: 0), steps=6
        )


@numba.njit
def gamma_over_x(x):
    return -x.sum() / 3


def test_control_the_log_normal_step_without_its_hastings_term():
    """The term is Πx′/Πx, so dividing the target by Πx takes it out of the compiled move."""
    target = core.Target(gamma_over_x, ["a", "b"], bounds={"a": (0, None), "b": (0, None)})
    kernel = walk_kernel(keep_bounds(target.parameters), np.array([[1.0, 0.5]]), LOG_NORMAL)
    with fails():
        assert_invariant(GAMMA, kernel, scale=0.8, sampled=target)


def test_control_a_slightly_wrong_target():
    case, wrong = builtin("correlated", 2, rho=0.5), core.target("correlated", rho=0.35)
    with fails():
        assert_invariant(case, only("walk", keep_bounds(wrong.parameters)), sampled=wrong)


def test_control_a_mixture_that_is_drawn_with_other_weights_than_it_reports():
    kernel = learned("independent", BOUNDED, OPENED)
    wrong = kernel.mixture._replace(weights=kernel.mixture.weights[::-1].copy())
    with fails():
        assert_invariant(BOUNDED, kernel._replace(mixture=wrong), steps=60)


def test_control_chains_that_stand_still():
    with pytest.raises(AssertionError, match="did not move"):
        assert_invariant(GAMMA, only("walk", keep_bounds(GAMMA.target.parameters)), scale=1e6)
