"""Every kind of SciPy prior: its density, and its mass within bounds and orderings."""

import math

import numpy as np
import pytest
from scipy import stats

import core

COVARIANCE = [[1, 0.5], [0.5, 2]]


def prior_only(priors, **words):
    return core.Target(lambda x: 0.0, priors=priors, **words)


@pytest.mark.parametrize(
    ("prior", "point"),
    [
        (stats.gamma([2, 3], scale=2), [1.0, 4.0]),
        (stats.rice(1), [1.0, 2.0]),
        (stats.Normal(mu=[0, 1], sigma=2), [0.3, -1.0]),
        (stats.Uniform(a=1, b=5), [2.0, 3.0]),
        (stats.exp(stats.Normal()), [0.5, 3.0]),
        (stats.Mixture([stats.Normal(), stats.Normal(mu=4)], weights=[0.3, 0.7]), [0.0, 3.0]),
        (stats.rv_histogram(([1, 3], [0, 1, 2])), [0.5, 1.5]),
        (stats.multivariate_normal([0, 1], COVARIANCE), [0.5, 2.0]),
        (stats.multivariate_t([0, 1], COVARIANCE, df=3), [0.5, 2.0]),
        (stats.dirichlet([0.5, 3]), [0.2, 0.8]),
    ],
)
def test_a_continuous_prior_on_an_array(prior, point):
    target = prior_only({"w": prior}, shapes={"w": 2})
    assert target.log_density(point) == pytest.approx(np.sum(prior.logpdf(point)))
    assert not target.parameters.integer.any()


@pytest.mark.parametrize(
    "prior",
    [
        stats.poisson(3),
        stats.Binomial(n=6, p=0.3),
        stats.rv_discrete(values=([0, 2, 7], [0.2, 0.5, 0.3])),
    ],
)
def test_a_discrete_prior_implies_an_integer(prior):
    run = core.sample(prior_only({"k": prior}), seed=1)
    assert run.verdict.ok
    for k in range(8):
        assert np.mean(run["k"] == k) == pytest.approx(prior.pmf(k), abs=0.04)
    assert run.log_evidence.value == pytest.approx(0, abs=0.05)


def test_a_joint_prior_implies_a_shape_or_takes_a_tuple():
    prior = stats.multivariate_normal([0, 1], COVARIANCE)
    assert prior_only({"w": prior}).names == ["w[0]", "w[1]"]
    target = prior_only({("b", "a"): prior}, names=["a", "b"])
    assert target.log_density([2, 0.5]) == pytest.approx(prior.logpdf([0.5, 2]))


def below(one, other):
    values = np.arange(200)
    return one.pmf(values) @ other.sf(values)


PAIR, SIMPLEX = {"ordered": [("a", "b")]}, {"shapes": {"w": 3}, "simplex": ["w"]}
JOINT = stats.multivariate_normal([0, 1], COVARIANCE)
MASSES = {
    "alike": ({"m": stats.norm()}, {"shapes": {"m": 30}, "ordered": ["m"]}, 1 / math.factorial(30)),
    "unlike": ({"a": stats.norm(0, 1), "b": stats.norm(1, 2)}, PAIR, stats.norm.cdf(5**-0.5)),
    "at odds": ({"a": stats.norm(6, 1), "b": stats.norm()}, PAIR, stats.norm.cdf(-(18**0.5))),
    "cut": (
        {"a": stats.uniform(), "b": stats.uniform()},
        PAIR | {"bounds": {"b": (0, 0.5)}},
        1 / 8,
    ),
    "whole": (
        {"a": stats.poisson(4), "b": stats.poisson(6)},
        PAIR,
        below(stats.poisson(4), stats.poisson(6)),
    ),
    "whole and wide": (dict.fromkeys("ab", stats.randint(0, 10**6)), PAIR, 0.5),
    "whole and cut": (
        {"k": stats.poisson(4)},
        {"bounds": {"k": (2, 5)}},
        stats.poisson(4).pmf(range(2, 6)).sum(),
    ),
    "joint": ({("a", "b"): JOINT}, PAIR, stats.norm.cdf(2**-0.5)),
    "joint and cut": ({"w": JOINT}, {"bounds": {"w[0]": (1, None)}}, stats.norm.sf(1)),
    "ordered simplex": (
        {"w": stats.dirichlet([2] * 12)},
        {"ordered": ["w"]},
        1 / math.factorial(12),
    ),
    "one element": ({"w[0]": stats.beta(1, 2)}, SIMPLEX, 2 / 3),
}


@pytest.mark.parametrize("case", MASSES)
def test_the_mass_that_the_rules_leave(case):
    priors, words, mass = MASSES[case]
    found = prior_only(priors, **words).prior.normalisation
    assert found.error < 0.005
    assert found.log_mass == pytest.approx(math.log(mass), abs=1e-3 + 4 * found.error)


def test_the_volume_of_what_has_no_prior():
    words = {"shapes": {"w": 4, "m": 3}, "simplex": ["w"], "ordered": ["m"], "integer": ["k"]}
    target = core.Target(lambda x: 0.0, ["w", "m", "k"], bounds={"m": (0, 2), "k": (1, 5)}, **words)
    assert target.prior.normalisation.log_volume == pytest.approx(math.log(1 / 6 * 8 / 6 * 5))
