import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import core
from core.kernels.constraints import constrain, keep_bounds, remove_bounds, unconstrain
from core.proposal.mixture import log_pdf
from core.proposal.transport import forward, inverse
from tests.kernels.proposals import rough_maps, rough_mixture

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=80)
ENDS, WIDTHS = st.floats(-1e3, 1e3), st.floats(1e-2, 1e6)


@numba.njit
def forward_of(maps, component, position):
    latent = np.empty(len(position))
    return latent, forward(maps, component, position, latent, np.empty(4 * len(position) + 1))


@numba.njit
def inverse_of(maps, component, latent):
    position = np.empty(len(latent))
    inverse(maps, component, latent, position, np.empty(4 * len(latent) + 1))
    return position


@seeded
@given(st.integers(0, 2**32), st.integers(1, 6), st.integers(0, 1))
def test_inverse_undoes_forward_and_the_jacobian_is_right(seed, dim, component):
    rng = np.random.default_rng(seed)
    units = 10.0 ** rng.integers(-8, 8, dim)
    positions = units * rng.normal(3, 1, (50, dim))
    maps, position = rough_maps(positions, rng), positions[0]
    latent, log_jacobian = forward_of(maps, component, position)
    assert_allclose(inverse_of(maps, component, latent) / units, position / units, atol=1e-8)

    def slope(nudge):
        return (
            forward_of(maps, component, position + nudge)[0]
            - forward_of(maps, component, position - nudge)[0]
        )

    jacobian = np.array([slope(nudge) for nudge in np.diag(1e-6 * units)]) / 2e-6
    assert log_jacobian + np.log(units).sum() == pytest.approx(
        np.linalg.slogdet(jacobian)[1], abs=1e-5
    )


@seeded
@given(st.integers(0, 2**32), st.floats(-1e12, 1e12))
def test_forward_undoes_inverse_far_into_lopsided_tails(seed, z):
    rng = np.random.default_rng(seed)
    maps = rough_maps(rng.normal(size=(50, 1)), rng, strength=1.5)
    [back], _ = forward_of(maps, 0, inverse_of(maps, 0, np.array([z])))
    assert back == pytest.approx(z, rel=1e-9, abs=1e-9)


def test_the_mixture_integrates_to_one():
    rng = np.random.default_rng(8)
    mixture = rough_mixture(rng.normal(size=(50, 2)), rng)
    u, step = np.linspace(-12, 12, 500, retstep=True)
    grid = np.stack(np.meshgrid(u, u), axis=-1).reshape(-1, 2)
    log_targets, responsibilities = log_pdf(mixture, np.sinh(grid))
    masses = np.exp(log_targets) * np.cosh(grid).prod(axis=1) * step**2
    # A little of the heaviest layers is mapped to ridges that no grid resolves.
    assert_allclose(masses @ responsibilities.reshape(len(grid), -1), mixture.weights, atol=0.01)


def parameters(**words):
    return core.Target(np.sum, ["x"], **words).parameters


@seeded
@given(ENDS, WIDTHS, st.sampled_from(["below", "above", "both"]), st.floats(-8, 8))
def test_removing_bounds_is_invertible_with_the_right_jacobian(low, width, sides, y):
    bounds = (None if sides == "above" else low, None if sides == "below" else low + width)
    constraints = remove_bounds(parameters(bounds={"x": bounds}))
    values, log_jacobians = constrain(constraints, y + np.array([[0], [-1e-2], [1e-2]]))
    assert constraints.lower < values[1] < values[0] < values[2] < constraints.upper
    assert unconstrain(constraints, values)[0, 0] == pytest.approx(y, abs=1e-5)
    assert np.log((values[2, 0] - values[1, 0]) / 2e-2) == pytest.approx(log_jacobians[0], abs=1e-4)


@seeded
@given(ENDS, WIDTHS, st.floats(allow_nan=True))
def test_a_point_is_strictly_inside_or_has_no_density(low, width, y):
    constraints = remove_bounds(parameters(bounds={"x": (low, low + width)}))
    [[value]], [log_jacobian] = constrain(constraints, np.array([[y]]))
    assert low < value < low + width or log_jacobian == -np.inf


@seeded
@given(ENDS, WIDTHS, st.floats(-100, 100))
def test_an_angle_is_wrapped_by_whole_periods(low, period, turns):
    constraints = keep_bounds(parameters(periodic={"x": (low, low + period)}))
    [[value]], [log_jacobian] = constrain(constraints, np.array([[low + turns * period]]))
    assert log_jacobian == 0
    assert low <= value <= low + period
    left = (value - low) / period - turns
    assert left == pytest.approx(round(left), abs=1e-7)


@seeded
@given(st.floats(-10, 10), st.floats(-8, 8))
def test_an_angle_that_is_cut_open_comes_back(centre, y):
    constraints = remove_bounds(parameters(periodic={"x": (0, 2 * np.pi)}), np.array([centre]))
    values, _ = constrain(constraints, np.array([[y]]))
    assert 0 <= values[0, 0] <= 2 * np.pi
    assert unconstrain(constraints, values)[0, 0] == pytest.approx(y, abs=1e-8)
