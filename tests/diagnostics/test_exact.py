"""The check against exact marginals catches wrong runs, and leaves right ones alone."""

import numpy as np
import pytest
from scipy import stats

from core.diagnostics.exact import distance_from_exact, misses_exact
from core.diagnostics.summary import summarize
from core.targets.builtin import FAMILIES

pytestmark = pytest.mark.filterwarnings("error")


def misses(draws, family):
    return misses_exact(draws, [f"x{i + 1}" for i in range(draws.shape[2])], family)


def sticky_draws(family, rng, stay):
    """An exactly invariant chain that keeps its point with probability `stay`."""
    fresh = family.draw(4000, rng)
    moved = np.where(rng.random(4000) < stay, 0, np.arange(4000))
    return fresh[np.maximum.accumulate(moved)].reshape(4, 1000, -1)


def test_a_carpet_run_on_one_mode_looks_fine_and_is_caught(ar1):
    family = FAMILIES["carpet"](50)
    draws = ar1(0.3, dim=50)
    assert summarize(draws).verdict.ok
    (reason,) = misses(draws, family)
    assert "47 more" in reason
    assert family.failure_mode in reason


def test_rare_crossings_between_modes_are_explained_despite_a_tiny_ess(ar1):
    family = FAMILIES["carpet"](50)
    draws = ar1(0.3, dim=50)
    draws[0, 600:] -= family.spacing
    (reason,) = misses(draws, family)
    assert family.failure_mode in reason


def test_one_wrong_spread_is_named(ar1):
    draws = ar1(0.3, dim=31)  # the last is derived
    draws[..., [6, 30]] *= 0.6
    (reason,) = misses(draws, FAMILIES["normal"](30))
    assert "distribution of x7:" in reason


@pytest.mark.parametrize("name", FAMILIES)
def test_right_draws_raise_no_alarm(name):
    family, rng = FAMILIES[name](4), np.random.default_rng(2)
    # A chain that hardly moves does miss whole modes, and is rightly told so.
    for stay in [0, 0.8, 0.95, 0.98 if family.several_modes else 0.999] * 3:
        assert misses(sticky_draws(family, rng, stay), family) == []


def test_no_alarm_among_a_thousand_cauchy_coordinates():
    family = FAMILIES["student-t"](1000, df=1)
    assert misses(sticky_draws(family, np.random.default_rng(3), 0.8), family) == []


@pytest.mark.parametrize("length", [0, 1, 50])
def test_draws_that_never_moved_are_left_to_the_verdict(length):
    assert misses(np.zeros((4, length, 2)), FAMILIES["normal"](2)) == []


@pytest.mark.parametrize(("length", "tolerance"), [(100, 1e-12), (5000, 1 / 2000)])
def test_distance_is_the_largest_kolmogorov_statistic(ar1, length, tolerance):
    draws, family = ar1(0.5, length=length, dim=2) + np.array([0, 0.5]), FAMILIES["normal"](2)
    expected = stats.kstest(draws[..., 1].ravel(), "norm").statistic
    assert distance_from_exact(draws, family) == pytest.approx(expected, abs=tolerance)
    assert np.isnan(distance_from_exact(draws[:, :0], family))
