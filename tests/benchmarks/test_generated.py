from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import halfcauchy, multivariate_t, norm

from benchmarks import generated, hard
from benchmarks.disguise import Disguise
from benchmarks.generated import peaks
from benchmarks.generated.problem import in_order
from benchmarks.generated.quadrature import integrate


def importance_sample(problem, kernels=40, each=200):
    """Points and log weights, from Student kernels around some draws, within one labelling."""
    rng, is_logged = np.random.default_rng(0), np.isin(problem.names, problem.logged)
    draws = in_order(problem.draws, problem.blocks) if problem.blocks else problem.draws.copy()
    draws = draws[:4000]
    draws[:, is_logged] = np.log(draws[:, is_logged])
    white = draws @ np.linalg.inv(np.linalg.cholesky(np.cov(draws.T))).T
    nearest = (np.argsort(((white - centre) ** 2).sum(1))[:400] for centre in white[:kernels])
    parts = [multivariate_t(draws[i].mean(0), 1.5 * np.cov(draws[i].T), 4, True) for i in nearest]
    points = np.concatenate([part.rvs(each, rng) for part in parts])
    log_q = logsumexp([part.logpdf(points) for part in parts], axis=0) - np.log(kernels)
    log_q -= points[:, is_logged].sum(axis=1)
    points[:, is_logged] = np.exp(points[:, is_logged])

    intervals = problem.bounds | problem.periodic
    low, high = np.transpose([intervals.get(n, (-np.inf, np.inf)) for n in problem.names])
    is_kept = np.all((points > low) & (points < high), axis=1)
    if problem.blocks:
        is_kept &= np.all(in_order(points, problem.blocks) == points, axis=1)
    log_p = [problem.log_density(x) for x in points[is_kept]]
    return points[is_kept], log_p - log_q[is_kept] - np.log(len(points))


def non_centred_sample(funnel, count=300_000):
    """Kernels cannot reach down a funnel's neck, but the hierarchy's own prior can."""
    rng = np.random.default_rng(0)
    mu, tau = norm(0, 3).rvs((count, 1), rng), halfcauchy.rvs(size=(count, 1), random_state=rng)
    effects = rng.normal(mu, tau, (count, len(funnel.names) - 2))
    log_q = np.hstack(
        [norm(0, 3).logpdf(mu), halfcauchy.logpdf(tau), norm.logpdf(effects, mu, tau)]
    )
    points = np.hstack([mu, tau, effects])
    return points, [funnel.log_density(x) for x in points] - log_q.sum(axis=1) - np.log(count)


def misses(problem, copies=1, sample=importance_sample):
    """Of the evidence, the means and the sds, and the standard error that they may have."""
    points, log_weights = sample(problem)
    weights, exact = softmax(log_weights), problem.judged(problem.draws)
    scores = (problem.judged(points) - exact.mean(axis=0)) / exact.std(axis=0)
    evidence = logsumexp(log_weights) + np.log(copies) - problem.log_evidence
    found = np.hstack([evidence, weights @ scores, np.sqrt(weights @ scores**2) - 1])
    return found, np.hypot(np.linalg.norm(weights), len(exact) ** -0.5)


def copies(kind, seed):
    is_folded = kind == "sign" or generated.problem(kind, seed).blocks
    return len(generated.case(kind, seed).weights) if is_folded else 1


@pytest.mark.parametrize("kind", generated.KINDS)
def test_answers_agree_with_importance_sampling(kind):
    sample = non_centred_sample if kind == "funnel" else importance_sample
    found, error = misses(generated.problem(kind, 1), copies(kind, 1), sample)
    assert error < 0.05
    assert np.abs(found).max() < 4 * error


@pytest.mark.parametrize("shape", generated.SHAPES)
def test_mixtures_agree_with_importance_sampling(shape):
    found, error = misses(peaks.mixture(np.random.default_rng(2), shape))
    assert error < 0.05
    assert np.abs(found).max() < 4 * error


def test_importance_sampling_notices_a_wrong_density():
    right = generated.problem("line", 1)
    found, error = misses(replace(right, log_density=lambda x: 1.01 * right.log_density(x)))
    assert np.abs(found).max() > 4 * error


def test_quadrature_follows_a_ridge_that_its_first_grid_mostly_misses():
    def banana(x):
        return -0.5 * (x[:, 0] ** 2 + ((x[:, 1] - x[:, 0] ** 2) / 0.05) ** 2)

    grid = integrate(banana, [(-6, 6), (-1, 37)], [20, 20])
    assert grid.log_integral == pytest.approx(np.log(2 * np.pi * 0.05), abs=0.005)
    assert grid.masses @ grid.points == pytest.approx([0, 1], abs=0.01)


def disguised(kind):
    problem = generated.problem(kind, 1)
    disguise = Disguise.random(np.random.default_rng(1), len(problem.names), problem.blocks)
    return problem, problem.case(kind, disguise), disguise


def test_a_disguise_keeps_the_evidence_and_the_symmetry():
    problem, case, (order, factors) = disguised("two-lines")
    x = problem.draws[0] * factors
    expected = problem.log_density(problem.draws[0]) - np.log(factors).sum()
    assert case.target.log_density(x[order]) == pytest.approx(expected)
    assert case.target.log_density(x[[1, 0, 3, 2]][order]) == pytest.approx(expected)


def test_the_judge_wants_every_labelling_and_the_width_within_one():
    problem, case, (order, factors) = disguised("two-lines")

    def error(draws, swapped):
        draws = np.concatenate([draws[:swapped, [1, 0, 3, 2]], draws[swapped:]])
        return case.error((draws * factors)[:, order])

    draws = problem.draws[:2000]
    assert error(draws, 1000) < 1
    assert error(draws, 0) > 1
    assert error(draws, 800) > 1
    assert error(0.7 * draws + 0.3 * draws.mean(axis=0), 1000) > 1


def test_the_judge_misses_no_peak():
    problem = peaks.mixture(np.random.default_rng(2), "normal")
    case, draws = problem.case("mixture", Disguise.none(len(problem.names))), problem.draws[:2000]
    assert case.error(draws) < 1
    assert case.error(draws[case.mode_of(draws) != case.weights.argmin()]) > 1


def test_held_out_seeds_are_apart():
    assert generated.seeds(4) == [1, 2, 4, 5]
    assert generated.seeds(3, held_out=True) == [0, 3, 6]


def test_the_table_lists_only_runs_that_are_both_ok_and_wrong():
    outcomes = [
        hard.Outcome(1, 100, True, 0.5, evidence=(0.03, 0.02)),
        hard.Outcome(2, 200, True, 1.5, evidence=(-0.03, 0.01)),
        hard.Outcome(4, 900, False, 3.0),
    ]
    assert hard.cells(outcomes) == [200, 900, "2/3", "**1** (#2: 1.50)", "0.020", "1/2"]
