"""Ridges, funnels and level tails are followed to their ends, and the evidence counts them."""

import itertools

import numpy as np
import pytest
from scipy import stats

import core
from benchmarks import cases, generated
from core.checks.audit import Audit, Budget, audited
from core.kernels.constraints import remove_bounds
from core.kernels.state import CURRENT_LOG_TARGET, AdaptationTrace
from core.proposal.component import linear_component
from core.search.ask_tell import AskTell, Evaluator


def bent(x):
    """x₀ is standard normal. Past 2 the ridge turns, and its width is 0.01 throughout."""
    return -0.5 * x[0] ** 2 - 0.5 * ((x[1] - max(x[0] - 2, 0) ** 2) / 0.01) ** 2


def audit_of(log_density, draws, most=np.inf):
    target, rng = core.Target(log_density, ["a", "b"]), np.random.default_rng(0)
    info = np.zeros((1, len(draws), 4))
    info[0, :, CURRENT_LOG_TARGET] = [log_density(x) for x in draws]
    trace, factor = (
        AdaptationTrace(draws[None, :, None], draws[None], info, info[..., :0]),
        np.array([[1, 0.01]]),
    )
    q = [linear_component(np.zeros(2), factor, np.arange(2), 1000.0, True)]
    evaluator = Evaluator(remove_bounds(target.parameters))
    steps = audited(evaluator, q, factor, np.zeros(2), trace, Budget(1000, most), rng)
    search = AskTell(steps, np.empty(0, np.uint64), np.empty(0))
    while search.result is None:
        search.answer(np.array([log_density(x) for x in search.wanted]))
    return search.result, q, evaluator


def warnings_of(audit, evaluator, draws):
    trace = AdaptationTrace(
        draws[None, :1, None], draws[None, :1], np.zeros((1, 1, 4)), np.zeros((1, 1, 0))
    )
    return audit.warnings(evaluator.constraints, draws[None], trace, ["a", "b"])


def straight_draws():
    draws = np.random.default_rng(1).standard_normal((2000, 2)) * [1, 0.01]
    return draws[draws[:, 0] < 2.1]


def test_the_audit_weighs_the_part_of_a_ridge_that_q_never_proposes():
    audit, q, _ = audit_of(bent, straight_draws())
    lacking = sum(anchor.weight for anchor in audit.anchors(q))
    assert 0.5 < lacking / stats.norm.sf(2.1) < 2
    assert max(each.laplace.centre[0] for each in audit.slices) > 3.2
    assert audit.lost_variance(q) > 0.05


def test_a_good_proposal_costs_only_the_probes():
    draws = np.random.default_rng(1).standard_normal((2000, 2)) * [1, 0.01]
    audit, _, evaluator = audit_of(lambda x: -0.5 * (x[0] ** 2 + (x[1] / 0.01) ** 2), draws)
    assert audit == Audit()
    assert evaluator.spent == 24


def test_mass_that_the_chains_never_reach_is_a_reason_for_distrust():
    def shelf(x):
        return max(-0.5 * x[0] ** 2, -5.0 if 0 < x[0] < 100 else -np.inf) - 5000 * x[1] ** 2

    draws = straight_draws()
    audit, _, evaluator = audit_of(shelf, draws)
    assert "high a" in warnings_of(audit, evaluator, draws)[0]
    assert warnings_of(audit, evaluator, np.vstack([draws, [100, 0]])) == []


def test_a_ridge_that_outlasts_the_budget_is_a_reason_for_distrust():
    draws = straight_draws()
    audit, _, evaluator = audit_of(bent, draws, most=60)
    assert "high a" in warnings_of(audit, evaluator, draws)[0]


@pytest.mark.parametrize("kind", ["shelf", "product", "bound", "funnel", "ordered-decays"])
@pytest.mark.parametrize("seed", [1, 2])
def test_a_generated_ridge_and_its_evidence(kind, seed):
    case = generated.case(kind, seed)
    run = core.sample(case.target, seed=seed)
    assert run.verdict.ok, run.verdict.reasons
    assert case.error(run.flat) <= 1
    assert abs(run.log_evidence.value - case.log_evidence) < 4 * run.log_evidence.error < 0.4


@pytest.mark.skipif(not cases.hard_model_names(), reason="needs the shared models")
@pytest.mark.parametrize("name", ["seeds", "ordered_decays", "penalty_sloped"])
def test_a_hard_model(name):
    case = cases.hard_model(name)
    run = core.sample(case.target, seed=1)
    assert run.verdict.ok, run.verdict.reasons
    assert case.error(run.flat) <= 1


def test_a_run_that_is_stopped_in_its_audit_goes_on_as_an_unbroken_one(tmp_path):
    target, path = core.Target(bent, ["a", "b"]), tmp_path / "run.mcmc"
    whole = core.sample(target, seed=1)
    calls = itertools.count(-whole.findings["search"]["evaluations"] - 100)

    def failing(x):
        """After the search, only the audit comes to the very top of the ridge's far part."""
        if next(calls) > 0 and x[0] > 2.5 and abs(x[1] - (x[0] - 2) ** 2) < 1e-9:
            raise RuntimeError("the power went")
        return bent(x)

    with pytest.raises(core.DensityError):
        core.sample(core.Target(failing, ["a", "b"]), seed=1, checkpoint=path)
    [stopped] = core.load(path).runs.values()
    assert stopped.record.state["sampler"]
    assert len(stopped.record.state["search_values"]) > 24
    np.testing.assert_array_equal(core.sample(target, seed=1, checkpoint=path).draws, whole.draws)


def test_two_errors_cover_the_evidence():
    scores = []
    for seed, (name, dim) in enumerate(
        [("normal", 3), ("gamma", 5), ("mixture", 2), ("funnel", 4), ("carpet", 4)] * 6
    ):
        evidence = core.sample(core.target(name, dim), seed=seed).log_evidence
        assert evidence.error < 0.1
        scores.append(evidence.value / evidence.error)
    assert np.mean(np.abs(scores) < 2) >= 0.9
    assert np.sqrt(np.mean(np.square(scores))) > 0.5


@pytest.mark.parametrize("seed", [9, 10, 18])
def test_one_ridge_among_several_that_no_normal_can_weigh(seed):
    """With these seeds the first fit cuts one of the five parabolas short."""
    case = cases.builtin("rosenbrock", 10)
    run = core.sample(case.target, seed=seed)
    assert run.verdict.ok, run.verdict.reasons
    assert case.error(run.flat) <= 1
