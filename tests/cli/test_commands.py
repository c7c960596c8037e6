from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import core
from core.formats.session.file import read_session

SHORT = "normal -m fixed --seed 1 --warmup 100"


def test_run_prints_a_summary_to_trust(tune):
    outcome = tune("run normal --dim 3 --method adaptive --seed 1")
    assert (outcome.status, outcome.err) == (0, "")
    assert all(word in outcome.out for word in ["x3", "OK", "seed 1", "evaluations"])


def test_options_reach_the_target_the_method_and_the_plan(tune):
    options = "--rho 0.9 -m adaptive --no-covariance --target-rate 0.4 --chains 2 --draws 2e1"
    outcome = tune(f"run correlated -d 3 {options} --seed 5 --json")
    method = core.Adaptive(target_rate=0.4, covariance=False)
    run = core.sample(core.target("correlated", 3, rho=0.9), method, chains=2, draws=20, seed=5)
    assert outcome.status == 3
    assert outcome.json()["parameters"] == run.summary().as_dict()["parameters"]
    assert outcome.json()["evaluations"] == run.evaluations


def test_the_same_command_returns_or_extends_its_file(tune):
    first = tune(f"run {SHORT} --draws 50 -o run.mcmc --json").json()
    again = tune(f"run {SHORT} --draws 50 -o run.mcmc --json").json()
    assert again["parameters"] == first["parameters"]
    longer = tune(f"run {SHORT} --draws 80 -o run.mcmc --json").json()
    assert longer["parameters"] == tune(f"run {SHORT} --draws 80 --json").json()["parameters"]


def test_export_of_another_samplers_chains(tune):
    for number in 1, 2:
        Path(f"c.{number}.txt").write_text(f"# weight minuslogpost a\n1 9 7\n2 9 {number}.5\n")
    assert tune("export c.1.txt c.2.txt out.npz --burn-in 1").out == "out.npz\n"
    with np.load("out.npz") as arrays:
        assert arrays["draws"][..., 0].tolist() == [[1.5, 1.5], [2.5, 2.5]]


def test_run_export_diagnose(tune):
    ran = tune(f"run {SHORT} --draws 4000 -o run.mcmc --json").json()
    assert tune("export run.mcmc run.nc").out == "run.nc\n"
    outcome = tune("diagnose run.nc --json")
    assert outcome.status == 0
    assert outcome.json()["parameters"]["x1"]["mean"] == ran["parameters"]["x1"]["mean"]
    assert tune("export run.mcmc run.nc").status == 1
    assert tune("export run.mcmc run.nc --overwrite --json").json() == {"files": ["run.nc"]}


def test_diagnose_distrusts_a_transient_until_it_is_cut(tune):
    draws = np.random.default_rng(1).normal(size=2000)
    draws[:500] += 9
    pd.DataFrame({"[red]x": draws}).to_csv("chain.csv")
    assert tune("diagnose chain.csv").status == 3
    outcome = tune("diagnose chain.csv --burn-in 0.25")
    assert outcome.status == 0
    assert all(words in outcome.out for words in ["[red]x", "first 500 draws"])


def test_compare_saves_every_run(tune):
    outcome = tune("compare normal -m fixed -m adaptive --evaluations 2e4 --seed 1 -o both.mcmc")
    assert outcome.status == 0
    assert all(name in outcome.out for name in ["fixed", "adaptive"])
    assert tune("export both.mcmc o.npz").out.split() == ["o-fixed.npz", "o-adaptive.npz"]
    assert tune("export both.mcmc o.npz --run adaptive").out == "o.npz\n"
    with np.load("o.npz") as arrays:
        assert_array_equal(arrays["draws"], read_session("both.mcmc")["adaptive"].draws)


def test_compare_alone_runs_the_classic_case(tune):
    assert tune("compare --evaluations 2e4 --seed 1 -o classic.mcmc --json").json()
    records = read_session("classic.mcmc").values()
    assert [record.method for record in records] == [each.name for each in core.CLASSIC.methods]
    assert {len(record.names) for record in records} == {core.CLASSIC.dim}


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("run normal --dim 0", 2, "dimension"),
        ("run normal --dim two", 2, "'two' is not a number"),
        ("run normal -m fixed --scale -1", 2, "scale"),
        ("run normal --draws 2.5", 2, "draws"),
        ("run norml", 2, "did you mean 'normal'"),
        ("run normal -m adaptiv", 2, "did you mean 'adaptive'"),
        ("run normal --rho 0.5", 2, "--rho is for correlated"),
        ("run normal -m fixed --rungs 3", 2, "--rungs is for tempering"),
        ("run normal -o draws.csv", 2, "mcmc-tune export"),
        ("run mine.py --dim 3", 2, "--dim is for a built-in"),
        ("run", 2, "TARGET"),
        ("walk", 2, "walk"),
        ("run absent.py", 1, "absent.py"),
        ("run normal -m fixed -o no/run.mcmc", 1, "no folder"),
        ("run normal -m fixed -o mine.py", 1, "not a session"),
        ("compare -o mine.py", 1, "already exists"),
        ("export mine.py out.csv", 1, "not a session"),
        ("export mine.py out.xlsx", 2, ".xlsx"),
        ("diagnose mine.py", 1, "no rows of numbers"),
    ],
)
def test_bad_input_gets_one_line(tune, tmp_path, line, status, cause):
    (tmp_path / "mine.py").write_text("import this")
    outcome = tune(line)
    assert (outcome.status, outcome.out) == (status, "")
    [message] = outcome.err.splitlines()
    assert cause in message
    assert (tmp_path / "mine.py").read_text() == "import this"


def test_a_faulty_model_shows_its_own_traceback(tune, tmp_path):
    (tmp_path / "model.py").write_text("dim = 1\ndef log_density(x):\n    return typo\n")
    outcome = tune("run model.py -m fixed")
    assert outcome.status == 1
    assert all(words in outcome.err for words in ["model.py", "line 3", "NameError"])


def test_the_surrogate_and_then_an_exact_run_in_one_file(tune):
    line = "run correlated -d 2 --seed 1 -o run.mcmc -m"
    assert "The draws are approximate" in tune(f"{line} surrogate").out
    approximate, exact = (
        tune(f"{line} {method} --json").json() for method in ("surrogate", "auto")
    )
    assert approximate["audit"]["limit"] < 0.1
    assert approximate["evaluations"] < 200 < exact["evaluations"]
    assert exact["verdict"] == {"ok": True, "reasons": []}
    assert list(core.load("run.mcmc").runs) == ["surrogate", "auto"]
