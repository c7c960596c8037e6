"""Arrays, simplexes and model checks, in all that comes out of a run."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
import xarray
from arviz_stats.base import array_stats
from rich.console import Console
from scipy import stats

import core

Y = np.random.default_rng(0).normal(1, 1, 20)
PHASE = (-np.pi, np.pi)


def everything(p):
    log_lik = -((Y - p["mu"]) ** 2 + np.log(2 * np.pi)) / 2
    value = log_lik.sum() - p["mu"] ** 2 / 2 + np.log(p["w"]) @ [1, 2, 4] - np.sum(p["z"] ** 2) / 2
    value += 4 * np.cos(p["phase"] - [np.pi, 0]).sum() - (p["k"] - 3) ** 2 / 4
    counts = np.floor(Y + 3 * p["z"][0, 0])
    return value, {"log_lik": log_lik, "twice": 2 * p["w"], "y_rep": counts, "last": p["mu"] + 1}


@pytest.fixture(scope="module")
def run():
    target = core.Target(
        everything,
        ["mu", "w", "z", "phase", "k"],
        shapes={"w": 3, "z": (2, 2), "phase": 2},
        simplex=["w"],
        integer=["k"],
        bounds={"k": (-5, 12)},
        periodic={"phase": PHASE},
        fixed={"z[0,1]": 0.25},
        labels={"w": r"\omega"},
        named=True,
    )
    return core.sample(target, seed=1, progress=False)


def with_draws(run, draws, names, **words):
    """A run of a model that would take long to sample."""
    dim = len(names)
    blank = {"periodic": [], "fixed": {}, "integers": [], "simplexes": [], "shapes": {}}
    ends = {"free": names, "lower": np.full(dim, -np.inf), "upper": np.full(dim, np.inf)}
    record = replace(
        run.record,
        target=replace(run.record.target, **blank | ends | words),
        names=names,
        draws=draws,
        log_density=np.zeros(draws.shape[:2]),
        warmup_draws=draws[:, :0],
        thin=1,
        findings={},
    )
    return core.Run(record)


def test_arrays_come_back_in_their_shapes(run):
    count = len(run.flat)
    assert (run["w"].shape, run["z"].shape) == ((count, 3), (count, 2, 2))
    assert np.all(run["z"][:, 0, 1] == 0.25)
    np.testing.assert_array_equal(run["z"][:, 1, 0], run["z[1,0]"])
    np.testing.assert_array_equal(run["twice"], 2 * run["w"])
    assert run["k"].dtype == np.int64
    assert "w" in run
    assert "w[3]" not in run
    with pytest.raises(core.InputError, match="did you mean 'twice'"):
        run["twise"]


def test_intervals_of_arrays_angles_and_integers(run):
    low, high = run.interval("w", 0.8)
    np.testing.assert_allclose([low, high], np.quantile(run["w"], [0.1, 0.9], axis=0))
    assert [end[0, 1] for end in run.interval("z")] == [0.25, 0.25]
    for kind in ("equal", "hpd"):
        low, high = run.interval("phase[0]", kind=kind)  # its mass straddles the wrap
        assert np.mean((run["phase[0]"] - low) % (2 * np.pi) <= high - low) == pytest.approx(
            0.9, abs=0.005
        )
        assert high - low < 2.2
    assert run.interval("k", 0.8, "hpd") in [(1, 4), (2, 5)]
    assert [type(end) for end in run.interval("k")] == [int, int]
    for words in ({"level": 90}, {"kind": "hdi"}):
        with pytest.raises(core.InputError, match=min(words)):
            run.interval("mu", **words)


def test_intervals_of_weighted_chains(tmp_path):
    x = np.linspace(0, 30, 30_001)
    draws = np.column_stack([x, np.floor(x)])
    np.savez(tmp_path / "a.npz", draws=draws, names=["x[1]", "x[2]"], weights=np.exp(-x))
    chains = core.read_chains(tmp_path / "a.npz")
    exact = [[-np.log(0.95), 0], [-np.log(0.05), 2]]
    np.testing.assert_allclose(chains.interval("x"), exact, atol=0.002)
    assert chains.interval("x[1]", kind="hpd") == pytest.approx((0, np.log(10)), abs=0.002)
    assert chains.summary().probabilities["x[2]"][0].probability == pytest.approx(1 - 1 / np.e)


def test_a_long_array_is_folded_around_its_worst_element(run, tmp_path):
    draws = np.random.default_rng(0).normal(size=(4, 400, 1001))
    draws[0, :, 617] += 1
    names = [*(f"z[{i}]" for i in range(1000)), "tau"]
    long = with_draws(run, draws, names, shapes={"z": [1000]})
    summary, console = long.summary(), Console(width=100, record=True)
    console.print(summary)
    for text in (str(summary), console.export_text(), summary._repr_html_()):
        assert len(text.splitlines()) < 20
        assert "z[617] mixes worst" in text
        assert "996 of the 1,000 elements of z" in text
        assert "tau" in text
    assert [row.name for row in summary["z"]] == names[:-1]
    assert len(str(summary["z"]).splitlines()) > 1000
    assert list(summary.as_dict()["parameters"]) == names
    (path,) = summary.export(tmp_path / "all.csv")
    assert [row[0] for row in csv.reader(path.read_text().splitlines())][1:] == names

    assert "tau" in {axes.get_xlabel() for axes in long.plot("corner").axes}
    with pytest.raises(core.InputError, match="1,000 elements"):
        long.plot(parameters=["z"])


def test_model_checks_do_not_swamp_the_table(run, tmp_path):
    summary = run.summary()
    assert sum(line.startswith(("log_lik", "y_rep")) for line in str(summary).splitlines()) == 2
    assert len(summary["log_lik"]) == len(Y)
    assert list(json.loads(json.dumps(summary.as_dict()))["probabilities"]) == ["k"]
    assert "lik" not in summary.export(tmp_path / "table.md")[0].read_text()


def test_figures_take_arrays_and_put_bars_on_integers(run):
    truth = {"w": [0.2, 0.3, 0.5]}
    figure = run.plot("corner", truth, parameters=["w", "k"])
    labels = [axes.get_xlabel() for axes in figure.axes[-4:]]
    assert labels == [*(rf"${{\omega}}_{{{i}}}$" for i in range(3)), "k"]
    assert figure.axes[2].lines[0].get_xdata()[0] == 0.3
    bars = {round(bar.get_center()[0], 9): bar.get_height() for bar in figure.axes[-1].patches}
    assert bars[3] == pytest.approx(np.mean(run["k"] == 3))
    assert not np.any(np.array(figure.axes[-1].get_xticks()) % 1)
    view = core.draws_view(run)
    outlines = core.credible_regions(view, 0, run.names.index("k")).outlines[1]
    assert len(outlines) > 3
    assert all(np.ptp(line[:, 1]) < 1 for line in outlines)


def test_netcdf_keeps_dimensions_and_types(run, tmp_path):
    with xarray.open_datatree(run.export(tmp_path / "run.nc")[0]) as tree:
        for prefix in ("", "warmup_"):
            posterior = tree[f"{prefix}posterior"]
            assert list(posterior.data_vars) == ["mu", "w", "z", "phase", "k", "twice", "last"]
            assert posterior["z"].dims == ("chain", "draw", "z_dim_0", "z_dim_1")
            assert list(posterior["w"].coords["w_dim_0"]) == [0, 1, 2]
            assert posterior["k"].dtype == np.int64
            assert tree[f"{prefix}posterior_predictive"]["y_rep"].dtype == np.int64
        np.testing.assert_array_equal(tree["posterior"]["z"].values.reshape(-1, 2, 2), run["z"])


def test_arviz_loo_agrees_with_exact_leave_one_out(run, tmp_path):
    count = len(Y)  # of the other observations, and the prior as one more
    exact = stats.norm.logpdf(Y, (Y.sum() - Y) / count, np.sqrt(1 + 1 / count))
    with xarray.open_datatree(run.export(tmp_path / "run.nc")[0]) as tree:
        log_lik = tree["log_likelihood"]["log_lik"]
        found, *_ = array_stats.loo(log_lik.transpose(..., "chain", "draw").values)
    # The error of each is about |y − mu| times the Monte Carlo error of mu.
    errors = (np.abs(Y - Y.mean()) + 0.5) * run.summary()["mu"].mcse
    assert np.all(np.abs(found - exact) < 4 * errors)


@pytest.mark.parametrize("suffix", [".nc", ".csv", ".npz", ".txt"])
def test_exports_are_read_back(run, tmp_path, suffix):
    chains = core.read_chains(run.export(tmp_path / f"run{suffix}")[0])
    assert chains.names == run.names
    np.testing.assert_array_equal(chains.draws, run.draws)
    if suffix == ".nc":
        assert chains.labels["w[1]"] == r"{\omega}_{1}"
        np.testing.assert_allclose(chains.interval("phase"), run.interval("phase"))


def test_getdist_reads_elements(run, tmp_path):
    getdist = pytest.importorskip("getdist")
    run.export(tmp_path / "run.txt")
    samples = getdist.loadMCSamples(str(tmp_path / "run"), no_cache=True)
    assert samples.mean("z[1,0]") == pytest.approx(run["z[1,0]"].mean())


def test_scalars_named_like_elements_stay_scalars(run, tmp_path):
    names = [f"w[{i}]" for i in range(20)]
    plain = with_draws(run, np.random.default_rng(0).normal(size=(4, 50, 20)), names)
    assert "w" not in plain
    assert "left out" not in str(plain.summary())
    with xarray.open_datatree(plain.export(tmp_path / "run.nc")[0]) as tree:
        assert list(tree["posterior"].data_vars) == names


def flat_model(x):
    return np.log(x[:3]) @ [1, 2, 4] - np.sum(x[3:] ** 2) / 2


FLAT_WORDS = {
    "names": ["w", "m", "z", "k"],
    "shapes": {"w": 3, "m": 2, "z": 2},
    "simplex": ["w"],
    "ordered": ["m"],
    "integer": ["k"],
    "bounds": {"k": (-4, 4)},
    "fixed": {"z[0]": 1.0},
}


@pytest.mark.parametrize("method", ["auto", "adaptive"])
def test_a_run_with_constraints_seeds_others(method, tmp_path):
    first = core.sample(core.Target(flat_model, **FLAT_WORDS), method, draws=300, seed=1)
    core.Target(flat_model, **FLAT_WORDS, start=first.best)

    first.save(tmp_path / "run.mcmc")
    longer = core.load(tmp_path / "run.mcmc", target=flat_model).runs[method].extend(draws=50)
    np.testing.assert_array_equal(longer["z"], first.extend(draws=50)["z"])

    (path,) = first.export(tmp_path / "run.covmat")
    assert path.read_text().startswith("# w[0] w[1] m[0] m[1] z[1] k\n")
    assert np.linalg.eigvalsh(np.loadtxt(path)).min() > 1e-6
    assert np.loadtxt(path)[0, 0] == pytest.approx(first["w[0]"].var(ddof=1))
