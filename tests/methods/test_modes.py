"""Several modes, in the right proportions, and the evidence."""

import numpy as np
import pytest

import core
from benchmarks import models, multimodal

FINDERS = ["auto", "tempering"]


@pytest.mark.parametrize("method", FINDERS)
def test_a_rotated_mixture_of_unequal_components(method):
    case = multimodal.turned_mixture(seed=1)
    run = core.sample(case.target, method, seed=1)
    assert run.verdict.ok
    assert case.error(run.flat) < 0.06
    assert [mode["weight"] for mode in run.findings["modes"]] == pytest.approx(
        case.weights, abs=0.06
    )
    assert "Mode 3 has weight 0." in str(run.summary())


@pytest.mark.parametrize("method", FINDERS)
def test_a_carpet(method):
    case = multimodal.carpet(dim=10, spacing=15)
    run = core.sample(case.target, method, seed=1)
    assert run.verdict.ok
    assert case.error(run.flat) < 0.07
    assert "many modes" in " ".join(run.summary().notes)


@pytest.mark.parametrize("method", FINDERS)
def test_labels_that_are_free_to_swap(method):
    case = multimodal.labels()
    run = core.sample(case.target, method, seed=1)
    assert run.verdict.ok
    assert case.error(run.flat) < 0.07


@pytest.mark.parametrize("method", FINDERS)
@pytest.mark.parametrize("dim", [1, 2])
@pytest.mark.parametrize("seed", range(3))
def test_a_narrow_mode_beside_a_wide_one_has_its_weight(method, dim, seed):
    case = multimodal.needle(dim)
    run = core.sample(case.target, method, seed=seed)
    assert run.verdict.ok, run.verdict.reasons
    assert case.error(run.flat) < 0.07


@pytest.mark.parametrize("method", ["fixed", "adaptive"])
def test_a_walk_on_the_carpet_is_not_trusted(method):
    run = core.sample(
        core.target("carpet", 50, spacing=15), method, max_evaluations=300_000, seed=1
    )
    assert "mode" in " ".join(run.verdict.reasons)


@pytest.mark.parametrize(("disguise", "seed"), [(1, 1), (2, 2), (3, 3), (18, 17)])
def test_swapped_labels_are_found_in_any_units(disguise, seed):
    case = models.case("labels", disguise)
    assert case.error(core.sample(case.target, seed=seed).flat) < 1


def test_without_the_search_auto_stays_near_the_start_and_says_so():
    target = multimodal.turned_mixture(seed=1).target
    run = core.sample(target, core.Auto(search=False), start=np.zeros(20), seed=1)
    assert np.abs(run.flat).max() < 4
    assert "No search" in " ".join(run.summary().notes)


def test_a_curved_ridge_is_not_called_several_modes():
    run = core.sample(core.target("rosenbrock", 4), seed=1)
    assert run.verdict.ok
    assert "modes" not in " ".join(run.summary().notes)


def test_the_evidence_has_an_honest_error():
    scores = []
    for seed, (name, dim) in enumerate(
        [("normal", 3), ("gamma", 5), ("mixture", 2), ("beta", 4)] * 6
    ):
        known = core.target(name, dim)
        evidence = core.sample(known, "tempering", seed=seed).log_evidence
        assert evidence.error <= 0.05
        scores.append(evidence.value / evidence.error)
    assert np.abs(scores).max() < 4
    assert 0.6 < np.sqrt(np.mean(np.square(scores))) < 1.5


def test_the_evidence_counts_a_constant_a_prior_and_a_hole():
    from scipy import stats

    def log_likelihood(x):
        return 700 + stats.norm.logpdf(1.0, x[0]) if x[1] > 0 else -np.inf

    target = core.Target(log_likelihood, priors={"a": stats.norm(0, 2), "b": stats.norm()})
    evidence = core.sample(target, "tempering", seed=1).log_evidence
    truth = 700 + stats.norm.logpdf(1.0, 0, np.sqrt(5)) + np.log(0.5)
    assert abs(evidence.value - truth) < 4 * evidence.error < 0.2


def test_the_ladder_is_reported_and_a_given_one_is_kept():
    run = core.sample(core.target("mixture", 2), core.Tempering(rungs=7), seed=1)
    ladder = run.findings["ladder"]
    assert len(ladder["betas"]) == 7
    assert ladder["barrier"] == pytest.approx(np.sum(1 - ladder["swap_rates"]))
    assert np.ptp(ladder["swap_rates"]) < 0.15
    assert run.acceptance_rate == pytest.approx(0.234, abs=0.04)


def test_too_few_round_trips_are_not_trusted():
    run = core.sample(core.target("normal", 10), "tempering", warmup=0, draws=20, seed=1)
    assert "round trips" in " ".join(run.verdict.reasons)


def test_more_modes_than_q_has_fitted_components_all_have_their_weight():
    centres = np.random.default_rng(0).uniform(-10, 10, (14, 3))
    case = multimodal.normal_mixture("fourteen", centres, np.full(14, 0.5), np.full(14, 1 / 14))
    bounds = dict.fromkeys(("x1", "x2", "x3"), (-15, 15))
    run = core.sample(case.target.function, dim=3, bounds=bounds, seed=0)
    assert run.verdict.ok, run.verdict.reasons
    weights = [mode["weight"] for mode in run.findings["modes"]]
    assert weights == pytest.approx([1 / 14] * 14, rel=0.35)
