"""The search is cheap on one peak, finds hidden ones, and says when it has not settled."""

import numpy as np
import pytest
from scipy import stats

import core
from core.constants import Tuning
from core.search.initial_points import finite_starts
from tests.search.driving import centres, driven, searched

SEEDS = range(3)


def boxed(log_density, dim, low, high):
    names = [f"x{index}" for index in range(dim)]
    return core.Target(log_density, names, bounds=dict.fromkeys(names, (low, high)))


def normal_mixture(means, widths):
    def log_density(x):
        squares = np.sum((x - means) ** 2, axis=1) / widths**2
        return np.logaddexp.reduce(-squares / 2 - len(x) * np.log(widths))

    return boxed(log_density, means.shape[1], -15, 15)


@pytest.mark.parametrize("name", ["normal", "correlated", "gamma", "beta", "student-t", "banana"])
def test_one_peak_is_cheap(name):
    found = searched(core.target(name, 6))
    assert (len(found.modes), found.report.unsettled, found.noise_sd) == (1, "", 0)
    assert found.report.evaluations < 2000
    assert len(found.symmetry.orders) == 0


def test_effort_is_one_climb_or_a_least_count():
    target = core.target("correlated", 5)
    assert searched(target, effort=False).report.evaluations < 300
    assert 9000 <= searched(target, effort=9000).report.evaluations < 12_000


def test_the_report_counts_every_call():
    calls = []
    target = core.Target(lambda x: calls.append(x) or -x @ x, dim=3)
    assert searched(target).report.evaluations == len(calls)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_narrow_period_among_hundreds_of_low_peaks(seed):
    rng = np.random.default_rng(seed)
    t, period = rng.uniform(0, 300, 50), rng.uniform(2, 6)
    y = 2 * np.sin(2 * np.pi * t / period + 1) + rng.normal(size=50)

    def log_density(x):
        angles = 2 * np.pi * t / x[0]
        misses = y - x[1] * np.sin(angles) - x[2] * np.cos(angles)
        return -0.5 * misses @ misses - x[1:] @ x[1:] / 200

    found = searched(core.Target(log_density, dim=3, bounds={"x1": (1, 100)}), seed)
    assert centres(found)[0, 0] == pytest.approx(period, rel=0.005)
    assert found.report.peaks > 10
    assert not found.report.unsettled


@pytest.mark.parametrize(("dim", "count"), [(3, 2), (7, 4), (3, 12)])
def test_every_peak_of_a_mixture(dim, count):
    rng = np.random.default_rng(dim)
    # One to a cell of a grid, since a peak on another's shoulder has no maximum of its own.
    cells = np.unravel_index(rng.choice(4**dim, count, replace=False), [4] * dim)
    means = 5 * np.transpose(cells) - 7.5 + rng.uniform(-0.5, 0.5, (count, dim))
    found = searched(normal_mixture(means, np.geomspace(0.3, 0.8, count)))
    assert len(found.modes) == count
    assert np.linalg.norm(means[:, None] - centres(found), axis=2).min(axis=1).max() < 0.5
    assert found.report.unseen_mass < 0.03


@pytest.mark.parametrize("seed", SEEDS)
def test_a_thin_curved_ridge_is_one_peak(seed):
    found = searched(boxed(lambda x: -0.5 * ((x[0] * x[1] - 1) / 0.01) ** 2, 2, 0.1, 10), seed)
    assert len(found.modes) == 1


def test_a_carpet_has_many_modes_and_is_settled():
    found = searched(core.target("carpet", 10))
    assert len(found.modes) > Tuning.MAX_MODES
    assert (found.report.unsettled, len(found.symmetry.orders)) == ("", 0)


def test_peaks_without_end_leave_it_unsettled():
    turn = stats.ortho_group.rvs(4, random_state=0)
    found = searched(boxed(lambda x: 8 * np.cos(3 * x @ turn).sum(), 4, -15, 15))
    assert found.report.unsettled == "peaks"
    assert found.report.unseen_mass > 0.1


@pytest.mark.parametrize("has_priors", [False, True])
def test_a_sliver_above_a_floor(has_priors):
    def log_density(x):
        return max(-0.5 * np.sum((x - [0.7, 0.4]) ** 2) / 0.001**2, np.log(1e-30))

    priors = dict.fromkeys("ab", stats.beta(2, 2))
    target = core.Target(log_density, priors=priors) if has_priors else boxed(log_density, 2, 0, 1)
    found = searched(target)
    assert centres(found)[0] == pytest.approx([0.7, 0.4], abs=0.001)
    assert not found.report.unsettled


@pytest.mark.parametrize(("level", "unsettled"), [(0, ""), (-69, "plateau"), (-1e10, "plateau")])
def test_a_plateau_is_a_flat_density_unless_it_is_as_low_as_a_floor(level, unsettled):
    report = searched(boxed(lambda x: level, 3, 0, 1)).report
    assert report.unsettled == unsettled
    assert report.evaluations < 38_000 or level == -1e10


PENALTIES = [
    lambda x: -1e10,
    lambda x: -1e30,
    lambda x: -1e300 * x.sum(),
    lambda x: np.nan_to_num(-np.inf),
]


def walled(penalty):
    return boxed(lambda x: penalty(x) if x.sum() > 1 else -50 * np.sum((x - 0.5) ** 2), 2, 0, 10)


@pytest.mark.parametrize("penalty", PENALTIES)
def test_a_penalty_is_a_wall_for_the_climbs(penalty):
    (mode,) = (found := searched(walled(penalty), effort=False)).modes
    assert centres(found)[0] == pytest.approx([0.5, 0.5], abs=0.15)
    assert np.abs(mode.axes).max() > 0.02


@pytest.mark.parametrize("penalty", PENALTIES)
def test_no_chain_begins_on_a_penalty(penalty):
    target = walled(penalty)
    starts = driven(finite_starts(target, None, 4, np.random.default_rng(0)), target)
    assert starts.sum(axis=1).max() <= 1


@pytest.mark.parametrize("log_density", [lambda x: -1e12 - x @ x, lambda x: -1e16 * x @ x])
def test_a_huge_value_need_not_be_a_penalty(log_density):
    target, plain = core.Target(log_density, dim=3), core.target("normal", 3)
    starts = [
        driven(finite_starts(each, None, 4, np.random.default_rng(0)), each)
        for each in (target, plain)
    ]
    assert np.array_equal(*starts)
    assert target.log_density(centres(searched(target))[0]) > log_density(np.zeros(3)) - 1


@pytest.mark.parametrize("seed", SEEDS)
def test_noise_is_measured_and_makes_no_peaks(seed):
    rng = np.random.default_rng(seed)
    found = searched(core.Target(lambda x: -0.5 * x @ x + 1.5 * rng.normal(), dim=3), seed)
    assert found.noise_sd == pytest.approx(1.5, rel=0.45)  # 3 standard errors
    (mode,) = found.modes
    assert np.abs(mode.centre).max() < 1.5
    assert np.abs(np.log(np.linalg.svd(mode.axes).S)).max() < 1
