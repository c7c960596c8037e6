import errno
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

from core.errors import FileError, InputError
from core.formats import csv_table
from core.formats.exports import EXPORTS, export_runs

HARD_NAMES = ["chain", "chain_", "draw", "lp", "a/b", "θ[1]", "=1+1", "<b>", 'a,"b"', "."]


def read_group(path, group):
    return xr.load_dataset(path, group=group, engine="h5netcdf")


def read_table(path):
    return pd.read_csv(path, float_precision="round_trip")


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
    table = read_table(*export_runs(tmp_path / "run.CSV", {"run": record}))
    assert list(table) == ["chain", "draw", "mu", "tau", "lp"]
    assert_array_equal(table[["chain", "draw"]], list(np.ndindex(2, 60_000)))
    assert_array_equal(table[["mu", "tau"]], record.draws.reshape(-1, 2))
    assert_array_equal(table["lp"], record.log_density.ravel())


def test_csv_keeps_every_name_as_text(tmp_path, make_record):
    table = read_table(*export_runs(tmp_path / "run.csv", {"run": make_record(names=HARD_NAMES)}))
    names = [name.replace("=", "'=") for name in HARD_NAMES]
    assert list(table) == ["chain__", "draw_", *names, "lp_"]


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
    def fill_the_disk(path, record):
        path.write_text("chain,dr")
        if record.method == "fixed":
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
