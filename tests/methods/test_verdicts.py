"""A verdict names the cause that fits the case, and a remedy that the model lacks."""

import numpy as np
import pytest

import core
from benchmarks import generated
from core.checks.modes import weights_are_known
from core.checks.unfinished import why_unfinished
from core.search.noise import under_noise


def noisy_normal(sd, seed=0):
    rng = np.random.default_rng(seed)
    return lambda x: -0.5 * x @ x + sd * rng.standard_normal()


def test_the_best_acceptance_rate_falls_with_noise():
    """Sherlock et al. (2015) give 7.001% for steps of 2.562 at a variance of 3.283."""
    without_noise = np.array([0.2002, 0])  # 2Φ(−2.562/2)
    assert under_noise(without_noise, 3.283**0.5) == pytest.approx([0.07, 0], abs=1e-4)


@pytest.mark.parametrize("method", ["auto", "adaptive"])
def test_noise_does_not_shrink_the_steps_away(method):
    run = core.sample(noisy_normal(1.8), method, dim=2, seed=1)
    assert run.verdict.ok, run.verdict.reasons
    assert run.findings["noise_sd"] == pytest.approx(1.8, rel=0.3)
    assert np.abs(run.flat.std(axis=0) - 1).max() < 0.15


def test_a_run_that_noise_holds_back_says_so():
    [reason] = core.sample(noisy_normal(5), dim=2, seed=1, max_evaluations=150_000).verdict.reasons
    assert "noise" in reason


@pytest.mark.parametrize("method", ["auto", "tempering"])
def test_a_bounded_model_is_never_called_improper(method):
    bounds = dict.fromkeys("ab", (0, 1))
    run = core.sample(core.Target(lambda x: -1e30, ["a", "b"], bounds=bounds), method, seed=1)
    assert "improper" not in str(run.verdict)
    assert "penalty" in run.verdict.reasons[0]


def test_a_pole_at_a_bound_is_named():
    run = core.sample(core.Target(lambda x: -np.log(x[0]), ["a"], bounds={"a": (0, 1)}), seed=1)
    assert "a ran into a bound" in run.verdict.reasons[0]


def test_a_cap_in_the_search_says_so():
    [reason] = core.sample(
        generated.case("period", 1).target, seed=1, max_evaluations=3000
    ).verdict.reasons
    assert "still finding peaks" in reason


def test_a_cap_just_short_says_how_much_more():
    whole = core.sample("normal", dim=30, seed=1)
    cap = whole.evaluations - 4 * whole.record.steps + 400
    [reason] = core.sample("normal", dim=30, seed=1, max_evaluations=cap).verdict.reasons
    assert "Extend it by about" in reason


@pytest.mark.parametrize(("dim", "cause"), [(3, "ridge along x1,"), (60, "no gradient")])
def test_a_cap_far_short_names_the_ridge_or_the_dimensions(dim, cause):
    draws = np.random.default_rng(0).standard_normal((4, 2000, dim))
    names = [f"x{i}" for i in range(dim)]
    assert why_unfinished(draws, names, True, 8000, 0) is None
    draws[:, :, 1] = draws[:, :, 1].cumsum(axis=1)
    assert cause in why_unfinished(draws, names, True, 8000, 0)


def test_many_labellings_need_more_draws_than_two():
    rng = np.random.default_rng(0)
    assert weights_are_known(rng.integers(2, size=(4, 250)))
    assert not weights_are_known(rng.integers(24, size=(4, 250)))
    assert weights_are_known(rng.integers(24, size=(4, 1500)))
