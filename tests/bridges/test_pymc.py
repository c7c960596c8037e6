"""PyMC models against exact answers, and against PyMC's own log density."""

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
import xarray as xr
from pytensor.compile.ops import wrap_py
from scipy import stats

import core


def test_supports_give_the_exact_posterior_and_evidence(agrees):
    with pm.Model() as model:
        pm.Poisson("count", pm.Gamma("rate", 2, 1), observed=4)
        pm.Binomial("k", 5, 0.3)
        pm.Uniform("u", 0, pm.Uniform("top", 1, 3))
        with pytest.warns(pm.exceptions.ImputationWarning):
            pm.Normal("y", pm.Normal("mu"), observed=np.array([1, np.nan, 2]))
    run = core.sample(core.from_pymc(model), seed=1)
    evidence = stats.nbinom(2, 0.5).logpmf(4)
    evidence += stats.multivariate_normal(cov=1 + np.eye(2)).logpdf([1, 2])
    agrees(run, evidence, rate=3, k=1.5, top=2, u=1, mu=1, **{"y[1]": 1})
    assert run["k"].dtype == np.int64


def test_a_simplex_an_ordering_and_a_potential(agrees):
    with pm.Model() as model:
        pm.Potential("seen", pt.log(pm.Dirichlet("w", np.ones(3))[0]))
        pm.Normal("m", shape=2, transform=pm.distributions.transforms.ordered)
    run = core.sample(core.from_pymc(model), seed=1)
    agrees(run, **{"w[0]": 0.5, "m[1]": np.pi**-0.5})
    assert core.evidence_label(run.findings) == "log integral"
    assert abs(run.log_evidence.value + np.log(6)) < 4 * run.log_evidence.error


def test_other_transforms_keep_pymcs_density():
    with pm.Model() as model:
        effects = pm.ZeroSumNormal("a", shape=3)
        pm.Normal("y", effects, observed=[1.0, 2, 3])
    x, point = np.array([0.3, -1.2]), {"a_zerosum__": np.array([0.3, -1.2])}
    (value, derived), gradient = core.from_pymc(model).bound_with_gradient()(x)
    with pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""):
        assert value == pytest.approx(model.compile_logp()(point))
        assert gradient == pytest.approx(model.compile_dlogp()(point))
    assert derived["a"].shape == (3,)
    assert derived["a"].sum() == pytest.approx(0)


def test_a_density_that_rounds_to_infinity_is_rejected():
    with pm.Model() as model:
        x = pm.Normal("x")
        pm.Potential("cancels", -pt.log(1 - pt.tanh(x)))
    assert np.isnan(core.from_pymc(model).log_density([30]))


def test_an_op_with_no_gradient_is_sampled_without(agrees):
    shifted = wrap_py([pt.dscalar], [pt.dscalar])(lambda x: np.asarray(x - 2))
    with pm.Model() as model:
        pm.Normal("y", shifted(pm.Normal("mu")), observed=0.0)
    agrees(core.sample(core.from_pymc(model), seed=1), mu=1)


@pytest.fixture
def towns():
    days = np.array(["2020-01-01", "2020-03-01"], "datetime64[ns]")
    with pm.Model(coords={"town": ["Åre", "Bath"], "day": days}) as model:
        mu = pm.Normal("mu", dims="town")
        pm.Deterministic("grid", mu[:, None] * np.array([1, 2]), dims=("town", "day"))
        pm.Deterministic("first", mu[:1])
        pm.Normal("y", mu, observed=pm.Data("data", np.ones(2)))
    return model


def test_dims_and_coords_reach_netcdf_through_a_session(towns, tmp_path):
    run = core.sample(core.from_pymc(towns), seed=1, draws=50)
    run.save(tmp_path / "run.mcmc")
    core.load(tmp_path / "run.mcmc").export(tmp_path / "run.nc")
    with xr.open_dataset(tmp_path / "run.nc", group="posterior") as posterior:
        assert posterior["grid"].dims == ("chain", "draw", "town", "day")
        assert posterior["first"].shape == (*run.draws.shape[:2], 1)
        found = posterior["grid"].sel(town="Åre", day="2020-03-01").values.ravel()
    assert np.array_equal(found, 2 * run["mu"][:, 0])
    chains = core.read_chains(tmp_path / "run.nc")
    assert chains.names == run.names
    assert np.array_equal(chains.draws, run.draws)


def test_changed_data_are_followed_and_never_resumed(towns, agrees, tmp_path):
    target, path = core.from_pymc(towns), tmp_path / "run.mcmc"
    first = core.sample(target, seed=1, checkpoint=path)
    pm.set_data({"data": [4.0, 6.0]}, model=towns)
    agrees(second := core.sample(target, seed=1), **{"mu[0]": 2, "mu[1]": 3})
    assert first.record.target.fingerprint != second.record.target.fingerprint
    with pytest.raises(core.InputError, match="have changed"):
        core.sample(target, seed=1, checkpoint=path)
    towns.set_dim("town", 2, coord_values=["Cork", "Derry"])
    with pytest.raises(core.InputError, match="coords have changed"):
        core.sample(target)


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (lambda: pm.Multinomial("n", 3, [0.5, 0.5]), "n is discrete"),
        (lambda: pm.Deterministic("d", pm.Normal("z") + pm.Normal.dist()), "numbers go into d"),
        (lambda: pm.Censored("c", pm.Normal.dist(), 0, None), "c is continuous but has a point"),
        (lambda: pm.HurdleGamma("h", 0.5, 2, 1), "h is continuous but has a point"),
        (lambda: pm.Normal("y", observed=1.0), "no free variable"),
        (lambda: pm.Potential("p", pm.Normal("z", shape=2)[pm.Data("i", [5])]), "initial point"),
    ],
)
def test_what_cannot_carry_over_is_named(add, message):
    with pm.Model() as model:
        add()
    with pytest.raises(core.InputError, match=message):
        core.from_pymc(model)
