"""What every bridge must do: go to workers, come from a file, resume, and be optional."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pints
import pytest
from scipy import stats

import core
from core.targets.fingerprint import fingerprint

# Each has a class or a lambda that no worker can import, and sleeps if asked to.
MODELS = {
    "lmfit": """
params = lmfit.Parameters(usersyms={"twice": lambda a: 2 * a})
params.add("a", 0.5, min=-5, max=5)
params.add("b", expr="twice(a)")
target = core.from_lmfit(lambda p: pause() or p["b"] - data, params)
""",
    "cobaya": """
class Data(cobaya.Likelihood):
    params = {"b": None}

    def logp(self, **_):
        pause()
        return -0.5 * np.sum((self.provider.get_param("b") - data) ** 2)

params = {"a": {"prior": [-5, 5], "drop": True}, "b": "lambda a: 2 * a"}
target = core.from_cobaya({"likelihood": {"data": Data}, "params": params})
""",
    "bilby": """
class Data(bilby.Likelihood):
    def log_likelihood(self):
        pause()
        return -0.5 * np.sum((2 * self.parameters["a"] - data) ** 2)

priors = {"a": bilby.prior.PowerLaw(0, 0.01, 5), "b": bilby.prior.Constraint(0, 8)}
priors = bilby.prior.PriorDict(priors, conversion_function=lambda p: p | {"b": 2 * p["a"]})
target = core.from_bilby(Data(), priors)
""",
    "pymc": """
with pymc.Model() as model:
    b = pymc.Deterministic("b", 2 * pymc.HalfNormal("a", 5))
    pymc.Normal("y", b, observed=data)
target = core.from_pymc(model)
""",
    "numpyro": """
def model(y):
    b = numpyro.deterministic("b", 2 * numpyro.sample("a", numpyro.distributions.HalfNormal(5)))
    numpyro.sample("y", numpyro.distributions.Normal(b), obs=y)

target = core.from_numpyro(model, data)
""",
}
pytestmark = pytest.mark.filterwarnings("ignore:.*deprecated behaviour:FutureWarning")


@pytest.fixture(params=MODELS)
def library(request):
    return request.param


def source(library, data=(2.5, 3.5)):
    head = f"import {library}, core, numpy as np\ndata = np.array({data})\npause = lambda: None\n"
    return head + MODELS[library]


def as_in_a_script(library, **words):
    exec(source(library, **words), variables := {"__name__": "__main__"})
    return variables


def test_workers_files_and_checkpoints_give_the_same_draws(library, tmp_path):
    target, words = as_in_a_script(library)["target"], {"seed": 1, "draws": 200}
    alone = core.sample(target, **words)
    assert np.array_equal(alone["b"], 2 * alone["a"])
    shared = core.sample(target, workers=2, **words)
    assert np.array_equal(shared.draws, alone.draws)
    assert shared.log_evidence == alone.log_evidence

    (model := tmp_path / "model.py").write_text(source(library))
    core.sample(model, checkpoint=tmp_path / "run.mcmc", workers=2, **words)
    (stored,) = core.load(tmp_path / "run.mcmc").runs.values()
    assert np.array_equal(stored.extend(100).draws, alone.extend(100).draws)


def test_threads_that_share_a_target_do_not_share_a_point(library):
    variables, points = as_in_a_script(library), np.linspace(0.5, 3, 12)[:, None]
    expected = [variables["target"].log_density(point) for point in points]
    variables["pause"] = lambda: time.sleep(0.002)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(variables["target"].log_density, points)) == expected


def test_the_fingerprint_follows_the_data_and_not_the_calls(library):
    fresh, used = (as_in_a_script(library)["target"] for _ in range(2))
    used.log_density([1])
    other = as_in_a_script(library, data=(2.5, 3.6))["target"]
    assert fingerprint(fresh) == fingerprint(used) != fingerprint(other)


def test_a_missing_library_names_its_extra(library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    arguments = [{}] if library in ("cobaya", "pymc") else [print, {}]
    with pytest.raises(core.InputError, match=rf"pip install 'mcmc-tuner\[{library}\]'"):
        getattr(core, f"from_{library}")(*arguments)


def test_no_library_is_imported_until_it_is_used():
    code = (
        "import core, sys; core.from_lmfit, core.from_cobaya, core.from_bilby; "
        "core.from_pymc, core.from_numpyro; "
        f"assert not {set(MODELS)} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_pints_log_posterior_is_a_log_density(agrees):
    class Line(pints.ForwardModel):
        def n_parameters(self):
            return 1

        def simulate(self, parameters, times):
            return parameters[0] * times

    times, y = np.arange(4.0), np.array([0.3, 0.8, 2.4, 2.9])
    problem = pints.SingleOutputProblem(Line(), times, y)
    posterior = pints.LogPosterior(
        pints.GaussianKnownSigmaLogLikelihood(problem, 0.5), pints.GaussianLogPrior(0, 2)
    )
    run = core.sample(posterior, names=["m"], seed=1)
    agrees(run, m=times @ y / (times @ times + 0.25 / 4))
    marginal = stats.multivariate_normal(cov=4 * np.outer(times, times) + 0.25 * np.eye(4))
    assert abs(run.log_evidence.value - marginal.logpdf(y)) < 4 * run.log_evidence.error
