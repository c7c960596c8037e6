"""Shapes and starts that break other samplers."""

import numpy as np
import pytest
from scipy import stats

import core

TUNED = ["auto", "adaptive", "tempering"]


def assert_right(run, means, sds):
    assert run.verdict.ok, run.verdict.reasons
    assert np.abs((run.flat.mean(axis=0) - means) / sds).max() < 0.15
    assert np.abs(run.flat.std(axis=0) / sds - 1).max() < 0.15


def normal(means, sds):
    return lambda x: -0.5 * np.sum(((x - means) / sds) ** 2)


@pytest.mark.parametrize("method", TUNED)
@pytest.mark.parametrize(
    ("means", "sds"),
    [
        ([3.0], [2.0]),
        ([0, 0, 0], [1e-8, 1e7, 1]),
        ([1e6, 0], [1e-3, 1]),
        ([5e-9, -2e7], [1e-9, 1e6]),
    ],
)
def test_any_scale_needs_no_hint(method, means, sds):
    run = core.sample(normal(np.array(means), np.array(sds)), method, dim=len(sds), seed=1)
    assert_right(run, means, sds)


@pytest.mark.parametrize("method", TUNED)
def test_a_difference_a_billion_times_thinner_than_its_terms(method):
    run = core.sample(
        lambda x: -0.5 * (x[0] ** 2 + ((x[0] - x[1]) / 1e-9) ** 2), method, dim=2, seed=1
    )
    assert_right(run, [0, 0], [1, 1])
    assert np.std(run["x1"] - run["x2"]) == pytest.approx(1e-9, rel=0.15)


@pytest.mark.parametrize("method", TUNED)
def test_a_density_that_is_zero_almost_everywhere(method):
    def log_density(x):
        return 0.0 if 7 < x[0] < 9 and 0 < x[1] < 4 else -np.inf

    assert_right(
        core.sample(log_density, method, dim=2, seed=1), [8, 2], np.array([2, 4]) / 12**0.5
    )


@pytest.mark.parametrize("method", TUNED)
def test_a_start_on_the_bound_where_the_mode_is(method):
    target = core.Target(lambda x: -x.sum(), ["a", "b"], bounds=dict.fromkeys("ab", (0, None)))
    assert_right(core.sample(target, method, start=[0, 0], seed=1), [1, 1], [1, 1])


@pytest.mark.parametrize("method", TUNED)
@pytest.mark.parametrize("bounds", [{}, {"loose": (0, None)}])
def test_an_improper_density_ends_and_is_named(method, bounds):
    run = core.sample(
        lambda x: -0.5 * x[0] ** 2, method, names=["a", "loose"], bounds=bounds, seed=1
    )
    assert run.record.ending == "hopeless"
    assert run.verdict.reasons[0].startswith("loose ran away")


@pytest.mark.parametrize("method", ["auto", "tempering"])
def test_cauchy_tails(method):
    run = core.sample(lambda x: -np.log1p(x**2).sum(), method, dim=3, seed=1)
    assert run.verdict.ok
    for p in (0.05, 0.25, 0.5, 0.75, 0.95):
        shares = np.mean(run.flat < stats.cauchy.ppf(p), axis=0)
        assert np.abs(shares - p).max() < 4.5 * np.sqrt(p * (1 - p) / 400)


@pytest.mark.parametrize("seed", range(4))
def test_a_wide_component_is_found(seed):
    def log_density(x):
        squares = x @ x
        return np.logaddexp(np.log(0.9) - squares / 2, np.log(0.1 / 3**20) - squares / 18)

    assert_right(core.sample(log_density, dim=20, seed=seed), 0, np.sqrt(1.8))


@pytest.mark.parametrize("method", TUNED)
def test_an_angle_whose_mass_straddles_the_wrap(method):
    def log_density(x):
        assert 0 <= x[0] <= 2 * np.pi
        return 4 * np.cos(x[0]) - 0.5 * x[1] ** 2

    run = core.sample(log_density, method, names=["a", "b"], periodic={"a": (0, 2 * np.pi)}, seed=1)
    assert run.verdict.ok
    assert np.mean(run["a"] < np.pi) == pytest.approx(0.5, abs=0.07)
    assert np.cos(run["a"]).mean() == pytest.approx(stats.vonmises(4).expect(np.cos), abs=0.03)


@pytest.mark.parametrize("method", TUNED)
def test_an_angle_that_the_data_say_nothing_about(method):
    run = core.sample(lambda x: 0.0, method, names=["a"], periodic={"a": (-1, 1)}, seed=1)
    assert run.verdict.ok
    assert stats.kstest(run["a"], stats.uniform(-1, 2).cdf).statistic < 0.06


def test_noise_as_large_as_the_finite_differences_of_bfgs():
    def log_density(x):
        return -0.5 * x @ x + 0.5 * np.sin(1e7 * x.sum())

    assert_right(core.sample(log_density, dim=5, seed=1), 0, 1)


def test_a_density_in_steps():
    run = core.sample(lambda x: -0.5 * np.sum(np.round(x) ** 2), dim=4, seed=1)
    assert_right(run, 0, np.sqrt(1 + 1 / 12))


@pytest.mark.parametrize("method", TUNED)
def test_a_density_that_rises_without_end(method):
    run = core.sample(lambda x: -x.sum(), method, dim=3, max_evaluations=20_000, seed=1)
    assert not run.verdict.ok


@pytest.mark.parametrize("method", TUNED)
@pytest.mark.parametrize("warmup", [1, 3, 9])
def test_a_warm_up_too_short_to_learn_from(method, warmup):
    run = core.sample("normal", method, dim=13, warmup=warmup, draws=5, seed=1)
    assert run.draws.shape == (4, 5, 13)
