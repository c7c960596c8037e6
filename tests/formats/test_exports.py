import dataclasses
import errno
import subprocess
import sys

import getdist
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from core.errors import FileError, InputError
from core.formats.exports import EXPORTS, export_runs
from core.formats.exports import draws as csv_table

HARD_NAMES = ["chain", "chain_", "draw", "lp", "a/b", "θ[1]", "=1+1", "<b>", 'a,"b"', "."]


def read_group(path, group):
    return xr.load_dataset(path, group=group, engine="h5netcdf")


def read_table(path):
    return pd.read_csv(path)


def test_netcdf_has_the_groups_of_arviz(tmp_path, make_record):
    record = make_record()
    [path] = export_runs(tmp_path / "run.nc", {"run": record})
    assert path == tmp_path / "run.nc"
    posterior = read_group(path, "posterior")
    assert posterior["tau"].dims == ("chain", "draw")
    assert_array_equal(posterior.coords["draw"], np.arange(40))
    assert_array_equal(posterior["tau"], record.draws[..., 1])
    assert int(posterior.attrs["seed"]) == record.plan["seed"]
    assert_array_equal(read_group(path, "sample_stats")["lp"], record.log_density)
    assert_array_equal(read_group(path, "warmup_posterior")["mu"], record.warmup_draws[..., 0])
    assert_array_equal(read_group(path, "warmup_sample_stats")["lp"], record.warmup_log_density)


def test_netcdf_keeps_every_name(tmp_path, make_record):
    record = make_record(names=HARD_NAMES)
    [path] = export_runs(tmp_path / "run.nc", {"run": record})
    with xr.open_datatree(path, engine="h5netcdf") as tree:
        variables = tree["posterior"].data_vars
        assert [values.attrs["long_name"] for values in variables.values()] == HARD_NAMES
        assert list(variables) == [
            "chain__",
            "chain_",
            "draw_",
            "lp",
            "a∕b",
            *HARD_NAMES[5:9],
            "._",
        ]
        assert_array_equal(np.stack(list(variables.values()), axis=-1), record.draws)


def test_csv_holds_every_bit(tmp_path, make_record):
    record = make_record(chains=2, length=60_000)
    record.draws[1, 5] = np.nan, -np.inf
    [path] = export_runs(tmp_path / "run.CSV", {"run": record})
    table = pd.read_csv(path, dtype=str).astype(float)  # its own parser may drop the last bit
    assert list(table) == ["chain", "draw", "mu", "tau", "lp"]
    assert_array_equal(table[["chain", "draw"]], list(np.ndindex(2, 60_000)))
    assert_array_equal(table[["mu", "tau"]], record.draws.reshape(-1, 2))
    assert_array_equal(table["lp"], record.log_density.ravel())


def test_csv_keeps_every_name_as_text(tmp_path, make_record):
    table = read_table(*export_runs(tmp_path / "run.csv", {"run": make_record(names=HARD_NAMES)}))
    names = [name.replace("=", "'=") for name in HARD_NAMES]
    assert list(table) == ["chain__", "draw_", *names, "lp_"]


def load_getdist(path):
    return getdist.loadMCSamples(str(path.with_suffix("")), no_cache=True)


def test_getdist_reads_values_labels_and_ranges(tmp_path, make_record):
    record = make_record(names=["mu", "phi", "half life"])
    target = dataclasses.replace(
        record.target,
        free=["mu", "phi"],
        lower=np.array([-1.0, -10.0]),
        upper=np.array([np.inf, 10.0]),
        periodic=["phi"],
        labels={"mu": r"$\mu_0$"},
    )
    record = dataclasses.replace(record, target=target)
    paths = export_runs(tmp_path / "run.txt", {"run": record})
    assert [path.name for path in paths] == ["run.txt", "run.paramnames", "run.ranges"]
    samples = load_getdist(paths[0])
    assert_array_equal(samples.samples, record.draws.reshape(-1, 3))
    assert_array_equal(samples.loglikes, -record.log_density.ravel())
    mu, _, half_life = samples.paramNames.names
    assert (mu.label, mu.isDerived) == (r"\mu_0", False)
    assert (half_life.name, half_life.isDerived) == ("half_life", True)
    assert (samples.getLower("mu"), samples.getUpper("mu")) == (-1, None)
    assert samples.ranges.periodic == {"phi"}


def test_getdist_keeps_every_name_that_it_can(tmp_path, make_record):
    record = make_record(names=[*HARD_NAMES, "a b", "a*b", "a_b"])
    path, *_ = export_runs(tmp_path / "run.txt", {"run": record})
    assert load_getdist(path).paramNames.list() == [*HARD_NAMES, "a_b_", "a_b__", "a_b"]


def test_npz_needs_no_pickle(tmp_path, make_record):
    record = make_record(names=HARD_NAMES)
    with np.load(*export_runs(tmp_path / "run.NPZ", {"run": record})) as arrays:
        assert arrays["names"].tolist() == HARD_NAMES
        for name in ["draws", "log_density", "warmup_draws", "warmup_log_density"]:
            assert_array_equal(arrays[name], getattr(record, name))


@pytest.mark.parametrize(
    ("scale", "covariance", "proposed"),
    [
        (2.0, np.array([[1, 0.5], [0.5, 4]]), [[4, 2], [2, 16]]),
        (np.array([1.0, 3.0]), None, [[1, 0], [0, 9]]),
    ],
)
def test_covmat_makes_cobaya_propose_as_we_did(tmp_path, make_record, scale, covariance, proposed):
    record = make_record(findings={"proposal": {"scale": scale, "covariance": covariance}})
    [path] = export_runs(tmp_path / "run.covmat", {"run": record})
    assert path.read_text().startswith("# mu tau\n")
    assert_allclose(np.loadtxt(path) * 2.4**2 / 2, proposed)


def test_covmat_without_a_proposal_comes_from_the_draws(tmp_path, make_record):
    record = make_record(names=["x"])
    [path] = export_runs(tmp_path / "run.covmat", {"run": record})
    assert_allclose(np.loadtxt(path), record.draws.var(ddof=1))
    with pytest.raises(InputError, match="needs over 2 draws"):
        export_runs(tmp_path / "empty.covmat", {"run": make_record(length=0)})


def test_covmat_of_a_log_normal_proposal_is_in_the_parameters_units(tmp_path, make_record):
    draws = np.random.default_rng(1).normal([1000, 0.01], [10, 0.0002], size=(3, 40, 2))
    proposal = {"scale": 2.4 / 2**0.5, "covariance": np.diag([0.01, 0.02]) ** 2}
    record = make_record(draws=draws, findings={"proposal": proposal | {"proposal": "log-normal"}})
    [path] = export_runs(tmp_path / "run.covmat", {"run": record})
    assert_allclose(np.loadtxt(path), np.diag([10, 0.0002]) ** 2, rtol=0.01)


def test_a_run_that_ended_in_warmup(tmp_path, make_record):
    records = {"run": make_record(length=0)}
    assert read_table(*export_runs(tmp_path / "run.csv", records)).shape == (0, 5)
    [path] = export_runs(tmp_path / "run.nc", records)
    assert read_group(path, "posterior")["mu"].shape == (3, 0)
    assert read_group(path, "warmup_posterior")["mu"].shape == (3, 7)


def test_each_run_gets_a_file_of_its_own(tmp_path, make_record):
    labels = ["adaptive", "Adaptive", "fixed σ=0.1", "a/b", "a:b"]
    records = {label: make_record(chains=1, length=n) for n, label in enumerate(labels)}
    paths = export_runs(tmp_path / "run.csv", records)
    stems = ["run-adaptive", "run-Adaptive-2", "run-fixed-σ-0.1", "run-a-b", "run-a-b-2"]
    assert paths == [tmp_path / f"{stem}.csv" for stem in stems]
    assert [len(read_table(path)) for path in paths] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("suffix", EXPORTS)
def test_one_existing_file_refuses_the_whole_export(tmp_path, make_record, suffix):
    records = {"a": make_record(), "b": make_record()}
    existing = tmp_path / f"run-b{suffix}"
    existing.write_bytes(b"mine")
    with pytest.raises(FileError, match=f"run-b{suffix} already exists"):
        export_runs(tmp_path / f"run{suffix}", records)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"mine"]
    export_runs(tmp_path / f"run{suffix}", records, overwrite=True)
    assert existing.read_bytes() != b"mine"


def test_a_full_disk_leaves_no_file(tmp_path, make_record, monkeypatch):
    def fill_the_disk(samples, path):
        path.write_text("chain,dr")
        if samples.run.method == "fixed":
            raise OSError(errno.ENOSPC, "full")

    monkeypatch.setattr(csv_table, "write_csv", fill_the_disk)
    with pytest.raises(FileError, match=r"run-b\.csv: No space left"):
        export_runs(tmp_path / "run.csv", {"a": make_record(), "b": make_record(method="fixed")})
    assert not list(tmp_path.iterdir())


def test_an_unknown_suffix_lists_the_known_ones(tmp_path, make_record):
    with pytest.raises(InputError, match=r"'\.xlsx'.*\.nc, \.csv"):
        export_runs(tmp_path / "run.xlsx", {"run": make_record()})


def test_listing_the_formats_loads_none_of_their_libraries():
    code = "import sys, core.formats.exports; assert not {'h5py', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
