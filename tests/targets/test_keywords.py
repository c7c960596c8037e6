"""Each keyword of a model, with each method, and the errors that they can hold."""

import numpy as np
import pytest
from scipy import stats

import core
from tests.jobs.runs import every_exact_method, every_method

AB = ["a", "b"]


def normal(x):
    return -0.5 * x @ x


def assert_mean(run, name, exact):
    row = run.summary()[name]
    assert abs(row.mean - exact) < 4 * row.mcse


@every_exact_method
def test_bounds_fixed_args_kwargs_named_derived_and_labels(method):
    def log_density(p, shape, *, top):
        assert p["rate"] == 2
        assert p["gamma"] >= 0 >= p["negative"]
        assert 0 <= p["share"] <= top
        value = (shape - 1) * np.log(p["gamma"]) - p["rate"] * p["gamma"] + p["negative"]
        return value, {"twice": 2 * p["share"]}

    run = core.sample(
        log_density,
        method,
        names=["gamma", "rate", "negative", "share"],
        bounds={"gamma": (0, None), "negative": (-np.inf, 0), "share": (0, 3)},
        fixed={"rate": 2},
        args=(3,),
        kwargs={"top": 3},
        named=True,
        labels={"gamma": r"\gamma"},
        seed=1,
    )
    assert run.names == ["gamma", "negative", "share", "twice"]
    np.testing.assert_array_equal(run["twice"], 2 * run["share"])
    np.testing.assert_allclose(
        run.log_density.ravel(), 2 * np.log(run["gamma"]) - 2 * run["gamma"] + run["negative"]
    )
    for name, exact in {"gamma": 1.5, "negative": -1, "share": 1.5}.items():
        assert_mean(run, name, exact)
    assert run.record.target.labels == {"gamma": r"\gamma"}


@every_method
def test_periodic(method):
    def log_density(x):
        assert 0 <= x[0] <= 360
        return 4 * np.cos(np.radians(x[0]))

    run = core.sample(log_density, method, dim=1, periodic={"x1": (0, 360)}, start=[-10], seed=1)
    share = run.expectation(lambda x: x[0] > 180)
    assert run.verdict.ok
    assert abs(share.value - 0.5) < 4 * share.error


@every_method
@pytest.mark.parametrize(
    ("prior", "exact"),
    [
        (stats.uniform(0, np.pi), np.pi / 2),
        (stats.expon(), stats.truncexpon(np.pi).mean()),
        (stats.norm(1, 2), stats.truncnorm((-np.pi - 1) / 2, (np.pi - 1) / 2, 1, 2).mean()),
        (stats.vonmises(2, loc=3 * np.pi), 0),
    ],
    ids=["narrower", "one-sided", "wider", "circular"],
)
def test_a_prior_on_a_period(method, prior, exact):
    words = {"priors": {"a": prior}, "periodic": {"a": (-np.pi, np.pi)}}
    lowest = prior.support()[0]
    run = core.sample(lambda x: 0.0 if x[0] >= lowest else None, method, seed=1, ess=400, **words)
    assert prior.pdf(run["a"]).min() > 0
    mean = run.expectation(lambda x: x[0])
    assert abs(mean.value - exact) < 4 * mean.error


@every_method
def test_priors_supply_names_bounds_and_starts(method):
    priors = {"mu": stats.norm(100, 1), "rate": stats.gamma(2, scale=0.5)}
    run = core.sample(lambda x: -0.5 * (x[0] - 102) ** 2 - x[1], method, priors=priors, seed=1)
    assert run.names == ["mu", "rate"]
    assert_mean(run, "mu", 101)
    assert_mean(run, "rate", 2 / 3)
    if method == "tempering":
        exact = np.log(np.sqrt(2 * np.pi) * stats.norm(100, 2**0.5).pdf(102) * (2 / 3) ** 2)
        assert abs(run.log_evidence.value - exact) < 4 * run.log_evidence.error


@pytest.mark.parametrize(
    "prior",
    [
        stats.beta(2, 3, 1, 4),
        stats.cauchy(1, scale=2),
        stats.expon(scale=3),
        stats.gamma(a=0.5),
        stats.halfcauchy(0, 5),
        stats.halfnorm(scale=2),
        stats.invgamma(3, scale=2),
        stats.laplace(1, 2),
        stats.lognorm(0.5, scale=3),
        stats.loguniform(1e-3, 10),
        stats.norm(loc=1e6, scale=1e-3),
        stats.t(3, 1, 2),
        stats.truncnorm(-1, 2, loc=3),
        stats.truncnorm(0, np.inf),
        stats.uniform(-1, 4),
        stats.weibull_min(2),
    ],
    ids=lambda prior: prior.dist.name,
)
def test_a_prior_adds_its_own_log_density(prior):
    target = core.Target(lambda x: 1.0, priors={"a": prior})
    for x in prior.ppf([0.001, 0.3, 0.99]):
        assert target.log_density([x]) == pytest.approx(1 + prior.logpdf(x), abs=1e-9)
    for end, outward in zip(prior.support(), (-0.5, 0.5), strict=True):
        if np.isfinite(end):
            assert target.log_density([end]) < np.inf
            assert target.prior.log_pdf(np.array([end + outward])) == -np.inf


def test_priors_on_some_of_the_parameters():
    assert core.Target(normal, dim=2, priors={"x2": stats.norm()}).names == ["x1", "x2"]
    assert core.Target(normal, AB, priors={"b": stats.norm()}).names == AB


@every_method
@pytest.mark.parametrize(
    "start",
    [[1000, 5], {"b": 5, "a": 1000}, np.random.default_rng(0).normal([1000, 5], 0.1, (9, 2))],
)
def test_a_start_leads_to_mass_that_is_hard_to_find(method, start):
    def log_density(x):
        return normal(x - [1000, 5]) if abs(x[0] - 1000) < 6 else -np.inf

    assert_mean(core.sample(log_density, method, names=AB, start=start, seed=1), "a", 1000)


@pytest.mark.parametrize("kind", [core.Fixed, core.Adaptive])
def test_walks_begin_exactly_at_the_start(kind):
    run = core.sample(normal, kind(scale=1e-12), start=[3, 4], draws=1, warmup=0, seed=1)
    np.testing.assert_allclose(run.flat, [[3, 4]] * 4, atol=1e-9)


def test_an_earlier_run_is_a_start():
    target = core.Target(lambda x: (normal(x), {"c": x[0]}), ["a", "k", "b"], fixed={"k": 1})
    run = core.sample(target, "adaptive", seed=1, draws=100)
    for start in (run.flat, run.best):
        again = core.sample(target, core.Fixed(1e-12), start=start, draws=1, warmup=0, seed=1)
        assert np.abs(again.flat[:, None] - run.flat).max(axis=2).min(axis=1).max() < 1e-9


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"bounds": {"b": (0, None)}, "start": [0, -1]}, r"b = -1 outside its bounds \(0, inf\)"),
        ({"start": [0, np.nan]}, "b = nan"),
        ({"start": [0, 1, 2]}, "needs 2: a, b"),
        ({"start": np.zeros((5, 3))}, "needs 2: a, b"),
        ({"start": {"a": 0}}, "no value for b"),
        ({"start": {"a": 0, "b": 0, "c": 0}}, "'c'"),
        ({"names": ["w"], "start": {"w": np.zeros(3)}}, "3 values for w.*array parameter"),
        ({"names": None, "start": {"a": 0, "w": np.eye(2)}}, "4 values for w.*several starts"),
        ({"start": {"a": [0, 1], "b": [0, 1]}}, "2 values for a"),
        ({"start": {"a": "one", "b": 0}}, "start must hold numbers"),
        ({"start": "here"}, "start must hold numbers"),
        ({"bounds": {"c": (0, 1)}}, "bounds: 'c'"),
        ({"bounds": {"b": (1, 1)}}, "bounds of b must have low below high"),
        ({"bounds": {"b": 1}}, "bounds of b must be a pair"),
        ({"bounds": 3}, "bounds must be a dict"),
        ({"periodic": {"a": (0, None)}}, "period of a needs two finite ends"),
        ({"periodic": {"a": (-3, 3)}, "priors": {"a": stats.uniform(0, 6)}}, "do not wrap"),
        ({"periodic": {"a": (-3, 0)}, "priors": {"a": stats.expon()}}, "past its period"),
        ({"fixed": {"a": 0, "b": 0}}, "nothing to sample"),
        ({"fixed": {"a": 2}, "bounds": {"a": (0, 1)}}, "a = 2 outside"),
        ({"fixed": {"a": "one"}}, "fixed a"),
        ({"priors": {"a": stats.norm}}, "prior of a"),
        ({"priors": {"a": stats.norm(0, -1)}}, "prior of a"),
        ({"priors": {"a": stats.expon()}, "bounds": {"a": (-2, -1)}}, "bounds of a"),
        ({"names": ["a", "a"]}, "'a' is given 2 times"),
        ({"names": "ab"}, "names must be a list"),
        ({"names": None}, "names or dim"),
        ({"names": []}, "number of names"),
        ({"dim": 3}, "dim is 3"),
        ({"args": np.zeros(3)}, "args must be a tuple"),
        ({"labels": np.zeros(3)}, "labels must be a dict"),
    ],
)
def test_an_error_names_what_is_wrong(words, message):
    with pytest.raises(core.InputError, match=message):
        core.sample(normal, **{"names": AB, "draws": 1, "warmup": 0} | words)


def test_a_derived_name_may_not_be_a_parameters():
    with pytest.raises(core.InputError, match="derived name 'a'"):
        core.sample(lambda x: (normal(x), {"a": 1}), "fixed", names=AB)


def test_a_target_takes_no_second_set_of_keywords():
    with pytest.raises(core.InputError, match="bounds can go only with a function"):
        core.sample(core.Target(normal, AB), bounds={"a": (0, 1)})
