"""Simplexes, orderings and integers: their transforms, Jacobians and moves."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import ndtr

import core
from core.kernels.constraints import constrain, keep_bounds, remove_bounds, unconstrain
from core.kernels.density import Density
from core.kernels.integer_tables import IntegerTables
from core.kernels.moves import MOVE_NAMES
from core.kernels.state import new_chains, walk_kernel, with_integer_jumps
from tests.kernels.harness import CHAINS, FRESH, assert_same_distribution, only, stepped

quick = settings(max_examples=40, deadline=None, derandomize=True)
seeds = st.integers(0, 2**32)
ENDS = [(None, None), (-1, None), (None, 4), (-2, 3)]


def parameters(names, **words):
    return core.Target(lambda x: 0.0, names, **words).parameters


def log_determinant(function, position, step=1e-6):
    steps = step * np.eye(len(position))
    return np.linalg.slogdet(
        (function(position + steps) - function(position - steps)) / (2 * step)
    )[1]


@quick
@given(seeds, st.lists(st.sampled_from(ENDS), min_size=2, max_size=5))
def test_an_ordering_rises_within_its_bounds_and_has_its_jacobian(seed, ends):
    rng, names = np.random.default_rng(seed), list("abcde"[: len(ends)])
    order = rng.permutation(len(names))
    limits = parameters(names, bounds=ends, ordered=[tuple(names[i] for i in order)])
    constraints, position = remove_bounds(limits), rng.normal(size=len(names))
    (value,), (log_jacobian,) = constrain(constraints, position[None])
    assert np.all(np.diff(value[order]) > 0)
    assert all(
        (low or -np.inf) < x < (high or np.inf) for x, (low, high) in zip(value, ends, strict=True)
    )
    np.testing.assert_allclose(unconstrain(constraints, value), position, atol=1e-7)
    expected = log_determinant(lambda rows: constrain(constraints, rows)[0], position)
    assert log_jacobian == pytest.approx(expected, abs=1e-5)


@quick
@given(seeds, st.integers(2, 6), st.booleans())
def test_a_simplex_sums_to_one_and_has_its_jacobian(seed, count, is_ordered):
    """The map is from K coordinates to K − 1 elements and the sum S, which is gamma."""
    limits = parameters(["w"], shapes={"w": count}, simplex=["w"], ordered=["w"] * is_ordered)
    constraints, position = remove_bounds(limits), np.random.default_rng(seed).normal(size=count)
    (value,), (log_jacobian,) = constrain(constraints, position[None])
    assert value.min() > 0
    assert value.sum() == pytest.approx(1)
    assert np.all(np.diff(value) > 0) or not is_ordered
    np.testing.assert_allclose(
        constrain(constraints, unconstrain(constraints, value[None]))[0][0], value
    )

    def total(rows):
        return (np.exp(rows).cumsum(axis=1) if is_ordered else np.exp(rows)).sum(axis=1)

    def with_sum(rows):
        return np.column_stack([constrain(constraints, rows)[0][:, :-1], total(rows)])

    of_sum = stats.gamma(count / 2, scale=2 / count).logpdf(total(position[None])[0])
    assert log_jacobian == pytest.approx(log_determinant(with_sum, position) + of_sum, abs=1e-5)


def tabled(limits, rng):
    """For (k, a, j, b), with k from 0 to 9 and j from 0 to 1. Any table will do."""
    thresholds = [-np.inf, *np.sort(rng.normal(size=3)), np.inf, -np.inf, rng.normal(), np.inf]
    effects = [rng.normal(0, size, (9, 2)) for size in (0.5, 0.3, 0.8)]
    tables = IntegerTables(
        *map(np.array, ([0, 5, 8], [0.0, 1, 4, 5, 10, 0, 1, 2], thresholds)),
        *effects,
        rng.normal(0, 0.3, (9, 1)),
        np.array([[0, 2]]),
        np.array([[4.0, 1]]),
        rng.normal(size=2),
        np.array([1, 3]),
    )
    whole, free = keep_bounds(limits), remove_bounds(limits)
    return whole._replace(kinds=free.kinds * ~limits.integer, tables=tables)


MIXED = {"bounds": {"k": (0, 9), "j": (0, 1), "b": (0, None)}, "integer": ["k", "j"]}


@quick
@given(seeds)
def test_tables_give_whole_numbers_and_have_their_jacobian(seed):
    rng = np.random.default_rng(seed)
    constraints, position = tabled(parameters(list("kajb"), **MIXED), rng), rng.normal(size=4)
    (value,), (log_jacobian,) = constrain(constraints, position[None])
    back = unconstrain(constraints, value)
    np.testing.assert_allclose(back[[1, 3]], position[[1, 3]], atol=1e-9)
    assert constrain(constraints, back[None])[0][0, [0, 2]].tolist() == value[[0, 2]].tolist()

    def continuous(rows):
        return constrain(constraints, np.insert(rows, [0, 1], position[[0, 2]], axis=1))[0][
            :, [1, 3]
        ]

    expected, tables = log_determinant(continuous, position[[1, 3]]), constraints.tables
    for column, rows in ((0, slice(5)), (2, slice(5, 8))):
        each = np.diff(ndtr(tables.thresholds[rows])) / np.diff(tables.values[rows])
        cell = np.searchsorted(tables.values[rows], value[column], "right") - 1
        expected += stats.norm.logpdf(position[column]) - np.log(each[cell])
    assert log_jacobian == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("space", [keep_bounds, remove_bounds])
@pytest.mark.parametrize("ends", [(0, 3), (-2, None), (None, 1), (None, None)])
def test_each_whole_number_has_unit_measure(space, ends):
    constraints = space(parameters(["k"], bounds=[ends], integer=["k"]))
    grid = np.linspace(-16, 16, 320_001)
    values, log_jacobians = constrain(constraints, grid[:, None])
    assert np.all(values % 1 == 0)
    for k in range(-3, 5):
        is_allowed = (-9 if ends[0] is None else ends[0]) <= k <= (ends[1] or 9)
        measure = np.exp(log_jacobians[values[:, 0] == k]).sum() * 1e-4
        assert measure == pytest.approx(float(is_allowed), abs=2e-3)


def mixed_density(x):
    k, a, j, b = x.tolist()
    of_k = k * math.log((2 + 3 * j) / (8 - 3 * j)) + 9 * math.log(8 - 3 * j)
    return of_k - math.lgamma(k + 1) - math.lgamma(10 - k) - 0.5 * (a - k / 3) ** 2 - b


def draw_mixed(count, rng):
    j = rng.integers(2, size=count)
    k = rng.binomial(9, 0.2 + 0.3 * j)
    return np.column_stack([k, rng.normal(k / 3), j, rng.exponential(size=count)])


def assert_converges(target, kernel, draw, steps):
    """Exact draws have lost the fractions and the sum, so the chains get steps to recover."""
    rng, density = np.random.default_rng(1), Density(target, [])
    values = draw(CHAINS // 2, rng)
    positions, log_densities = unconstrain(kernel.constraints, values), density.evaluate(values)[0]
    chains = new_chains(
        np.random.SeedSequence(2).spawn(len(values)),
        positions,
        np.column_stack([values, log_densities]),
        log_densities + constrain(kernel.constraints, positions)[1],
    )
    after = stepped(density, kernel, chains, steps).chains.values[:, 0, :-1]
    assert np.any(after != values, axis=1).mean() > 0.5
    exact = draw(FRESH, rng)
    assert_same_distribution(*(each + rng.uniform(0, 1e-9, each.shape) for each in (after, exact)))


SPACES = {
    "kept": keep_bounds,
    "removed": remove_bounds,
    "tabled": lambda limits: tabled(limits, np.random.default_rng(4)),
}


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("move", ["integer", "walk"])
def test_moves_leave_a_target_with_integers_invariant(space, move):
    target = core.Target(mixed_density, list("kajb"), **MIXED)
    assert_converges(target, only(move, SPACES[space](target.parameters)), draw_mixed, 60)


def test_control_a_target_without_the_tables_weights():
    target = core.Target(lambda x: mixed_density(x) + 0.5 * x[2], list("kajb"), **MIXED)
    with pytest.raises(AssertionError, match="the distribution changed"):
        assert_converges(
            target, only("integer", SPACES["tabled"](target.parameters)), draw_mixed, 60
        )


@pytest.mark.parametrize("space", ["kept", "removed"])
def test_a_walk_on_a_simplex_beside_an_ordering(space):
    def draw(count, rng):
        return np.hstack([rng.dirichlet([2, 3, 1], count), np.sort(rng.normal(size=(count, 2)))])

    target = core.Target(
        lambda x: math.log(x[0] * x[1] ** 2) - (x[3] ** 2 + x[4] ** 2) / 2,
        shapes={"w": 3, "m": 2},
        simplex=["w"],
        ordered=["m"],
    )
    widths = [[0.15, 0.15, 0.15, 0.5, 0.5]] if space == "kept" else [[0.6] * 5]
    kernel = walk_kernel(SPACES[space](target.parameters), np.array(widths))
    assert_converges(target, kernel, draw, 150)


def test_a_walk_gains_integer_jumps_only_where_there_are_integers():
    def share(**words):
        kernel = walk_kernel(keep_bounds(parameters(["a", "b"], **words)), np.ones((1, 2)))
        return with_integer_jumps(kernel).probabilities[0, MOVE_NAMES.index("integer")]

    assert (share(), share(integer=["a"])) == (0, 0.25)
