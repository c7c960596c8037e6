import dataclasses
import json
from pathlib import Path

import emcee
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

from core.diagnostics.summary import summarize
from core.errors import FileError
from core.formats.exports import export_runs
from core.formats.readers.joining import read_chain_files

REAL = Path(__file__).parents[3] / "shared" / "chains"
EXPECTED = json.loads((REAL / "expected.json").read_text()) if REAL.is_dir() else {}
ABSENT = pytest.param(None, marks=pytest.mark.skip(reason="../shared/chains is absent"))

STAN = """# stan_version_major = 2
# method = sample (Default)
#     num_warmup = 3
#     save_warmup = true
#     thin = 2
lp__,divergent__,mu
-1,1,9
-1,0,8
# Adaptation terminated
-1,0,1.5
-1,1,2.5
"""


@pytest.fixture
def read(tmp_path):
    def read_texts(texts):
        for name, text in texts.items():
            (tmp_path / name).write_text(text)
        return read_chain_files([tmp_path / name for name in texts])

    return read_texts


@pytest.mark.parametrize("name", list(EXPECTED) or [ABSENT])
def test_real_files_give_the_figures_of_arviz(name):
    expected = EXPECTED[name]
    if name == "getdist_montepython":
        expected = json.loads((REAL / name / "after_last_update.json").read_text())
    chains = read_chain_files([REAL / file for file in expected["files"]])
    assert chains.draws.shape[:2] == (expected["chains"], expected["draws"])
    summary = summarize(chains.draws, chains.names)
    for parameter, figures in expected["parameters"].items():
        for figure, value in figures.items():
            if value is not None:
                assert getattr(summary[parameter], figure) == pytest.approx(value, rel=0.01)


@pytest.mark.parametrize("suffix", [".nc", ".csv", ".txt", ".npz"])
@pytest.mark.parametrize(
    "names", [["x"], ["chain", "draw", "lp", "a/b", "θ[1]", "=1+1", "<b>", 'a,"b"', "e__", "1"]]
)
def test_our_exports_read_back(tmp_path, make_record, suffix, names):
    record = make_record(names=names)
    chains = read_chain_files(export_runs(tmp_path / f"run{suffix}", {"run": record}))
    assert (chains.names, chains.notices) == (names, [])
    assert_array_equal(chains.draws, record.draws)


@pytest.mark.parametrize("suffix", [".nc", ".txt"])
def test_labels_read_back(tmp_path, make_record, suffix):
    record = make_record()
    target = dataclasses.replace(record.target, labels={"mu": r"$\mu$"})
    paths = export_runs(tmp_path / f"run{suffix}", {"": dataclasses.replace(record, target=target)})
    assert read_chain_files(paths).labels == target.labels


@pytest.mark.parametrize(
    "text", [STAN, STAN.replace("# Adaptation terminated\n", ""), STAN + "-1,0,3"]
)
def test_cmdstan_leaves_out_warmup_and_a_cut_line(read, text):
    chains = read({"out.csv": text})
    assert (chains.kind, chains.names, chains.draws.tolist()) == (
        "CmdStan",
        ["mu"],
        [[[1.5], [2.5]]],
    )
    assert "1 of 2 transitions diverged" in chains.notices[-1]


def test_weights_repeat_rows(read):
    cobaya = read({"c.1.txt": "# weight minuslogpost a chi2\n2 9 0.5 3\n1 9 1.5 3\n"})
    getdist = read({"g_1.txt": "2 9 0.5\n1 9 1.5\n", "g.paramnames": "a* \\alpha # remark\n"})
    for chains in cobaya, getdist:
        assert (chains.names, chains.draws.ravel().tolist()) == (["a"], [0.5, 0.5, 1.5])
    assert getdist.labels == {"a": r"$\alpha$"}


def test_mrbayes(read):
    chains = read({"x.run1.p": "[ID: 123]\nGen\tLnL\tr(A<->C)\t\n0\t-9\t0.1\t\n500\t-8\t0.2\t\n"})
    assert (chains.names, chains.draws.tolist()) == (["LnL", "r(A<->C)"], [[[-9, 0.1], [-8, 0.2]]])


def test_coda_keeps_the_iterations_that_all_variables_have(read):
    texts = {
        "CODAindex.txt": "a 1 3\nb[1, 2] 4 5\n",
        "CODAchain1.txt": "1 1\n2 2\n3 3\n2 20\n3 30\n",
    }
    chains = read(texts)
    assert (chains.names, chains.draws.tolist()) == (["a", "b[1, 2]"], [[[2, 20], [3, 30]]])


def test_emcee_gives_only_the_steps_taken(tmp_path):
    backend = emcee.backends.HDFBackend(tmp_path / "walk.h5")
    sampler = emcee.EnsembleSampler(6, 2, lambda x: -x @ x, backend=backend)
    sampler.random_state = np.random.RandomState(1).get_state()
    sampler.run_mcmc(np.random.default_rng(1).normal(size=(6, 2)), 5)
    backend.grow(10, None)
    chains = read_chain_files(tmp_path / "walk.h5")
    assert_array_equal(chains.draws, sampler.get_chain().swapaxes(0, 1))


def test_netcdf_with_axes_in_any_order(tmp_path):
    values = np.arange(2 * 5 * 3 * 2).reshape(2, 5, 3, 2)
    posterior = xr.Dataset({"Z": (("chain", "draw", "row", "column"), values)})
    turned = posterior.transpose("row", "draw", "column", "chain")
    turned.to_netcdf(tmp_path / "fit.nc", group="posterior", engine="h5netcdf")
    chains = read_chain_files(tmp_path / "fit.nc")
    assert chains.names[:3] == ["Z[0,0]", "Z[0,1]", "Z[1,0]"]
    assert_array_equal(chains.draws, values.reshape(2, 5, 6))


@pytest.mark.parametrize(
    ("saved", "shape"),
    [((9,), (1, 9, 1)), ((9, 2), (1, 9, 2)), ((4, 9, 2), (4, 9, 2)), ((9, 4, 2), (4, 9, 2))],
)
def test_npy_says_how_it_read_the_axes(tmp_path, saved, shape):
    np.save(tmp_path / "draws.npy", np.ones(saved, np.float32))
    chains = read_chain_files(tmp_path / "draws.npy")
    assert chains.draws.shape == shape
    assert str(saved) in chains.notices[0]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({"o.csv": STAN.replace("sample (", "variational (")}, "no Markov chain"),
        ({"o.csv": STAN.partition("# Adapt")[0]}, "no draws after warm-up"),
        ({"c.txt": "# weight minuslogpost a\n-0.25 9 1\n"}, "a weight is negative"),
        ({"c.txt": "# weight minuslogpost a\n1e15 9 1\n"}, "GB of memory"),
        ({"g.txt": "1 9 1\n", "g.paramnames": "a\nb\n"}, "line 1 has 3 values"),
        ({"g.paramnames": "a\n"}, "give the chain files too"),
        ({"CODAchain1.txt": "1 0.5\n"}, "its index"),
        ({"a.out": "1 0.5\n", "a.ind": "a 1 9\n"}, "lines 1 to 9"),
        ({"run.mcmc": "SQLite"}, "is a session"),
    ],
)
def test_refusals_name_their_cause(read, texts, cause):
    with pytest.raises(FileError, match=cause):
        read(texts)


@pytest.mark.parametrize("suffix", [".nc", ".npz", ".npy"])
@pytest.mark.parametrize("kept", [0, 20, 1000])
def test_a_truncated_binary_file(tmp_path, make_record, suffix, kept):
    path = tmp_path / f"run{suffix}"
    if suffix == ".npy":
        np.save(path, make_record().draws)
    else:
        export_runs(path, {"run": make_record()})
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(FileError, match=f"cannot read .*run{suffix}"):
        read_chain_files(path)


def test_a_missing_file_and_a_folder(tmp_path):
    for path in tmp_path / "absent.csv", tmp_path:
        with pytest.raises(FileError, match="cannot read"):
            read_chain_files(path)
