"""Climbs, Laplace approximations and the test for one mode."""

import numpy as np
import pytest

import core
from core.fitting.ordering import coordinate_flags
from core.kernels.constraints import remove_bounds
from core.proposal.factors import covariance_of
from core.search.ask_tell import Evaluator
from core.search.bfgs import Laplace
from core.search.merging import same_mode
from tests.search.driving import driven, searched


def modes_of(target, start=None, seed=0):
    return searched(target, seed, start=start).modes


def test_the_laplace_approximation_of_a_normal_has_its_covariance():
    target = core.target("ill-conditioned", 8)
    (mode,) = modes_of(target)
    assert covariance_of(mode.axes) == pytest.approx(target.family.covariance(), abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_one_long_direction_among_many_is_not_overlooked(seed):
    target = core.target("correlated", 45)
    (mode,) = modes_of(target, seed=seed)
    assert covariance_of(mode.axes) == pytest.approx(target.family.covariance(), abs=0.2)


def test_bfgs_does_not_follow_a_funnel_to_its_maximum():
    (mode,) = modes_of(core.target("funnel", 10))  # whose maximum is at −40.5
    assert abs(mode.centre[0]) < 6


@pytest.mark.parametrize("seed", range(8))
def test_bfgs_does_not_follow_the_funnel_of_a_centred_hierarchy(seed):
    y = np.random.default_rng(0).normal(8, 12, 8)

    def log_density(x):
        mu, tau, effects = x[0], x[1], x[2:]
        squares = np.sum(((effects - mu) / tau) ** 2 + ((y - effects) / 12) ** 2)
        return -0.5 * (squares + (mu / 5) ** 2 + (tau / 5) ** 2) - 8 * np.log(tau)

    target = core.Target(log_density, dim=10, bounds={"x2": (0, None)})
    assert modes_of(target, seed=seed)[0].centre[1] > -4


def test_bfgs_converges_from_an_exponential_wall():
    target = core.Target(lambda x: np.sum(3000 * x - np.exp(300 * x)), dim=4)
    (mode,) = modes_of(target, np.full((1, 4), 1.5))
    assert mode.centre == pytest.approx(np.log(10) / 300, abs=5e-4)


@pytest.mark.parametrize("seed", range(10))
def test_every_mode_of_a_mixture_is_found(seed):
    centres = sorted(mode.centre[0] for mode in modes_of(core.target("mixture", 10), seed=seed))
    assert centres == pytest.approx([-15, 0, 15], abs=0.3)


def test_two_points_on_a_curved_ridge_are_one_mode_and_separate_maxima_are_not():
    def are_one(target, one, other, axes):
        first, second = (
            Laplace(np.array(x), target.log_density(x), axes, True) for x in (one, other)
        )
        return driven(same_mode(Evaluator(remove_bounds(target.parameters)), first, second), target)

    assert are_one(core.target("rosenbrock", 2), [-1.0, 1], [1.5, 2.25], 0.3 * np.eye(2))
    assert not are_one(core.target("mixture", 2), [-15.0, 0], [15.0, 0], np.eye(2))


def test_coordinates_that_are_normal_given_the_rest_are_recognised():
    target = core.target("banana", 4)
    evaluator = Evaluator(remove_bounds(target.parameters))
    flags = driven(coordinate_flags(evaluator, np.array([3.0, 1, 0.5, -1]), np.eye(4)), target)
    assert flags.is_quadratic.tolist() == [False, True, True, True]


def test_walls_at_zero_that_no_bounds_declare_do_not_stop_bfgs():
    modes = np.geomspace(0.01, 10, 12)

    def log_density(x):
        return (
            -np.inf if np.any(x <= 0) else -200 * np.sum(np.diff(np.log(x / modes), prepend=0) ** 2)
        )

    (mode,) = modes_of(core.Target(log_density, dim=12), np.ones((1, 12)))
    assert mode.centre == pytest.approx(modes, rel=0.3)


def test_signs_that_flip_together_are_still_found():
    def log_density(x):
        return -np.inf if x[0] * x[1] <= 0 else -8 * np.sum((np.abs(x) - 3) ** 2)

    target = core.Target(log_density, dim=2)
    found = searched(target, start=np.ones((1, 2)))
    assert len(found.modes) * max(len(found.symmetry.orders), 1) == 2
