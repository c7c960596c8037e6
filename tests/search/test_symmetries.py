"""Labellings and signs count as one peak, with the group that joins them."""

import numpy as np
import pytest

import core
from core.kernels.constraints import constrain
from core.kernels.symmetry import folded
from core.search.multistart import first_positions
from tests.search.driving import centres, driven, searched

RNG = np.random.default_rng(0)
T = np.sort(RNG.uniform(0, 10, 80))
NOISE, SCORES = RNG.normal(size=80), RNG.normal(size=(100, 6))


def means(pulls=0):
    y = np.repeat([-9, 1, 10, 24], 20) + NOISE

    def log_density(x):
        fit = np.logaddexp.reduce(-0.5 * (y[:, None] - x) ** 2, axis=1).sum()
        return fit - np.sum((x - pulls) ** 2) / 800

    return core.Target(log_density, dim=4)


def decays(unit=1.0):
    y = 3 * np.exp(-T / 0.7) + 2 * np.exp(-T / 6) + 0.05 * NOISE

    def log_density(x):
        first, a, b, second = x / [1, 1, 1, unit]
        misses = (y - b * np.exp(-T / first) - a * np.exp(-T / second)) / 0.05
        return -0.5 * misses @ misses - (a * a + b * b) / 200

    return core.Target(log_density, dim=4, bounds={"x1": (0.1, 50), "x4": (0.1 * unit, 50 * unit)})


def two_normals():
    y = np.where(np.arange(80) < 25, 0.5 * NOISE - 3, NOISE + 3)

    def log_density(x):
        weights, sds = np.array([x[0], 1 - x[0]]), x[3:]
        terms = np.log(weights / sds) - 0.5 * ((y[:, None] - x[1:3]) / sds) ** 2
        return np.logaddexp.reduce(terms, axis=1).sum() - x[1:] @ x[1:] / 50

    return core.Target(log_density, dim=5, bounds={"x1": (0, 1), "x4": (0.1, 9), "x5": (0.1, 9)})


def wave():
    y = 2 * np.sin(1.7 * T + 1) + 0.3 * NOISE
    return core.Target(
        lambda x: -0.5 * np.sum((y - x[1] * np.sin(x[0] * T + x[2])) ** 2) / 0.09,
        dim=3,
        bounds={"x1": (0.5, 5), "x2": (-5, 5)},
        periodic={"x3": (0, 2 * np.pi)},
    )


def two_factors():
    free = np.tril_indices(4, 0, 2)
    y = SCORES[:, :2] @ [[1.5, 1, -1, 0.8], [0, 1.2, 1, -1]] + 0.5 * SCORES[:, 2:]
    scatter = y.T @ y

    def log_density(x):
        loadings = np.zeros((4, 2))
        loadings[free] = x
        covariance = loadings @ loadings.T + 0.25 * np.eye(4)
        fit = 100 * np.linalg.slogdet(covariance)[1] + np.linalg.solve(covariance, scatter).trace()
        return -0.5 * (fit + x @ x)

    return core.Target(log_density, dim=7)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("model", "size"), [(means, 24), (decays, 2), (two_normals, 2), (wave, 2), (two_factors, 4)]
)
def test_the_group_is_whole_and_true(model, size, seed):
    target = model()
    found = searched(target, seed)
    symmetry, (centre,) = found.symmetry, centres(found)
    assert len(symmetry.orders) == size
    images = symmetry.signs * centre[symmetry.orders] + symmetry.offsets
    images = np.where(symmetry.periods > 0, images % (2 * np.pi), images)
    assert [target.log_density(x) for x in images] == pytest.approx(
        [target.log_density(centre)] * size
    )
    assert folded(symmetry, images)[0] == pytest.approx(np.tile(centre, (size, 1)))

    positions = driven(first_positions(found, 50, np.random.default_rng(0)), target)
    assert not folded(symmetry, constrain(found.constraints, positions)[0])[1].any()


def test_labellings_in_different_units_are_separate_modes():
    found = searched(decays(unit=60))
    assert (len(found.modes), len(found.symmetry.orders)) == (2, 0)


def test_labellings_under_unequal_priors_are_separate_modes():
    found = searched(means(pulls=np.array([-3, -1, 1, 3])))
    assert (len(found.modes), len(found.symmetry.orders)) == (24, 0)


def test_a_symmetry_that_leaves_the_only_mode_in_place_is_not_returned():
    target = core.Target(lambda x: -0.5 * np.sum((x - 3) ** 2) - np.ptp(x), dim=4)
    assert len(searched(target).symmetry.orders) == 0


def test_a_group_that_is_too_large_gives_a_subgroup():
    y = np.arange(8) * 10.0
    target = core.Target(lambda x: -0.5 * np.sum((np.sort(x) - y) ** 2), dim=8)
    assert 1 < len(searched(target).symmetry.orders) <= 5040


@pytest.mark.parametrize("seed", range(4))
def test_no_sign_is_lost_where_each_coordinate_has_its_own_modes(seed):
    def log_density(x):
        return -8 * (abs(x[0]) - 3) ** 2 + np.logaddexp(-2 * x[1] ** 2, -2 * (x[1] - 6) ** 2 - 1)

    found = searched(core.Target(log_density, dim=2), seed)
    assert len(found.modes) * max(len(found.symmetry.orders), 1) == 4


def test_a_symmetry_of_a_lesser_peak_does_not_cut_the_best_in_two():
    def log_density(x):
        return np.logaddexp(-2 * np.sum((np.abs(x) - 9) ** 2) - 30, -2 * x @ x)

    found = searched(core.Target(log_density, dim=3), start=np.full((1, 3), 9.0))
    assert (len(found.modes), len(found.symmetry.orders)) == (1, 0)
