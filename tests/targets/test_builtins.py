"""Each built-in's density, marginals and draws describe one and the same distribution."""

import dataclasses
import math
import subprocess
import sys

import numba
import numpy as np
import pytest
from scipy import integrate, special, stats

from core.errors import InputError
from core.targets.builtin import FAMILIES, MAX_DIM

every_family = pytest.mark.parametrize("name", FAMILIES)


def log_densities(family, points):
    constants = family.constants()
    return np.array([family.log_density(x, constants) for x in points])


def three_modes(x, spacing, weights):
    parts = stats.norm.logpdf(x[..., None], [-spacing, 0, spacing])
    return special.logsumexp(parts, b=weights, axis=-1)


def rest_normal(x, first):
    return stats.norm.logpdf(x[:, first:]).sum(axis=1)


# The documented definitions, written with SciPy's normalised densities.
DEFINITIONS = {
    "normal": lambda f, x: rest_normal(x, 0),
    "correlated": lambda f, x: stats.multivariate_normal(cov=f.covariance()).logpdf(x),
    "ill-conditioned": lambda f, x: stats.multivariate_normal(cov=f.covariance()).logpdf(x),
    "student-t": lambda f, x: stats.multivariate_t(np.zeros(f.dim), df=f.df).logpdf(x),
    "gamma": lambda f, x: stats.gamma(2, scale=3).logpdf(x).sum(axis=1),
    "beta": lambda f, x: stats.beta(2, 3).logpdf(x).sum(axis=1),
    "hypercube": lambda f, x: stats.uniform(-1, 2).logpdf(x).sum(axis=1),
    "banana": lambda f, x: (
        stats.norm.logpdf(x[:, 0], scale=10)
        + stats.norm.logpdf(x[:, 1] + 0.03 * (x[:, 0] ** 2 - 100))
        + rest_normal(x, 2)
    ),
    "rosenbrock": lambda f, x: (
        stats.norm.logpdf(x[:, ::2], 1, 10**0.5)
        + stats.norm.logpdf(x[:, 1::2], x[:, ::2] ** 2, 0.1**0.5)
    ).sum(axis=1),
    "funnel": lambda f, x: (
        stats.norm.logpdf(x[:, 0], scale=3)
        + stats.norm.logpdf(x[:, 1:], scale=np.exp(x[:, :1] / 2)).sum(axis=1)
    ),
    "carpet": lambda f, x: three_modes(x, f.spacing, [0.5, 0.3, 0.2]).sum(axis=1),
    "mixture": lambda f, x: three_modes(x[:, 0], f.spacing, [1 / 3] * 3) + rest_normal(x, 1),
}
VARIANTS = [
    *(family(4) for family in FAMILIES.values()),
    FAMILIES["correlated"](4, rho=-0.3),
    FAMILIES["student-t"](4, df=1),
    FAMILIES["carpet"](4, spacing=0.7),
    FAMILIES["carpet"](4, spacing=15),
    FAMILIES["mixture"](4, spacing=0.7),
]
every_variant = pytest.mark.parametrize("family", VARIANTS, ids=repr)


@every_variant
def test_density_is_the_normalised_definition_near_and_far(family):
    near = family.draw(50, np.random.default_rng(1))
    points = np.concatenate([near, -1.5 * near, 40 * near])
    expected = DEFINITIONS[family.name](family, points)
    np.testing.assert_allclose(log_densities(family, points), expected, rtol=1e-9)


@every_family
def test_compiles_as_a_c_function_and_holds_at_the_largest_dimension(name):
    family = FAMILIES[name](MAX_DIM)
    vector = numba.float64[::1]
    compiled = numba.cfunc(numba.float64(vector, vector))(family.log_density)
    call = numba.njit(lambda function, x, constants: function(x, constants))
    points = family.draw(2, np.random.default_rng(2))
    values = [call(compiled, x, family.constants()) for x in points]
    np.testing.assert_allclose(values, DEFINITIONS[name](family, points), rtol=1e-9)


@every_family
@pytest.mark.parametrize("size", [-1e200, -1e4, 1e4, 1e200])
def test_density_far_out_is_tiny_and_never_nan(name, size):
    with np.errstate(over="ignore"):
        assert log_densities(FAMILIES[name](4), [np.full(4, size)])[0] < -50


@every_variant
def test_draws_follow_the_marginals(family):
    draws = family.draw(20_000, np.random.default_rng(3))
    low, high = family.support
    assert draws.shape == (20_000, 4)
    assert low < draws.min() < draws.max() < high
    for index in range(4):
        assert stats.kstest(family.cdf(index, draws[:, index]), "uniform").pvalue > 1e-4


@every_family
def test_draws_have_the_stated_means_and_covariance(name):
    family = FAMILIES[name](4)
    count = 200_000
    centred = family.draw(count, np.random.default_rng(4)) - [family.mean(i) for i in range(4)]
    assert np.all(np.abs(centred.mean(axis=0)) < 4.5 * centred.std(axis=0) / count**0.5)
    if name == "funnel":  # its squares are too heavy-tailed for a standard error
        assert family.covariance() == pytest.approx(np.diag([9] + 3 * [math.exp(4.5)]))
        return
    products = centred[:, :, None] * centred[:, None, :]
    errors = products.std(axis=0) / count**0.5
    assert np.all(np.abs(products.mean(axis=0) - family.covariance()) < 4.5 * errors)
    assert np.diag(family.covariance()) == pytest.approx([family.sd(i) ** 2 for i in range(4)])


@every_variant
@pytest.mark.parametrize("index", [0, 1])
def test_pdf_cdf_and_quantile_agree(family, index):
    probabilities = np.array([0.001, 0.1, 0.45, 0.9, 0.999])
    points = family.quantile(index, probabilities)
    np.testing.assert_allclose(family.cdf(index, points), probabilities, atol=1e-9)
    for low, high, mass in zip(points, points[1:], np.diff(probabilities), strict=False):
        area, _ = integrate.quad(lambda x: family.pdf(index, x), low, high, limit=200)
        assert area == pytest.approx(mass, abs=1e-7)
    assert tuple(family.quantile(index, [0, 1])) == family.support
    assert family.cdf(index, [-np.inf, np.inf]) == pytest.approx([0, 1])
    assert family.pdf(index, [[-np.inf, np.inf]]).tolist() == [[0, 0]]


def test_ill_conditioned_is_rotated_and_spans_two_decades():
    covariance = FAMILIES["ill-conditioned"](20).covariance()
    assert np.sqrt(np.linalg.eigvalsh(covariance)) == pytest.approx(np.geomspace(0.1, 10, 20))
    widths = np.sqrt(np.diag(covariance))
    assert np.linalg.cond(covariance / np.outer(widths, widths)) > 5000


def test_moments_that_do_not_exist_are_not_finite():
    assert FAMILIES["student-t"](2, df=2).sd(0) == math.inf
    assert math.isnan(FAMILIES["student-t"](2, df=1).mean(0))


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("normal", {"dim": 0}, "dimension of normal .* not 0"),
        ("normal", {"dim": 5001}, "5,000, not 5001"),
        ("normal", {"dim": 2.5}, "whole number"),
        ("banana", {"dim": 1}, "from 2"),
        ("rosenbrock", {"dim": 3}, "multiple of 2, not 3"),
        ("correlated", {"dim": 3, "rho": -0.6}, "rho .* between -0.5 and 1, not -0.6"),
        ("student-t", {"dim": 2, "df": 0}, "df"),
        ("carpet", {"dim": 2, "spacing": math.nan}, "spacing"),
        ("mixture", {"dim": 2, "spacing": "wide"}, "spacing"),
    ],
)
def test_bad_settings_are_named(name, arguments, message):
    with pytest.raises(InputError, match=message):
        FAMILIES[name](**arguments)


def test_options_describe_themselves_for_forms():
    options = {
        (name, option.name): (
            option.default,
            option.metadata["type"],
            bool(option.metadata["help"]),
        )
        for name, family in FAMILIES.items()
        for option in dataclasses.fields(family)[1:]
    }
    assert options == {
        ("correlated", "rho"): (0.5, float, True),
        ("student-t", "df"): (5, float, True),
        ("carpet", "spacing"): (5, float, True),
        ("mixture", "spacing"): (15, float, True),
    }


def test_listing_the_targets_loads_neither_numba_nor_scipy():
    code = "import sys, core.targets.builtin; print({'numba', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
