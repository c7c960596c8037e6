import math

import numba
import numpy as np
import pytest
from scipy import stats

from core import rng as variates
from core.kernels.moves import walk
from core.kernels.moves.move import MoveInputs
from core.kernels.moves.walk import HUMP, STUDENT_DOF
from core.proposal.mixture import no_mixture, workspace
from core.rng import choose, fill_normal, gamma, normal, seeded, uniform
from core.shapes import SHAPES
from tests.kernels.harness import FALSE_ALARM

UNIFORM, NORMAL, GAMMA, CHOICE, FILLED = range(5)


@numba.njit
def sample(generator, kind, count, numbers):
    out = np.empty(count)
    if kind == FILLED:
        fill_normal(generator, out)
        return out
    for i in range(count):
        if kind == UNIFORM:
            out[i] = uniform(generator)
        elif kind == NORMAL:
            out[i] = normal(generator)
        elif kind == GAMMA:
            out[i] = gamma(generator, numbers[0])
        else:
            out[i] = choose(generator, numbers)
    return out


def drawn(kind, count, *numbers):
    return sample(seeded(np.random.SeedSequence(6)), kind, count, np.array(numbers, dtype=float))


def assert_follows(values, distribution):
    """χ² over bins that are fine in the bulk and reach far into both tails."""
    tails = np.geomspace(20 / len(values), 0.004, 8)
    log_targets = np.concatenate([[0], tails, np.linspace(0.01, 0.99, 99), 1 - tails[::-1], [1]])
    counts = np.histogram(distribution.cdf(values), log_targets)[0]
    assert stats.chisquare(counts, len(values) * np.diff(log_targets)).pvalue > FALSE_ALARM


def test_the_bits_are_numpys_sfc64():
    bits = np.random.SFC64(np.random.SeedSequence(6)).random_raw(1000)
    np.testing.assert_array_equal(drawn(UNIFORM, 1000), ((bits >> np.uint64(12)) + 0.5) / 2**52)


def test_the_layers_of_the_ziggurat_have_equal_areas():
    areas = variates.EDGES[1:-1] * np.diff(variates.HEIGHTS[1:])
    np.testing.assert_allclose(areas, variates.EDGES[0] * variates.HEIGHTS[1], rtol=1e-8)


def test_normal_variates_with_their_wedges_and_tails():
    values = drawn(FILLED, 10_000_000)
    assert_follows(values[:3_000_000], stats.norm)
    assert abs(values[1:] @ values[:-1]) < 4 * math.sqrt(len(values))
    assert abs(values.var() - 1) < 4 * math.sqrt(2 / len(values))
    far = np.abs(values[np.abs(values) > variates.TAIL])
    assert stats.binomtest(len(far), len(values), 2 * stats.norm.sf(variates.TAIL)).pvalue > 1e-4
    assert stats.kstest(far, stats.truncnorm(variates.TAIL, np.inf).cdf).pvalue > FALSE_ALARM


def test_normal_variates_are_the_same_one_at_a_time():
    np.testing.assert_array_equal(drawn(NORMAL, 100_000), drawn(FILLED, 100_000))


@pytest.mark.parametrize("shape", [0.2, 0.75, 1.0, 2.5, 500.0])
def test_gamma_variates(shape):
    assert_follows(drawn(GAMMA, 200_000, shape), stats.gamma(shape))


def test_choices_follow_their_probabilities_and_never_take_an_impossible_one():
    probabilities = np.array([0.0, 0.2, 0.0, 0.7, 0.1, 0.0])
    counts = np.bincount(
        drawn(CHOICE, 100_000, *probabilities).astype(int), minlength=len(probabilities)
    )
    assert not counts[probabilities == 0].any()
    assert (
        stats.chisquare(
            counts[probabilities > 0], 100_000 * probabilities[probabilities > 0]
        ).pvalue
        > FALSE_ALARM
    )


propose_walk = walk.MOVE.propose


@numba.njit
def proposed(generator, inputs, count):
    position = np.ones(inputs.factor.shape[1])
    out = np.empty((count, len(position)))
    for row in range(count):
        propose_walk(generator, inputs, position, out[row])
    return out


def steps_of(name, factor, scale=1.0):
    generator = seeded(np.random.SeedSequence(7))
    inputs = MoveInputs(**dict.fromkeys(MoveInputs._fields))._replace(
        scale=scale,
        factor=factor,
        shape=SHAPES.index(name),
        work=workspace(no_mixture(), factor.shape[1]),
    )
    candidates = proposed(generator, inputs, 100_000)
    return np.log(candidates) if name == "log-normal" else candidates - 1


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("dim", [1, 3, 4, 9])  # the product with L takes four rows at a time
def test_every_shape_has_the_covariance_that_was_asked_for(name, dim):
    factor = np.triu(np.random.default_rng(dim).uniform(0.3, 1, (dim, dim)))
    steps = steps_of(name, factor, scale=0.7)
    products = steps[:, :, None] * steps[:, None]
    errors = products.std(axis=0) / math.sqrt(len(steps))
    assert np.all(np.abs(products.mean(axis=0) - 0.49 * factor.T @ factor) < 5 * errors)


class Bactrian:
    @staticmethod
    def cdf(x):
        return stats.norm.cdf(x[:, None], [-HUMP, HUMP], math.sqrt(1 - HUMP**2)).mean(axis=1)


MARGINALS = {
    "normal": stats.norm,
    "laplace": stats.laplace(scale=math.sqrt(0.5)),
    # One coordinate of a ball in three dimensions, of radius √(d + 2).
    "uniform": stats.beta(2, 2, -math.sqrt(5), 2 * math.sqrt(5)),
    "student-t": stats.t(STUDENT_DOF, scale=math.sqrt(1 - 2 / STUDENT_DOF)),
    "bactrian": Bactrian,
    "log-normal": stats.norm,
}


@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_has_its_marginal(name):
    assert_follows(steps_of(name, np.ones((1, 3)))[:, 1], MARGINALS[name])
