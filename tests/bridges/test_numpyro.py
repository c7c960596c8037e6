"""NumPyro models against exact answers, and against NumPyro's own log density."""

import pickle

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from numpyro import sample
from numpyro.contrib.control_flow import scan
from numpyro.infer.util import potential_energy
from scipy import stats

import core


def normal_mean(y):
    mu = sample("mu", dist.Normal(0, 2))
    with numpyro.plate("unit", len(y)):
        numpyro.deterministic("residual", y - mu)
        sample("y", dist.Normal(mu, 1), obs=y)


def test_supports_give_the_exact_posterior_and_evidence(agrees):
    def model():
        sample("count", dist.Poisson(sample("rate", dist.Gamma(2, 1))), obs=4)
        sample("kind", dist.Categorical(sample("w", dist.Dirichlet(jnp.ones(3)))), obs=0)
        sample("k", dist.Binomial(5, 0.3))
        top = sample("top", dist.Uniform(1, 3))
        sample("u", dist.Uniform(0, top))

    run = core.sample(core.from_numpyro(model), seed=1)
    evidence = stats.nbinom(2, 0.5).logpmf(4) - np.log(3)
    agrees(run, evidence, rate=3, k=1.5, top=2, u=1, **{"w[0]": 0.5})
    assert run["k"].dtype == np.int64
    assert not jax.config.jax_enable_x64


def test_the_density_is_numpyros_in_double_precision():
    def model(y):
        factor = sample("L", dist.LKJCholesky(2, 2.0))
        effects = sample("a", dist.ZeroSumNormal(1.0, (3,)))
        numpyro.factor("tilt", effects[0] * factor[1, 0])

        def step(last, seen):
            x = sample("x", dist.Uniform(last - 1, last + 2))
            with numpyro.handlers.scale(scale=2.5), numpyro.handlers.mask(mask=seen > 0):
                sample("y", dist.Normal(x, 1), obs=seen)
            return x, None

        scan(step, y[0], y)

    y, x = jnp.array([0.5, -1, 2]), np.random.default_rng(0).normal(size=6)
    target = core.from_numpyro(model, y)
    (value, derived), gradient = target.bound_with_gradient()(x)
    with jax.enable_x64(True):

        def energy(x):
            return potential_energy(model, (wide,), {}, {"L": x[:1], "a": x[1:3], "x": x[3:]})

        wide = np.asarray(y, float)
        expected, slope = map(np.asarray, jax.jit(jax.value_and_grad(energy))(x))
    assert value == pytest.approx(-expected, rel=1e-12)
    assert gradient == pytest.approx(-slope, rel=1e-10)
    assert {k: v.shape for k, v in derived.items()} == {"L": (2, 2), "a": (3,), "x": (3,)}


def test_values_that_obs_mask_hides_are_imputed(agrees):
    def model(y):
        mu = sample("mu", dist.Normal(0, 1))
        with numpyro.plate("unit", 3):
            sample("y", dist.Normal(mu, 1), obs=y, obs_mask=~np.isnan(y))

    target = core.from_numpyro(model, y=np.array([1, np.nan, 2]))
    assert target.names == ["mu", "y_unobserved[1]"]
    evidence = stats.multivariate_normal(cov=1 + np.eye(2)).logpdf([1, 2])
    agrees(core.sample(target, seed=1), evidence, mu=1, **{"y[1]": 1})


def test_a_density_that_rounds_to_infinity_is_rejected():
    def model():
        numpyro.factor("cancels", -jnp.log(1 - jnp.tanh(sample("x", dist.Normal()))))

    assert np.isnan(core.from_numpyro(model).log_density([30]))


def test_a_flat_prior_gives_no_evidence():
    def model():
        sample("y", dist.Normal(sample("mu", dist.Normal().mask(False))), obs=0.0)

    assert core.evidence_label(core.sample(core.from_numpyro(model), seed=1).findings) == (
        "log integral"
    )


def test_changed_data_are_followed_and_never_resumed(agrees, tmp_path):
    target, path = core.from_numpyro(normal_mean, y := np.ones(4)), tmp_path / "run.mcmc"
    first = core.sample(target, seed=1, checkpoint=path)
    assert first.record.target.dims == {"residual": ["unit"]}
    y += 2
    agrees(second := core.sample(target, seed=1), mu=12 / 4.25)
    assert first.record.target.fingerprint != second.record.target.fingerprint
    with pytest.raises(core.InputError, match="have changed"):
        core.sample(target, seed=1, checkpoint=path)


def test_changed_bounds_are_refused():
    target = core.from_numpyro(lambda top: sample("u", dist.Uniform(0, top)), top := np.ones(2))
    top[1] = 5
    with pytest.raises(core.InputError, match="bounds have changed"):
        core.sample(target)


def test_double_precision_data_survive_pickling():
    with jax.enable_x64(True):
        target = core.from_numpyro(normal_mean, jnp.array([0.1, 0.7]))
    assert pickle.loads(pickle.dumps(target)).log_density([0.3]) == target.log_density([0.3])


def subsampled():
    with numpyro.plate("rows", 10, subsample_size=3):
        sample("z", dist.Normal())


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (subsampled, "plate rows takes a subsample"),
        (lambda: sample("n", dist.Multinomial(3, jnp.ones(2) / 2)), "n has the support"),
        (lambda: sample("d", dist.Delta(1.0)), "d is a Delta"),
        (lambda: sample("y", dist.Normal(), obs=1.0), "no free variable"),
        (lambda: 1 if sample("z", dist.Normal()) > 0 else 0, "could not trace"),
    ],
)
def test_what_cannot_carry_over_is_named(model, message):
    with pytest.raises(core.InputError, match=message):
        core.from_numpyro(model)
