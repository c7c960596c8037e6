"""Each fit and adaptation rule by itself, on draws whose answer is known."""

from dataclasses import replace

import numpy as np
import pytest

import core
from core.checks.modes import search_warnings
from core.checks.tails import tail_warnings
from core.fitting.em import refitted
from core.fitting.gauss_newton import Fitting, with_radial_fit
from core.fitting.marginals import tabulated
from core.fitting.objective import TrainingSet
from core.fitting.ordering import CoordinateFlags, funnel_directions
from core.jobs.one_thread import one_thread
from core.kernels.moves import INDEPENDENT, MOVES, WALK
from core.kernels.state import ACCEPTANCE, CURRENT_LOG_TARGET, MOVE, AdaptationTrace
from core.proposal.component import (
    LogPdfTerms,
    as_mixture,
    features_at,
    linear_component,
    products,
)
from core.proposal.factors import covariance_of
from core.proposal.mixture import log_pdf
from core.search.bfgs import Laplace
from core.tuning import ladder
from core.tuning.covariance import learned_factor, stretches
from core.tuning.move_weights import move_scores, probabilities_from


@pytest.fixture(autouse=True)
def _as_in_a_job():
    with one_thread():
        yield


def exact_training_set(name, dim, count=800, seed=0):
    target = core.target(name, dim)
    positions = target.family.draw(count, np.random.default_rng(seed))
    return TrainingSet(
        positions, np.array([target.log_density(x) for x in positions]), np.ones(count), 0.5
    )


def first_component(training):
    dim, positions = training.positions.shape[1], training.positions
    return linear_component(
        positions.mean(axis=0), positions.std(axis=0)[None], np.arange(dim), 100.0, True
    )


def fitted(training, is_slow=False):
    unknown = CoordinateFlags(*np.zeros((2, training.positions.shape[1]), dtype=bool))
    return refitted([first_component(training)], training, training.positions, unknown, is_slow)


def scatter(components, training):
    ratios = training.log_targets - log_pdf(as_mixture(components), training.positions)[0]
    return np.subtract(*np.quantile(ratios, [0.95, 0.05]))


def test_a_covariance_from_few_draws_has_no_collapsed_direction():
    positions = np.random.default_rng(0).standard_normal((4, 10, 30))
    assert np.linalg.eigvalsh(np.cov(positions.reshape(-1, 30).T))[0] < 0.05
    factor = learned_factor(positions, np.eye(30), may_be_diagonal=False)
    assert np.linalg.eigvalsh(covariance_of(factor))[0] > 0.3


def test_a_covariance_is_learned_alike_in_any_units():
    positions = core.target("correlated", 5).family.draw(400, np.random.default_rng(0))[None]
    units = 10.0 ** np.array([-8, 7, 0, 3, -2])
    plain = learned_factor(positions, np.ones((1, 5)))
    assert stretches(
        plain * units, learned_factor(positions * units, units[None])
    ) == pytest.approx(1)


@pytest.mark.parametrize("name", ["banana", "rosenbrock", "funnel", "student-t"])
def test_a_map_fits_a_target_in_any_order_of_coordinates(name):
    order = np.array([5, 3, 1, 0, 4, 2])
    training, held_out = (exact_training_set(name, 6, seed=seed) for seed in (0, 1))
    training, held_out = (
        each._replace(positions=each.positions[:, order]) for each in (training, held_out)
    )
    assert scatter([first_component(training)], held_out) > 1.5
    assert scatter(fitted(training), held_out) < 0.5


def test_compiled_and_numpy_log_q_agree_and_the_jacobian_matches_differences():
    training, rng = exact_training_set("funnel", 4), np.random.default_rng(0)
    (component,) = fitted(training)
    extra = [(3, channel, 2, 6) for channel in range(4)] + [(2, 2, 0, 0), (2, 3, 4, 0)]
    terms = np.unique(np.vstack([component.terms, extra]), axis=0)
    component = replace(
        component, terms=terms, coefficients=0.05 * rng.normal(size=len(terms)), dof=7.0
    )
    features = features_at(component, training.positions)
    design = products(features, terms)
    pdf = LogPdfTerms(component, features, design)
    in_loop = log_pdf(
        as_mixture([replace(component, defensive_weight=1e-300)]), training.positions
    )[0]
    assert pdf.log_q == pytest.approx(in_loop)

    nudge = 1e-7 * rng.normal(size=len(terms))
    moved = LogPdfTerms(
        replace(component, coefficients=component.coefficients + nudge), features, design
    )
    predicted = nudge @ pdf.jacobian(terms, design)
    assert moved.log_q - pdf.log_q == pytest.approx(predicted, rel=1e-3, abs=1e-10)


def test_the_radial_fit_finds_heavy_tails_in_many_dimensions():
    training = exact_training_set("student-t", 60)
    assert with_radial_fit(Fitting(first_component(training), training).fit, training).dof == 6


def test_a_component_is_split_where_one_cannot_fit():
    rng = np.random.default_rng(0)
    positions = rng.standard_normal((1000, 2)) + 12 * (rng.random((1000, 1)) < 0.3)
    near, far = (-0.5 * np.sum((positions - centre) ** 2, axis=1) for centre in (0, 12))
    log_targets = np.logaddexp(near + np.log(0.7), far + np.log(0.3))
    components = fitted(TrainingSet(positions, log_targets, np.ones(1000), 0.5), is_slow=True)
    assert sorted(component.weight for component in components) == pytest.approx(
        [0.3, 0.7], abs=0.07
    )


@pytest.mark.parametrize(("name", "funnels"), [("funnel", [-1, 0, 0, 0, 0]), ("gamma", [0] * 5)])
def test_funnels_are_told_from_skew(name, funnels):
    assert funnel_directions(*exact_training_set(name, 5)[:3]).tolist() == funnels


def trace_of(training, probabilities, moves, candidates):
    notes = np.zeros((1, len(training.log_targets), 4))
    notes[0, :, CURRENT_LOG_TARGET], notes[0, :, ACCEPTANCE], notes[0, :, MOVE] = (
        training.log_targets,
        probabilities,
        moves,
    )
    return AdaptationTrace(
        training.positions[None, :, None], candidates[None], notes, notes[..., :0]
    )


def test_a_tail_where_chains_stick_gets_a_warning_until_it_has_enough_draws():
    training = exact_training_set("funnel", 5, count=3000)
    probabilities = np.where(training.positions[:, 0] < -5, 0.01, 0.5)
    trace, names = trace_of(training, probabilities, WALK, training.positions), list("vabcd")
    few = np.repeat(training.positions[None, :500], 6, 1)
    assert "low v" in tail_warnings(trace, few, names)[0]
    assert tail_warnings(trace, training.positions[None], names) == []


def test_move_probabilities_follow_the_slowest_coordinate():
    training, fresh = (exact_training_set("normal", 3, seed=seed) for seed in (0, 1))
    is_walk = np.arange(800) % 2 == 0
    candidates = fresh.positions.copy()
    candidates[is_walk, 2] = training.positions[is_walk, 2]
    trace = trace_of(
        training, np.where(is_walk, 1, 0.3), np.where(is_walk, WALK, INDEPENDENT), candidates
    )
    floors = 0.05 * np.isin(np.arange(len(MOVES)), [WALK, INDEPENDENT])
    assert probabilities_from(move_scores(trace), floors)[[WALK, INDEPENDENT]] == pytest.approx(
        [0.05, 0.95]
    )


def test_marginals_follow_the_draws_and_are_positive_everywhere():
    draws = core.target("carpet", 1).family.draw(4000, np.random.default_rng(0))
    tables = tabulated([Laplace(np.zeros(1), 0.0, np.eye(1), True)], draws, 0.02)
    t = (np.array([-2.5, 2.5]) - tables.centres) / tables.widths
    below = np.interp(t / (1 + abs(t)), np.linspace(-1, 1, 257), tables.cumulative[0])
    assert below == pytest.approx([0.5, 0.8], abs=0.03)
    assert np.isfinite(tables.log_heights).all()


def test_respacing_puts_rungs_where_swaps_fail():
    betas = ladder.respaced(np.array([1, 0.5, 0.25, 0]), np.array([0.05, 0.05, 0.9]), 6)
    assert betas[[0, -1]].tolist() == [1, 0]
    assert np.all(np.diff(betas) < 0)
    assert betas[1] < 0.25


def test_draws_above_every_known_maximum_show_that_the_search_failed():
    training = exact_training_set("normal", 2)
    trace, highest = trace_of(training, 0.5, WALK, training.positions), training.log_targets.max()
    assert search_warnings([Laplace(np.zeros(2), highest, np.eye(2), True)], trace) == []
    assert (
        "missed" in search_warnings([Laplace(np.ones(2), highest - 20, np.eye(2), True)], trace)[0]
    )
