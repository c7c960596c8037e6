import dataclasses
import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest
import xarray
from scipy import stats

import core
from core.cli import main
from core.targets.fingerprint import fingerprint

DECAY = "y ~ a * exp(-t / tau)"
X = np.linspace(0, 1, 12)
LINE = {"x": X, "y": 1 + 2 * X + np.random.default_rng(1).normal(0, 0.3, 12)}


def notes(run):
    return " ".join(run.summary().notes)


def test_a_line_has_the_textbook_posterior():
    run = core.sample(core.from_formula("y ~ a + b * x", LINE), seed=1, ess=4000)
    line = stats.linregress(X, LINE["y"])
    exact = stats.t(10, line.slope, line.stderr)
    assert run.verdict.ok
    shares = exact.cdf(np.quantile(run["b"], [0.05, 0.5, 0.95]))
    assert np.all(
        np.abs(shares - [0.05, 0.5, 0.95]) < 4 * np.sqrt(np.array([0.05, 0.25, 0.05]) / 4000)
    )
    assert "Assumed priors: a uniform from" in notes(run)


def test_the_evidence_is_exact_under_given_priors_and_doubted_under_assumed_ones():
    priors = {"a": stats.norm(0, 2), "b": "norm(loc=0, scale=3)"}
    run = core.sample(core.from_formula("y ~ a + b * x", LINE, error=0.3, priors=priors), seed=1)
    exact = stats.multivariate_normal(cov=4 + 9 * np.outer(X, X) + 0.09 * np.eye(12))
    assert abs(run.log_evidence.value - exact.logpdf(LINE["y"])) < 4 * run.log_evidence.error
    other = core.sample(core.from_formula("y ~ a", LINE, error=0.3), seed=1)
    with pytest.warns(UserWarning, match="second run has assumed priors for a"):
        core.log_bayes_factor(run, other)


@pytest.mark.parametrize("family", core.NOISE_FAMILIES)
def test_log_lik_and_y_rep_follow_the_family(family, tmp_path):
    t = np.arange(30.0)
    y = np.random.default_rng(1).poisson(30 * np.exp(-t / 20))
    run = core.sample(core.from_formula(DECAY, {"t": t, "y": y}, family=family), seed=1)
    at = {name: run[name][:, None] for name in run.names}
    mean = at["a"] * np.exp(-t / at["tau"])
    if family == "poisson":
        law = stats.poisson(mean)
        expected, shares = law.logpmf(y), law.cdf(run["y_rep"]) - law.pmf(run["y_rep"]) / 2
    else:
        law = stats.t(at.get("dof", 1e12), mean, at["noise"])
        expected, shares = law.logpdf(y), law.cdf(run["y_rep"])
    assert run.verdict.ok
    np.testing.assert_allclose(run["log_lik"], expected, rtol=1e-6)
    assert (shares.mean(), shares.var()) == pytest.approx((1 / 2, 1 / 12), abs=0.006)
    tree = xarray.open_datatree(run.export(tmp_path / "fit.nc")[0])
    np.testing.assert_array_equal(tree["observed_data"]["y"], y)
    np.testing.assert_array_equal(
        tree["posterior_predictive"]["y"].values.reshape(-1, 30), run["y_rep"]
    )
    np.testing.assert_array_equal(
        tree["log_likelihood"]["y"].values.reshape(-1, 30), run["log_lik"]
    )


def test_a_parameter_that_the_data_do_not_limit_is_not_ok():
    t = np.linspace(0, 1, 20)
    data = {"t": t, "y": 5 - 0.05 * t + np.random.default_rng(1).normal(0, 0.1, 20)}
    run = core.sample(core.from_formula(DECAY, data, bounds={"tau": (0, None)}), seed=1)
    assert "do not limit tau" in run.verdict.reasons[0]


def test_a_session_goes_on_with_no_data_file(decay, tmp_path):
    pd.DataFrame(decay).to_csv(tmp_path / "data.csv")
    words = {"priors": {"tau": stats.lognorm(1, scale=3)}, "bounds": {"a": (0, None)}}
    target = core.from_formula(DECAY, tmp_path / "data.csv", "dy", **words)
    run = core.sample(target, seed=1, draws=200, checkpoint=tmp_path / "fit.mcmc")
    again = core.from_formula(DECAY, tmp_path / "data.csv", "dy", **words)
    (tmp_path / "data.csv").unlink()
    [loaded] = core.load(tmp_path / "fit.mcmc").runs.values()
    assert str(loaded.summary()) == str(run.summary())
    assert [each.source for each in core.fit_parameters(loaded)] == ["assumed", "prior"]
    longer = loaded.extend(draws=100, checkpoint=None)
    resumed = core.sample(again, seed=1, draws=300, checkpoint=tmp_path / "fit.mcmc")
    np.testing.assert_array_equal(longer.draws, resumed.draws)
    script = {}
    exec(core.as_python({"fit": loaded}), script)
    np.testing.assert_array_equal(script["runs"]["fit"].draws, run.draws)


def test_workers_give_the_same_draws(decay, decay_run):
    run = core.sample(core.from_formula(DECAY, decay), seed=1, workers=2)
    np.testing.assert_array_equal(run.draws, decay_run.draws)


def test_the_fingerprint_follows_the_data_and_the_formula(decay):
    given = {"bounds": {"a": (0, 9), "tau": (0, 9), "noise": (0, 1)}}
    target = core.from_formula(DECAY, decay, **given)
    others = [
        core.from_formula(DECAY, decay | {"t": decay["t"] * 1.001}, **given),
        core.from_formula(DECAY.replace("/", "*"), decay, **given),
    ]
    assert len({fingerprint(each) for each in [target, *others]}) == 3
    assert fingerprint(pickle.loads(pickle.dumps(target))) == fingerprint(target)


@pytest.mark.parametrize(
    "change", [{"formula": "y ~ b * t"}, {"formula": "y ~ ("}, {"rows": np.ones(3)}, {"given": {}}]
)
def test_a_damaged_fit_is_refused_on_load(change, decay_run, tmp_path):
    target = dataclasses.replace(decay_run.record.target, fit=decay_run.record.target.fit | change)
    core.Run(dataclasses.replace(decay_run.record, target=target)).save(tmp_path / "fit.mcmc")
    with pytest.raises(core.FileError):
        core.load(tmp_path / "fit.mcmc")


def test_a_misfit_is_told_apart_from_the_verdict(decay, decay_run):
    run = core.sample(core.from_formula("y ~ a + b * t", decay), seed=1)
    assert run.verdict.ok
    assert "does not fit the data. The residuals follow a pattern along t" in notes(run)
    assert "no misfit" in notes(decay_run)


@pytest.mark.parametrize(
    ("fault", "words", "cause"),
    [
        (lambda z, x: 2 * z, {"error": 1}, "scatter more"),
        (lambda z, x: z / 2, {"error": 1}, "scatter less"),
        (lambda z, x: z + 9 * (x == 17), {}, "Row 18 lies"),
        (lambda z, x: z * (1 + x), {}, "grow with"),
    ],
)
def test_each_kind_of_misfit_is_named(fault, words, cause):
    x = np.arange(100.0)
    data = {"x": x, "y": x + fault(np.random.default_rng(1).normal(size=100), x)}
    assert cause in str(core.goodness_of_fit(core.from_formula("y ~ a + b * x", data, **words)))


def test_true_models_are_rarely_told_that_they_do_not_fit():
    rng, x = np.random.default_rng(1), np.repeat(np.arange(6.0), 5)
    tables = ({"x": x, "y": np.sort(rng.normal(x.reshape(6, 5))).ravel()} for _ in range(100))
    alarms = sum(not core.goodness_of_fit(core.from_formula("y ~ a + b * x", t)).ok for t in tables)
    assert alarms <= stats.binom(100, 0.01).ppf(0.999)


def test_the_bands_are_those_of_the_draws(decay_run):
    [panel] = core.fit_view(decay_run).panels
    a, noise = decay_run["a"], decay_run["noise"]
    np.testing.assert_allclose(panel.band[:, 0], np.quantile(a, [0.025, 0.975]), atol=a.std() / 2)
    new_sd = np.sqrt(a.var() + np.mean(noise**2))
    assert np.ptp(panel.predictive[:, 0]) == pytest.approx(2 * 1.96 * new_sd, rel=0.1)


def test_a_figure_of_several_predictors_keeps_their_names_as_text():
    rng = np.random.default_rng(1)
    u, v = rng.random((2, 5000))
    data = {r"$\bad{$": u, "v": v, "y": u + 2 * v + rng.normal(0, 0.1, 5000)}
    run = core.sample(core.from_formula(r"y ~ a * `$\bad{$` + b * v", data), seed=1, ess=200)
    run.plot("fit").savefig(io.BytesIO(), format="png")
    first, _ = core.fit_view(run).panels
    assert len(first.x) <= 4000
    assert np.std(first.y - first.x) == pytest.approx(0.1, rel=0.1)


def test_the_command(decay, tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(decay).to_csv("data.csv", sep=";", decimal=",", index=False)
    words = "-e dy --bounds tau=0:2*pi --prior a=norm(5,1) --fixed c=0 --start tau=2 --seed 1"
    line = ["fit", "data.csv", f"{DECAY} + c", *words.split(), "--json", "-o", "fit.mcmc"]
    assert main([*line, "--plot", "fit.png"]) == 0
    result = json.loads(capfd.readouterr().out)
    assert result["parameters"]["tau"]["mean"] == pytest.approx(2.5, abs=0.15)
    assert [each["source"] for each in result["priors"]] == ["prior", "bounds", "fixed"]
    assert result["goodness_of_fit"]["dof"] == 38
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")
    assert main(["plot", "fit.mcmc", "-k", "fit", "-o", "fit.pdf"]) == 0
    assert main([*line, "--bounds", "a=1"]) == 2
    assert "like --bounds tau=0:10" in capfd.readouterr().err


def test_a_rival_period_gets_its_weight_and_is_missed_by_no_ok_run():
    rng = np.random.default_rng(0)
    t = np.arange(30) + rng.normal(0, 0.01, 30)  # nightly, but for a few short gaps
    t = np.append(t, t[:5] + 0.02)
    y = np.sin(2 * np.pi * t / 3.3) + rng.normal(0, 0.4, 35)
    formula = "y ~ a * sin(2 * pi * f * t) + b * cos(2 * pi * f * t)"
    target = core.from_formula(formula, {"t": t, "y": y}, error=0.4, bounds={"f": (0.1, 1)})
    run = core.sample(target, seed=1)
    f = np.linspace(0.1, 1, 9000)
    basis = np.stack([wave(2 * np.pi * f[:, None] * t) for wave in (np.sin, np.cos)], axis=1) / 0.4
    gram, pull = basis @ basis.transpose(0, 2, 1), (basis @ y / 0.4)[..., None]
    mass = (
        np.exp(np.sum(pull * np.linalg.solve(gram, pull), (1, 2)) / 2) / np.linalg.det(gram) ** 0.5
    )
    assert run.verdict.ok
    assert np.mean(run["f"] < 0.5) == pytest.approx(mass[f < 0.5].sum() / mass.sum(), abs=0.06)
    stuck = core.sample(target, core.Fixed(scale=1e-3), seed=1, draws=200)
    assert any("no draw is near them" in reason for reason in stuck.verdict.reasons)


def test_a_factor_known_only_by_its_logarithm_does_not_drag_the_rest():
    x = np.linspace(290, 320, 15)
    y = 4e9 * np.exp(-7500 / x) + np.random.default_rng(1).normal(0, 0.03, 15)
    runs = [
        core.sample(core.from_formula(formula, {"x": x, "y": y}, error=0.03), seed=1)
        for formula in ("y ~ a * exp(-b / x)", "y ~ exp(c - b / x)")
    ]
    one, other = (run.summary()["b"] for run in runs)
    assert runs[0].verdict.ok
    assert np.log(runs[0]["a"]).std() > 1
    assert abs(one.mean - other.mean) < 4 * np.hypot(one.mcse, other.mcse)
