"""The default method on plain functions: right, trusted, and cheap."""

import numpy as np
import pytest

import core
from benchmarks import cases, models

needs_posteriors = pytest.mark.skipif(not cases.posterior_names(), reason="../shared is absent")


def checked(case, seed=1):
    run = core.sample(case.target, seed=seed)
    assert run.verdict.ok, run.verdict.reasons
    assert case.error(run.flat) < 1
    return run


@pytest.mark.parametrize(
    ("name", "dim", "most"),
    [
        ("normal", 30, 10_000),
        ("ill-conditioned", 20, 10_000),
        ("banana", 8, 10_000),
        ("normal", 100, 25_000),
        ("student-t", 20, 25_000),
        ("gamma", 30, 25_000),
        ("rosenbrock", 10, 50_000),
    ],
)
def test_a_built_in_within_its_budget(name, dim, most):
    assert checked(cases.builtin(name, dim)).evaluations <= most


@pytest.mark.parametrize("seed", range(3))
def test_the_narrow_end_of_a_funnel_has_its_mass(seed):
    run = checked(cases.builtin("funnel", 10), seed)
    assert 0.01 < np.mean(run["x1"] < -6) < 0.04
    assert run.evaluations <= 50_000


@needs_posteriors
@pytest.mark.parametrize("name", cases.posterior_names())
def test_a_real_posterior(name):
    checked(cases.posterior(name))


@needs_posteriors
@pytest.mark.parametrize("seed", range(4))
def test_eight_schools_in_centred_form(seed):
    assert np.mean(checked(cases.centred_schools(), seed)["tau"] < 0.1) > 0.005  # truly 0.02


@pytest.mark.parametrize(
    "name", ["poisson", "quantile", "nonnegative", "decays", "epidemic", "change-point", "ring"]
)
def test_a_model_with_its_coordinates_permuted_and_rescaled(name):
    checked(models.case(name, disguise=1))


def test_two_errors_cover_the_truth_as_often_as_they_should():
    case = cases.builtin("gamma", 8)
    covered = [case.covered(core.sample(case.target, seed=seed)) for seed in range(30)]
    assert 0.91 < np.mean(covered) < 0.99


@pytest.mark.parametrize("seed", range(3))
def test_a_low_wide_component_that_holds_much_of_the_mass(seed):
    def log_density(x):
        return np.logaddexp(-0.5 * x @ x, -6 - 0.5 * np.sum((x / [300, 1, 1]) ** 2))

    run = core.sample(log_density, dim=3, seed=seed)
    odds = 300 * np.exp(-6)
    assert run.verdict.ok
    assert np.mean(np.abs(run["x1"]) > 6) == pytest.approx(odds / (1 + odds), abs=0.06)
