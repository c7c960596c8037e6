import numpy as np
import pytest

import core


@pytest.mark.parametrize("factor", [1e4, 1e-4])
def test_it_recovers_from_a_first_scale_that_is_far_off(factor):
    method = core.Adaptive(covariance=False, scale=0.44 * factor)
    run = core.sample(core.target("normal", 30), method, seed=1)
    assert run.acceptance_rate == pytest.approx(0.234, abs=0.02)
    assert 0.17 < run.proposal.scale**2 < 0.22
    assert run.proposal.covariance is None


def test_it_nearly_matches_a_walk_that_is_given_the_true_covariance():
    target = core.target("ill-conditioned", 20)
    run = core.sample(target, "adaptive", seed=1)
    assert run.verdict.ok
    assert run.evaluations < 150_000
    ideal = core.Fixed(covariance=target.family.covariance())
    learned, given = (
        core.sample(target, method, draws=25_000, thin=10, seed=2).efficiency.iact
        for method in (run.proposal, ideal)
    )
    assert given / learned > 0.8


def test_it_tunes_to_another_rate_within_a_given_warm_up():
    run = core.sample(core.target("normal", 5), core.Adaptive(0.5), warmup=5000, draws=5000, seed=1)
    assert run.warmup_draws.shape == (4, 5000, 5)
    assert run.acceptance_rate == pytest.approx(0.5, abs=0.03)


def test_the_spread_of_many_starts_is_its_first_covariance():
    starts = np.random.default_rng(0).normal(size=(200, 2)) * [1e-6, 1e6]
    run = core.sample(core.target("normal", 2), "adaptive", start=starts, warmup=0, draws=1, seed=1)
    assert np.diag(run.proposal.covariance) == pytest.approx([1e-12, 1e12], rel=0.3)


@pytest.mark.parametrize("method", ["fixed", "adaptive"])
def test_a_walk_that_cannot_enter_a_funnel_is_not_trusted(method):
    funnel = core.target("funnel", 10)
    run = core.sample(funnel, method, max_evaluations=2_000_000, seed=1)
    assert "narrows at low x1" in " ".join(run.verdict.reasons)


def test_a_round_with_few_moves_does_not_blow_up_the_scale():
    centre, widths = np.array([1500, 2, 7]), np.array([5, 0.01, 1])
    bounds = [(1400, 1600), (1.8, 2.2), (0.07, 700)]
    target = core.Target(lambda x: -0.5 * np.sum(((x - centre) / widths) ** 2), bounds=bounds)
    for seed in range(1, 21):
        run = core.sample(target, "adaptive", start=centre, seed=seed, max_evaluations=4000)
        assert run.record.history.scale.max() < 1e4
