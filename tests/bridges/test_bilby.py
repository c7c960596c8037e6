import warnings

import bilby
import numpy as np
import pytest
from bilby.core import prior as bp
from scipy import stats

import core

UNIT = bp.Uniform(0, 1)


class Of(bilby.Likelihood):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def log_likelihood(self, parameters=None):
        return self.function(**parameters)


FLAT = Of(lambda **_: 0.0)

with warnings.catch_warnings(action="ignore"):

    class Older(bilby.Likelihood):
        def __init__(self):
            super().__init__(parameters={"a": None, "width": 2.0})
            self.z = lambda: self.parameters["a"] / self.parameters["width"]

        def log_likelihood(self):
            return -0.5 * self.z() ** 2


class Ramp(bp.Prior):
    """With no density, which is enough for bilby's nested samplers."""

    def rescale(self, val):
        return val**0.5


def below_a(reference, a):
    return {"minimum": 0, "maximum": a}


def with_sum(parameters):
    return parameters | {"total": parameters["a"] + parameters["b"], "note": "text"}


def joint(**words):
    dist = bp.MultivariateGaussianDist(["a", "b"], **words)
    return {name: bp.MultivariateGaussian(dist, name) for name in "ab"}


@pytest.mark.parametrize(
    "prior",
    [
        bp.Uniform(-1, 3),
        bp.LogUniform(1e-3, 10),
        bp.Normal(1, 2),
        bp.PowerLaw(2, 1, 5),
        bp.Cosine(),
        bp.TruncatedGaussian(0, 1, -1, 3),
        bp.HalfNormal(2),
        bp.LogNormal(0, 2),
        bp.StudentT(1.5),
        bp.Beta(0.5, 0.5),
        bp.Gamma(0.3, 2),
        bp.Triangular(1, 0, 3),
        bp.Interped(np.linspace(0, 2, 500), np.linspace(0, 2, 500) ** 2),
    ],
    ids=lambda prior: type(prior).__name__,
)
def test_a_prior_keeps_its_density_and_quantiles(prior):
    target, shares = core.from_bilby(FLAT, {"a": prior}), np.array([0.02, 0.4, 0.9])
    values = prior.rescale(shares)
    assert target.names == ["a"]
    assert target.prior.quantiles(shares[:, None])[:, 0] == pytest.approx(values)
    found = [target.log_density([value]) for value in values]
    assert found == pytest.approx(prior.ln_prob(values), abs=1e-4)
    assert target.prior.normalisation.log_mass == 0


def test_part_of_a_sine_is_normalised_as_bilby_draws_from_it():
    target = core.from_bilby(FLAT, {"a": bp.Sine(0, np.pi / 2)})
    assert target.log_density([1]) == pytest.approx(np.log(np.sin(1)))


@pytest.mark.parametrize(
    "prior", [bp.SymmetricLogUniform(0.1, 10), bp.SlabSpikePrior(UNIT, 0.5, 0.001), Ramp()]
)
def test_a_prior_with_no_plain_density_is_sampled_by_its_quantile(prior, derived_at):
    target = core.from_bilby(Of(lambda a: a), {"a": prior})
    assert target.names == ["a_quantile"]
    assert derived_at(target, 0.3)["a"] == target.log_density([0.3]) == prior.rescale(0.3)


def test_constants_periods_and_labels_carry_over():
    priors = {
        "m": bp.Uniform(0, 5, "m", r"$\mu$", unit="kg"),
        "phase": bp.Uniform(0, 6, "phase", boundary="periodic"),
        "q": bp.Uniform(0, 1, "q_0", unit="s", boundary="reflective"),
        "n": 3,
        "c": bp.DeltaFunction(0.5),
    }
    target = core.from_bilby(Of(lambda m, phase, q, n, c: m * len(range(n)) + c), priors)
    assert target.names == ["m", "phase", "q"]
    assert target.parameters.periodic.tolist() == [False, True, False]
    assert target.labels == {"m": r"$\mu$ [kg]", "phase": r"$\phi$", "q": r"\mathrm{q\_0\ [s]}"}
    assert target.log_density([2, 1, 0.5]) == pytest.approx(6.5 - np.log(30))
    assert type(priors["n"]) is int


def test_a_builtin_likelihood_has_its_exact_evidence_and_no_warnings(agrees):
    x, y = np.arange(4.0), np.array([0.3, 0.8, 2.4, 2.9])
    likelihood = bilby.likelihood.GaussianLikelihood(x, y, lambda x, m: m * x, sigma=0.5)
    with warnings.catch_warnings(action="always"):
        run = core.sample(core.from_bilby(likelihood, {"m": bp.Normal(0, 2)}), seed=1)
    marginal = stats.multivariate_normal(cov=4 * np.outer(x, x) + 0.25 * np.eye(4))
    agrees(run, marginal.logpdf(y), m=x @ y / (x @ x + 0.25 / 4))
    assert "Warning" not in str(run.summary())
    assert bilby.core.likelihood.PARAMETERS_AS_STATE == "WARN"


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_older_convention_leaves_the_likelihood_as_it_was():
    likelihood = Older()
    assert core.from_bilby(likelihood, {"a": UNIT}).log_density([0.5]) == -0.5 / 16
    assert likelihood.parameters == {"a": None, "width": 2.0}
    with pytest.raises(core.InputError, match="has a, with no prior"):
        core.from_bilby(likelihood, {"width": UNIT})


def test_a_likelihood_with_only_a_ratio():
    class Ratio(bilby.Likelihood):
        def log_likelihood_ratio(self, parameters=None):
            return parameters["a"]

        def noise_log_likelihood(self):
            return -10

    assert core.from_bilby(Ratio(), {"a": UNIT}).log_density([0.5]) == -9.5


def test_constraints_renormalise_the_priors(agrees):
    priors = bp.PriorDict(
        {"a": bp.Uniform(0, 1), "b": bp.Uniform(0, 1), "total": bp.Constraint(0, 1)},
        conversion_function=with_sum,
    )
    state = bilby.core.utils.random.rng.bit_generator.state
    run = core.sample(core.from_bilby(Of(lambda a, b: np.log(a)), priors), seed=1)
    agrees(run, np.log(1 / 3), a=1 / 2, b=1 / 4, total=3 / 4)  # Dirichlet(2, 1, 1)
    assert bilby.core.utils.random.rng.bit_generator.state == state
    assert priors["a"].least_recently_sampled is None


def test_conditional_priors(agrees):
    below = bp.ConditionalUniform(below_a, minimum=0, maximum=0.1)
    priors = bp.ConditionalPriorDict({"b": below, "a": bp.Uniform(0, 1)})
    run = core.sample(core.from_bilby(Of(lambda a, b: np.log(b)), priors), seed=1)
    agrees(run, np.log(1 / 4), a=2 / 3, b=4 / 9)
    assert below.maximum == 0.1


def test_a_chain_of_conditions_is_rescaled_as_in_bilby(derived_at):
    priors, shares = bp.DirichletPriorDict(4, "w"), [0.2, 0.7, 0.4]
    target = core.from_bilby(FLAT, priors)
    expected = priors.rescale(["w0", "w1", "w2"], shares)
    found = derived_at(target, expected[0], *shares[1:])
    assert [found["w1"], found["w2"]] == pytest.approx(expected[1:])


def test_a_joint_prior_of_unlike_scales_with_bounds():
    priors = joint(
        mus=[0, 5e6],
        sigmas=[1e-6, 1e6],
        corrcoefs=np.array([[1, 0.8], [0.8, 1]]),
        bounds=[(0, np.inf), (-np.inf, np.inf)],
    )
    target = core.from_bilby(FLAT, {"b": priors["b"], "a": priors["a"]})
    assert target.log_density([4e6, 1e-6]) == pytest.approx(priors["a"].dist.ln_prob([1e-6, 4e6]))
    assert target.log_density([4e6, -1e-6]) == -np.inf
    assert target.prior.normalisation.log_mass == pytest.approx(np.log(0.5), abs=0.005)


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_discrete_priors(agrees):
    priors = {
        "k": bp.Categorical(3),
        "v": bp.WeightedDiscreteValues([10, 0.5, 2, 7], [1, 2, 1, 0]),
        "a": bp.Uniform(0, 1),
    }
    target = core.from_bilby(Of(lambda k, v, a: np.log([1, 2, 5][k] * v * a)), priors)
    assert target.names == ["k", "v_index", "a"]
    run = core.sample(target, seed=1)
    agrees(run, np.log(8 / 3 * 13 / 4 / 2), k=12 / 8, v=104.5 / 13, a=2 / 3)


def conditional(kind, **words):
    return {"a": bp.Uniform(0, 1), "b": kind(below_a, **words)}


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({"a": UNIT, "c": bp.Constraint(0, 1)}, "c has a Constraint"),
        (
            bp.PriorDict({"a": UNIT, "b": 5, "total": bp.Constraint(0, 1)}, None, with_sum),
            "none of .* constraints on total",
        ),
        (conditional(bp.ConditionalUniform, minimum=0, maximum=1), "b depends on a, which bilby"),
        (
            bp.ConditionalPriorDict(conditional(bp.ConditionalDeltaFunction, peak=1)),
            "compute b in the likelihood",
        ),
        (
            bp.ConditionalPriorDict({"b": bp.ConditionalUniform(below_a, minimum=0, maximum=1)}),
            "b depends on a: each of those needs a prior",
        ),
        (joint(nmodes=2, mus=[[0, 0], [1, 1]]), "joint prior of a, b cannot"),
        (joint() | {"b": 1.0}, "b needs it too"),
        ({"a": bp.Prior()}, "prior of a needs a rescale"),
        ({"a": stats.norm()}, "bad entry: a"),
        ({"a": Ramp(), "a_quantile": UNIT}, "a is sampled as a_quantile"),
        ({"a": 1.0}, "nothing to sample"),
    ],
)
def test_refusals(priors, message):
    with pytest.raises(core.InputError, match=message):
        core.from_bilby(FLAT, priors)


def test_a_marginalised_parameter_is_not_sampled():
    likelihood = Of(lambda phase: 0.0)
    likelihood.marginalized_parameters.append("phase")
    with pytest.raises(core.InputError, match="marginalised over phase"):
        core.from_bilby(likelihood, {"phase": UNIT})
