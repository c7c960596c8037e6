"""Gradients through rules, priors and the sparse map, against finite differences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import core
from core.kernels.chain_rule import pulled_back
from core.kernels.constraints import constrain, keep_bounds, remove_bounds, unconstrain
from core.kernels.density import Density
from core.proposal.sparse_map import in_latent
from tests.gradients.test_invariance import rough_map
from tests.kernels.test_rules import ENDS, MIXED, parameters, quick, seeds, tabled


def differences(function, point, step=1e-6):
    """`function` takes rows."""
    steps = step * np.eye(len(point))
    return (function(point + steps) - function(point - steps)) / (2 * step)


def assert_pulled_back(constraints, position, rng, columns=slice(None)):
    slopes = rng.normal(size=len(position))

    def log_targets(rows):
        values, log_jacobians = constrain(constraints, rows)
        return values @ slopes + log_jacobians

    found = pulled_back(constraints, position[None], slopes[None])[0]
    np.testing.assert_allclose(
        found[columns], differences(log_targets, position)[columns], atol=1e-5
    )


@quick
@given(seeds, st.lists(st.sampled_from(ENDS), min_size=2, max_size=5), st.booleans())
def test_bounds_and_orderings(seed, ends, is_ordered):
    rng, names = np.random.default_rng(seed), list("abcde"[: len(ends)])
    ordered = [tuple(rng.permutation(names).tolist())] * is_ordered
    constraints = remove_bounds(parameters(names, bounds=ends, ordered=ordered))
    assert_pulled_back(constraints, rng.normal(size=len(names)), rng)


@quick
@given(seeds, st.integers(2, 6), st.booleans(), st.sampled_from([keep_bounds, remove_bounds]))
def test_simplexes(seed, count, is_ordered, space):
    rng = np.random.default_rng(seed)
    limits = parameters(["w"], shapes={"w": count}, simplex=["w"], ordered=["w"] * is_ordered)
    position = unconstrain(space(limits), np.sort(rng.dirichlet(np.full(count, 5))))
    assert_pulled_back(space(limits), 1.2 * position, rng)


@quick
@given(seeds)
def test_tables_of_integers(seed):
    rng = np.random.default_rng(seed)
    constraints = tabled(parameters(list("kajb"), **MIXED), rng)
    assert_pulled_back(constraints, rng.normal(size=4), rng, columns=[1, 3])


@quick
@given(seeds)
def test_the_sparse_map(seed):
    """For a flat π, the latent gradient is that of log |dy/dz|. Each part is checked by z(y)."""
    rng = np.random.default_rng(seed)
    sparse, (point, slopes) = rough_map(rng.normal(size=(50, 4)), 0.4), rng.normal(size=(2, 4))

    def jacobian(y):  # [i, j]: dz_j / dy_i
        return differences(lambda rows: in_latent(sparse, rows, rows)[0], y, 1e-5)

    def log_targets(rows):
        return rows @ slopes - [np.linalg.slogdet(jacobian(row))[1] for row in rows]

    found = in_latent(sparse, point[None], slopes[None])[1][0]
    np.testing.assert_allclose(
        jacobian(point) @ found, differences(log_targets, point, 1e-3), atol=1e-4
    )


def assert_gradient_is_right(target, point):
    density = Density(target, [])
    found = density.evaluate_with_gradients(point[None])[0][0]
    assert found[0] == pytest.approx(target.log_density(point))
    expected = differences(lambda rows: density.evaluate(rows)[0], point)
    np.testing.assert_allclose(found[1:], expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("name", core.FAMILIES)
def test_every_builtin(name):
    target = core.target(name, 6, gradient=True)
    for point in target.family.draw(5, np.random.default_rng(0)):
        assert_gradient_is_right(target, point)


PRIORS = [
    *(getattr(stats, name)(0.1, 2) for name in ["cauchy", "expon", "halfcauchy", "halfnorm"]),
    *(getattr(stats, name)(0.1, 2) for name in ["laplace", "norm", "uniform", "logistic"]),
    *(getattr(stats, name)(3, 0.1, 2) for name in ["gamma", "invgamma", "lognorm", "t", "chi2"]),
    *(getattr(stats, name)(0.1, 3, 0, 2) for name in ["beta", "loguniform", "truncnorm"]),
    stats.norm([0, 1], [1, 3]),
    stats.Normal(mu=1, sigma=2),
    stats.multivariate_normal([0, 1], [[1, 0.5], [0.5, 2]]),
    stats.multivariate_t([0, 1], [[1, 0.5], [0.5, 2]], df=4),
]


@pytest.mark.parametrize("prior", PRIORS)
def test_priors(prior):
    words = {"shapes": {"z": 2}, "priors": {"z": prior}, "gradient": lambda x: -2 * x}
    assert_gradient_is_right(core.Target(lambda x: -x @ x, ["z"], **words), np.array([0.4, 1.3]))
