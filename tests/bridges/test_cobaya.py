import copy
import logging
import sys

import numpy as np
import pytest
from cobaya.likelihood import Likelihood
from cobaya.model import get_model
from cobaya.theory import Theory
from scipy import stats

import core


class Square(Theory):
    params = {"x": None, "area": {"derived": True, "latex": "A"}}  # noqa: RUF012

    def calculate(self, state, want_derived=True, x=None):
        state["square"], state["derived"] = x**2, {"area": np.pi * x**2}

    def get_square(self):
        return self.current_state["square"]


class Measured(Likelihood):
    params = {"y": None, "width": 0.5}  # noqa: RUF012
    centre: float = 0.0

    def get_requirements(self):
        return {"square": None}

    def logp(self, y=None, width=None, _derived=None):
        return stats.norm.logpdf(self.provider.get_square() + y, self.centre, width)


def full_info():
    return {
        "theory": {"square": Square},
        "likelihood": {
            "measured": {"external": Measured, "centre": 1.5, "type": "data"},
            "wave": "lambda phase: np.cos(phase)",
        },
        "prior": {"band": "lambda x, y: stats.norm.logpdf(x - y, 0, 2)"},
        "params": {
            "logx": {"prior": {"min": -2, "max": 1}, "drop": True, "ref": 0.1, "latex": r"\ln x"},
            "x": {"value": "lambda logx: np.exp(logx)", "min": 0},
            "y": {"prior": {"dist": "gamma", "a": 3}, "ref": [1, 0.01], "renames": "offset"},
            "phase": {"prior": [0, 2 * np.pi], "periodic": True},
            "total": {"derived": "lambda area, y: area + y", "max": 1},
        },
    }


def simple_info(**blocks):
    return {"likelihood": {"l": "lambda a: -a**2"}, "params": {"a": [-1, 1]}} | blocks


@pytest.fixture
def cobayas_own(monkeypatch):
    monkeypatch.setattr("cobaya.model.logger_setup", lambda _: None)
    return get_model


def test_the_density_and_derived_values_are_cobayas(cobayas_own, derived_at):
    target, model = core.from_cobaya(full_info()), cobayas_own(full_info())
    assert target.names == list(model.parameterization.sampled_params())
    for point in model.prior.sample(10, ignore_external=True, random_state=1):
        expected = model.logposterior(point, as_dict=True)
        assert target.log_density(point) == pytest.approx(expected["logpost"], rel=1e-12)
        assert derived_at(target, *point) == expected["derived"]
    assert {"x", "area", "total", "chi2__data"} == set(expected["derived"])


def test_labels_periods_constants_and_starts_carry_over():
    target = core.from_cobaya(full_info())
    assert {"logx": r"\ln x", "area": "A"}.items() <= target.labels.items()
    assert np.array(target.names)[target.parameters.periodic].tolist() == ["phase"]
    assert (target.parameters.names[-1], target.parameters.template[-1]) == ("width", 0.5)
    starts = dict(zip(target.names, target.start.points.T, strict=True))
    assert np.all(starts["logx"] == 0.1)
    assert 0 < np.abs(starts["y"] - 1).max() < 0.05


def test_the_posterior_and_evidence_of_a_yaml_file(tmp_path, monkeypatch, agrees, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.yaml").write_text("""
likelihood:
  datum: "lambda a, b: -0.5 * (a + b - 2)**2 - 0.5 * np.log(2 * np.pi)"
prior:
  flat: "lambda a: np.log(0.25)"
params:
  a: {prior: {dist: norm, loc: 0, scale: 1}}
  b: {prior: {dist: norm, loc: 0, scale: 2}}
  c: {derived: "lambda a, b: a - b"}
  k: {value: 3, drop: true}
  twice: {derived: "lambda k: 2 * k"}
sampler: {mcmc: {Rminus1_stop: 0.1}}
output: chains/model
debug: debug.log
""")
    before = logging.root.level, logging.root.handlers[:], sys.excepthook
    run = core.sample(core.from_cobaya("model.yaml"), seed=1)
    agrees(run, stats.norm.logpdf(2, 0, 6**0.5) + np.log(0.25), a=1 / 3, b=4 / 3, c=-1)
    assert np.all(run["twice"] == 6)
    assert [path.name for path in tmp_path.iterdir()] == ["model.yaml"]
    assert (logging.root.level, logging.root.handlers, sys.excepthook) == before
    assert logging.root.manager.disable == logging.NOTSET
    assert "prior" not in "".join(capfd.readouterr())


def test_the_likelihood_is_not_called_where_an_external_prior_is_zero():
    info = simple_info(prior={"half": "lambda a: 0 if a > 0 else -np.inf"}, stop_at_error=True)
    info["likelihood"] = {"l": lambda a: [0.0][int(a < 0)]}
    assert core.from_cobaya(info).log_density([-0.5]) == -np.inf


def test_errors_in_a_likelihood_follow_stop_at_error():
    info = simple_info(likelihood={"l": lambda a: [][0]})
    assert core.from_cobaya(info).log_density([0]) == -np.inf
    with pytest.raises(IndexError):
        core.from_cobaya(info | {"stop_at_error": True}).log_density([0])


def test_the_callers_input_and_instances_are_not_changed():
    info = full_info()
    before = copy.deepcopy(info)
    expected = core.from_cobaya(info).log_density([0, 1, 2])
    assert info == before
    instance = info["likelihood"]["measured"] = Measured({"centre": 1.5})
    info["params"]["width"] = 0.5  # Cobaya reads no defaults from an instance
    assert core.from_cobaya(info).log_density([0, 1, 2]) == expected
    assert instance.provider is None


@pytest.mark.parametrize(
    ("info", "message"),
    [
        (simple_info(post={"add": {"prior": {"p": "lambda a: a"}}}), "block post"),
        (simple_info(priors={}), "'priors' .*did you mean 'prior'"),
        (simple_info(likelihood={}), "no likelihood"),
        (simple_info(params={"a": [0, 1], "unused": [0, 1]}), "unused"),
        (simple_info(params={"a": 1}), "nothing to sample"),
        (simple_info(params={"a": {"prior": [0, 1], "ref": 2}}), "reference point"),
        (simple_info(likelihood={"no_such_likelihood": None}), "no_such_likelihood"),
        ("missing.yaml", "missing.yaml"),
        (3, "info must be a dict"),
    ],
)
def test_refusals(info, message):
    with pytest.raises(core.InputError, match=message):
        core.from_cobaya(info)
