"""Each learning rule by itself, on draws whose answer is known."""

from dataclasses import replace

import numpy as np
import pytest

import core
from core.jobs.one_thread import one_thread
from core.kernels.mixture import weigh
from core.kernels.output import CHANCE, CURRENT_LEVEL, MOVE, Trail
from core.kernels.state import INDEPENDENT, MOVES, WALK
from core.tuning import ladder
from core.tuning.climb import Peak
from core.tuning.covariance import covariance_of, learned_factor, stretches
from core.tuning.fit import Fitting
from core.tuning.frontier import frontier_doubts, frontiers
from core.tuning.lesson import Lesson
from core.tuning.mix import chances_from, move_scores
from core.tuning.modes import search_doubts
from core.tuning.necks import necks_of
from core.tuning.part import as_mixture, linear_part
from core.tuning.proposal import refitted
from core.tuning.radial import with_radial_fit
from core.tuning.scouts import scouts
from core.tuning.surface import Surface, features_at, products
from core.tuning.tables import tabulated
from core.tuning.traits import Traits


@pytest.fixture(autouse=True)
def _as_in_a_job():
    with one_thread():
        yield


def exact_lesson(name, dim, count=800, seed=0):
    target = core.target(name, dim)
    points = target.family.draw(count, np.random.default_rng(seed))
    return Lesson(points, np.array([target.log_density(x) for x in points]), np.ones(count), 0.5)


def first_part(lesson):
    dim, points = lesson.points.shape[1], lesson.points
    return linear_part(points.mean(axis=0), points.std(axis=0)[None], np.arange(dim), 100.0, True)


def fitted(lesson, is_slow=False):
    unknown = Traits(*np.zeros((2, lesson.points.shape[1]), dtype=bool))
    return refitted([first_part(lesson)], lesson, lesson.points, unknown, is_slow)


def scatter(parts, lesson):
    ratios = lesson.levels - weigh(as_mixture(parts), lesson.points)[0]
    return np.subtract(*np.quantile(ratios, [0.95, 0.05]))


def test_a_covariance_from_few_draws_has_no_collapsed_direction():
    points = np.random.default_rng(0).standard_normal((4, 10, 30))
    assert np.linalg.eigvalsh(np.cov(points.reshape(-1, 30).T))[0] < 0.05
    factor = learned_factor(points, np.eye(30), may_be_diagonal=False)
    assert np.linalg.eigvalsh(covariance_of(factor))[0] > 0.3


def test_a_covariance_is_learned_alike_in_any_units():
    points = core.target("correlated", 5).family.draw(400, np.random.default_rng(0))[None]
    units = 10.0 ** np.array([-8, 7, 0, 3, -2])
    plain = learned_factor(points, np.ones((1, 5)))
    assert stretches(plain * units, learned_factor(points * units, units[None])) == pytest.approx(1)


@pytest.mark.parametrize("name", ["banana", "rosenbrock", "funnel", "student-t"])
def test_a_map_straightens_a_target_in_any_order(name):
    order = np.array([5, 3, 1, 0, 4, 2])
    lesson, held_out = (exact_lesson(name, 6, seed=seed) for seed in (0, 1))
    lesson, held_out = (each._replace(points=each.points[:, order]) for each in (lesson, held_out))
    assert scatter([first_part(lesson)], held_out) > 1.5
    assert scatter(fitted(lesson), held_out) < 0.5


def test_the_loop_and_the_fit_agree_on_q_and_its_slopes():
    lesson, rng = exact_lesson("funnel", 4), np.random.default_rng(0)
    (part,) = fitted(lesson)
    extra = [(3, channel, 2, 6) for channel in range(4)] + [(2, 2, 0, 0), (2, 3, 4, 0)]
    terms = np.unique(np.vstack([part.terms, extra]), axis=0)
    part = replace(part, terms=terms, coefficients=0.05 * rng.normal(size=len(terms)), dof=7.0)
    features = features_at(part, lesson.points)
    design = products(features, terms)
    surface = Surface(part, features, design)
    in_loop = weigh(as_mixture([replace(part, skirt=1e-300)]), lesson.points)[0]
    assert surface.log_q == pytest.approx(in_loop)

    nudge = 1e-7 * rng.normal(size=len(terms))
    moved = Surface(replace(part, coefficients=part.coefficients + nudge), features, design)
    predicted = nudge @ surface.jacobian(terms, design)
    assert moved.log_q - surface.log_q == pytest.approx(predicted, rel=1e-3, abs=1e-10)


def test_the_radial_fit_finds_heavy_tails_in_many_dimensions():
    lesson = exact_lesson("student-t", 60)
    assert with_radial_fit(Fitting(first_part(lesson), lesson).fit, lesson).dof == 6


def test_a_second_part_grows_where_one_cannot_fit():
    rng = np.random.default_rng(0)
    points = rng.standard_normal((1000, 2)) + 12 * (rng.random((1000, 1)) < 0.3)
    near, far = (-0.5 * np.sum((points - centre) ** 2, axis=1) for centre in (0, 12))
    levels = np.logaddexp(near + np.log(0.7), far + np.log(0.3))
    parts = fitted(Lesson(points, levels, np.ones(1000), 0.5), is_slow=True)
    assert sorted(part.weight for part in parts) == pytest.approx([0.3, 0.7], abs=0.07)


@pytest.mark.parametrize(("name", "necks"), [("funnel", [-1, 0, 0, 0, 0]), ("gamma", [0] * 5)])
def test_necks_are_told_from_skew(name, necks):
    assert necks_of(*exact_lesson(name, 5)[:3]).tolist() == necks


def test_scouts_raise_q_down_a_neck_and_a_normal_has_none():
    parts, deep = fitted(exact_lesson("funnel", 5)), np.array([[-12.0, 0, 0, 0, 0]])
    gain = weigh(as_mixture(scouts(parts, 1)), deep)[0] - weigh(as_mixture(parts), deep)[0]
    assert gain > 3
    assert scouts(fitted(exact_lesson("normal", 5)), 1) == []


def trail_of(lesson, chances, moves, candidates):
    notes = np.zeros((1, len(lesson.levels), 4))
    notes[0, :, CURRENT_LEVEL], notes[0, :, CHANCE], notes[0, :, MOVE] = (
        lesson.levels,
        chances,
        moves,
    )
    return Trail(lesson.points[None, :, None], candidates[None], notes)


def test_a_tail_where_chains_stick_is_doubted_until_it_has_draws_enough():
    lesson = exact_lesson("funnel", 5, count=3000)
    chances = np.where(lesson.points[:, 0] < -5, 0.01, 0.5)
    ends, names = frontiers(trail_of(lesson, chances, WALK, lesson.points)), list("vabcd")
    assert "low v" in frontier_doubts(ends, np.repeat(lesson.points[None, :500], 6, 1), names)[0]
    assert frontier_doubts(ends, lesson.points[None], names) == []


def test_moves_are_weighed_by_their_worst_coordinate():
    lesson, fresh = (exact_lesson("normal", 3, seed=seed) for seed in (0, 1))
    is_walk = np.arange(800) % 2 == 0
    candidates = fresh.points.copy()
    candidates[is_walk, 2] = lesson.points[is_walk, 2]
    trail = trail_of(
        lesson, np.where(is_walk, 1, 0.3), np.where(is_walk, WALK, INDEPENDENT), candidates
    )
    floors = 0.05 * np.isin(np.arange(len(MOVES)), [WALK, INDEPENDENT])
    assert chances_from(move_scores(trail), floors)[[WALK, INDEPENDENT]] == pytest.approx(
        [0.05, 0.95]
    )


def test_tables_follow_the_draws_and_leave_nowhere_out():
    draws = core.target("carpet", 1).family.draw(4000, np.random.default_rng(0))
    tables = tabulated([Peak(np.zeros(1), 0.0, np.eye(1), True)], draws, 0.02)
    t = (np.array([-2.5, 2.5]) - tables.centres) / tables.widths
    below = np.interp(t / (1 + abs(t)), np.linspace(-1, 1, 257), tables.cumulative[0])
    assert below == pytest.approx([0.5, 0.8], abs=0.03)
    assert np.isfinite(tables.log_heights).all()


def test_respacing_puts_rungs_where_swaps_fail():
    betas = ladder.respaced(np.array([1, 0.5, 0.25, 0]), np.array([0.05, 0.05, 0.9]), 6)
    assert betas[[0, -1]].tolist() == [1, 0]
    assert np.all(np.diff(betas) < 0)
    assert betas[1] < 0.25


def test_draws_above_every_known_peak_show_that_the_search_failed():
    lesson = exact_lesson("normal", 2)
    trail, top = trail_of(lesson, 0.5, WALK, lesson.points), lesson.levels.max()
    assert search_doubts([Peak(np.zeros(2), top, np.eye(2), True)], trail) == []
    assert "missed" in search_doubts([Peak(np.ones(2), top - 20, np.eye(2), True)], trail)[0]
