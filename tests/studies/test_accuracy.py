"""Replicates, expectations, running means, and runs with each proposal."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import core
from core.studies import replicates as replicating

GAMMA = core.target("gamma", 2)
LOG_WALK = core.Proposal(
    draw=lambda x, rng: x * np.exp(rng.standard_normal(len(x))),
    log_density=lambda to, given: -0.5 * np.log(to / given) ** 2 - np.log(to),
)


def assert_as_predicted(found, mean):
    assert np.all(np.abs(found.ratio - 1) < 4 * found.ratio_error)
    assert np.all(np.abs(found.mean - mean) < 4 * np.sqrt(found.predicted_variance / found.count))


@pytest.mark.parametrize("method", core.EXACT_METHODS)
def test_every_method_can_be_replicated(method):
    assert_as_predicted(core.replicate(GAMMA, method, 300, 400, seed=1), mean=6)


def test_the_prediction_holds_for_chains_of_few_iacts():
    found = core.replicate("normal", core.Fixed(0.25), 3000, 800, seed=1)
    assert np.all(found.iact > found.draws / 15)
    assert_as_predicted(found, mean=0)


def test_the_users_target_and_its_derived_numbers():
    def shifted(x):
        return -0.5 * (x[0] - 30) ** 2, {"square": (x[0] - 30) ** 2}

    found = core.replicate(shifted, "fixed", 200, 200, dim=1, seed=1)
    assert found.names[1:] == ["square"]
    assert found.warmup_steps > 0
    assert_as_predicted(found, mean=[30, 1])


def test_the_users_proposal_can_be_replicated():
    assert_as_predicted(core.replicate(GAMMA, core.Fixed(proposal=LOG_WALK), 60, 150, seed=1), 6)


def test_means_depend_on_neither_workers_nor_thinning(monkeypatch):
    one, two = (core.replicate(GAMMA, "fixed", 100, 30_011, seed=1, workers=n) for n in (1, 2))
    assert_array_equal(one.means, two.means)
    assert_array_equal(one.iact, two.iact)
    monkeypatch.setattr(replicating, "KEPT_NUMBERS", 50_000)
    thinned = core.replicate(GAMMA, "fixed", 100, 30_011, seed=1)
    assert_allclose(thinned.means, one.means, rtol=1e-10)
    assert_allclose(thinned.iact, one.iact, rtol=0.15)


def test_replicates_can_be_stopped():
    part = core.replicate(GAMMA, count=100, draws=100, seed=1, on_update=lambda r: r.count == 0)
    assert 0 < part.count < 100
    assert_array_equal(
        part.means, core.replicate(GAMMA, "fixed", 100, 100, seed=1).means[: part.count]
    )


@pytest.mark.parametrize("words", [{"count": 1}, {"draws": 2.5}, {"method": "nuts"}])
def test_bad_input_is_named(words):
    with pytest.raises(core.InputError, match=next(iter(words))):
        core.replicate(GAMMA, **words)


@pytest.mark.parametrize(
    "method",
    [core.Adaptive(proposal=name) for name in core.PROPOSALS] + [core.Fixed(proposal=LOG_WALK)],
    ids=[*core.PROPOSALS, "own"],
)
def test_every_proposal_finds_the_moments(method):
    uses_gradient = core.scaling_law(method.proposal).uses_gradient
    target = core.target("gamma", GAMMA.dim, gradient=uses_gradient)
    run = core.sample(target, method, draws=8000, seed=1)
    found = run.expectation(lambda x: [x[0], x[1] ** 2, x[0] * x[1]])
    assert np.all(np.abs(found.value - [6, 54, 36]) < 4 * found.error)
    assert np.all(found.error < 0.05 * found.value)


def test_two_errors_of_an_expectation_cover_the_truth():
    target, scores = core.target("correlated"), []
    for seed in range(60):
        run = core.sample(target, "fixed", chains=2, draws=1500, seed=seed)
        found = run.expectation(lambda x: x[0] * x[1])
        scores.append((found.value - 0.5) / found.error)
    assert np.sqrt(np.mean(np.square(scores))) == pytest.approx(1, abs=0.3)


def test_an_expectation_of_a_constant_has_no_error_and_one_of_text_is_refused():
    run = core.sample(GAMMA, "fixed", draws=50, seed=1)
    assert run.expectation(lambda x: 2) == core.Estimate(2, 0)
    with pytest.raises(core.InputError, match="real numbers"):
        run.expectation(lambda x: "a")


def test_the_running_mean_has_a_band_wider_by_the_root_of_tau():
    run = core.sample(core.target("correlated"), "fixed", draws=2000, seed=1)
    running, row = run.running_mean("x2"), run.summary()["x2"]
    assert (running.means[-1], running.errors[-1]) == pytest.approx((row.mean, row.mcse), rel=1e-3)
    assert_allclose(running.errors / running.independent_errors, row.sd * np.sqrt(row.iact), 1e-3)
    assert abs(running.independent_means[-1] - running.exact) < 4 * running.independent_errors[-1]
