"""Walkers, replicates, angles and sampler columns in others' files."""

import dataclasses
import gzip
import json
import lzma
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import core
from tests.formats.readers.texts import LOG_L, NAMES, NOISE, POINTS, ROWS, W, cosmosis, ptmcmc, rows

FAULTS = Path(__file__).parents[4] / "shared" / "chains" / "faults"
SHARED = [path.name for path in sorted(FAULTS.glob("*")) if ".expected" not in path.name]
ABSENT = pytest.param(None, marks=pytest.mark.skip(reason="../shared/chains is absent"))


@pytest.mark.parametrize("name", SHARED or [ABSENT])
def test_shared_files_give_their_expected_values(read, save, name):
    expected = json.loads((FAULTS / name).with_suffix(".expected.json").read_text())
    text = (FAULTS / name).read_text()
    chains = read({name: text if name.endswith(".json") else save(text)})
    summary = chains.summary()
    assert {n: summary[n].mean for n in expected["means"]} == pytest.approx(expected["means"], 1e-6)
    first = summary[next(iter(expected["means"]))]
    found = dict(zip(["chains", "draws"], chains.draws.shape, strict=False))
    found |= {"ok": summary.verdict.ok, "rhat_first": round(first.rhat, 3)}
    found |= {"ess_bulk_first": round(first.ess_bulk)}
    assert all(found[key] == expected[key] for key in found.keys() & expected.keys()), found


@pytest.mark.parametrize("sampler", ["emcee", "zeus"])
def test_cosmosis_walkers_are_chains(read, save, sampler):
    steps = NOISE.swapaxes(0, 1).reshape(-1, 2)[:-1]  # the last step is unfinished
    text = cosmosis(sampler, "prior post", "walkers=4") + rows(steps, -(steps**2), sep="\t")
    chains = read({"out.txt": save(text + "#mean_acceptance_fraction=0.3\n")})
    assert chains.names == ["m--a", "m--b"]
    assert_allclose(chains.draws, NOISE[:, :-1])


def test_a_flattened_ensemble_is_told_by_its_repeats(read):
    walkers = NOISE.copy()
    for walker, step in zip(
        *np.nonzero(np.random.default_rng(2).random((4, 299)) < 0.5), strict=True
    ):
        walkers[walker, step + 1] = walkers[walker, step]
    assert_allclose(read({"flat.txt": rows(walkers.swapaxes(0, 1).reshape(-1, 2))}).draws, walkers)
    assert len(read({"in_turn.txt": rows(walkers.reshape(-1, 2))}).draws) == 1


@pytest.mark.parametrize("is_named", [True, False])
def test_revbayes_replicates_are_chains(read, save, is_named):
    apart = NOISE[:2, :, 0] + [[0], [10]]
    if is_named:
        table = rows(np.arange(600), np.arange(600) % 2, apart.T.ravel(), sep="\t")
        text = "Iteration\tReplicate_ID\trate\n" + table
    else:
        text = "Iteration\trate\n" + rows(np.arange(600) % 300, apart.ravel(), sep="\t")
    chains = read({"model.log": save(text)})
    assert_allclose(chains.draws, apart[..., None])
    assert chains.summary()["rate"].rhat > 1.5


ANGLES = (0.2 * NOISE[..., :1]) % (2 * np.pi)


def assert_is_an_angle(row):
    assert np.sin(row.mean) == pytest.approx(0, abs=0.02)
    assert row.sd == pytest.approx(0.2, rel=0.05)


@pytest.mark.parametrize("suffix", [".txt", ".nc", ".npz"])
def test_our_exported_angle_is_read_as_an_angle(tmp_path, make_record, suffix):
    record = make_record(["phi"], 4, 300, draws=ANGLES)
    ends = {"lower": np.zeros(1), "upper": np.full(1, 2 * np.pi), "periodic": ["phi"]}
    record = dataclasses.replace(record, target=dataclasses.replace(record.target, **ends))
    paths = core.Run(record).export(tmp_path / f"run{suffix}")
    assert_is_an_angle(core.read_chains(paths).summary()["phi"])


def test_cobayas_angle_and_label(read):
    text = "# weight minuslogpost phi\n" + rows(np.ones(1200), ROWS[:, 1], ANGLES.ravel())
    info = "params:\n  phi: {prior: {min: 0, max: 6.283185}, periodic: true, latex: \\phi}\n"
    chains = read({"c.1.txt": text, "c.updated.yaml": info})
    assert_is_an_angle(chains.summary()["phi"])
    assert chains.labels == {"phi": r"$\phi$"}


@pytest.mark.parametrize("suffix", [".json", ".hdf5"])
def test_bilby(tmp_path, suffix):
    posterior = {"phi": ANGLES.ravel(), "log_likelihood": ROWS[:, 0], "log_prior": ROWS[:, 1]}
    priors = {"phi": {"kwargs": {"minimum": 0, "maximum": 2 * np.pi, "boundary": "periodic"}}}
    path = tmp_path / f"toy_result{suffix}"
    if suffix == ".json":
        content = {name: values.tolist() for name, values in posterior.items()}
        content["snr"] = [{"__complex__": True, "real": 1, "imag": 2}] * 1200
        path.write_text(json.dumps({"posterior": {"content": content}, "priors": priors}))
    else:
        with h5py.File(path, "w") as file:
            file.create_group("posterior").update(posterior)
            file.update(priors=json.dumps(priors), search_parameter_keys=["phi"])
    [row] = core.read_chains(tmp_path).summary()
    assert_is_an_angle(row)


def test_a_variable_computed_in_xarray_keeps_its_own_name(tmp_path, make_record):
    record = make_record()
    record.target.labels["tau"] = r"$\tau$"
    [path] = core.Run(record).export(tmp_path / "run.nc")
    posterior = xr.load_dataset(path, group="posterior", engine="h5netcdf")
    posterior["tau2"] = (posterior["tau"] ** 2).assign_attrs(posterior["tau"].attrs)
    posterior.to_netcdf(tmp_path / "new.nc", group="posterior", engine="h5netcdf")
    posterior[["tau2"]].to_netcdf(path, mode="a", group="posterior", engine="h5netcdf")
    for chains in map(core.read_chains, [tmp_path / "new.nc", path]):
        assert (chains.names, list(chains.labels)) == (["mu", "tau", "tau2"], ["tau"])
        assert_allclose(chains.draws[..., 1:], record.draws[..., 1:] ** [1, 2])


def draws_df(**more):
    chain, iteration = np.indices((4, 300)).reshape(2, -1) + 1
    counters = {".chain": chain, ".iteration": iteration, ".draw": np.arange(1200) + 1}
    return pd.DataFrame({"a": ROWS[:, 0], "b": ROWS[:, 1], **more, **counters})


@pytest.mark.parametrize(("name", "kind"), [("divergent__", int), ("diverging", bool)])
def test_divergences_in_a_table_are_counted(read, save, name, kind):
    flags = (np.arange(1200) % 5 == 0).astype(kind)
    chains = read({"fit.csv": save(draws_df(**{name: flags}).to_csv(index=False))})
    assert chains.names == ["a", "b"]
    assert "240 of 1,200 transitions diverged" in chains.verdict.reasons[0]


def test_long_form(read, save):
    counters = [".chain", ".iteration", ".draw"]
    long = draws_df().melt(counters, var_name=".variable", value_name=".value")
    chains = read({"long.csv": save(long.to_csv(index=False))})
    assert chains.names == ["a", "b"]
    assert_allclose(chains.draws, NOISE)
    indexed = long.assign(i=np.repeat([1, 2], 1200), **{".variable": "theta"})
    chains = read({"long.csv": indexed.sample(frac=1, random_state=1).to_csv()})
    assert_allclose(chains.draws[..., chains.names.index("theta[2]")], NOISE[..., 1])


def test_montepython_rows_above_the_last_update_are_left_out(read, save):
    update = "# After {} accepted steps: update proposal with max(R-1) = 0.5\n"
    text = f"1 9 7.5\n{update.format(1)}3 9 8.5\n{update.format(2)}2 9 0.5\n# other\n1 9 1.5\n"
    chains = read({"2024-01-31_100__1.txt": save(text), "2024-01-31_100_.paramnames": "h\n"})
    assert chains.draws.ravel().tolist() == [0.5, 0.5, 1.5]


def test_montepythons_mixed_separators_from_a_spreadsheet(read):
    chains = read({"g_1.txt": "sep=;\n2  9.5;0,5;1\n1  9.5;1,5;2\n", "g.paramnames": NAMES})
    assert chains.flat.tolist() == [[0.5, 1], [0.5, 1], [1.5, 2]]


def test_columns_that_a_spreadsheet_left_with_points(read):
    chains = read({"t.csv": "a;b\n0,5;0.25\n2.5e-09;0.75\n"})
    assert chains.flat.tolist() == [[0.5, 0.25], [2.5e-9, 0.75]]


def test_ptmcmcsampler(read, save):
    texts = {"chain_1.0.txt": save(ptmcmc(ROWS)), "chain_2.41.txt": ptmcmc(2 * ROWS)}
    assert read(texts).names == ["x1", "x2"]
    chains = read(texts | {"pars.txt": "a\nb\n", "cov.npy": "", "AM_jump.txt": "0.3\n"}, ".")
    assert chains.names == ["a", "b"]
    assert_allclose(chains.draws, ROWS[None])


def test_parameters_between_0_and_1_are_not_taken_for_rates(read):
    table = np.random.default_rng(1).random((100, 6))
    assert_allclose(read({"chain_1.txt": rows(table)}).draws, table[None])


def test_multinest_equal_weights_with_fortran_exponents(read, save):
    text = "0.15D+01 0.25-101 -0.1E+01\n0.25E+01 0.35E+00 0.49-323\n"
    chains = read({"1-post_equal_weights.dat": save(text), "1-params.json": '["a", "b"]'})
    assert (chains.names, chains.flat.tolist()) == (["a", "b"], [[1.5, 0.25e-101], [2.5, 0.35]])


def test_equal_weights_in_the_order_of_likelihood_are_no_chain(read):
    kept = np.random.default_rng(1).random(3000) < W / W.max()
    chains = read({"1-post_equal_weights.dat": rows(POINTS[kept], LOG_L[kept])})
    assert chains.verdict.ok
    assert chains.summary()["x1"].ess_bulk == pytest.approx(kept.sum())


def test_beast_vectors_and_text_are_left_out(read, save):
    text = (
        "# BEAST v1.10\nstate\tbreaks\troot\trate\n0\t{0.2,1,7}\tPeru\t4.5\n9\t{0.3}\tMali\t5.5\n"
    )
    chains = read({"run.log": save(text)})
    assert (chains.names, chains.flat.tolist()) == (["rate"], [[4.5], [5.5]])


def test_a_ragged_revbayes_vector_shifts_no_other_column(read, save):
    lines = ["Iteration Prior n[1] n[2] rate", "0 -1 3 4 0.5", "1 -2 5 6 7 1.5", "2 -3 8 2.5", ""]
    chains = read({"rj.log": save("\n".join(lines).replace(" ", "\t"))})
    assert chains.names == ["Prior", "n[1]", "n[2]", "rate"]
    assert_array_equal(chains.flat, [[-1, 3, 4, 0.5], [-2, 5, 6, 1.5], [-3, 8, np.nan, 2.5]])


@pytest.mark.parametrize(("suffix", "library"), [(".gz", gzip), (".xz", lzma)])
def test_compressed_text(tmp_path, suffix, library):
    for name, text in {"g_1.txt": "2 9 0.5 1\n1 9 1.5 2\n", "g.paramnames": NAMES}.items():
        (tmp_path / f"{name}{suffix}").write_bytes(library.compress(text.encode()))
    chains = core.read_chains(tmp_path)
    assert (chains.names, chains.flat[:, 0].tolist()) == (["a", "b"], [0.5, 0.5, 1.5])
